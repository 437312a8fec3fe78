from contextlib import asynccontextmanager

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube.client import KubeClient
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.toolbox import Toolbox


def client_for(snapshots, case_folder):
    return KubeClient.with_access(snapshots.grant(Snapshot(case_folder / "snapshot")))


def kubernetes_toolbox(client):
    tools = KubernetesTools(client)
    return Toolbox([*tools.object_tools(), *tools.log_tools()])


@asynccontextmanager
async def toolbox_for(snapshots, case_folder):
    async with client_for(snapshots, case_folder) as client:
        yield kubernetes_toolbox(client)
