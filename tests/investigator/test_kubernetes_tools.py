import json
import shutil

import pytest
import yaml

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube import client
from alertbed_core.kube.kubeconfig import write_kubeconfig
from tests.support.evidence import toolbox_for
from tests.support.paths import ZOO


@pytest.fixture
async def ask(snapshots):
    async with toolbox_for(snapshots, ZOO) as toolbox:
        yield lambda tool, **arguments: toolbox.call(tool, arguments)


async def pod_of(ask, app):
    return (await ask("k8s_list", kind="po", namespace="zoo", label_selector=f"app={app}")).data[0]["metadata"]["name"]


async def test_a_list_is_read_across_pages(ask, monkeypatch):
    whole = await ask("k8s_list", kind="deployments.apps")
    monkeypatch.setattr(client, "PAGE_SIZE", 4)
    assert (await ask("k8s_list", kind="Deployment")).output == whole.output
    assert whole.output.split()[:3] == ["NAMESPACE", "NAME", "READY"]
    assert len(whole.data) > 12


async def test_owners_and_children_are_each_others_reverse(ask):
    children = await ask("k8s_children", kind="deploy", name="ant", namespace="zoo")
    owners = await ask("k8s_owners", kind="pod", name=await pod_of(ask, "ant"), namespace="zoo")
    assert [child["kind"] for child in children.data] == ["ReplicaSet", "Pod", "Pod"]
    assert owners.output.endswith("owned by Deployment/zoo/ant")


async def test_logs_cover_each_container_and_the_previous_run(ask):
    logs = await ask("k8s_logs", namespace="zoo", pod=await pod_of(ask, "pig"))
    previous = await ask("k8s_logs", namespace="zoo", pod=await pod_of(ask, "ant"), previous=True)
    assert "--- container migrate\nsh: SCHEMA_VERSION" in logs.output
    assert "--- container app\nCannot be read" in logs.output
    assert (previous.status, "previous terminated container" in previous.output) == ("error", True)


async def test_describe_and_events_show_the_same_warning(ask):
    name = await pod_of(ask, "eel")
    events = await ask("k8s_events", namespace="zoo", kind="pods", name=name, warnings_only=True)
    assert "FailedScheduling" in events.output
    assert events.output in (await ask("k8s_describe", kind="Pod", name=name, namespace="zoo")).output


async def test_a_part_of_an_object_can_be_asked_for(ask):
    call = await ask("k8s_get", kind="deployment", name="ant", namespace="zoo", part="spec.replicas")
    assert call.output == "spec.replicas: 2\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ({"kind": "Pod", "name": "nobody"}, "not_found", 'pods "nobody" not found'),
        ({"kind": "Deploymnt", "name": "ant"}, "not_found", "Did you mean 'Deployment'?"),
        ({"kind": "ClusterRole", "name": "admin"}, "not_recorded", "not recorded"),
        ({"kind": "Pod", "name": "../../secrets"}, "error", "not a valid Kubernetes name"),
        ({"kind": "Pod"}, "error", "name: this key is required"),
    ],
)
async def test_each_kind_of_no_is_its_own_answer(ask, arguments, status, words):
    call = await ask("k8s_get", namespace="zoo", **arguments)
    assert call.status == status
    assert words in call.output


async def test_a_namespace_that_was_not_captured_is_not_empty(snapshots, tmp_path):
    index = shutil.copytree(ZOO, tmp_path / "zoo") / "snapshot/snapshot.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"namespaces": ["zoo"]}))
    async with toolbox_for(snapshots, tmp_path / "zoo") as toolbox:
        calls = [await toolbox.call("k8s_list", {"kind": "pods", "namespace": name}) for name in ("zoo", "pen", "")]
    assert [call.status for call in calls] == ["ok", "not_recorded", "not_recorded"]


async def test_an_expired_credential_is_fetched_again(snapshots, tmp_path):
    first, second = (snapshots.grant(Snapshot(ZOO / "snapshot")) for _ in range(2))
    kubeconfig, issued = tmp_path / "kubeconfig", tmp_path / "issued.json"
    version = "client.authentication.k8s.io/v1"

    def issue(access):
        issued.write_text(
            json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": access.token}})
        )

    write_kubeconfig(kubeconfig, "c", first)
    config = yaml.safe_load(kubeconfig.read_text())
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": "cat", "args": [str(issued)]}}
    kubeconfig.write_text(json.dumps(config))
    issue(first)

    async with await client.KubeClient.from_kubeconfig(kubeconfig) as kube:
        before = await kube.table("nodes")
        snapshots.revoke(first)
        issue(second)
        assert await kube.table("nodes") == before
