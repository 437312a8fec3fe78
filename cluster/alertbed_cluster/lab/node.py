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

import aiohttp

from alertbed_cluster.lab.exporter import exporter
from alertbed_cluster.lab.images import entrypoints, write_images
from alertbed_cluster.lab.plan import NODE_ADDRESS, Plan
from alertbed_core.debian import package_folder
from alertbed_core.errors import BedError
from alertbed_core.kube.api import KubeError, dig
from alertbed_core.kube.client import KubeClient
from alertbed_core.processes import last_lines
from alertbed_core.tasks import first_of, until
from alertbed_core.web import serving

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
    # Debian's Alertmanager looks for its templates in a fixed place.
    if (templates := package_folder("prometheus-alertmanager") / "usr/share").exists():
        _run("mount", "-t", "overlay", "overlay", "-o", f"lowerdir={templates}:/usr/share", "/usr/share")
    for cgroup in plan.cgroup_folders():
        cgroup.mkdir(exist_ok=True)
    _run("ip", "netns", "add", "lab")
    for step in (
        "link set lo up",
        "link add cni0 type bridge",
        f"addr add {NODE_ADDRESS}/24 dev cni0",
        "link set cni0 up",
    ):
        _run(*_INSIDE, "ip", *step.split())


class _Node:
    def __init__(self, plan: Plan, client: KubeClient) -> None:
        self._plan = plan
        self._client = client
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def _start(self, name: str, *command: str, pass_fds: tuple[int, ...] = ()) -> None:
        with self._plan.log(name).open("wb") as log:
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
        async with serving(exporter(self._client), f"127.0.0.1:{self._plan.exporter_port}"):
            await self._start_monitoring()
            self._plan.ready_file.touch()
            await asyncio.Event().wait()

    async def _start_control_plane(self) -> None:
        with socket.create_server(("127.0.0.1", self._plan.api_port)) as listener:
            forward = (*_INSIDE, sys.executable, "-m", "alertbed_cluster.lab.forward", str(listener.fileno()))
            self._start("forward", *forward, pass_fds=(listener.fileno(),))
        self._start_inside("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
        self._start_inside("containerd", "--config=containerd.toml")
        self._start_inside("docker-registry", "serve", "registry.yaml")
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

    async def _start_node(self) -> None:
        write_images(Path("images.tar"), self._plan.programs["busybox"])
        images = (*_INSIDE, "ctr", "--namespace=k8s.io", "images")
        _run(*images, "import", "images.tar")
        for image in entrypoints():
            _run(*images, "push", "--plain-http", f"127.0.0.1:5000/{image.partition('/')[2]}", image)
        self._start_inside(
            "kubelet",
            _AS_ADMIN,
            "--config=kubelet.yaml",
            f"--node-ip={NODE_ADDRESS}",
            "--volume-plugin-dir=/run/volume-plugins",
        )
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

    async def _start_monitoring(self) -> None:
        plan = self._plan
        self._start(
            "prometheus",
            str(plan.programs["prometheus"]),
            "--config.file=prometheus.yaml",
            "--storage.tsdb.path=prometheus",
            f"--web.listen-address=127.0.0.1:{plan.prometheus_port}",
        )
        self._start(
            "alertmanager",
            str(plan.programs["prometheus-alertmanager"]),
            "--config.file=alertmanager.yaml",
            "--storage.path=alertmanager",
            "--cluster.listen-address=",
            f"--web.listen-address=127.0.0.1:{plan.alertmanager_port}",
        )
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            await _until_answered(lambda: session.get(f"{plan.prometheus}/-/ready"))
            await _until_answered(lambda: session.get(f"{plan.alertmanager}/-/ready"))


async def _until_answered(ask: Callable[[], Awaitable[object]]) -> None:
    async def answered() -> bool:
        try:
            return bool(await ask())
        except (KubeError, aiohttp.ClientError):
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
