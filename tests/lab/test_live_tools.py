"""What only a real API server can show."""

import json
import shutil
from pathlib import Path

import pytest

from alertbed_cluster.lab.faults import kubectl, seeded
from alertbed_core.kube.client import KubeClient
from alertbed_investigator.tools.cluster import Cluster
from tests.support.command import alertbed, run_program
from tests.support.evidence import kubernetes_toolbox
from tests.support.paths import CASES
from tests.support.waiting import eventually

pytestmark = [pytest.mark.lab, pytest.mark.timeout(900)]

WIDGETS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.lab.test}
spec:
  group: lab.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


async def test_custom_kinds_are_read_and_a_refusal_is_not_an_absence(lab):
    Path("crd.yaml").write_text(WIDGETS)
    Path("widget.yaml").write_text("{apiVersion: lab.test/v1, kind: Widget, metadata: {name: w1, namespace: default}}")
    unprivileged = lab.access.model_copy(update={"token": (await kubectl(lab, "create", "token", "default")).strip()})
    async with seeded(lab, Path("crd.yaml"), None):
        await kubectl(lab, "wait", "--for=condition=Established", "crd/widgets.lab.test")
        await kubectl(lab, "apply", "-f", "widget.yaml")
        async with KubeClient.with_access(lab.access) as admin, KubeClient.with_access(unprivileged) as nobody:
            calls = [
                await kubernetes_toolbox(client).call(
                    "k8s_describe", {"kind": "wg", "namespace": "default", "name": name}
                )
                for client, name in ((admin, "w1"), (admin, "w2"), (nobody, "w1"))
            ]
    assert [call.status for call in calls] == ["ok", "not_found", "forbidden"]


async def test_a_tools_kubectl_gets_the_named_context_and_not_the_current_one(lab):
    kubeconfig = Path(shutil.copy(lab.kubeconfig, "kubeconfig"))
    kubeconfig.write_text(kubeconfig.read_text().replace("current-context: lab", "current-context: production"))
    async with Cluster.live(kubeconfig, "lab") as cluster:
        nodes = await run_program(
            lab.programs["kubectl"], "get", "nodes", env=cluster.environment() | {"HOME": str(Path.cwd())}
        )
    assert "node-1" in nodes.out


async def test_a_live_run_is_recorded_and_replays_without_the_cluster(lab, case_copy):
    folder = case_copy(source="recommender-unschedulable")
    shutil.rmtree(folder / "snapshot")
    async with seeded(lab, CASES / "recommender-unschedulable/manifest.yaml", "shop"):

        async def is_pending():
            return await kubectl(
                lab, "get", "events", "-n", "shop", "--field-selector=reason=FailedScheduling", "-o", "name"
            )

        await eventually(is_pending)
        live = (await alertbed("run", folder, "--kubeconfig", lab.kubeconfig, "--record", "--json")).json
    replayed = (await alertbed("run", folder, "--json")).json

    assert [(run["evidence"], run["counts"]["passed"]) for run in (live, replayed)] == [("live", 1), ("cassette", 1)]
    assert json.loads((folder / "cassette.json").read_text())["origin"] == "live evidence"
