import gzip
from contextlib import asynccontextmanager
from pathlib import Path

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube.client import KubeClient
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.toolbox import Toolbox
from tests.support.command import run_program
from tests.support.waiting import eventually


def client_for(snapshots, case_folder):
    return KubeClient.with_access(snapshots.grant(Snapshot(case_folder / "snapshot")))


def kubernetes_toolbox(client):
    tools = KubernetesTools(client)
    return Toolbox([*tools.object_tools(), *tools.log_tools()])


@asynccontextmanager
async def toolbox_for(snapshots, case_folder):
    async with client_for(snapshots, case_folder) as client:
        yield kubernetes_toolbox(client)


def kubectl_for(lab, kubeconfig, namespace):
    async def kubectl(*arguments, stdin=None):
        options = ("--kubeconfig", kubeconfig, "--cache-dir", Path("kubectl-cache").absolute(), "-n", namespace)
        return await run_program(lab.programs["kubectl"], *options, *arguments, stdin=stdin)

    return kubectl


@asynccontextmanager
async def own_namespace(lab, namespace, manifest):
    """Yields a kubectl for it."""
    kubectl = kubectl_for(lab, lab.kubeconfig, namespace)

    async def has_service_account():
        return (await kubectl("get", "serviceaccount", "default")).status == 0

    try:
        await kubectl("create", "namespace", namespace)
        await eventually(has_service_account)
        applied = await kubectl("apply", "-f", "-", stdin=manifest.encode())
        assert applied.status == 0, applied.err
        yield kubectl
    finally:
        await kubectl("delete", "--wait=false", "-f", "-", stdin=manifest.encode())
        await kubectl("delete", "namespace", namespace)


def everything_in(folder):
    """The bytes of every file, decompressed."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return b"\n".join(gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files)
