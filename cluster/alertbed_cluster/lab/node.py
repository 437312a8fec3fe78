"""The lab's main process. It runs in private mount, PID and UTS namespaces, so its end is the lab's end.

The cluster also gets a network namespace with no route out. Prometheus and Alertmanager stay on the
machine's loopback, where they can reach the bed and the user can reach them.
"""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from alertbed_cluster.lab.images import write_images
from alertbed_cluster.lab.plan import NODE_ADDRESS, Plan
from alertbed_cluster.monitoring.exporter import Exporter
from alertbed_cluster.monitoring.stack import monitoring
from alertbed_core.errors import BedError
from alertbed_core.kube.api import KubeError, dig
from alertbed_core.kube.client import KubeClient
from alertbed_core.processes import last_lines
from alertbed_core.tasks import first_of, until

_INSIDE = ("nsenter", "--net=/run/netns/lab")
_AS_ADMIN = "--kubeconfig=inner-kubeconfig"
# The kubelet sets these for the whole machine unless they already hold these values.
_KERNEL_SETTINGS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}


def _run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BedError(f"{' '.join(map(str, command))} failed: {result.stderr.strip()}")


def _isolate(plan: Plan) -> None:
    socket.sethostname("node-1")
    _run("mount", "--make-rshared", "/")
    for folder in ("/run", "/var/log", "/var/lib/cni", "/var/lib/kubelet"):
        Path(folder).mkdir(exist_ok=True)
        _run("mount", "-t", "tmpfs", "tmpfs", folder)
    for name, value in _KERNEL_SETTINGS.items():
        if (real := Path("/proc/sys", name)).exists():
            copy = Path("/run", name.replace("/", "."))
            copy.write_text(f"{value}\n")
            _run("mount", "--bind", copy, real)
    # A registry that is known by name, and does not answer.
    Path("/run/hosts").write_text(f"{Path('/etc/hosts').read_text()}\n{NODE_ADDRESS} mirror.lab.test\n")
    _run("mount", "--bind", "/run/hosts", "/etc/hosts")
    for cgroup in plan.cgroup_folders():
        cgroup.mkdir(exist_ok=True)
    _run("ip", "netns", "add", "lab")
    for step in (
        "link set lo up",
        "link add cni0 type bridge",
        f"addr add {NODE_ADDRESS}/24 dev cni0",
        "link set cni0 up",
        # Without it, calling a Service that has no pods gives "network is unreachable", as in no real cluster.
        "route add 10.96.0.0/16 dev cni0",
    ):
        _run(*_INSIDE, "ip", *step.split())
    # Such a call is refused by ICMP. With that rationed, most would time out instead.
    for name in ("icmp_ratelimit", "conf/all/send_redirects", "conf/cni0/send_redirects"):
        _run(*_INSIDE, "sh", "-c", f"echo 0 >/proc/sys/net/ipv4/{name}")


class _Node:
    def __init__(self, plan: Plan, client: KubeClient) -> None:
        self._plan = plan
        self._client = client
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def _start(self, name: str, *command: str, pass_fds: tuple[int, ...] = ()) -> None:
        with self._plan.log(name).open("ab") as log:
            self._running[name] = subprocess.Popen(command, stdout=log, stderr=log, pass_fds=pass_fds)

    def _start_inside(self, name: str, *arguments: str) -> None:
        self._start(name, *_INSIDE, str(self._plan.programs[name]), *arguments)

    async def watch(self) -> None:
        while True:
            for name, process in self._running.items():
                if process.poll() is not None:
                    raise BedError(f"{name} stopped:\n{last_lines(self._plan.log(name))}")
            await asyncio.sleep(0.5)

    async def boot(self) -> None:
        await self._start_control_plane()
        await self._start_node()
        plan, exporter = self._plan, Exporter(self._client, ())
        exporter.switch_on()
        ports = (plan.prometheus_port, plan.alertmanager_port)
        async with monitoring(exporter, plan.folder / "monitoring", plan.webhook, ports=ports):
            plan.ready_file.touch()
            await self._obey_kubelet_switch()

    async def _obey_kubelet_switch(self) -> None:
        while True:
            if not self._plan.kubelet_off_file.exists():
                if "kubelet" not in self._running:
                    self._start_kubelet()
            elif kubelet := self._running.pop("kubelet", None):
                kubelet.kill()
                kubelet.wait()
            await asyncio.sleep(0.5)

    async def _start_control_plane(self) -> None:
        with socket.create_server(("127.0.0.1", self._plan.api_port)) as listener:
            forward = (*_INSIDE, sys.executable, "-m", "alertbed_cluster.lab.forward", str(listener.fileno()))
            self._start("forward", *forward, pass_fds=(listener.fileno(),))
        self._start_inside("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
        self._start_inside("containerd", "--config=containerd.toml")
        self._start_inside("docker-registry", "serve", "registry.yaml")
        self._start("private-registry", *_INSIDE, "docker-registry", "serve", "private-registry.yaml")
        self._start_inside(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--tls-cert-file=apiserver.pem",
            "--tls-private-key-file=apiserver.pem",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=service-accounts.pem",
            "--service-account-signing-key-file=service-accounts.pem",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--advertise-address={NODE_ADDRESS}",
            "--kubelet-preferred-address-types=InternalIP",
        )
        await _until_answered(lambda: self._client.read("/readyz"))
        self._start_inside("kube-scheduler", _AS_ADMIN, "--leader-elect=false")
        self._start_inside(
            "kube-controller-manager",
            _AS_ADMIN,
            "--leader-elect=false",
            "--service-account-private-key-file=service-accounts.pem",
            "--root-ca-file=ca.pem",
            "--flex-volume-plugin-dir=/run/volume-plugins",
        )

    def _start_kubelet(self) -> None:
        flags = ("--config=kubelet.yaml", f"--node-ip={NODE_ADDRESS}", "--volume-plugin-dir=/run/volume-plugins")
        self._start_inside("kubelet", _AS_ADMIN, *flags)

    async def _start_node(self) -> None:
        images = Path("images.tar")
        write_images(images, self._plan.programs["busybox"], self._plan.debian_layer)
        _run(*_INSIDE, "ctr", "--namespace=k8s.io", "images", "import", images)
        images.unlink()
        self._start_kubelet()
        self._start_inside("coredns", "-conf", "Corefile")
        await _until_answered(self._takes_pods)
        self._start_inside(
            "kube-proxy",
            _AS_ADMIN,
            "--cluster-cidr=10.244.0.0/24",
            # Zero leaves the machine's own values alone.
            "--oom-score-adj=0",
            "--conntrack-max-per-core=0",
            "--conntrack-tcp-timeout-established=0",
            "--conntrack-tcp-timeout-close-wait=0",
        )

    async def _takes_pods(self) -> bool:
        node = await self._client.get("node", "", "node-1")
        ready = any(c["type"] == "Ready" and c["status"] == "True" for c in dig(node, "status.conditions", []))
        return ready and not dig(node, "spec.taints") and bool(await self._client.get("sa", "default", "default"))


async def _until_answered(ask: Callable[[], Awaitable[object]]) -> None:
    async def answered() -> bool:
        try:
            return bool(await ask())
        except KubeError:
            return False

    await until(answered, interval=0.3)


async def _main(plan: Plan) -> None:
    folders = dict.fromkeys(str(path.parent) for path in plan.programs.values())
    os.environ["PATH"] = os.pathsep.join([*folders, os.defpath])
    _isolate(plan)
    async with KubeClient.with_access(plan.access) as client:
        node = _Node(plan, client)
        await first_of(node.boot(), node.watch())


if __name__ == "__main__":
    try:
        asyncio.run(_main(Plan.read(Path.cwd())))
    except BedError as error:
        sys.exit(str(error))
