import json
import shutil
import ssl
from asyncio.subprocess import PIPE
from base64 import b64decode
from datetime import datetime
from pathlib import Path

import aiohttp
import pytest
from kubernetes_asyncio import client as typed
from kubernetes_asyncio.config import new_client_from_config

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.errors import InputError
from alertbed_core.kube.api import KubeError
from alertbed_core.kube.client import KubeClient
from alertbed_core.kube.kubeconfig import write_kubeconfig
from alertbed_core.processes import child_process
from alertbed_core.reports import Report
from tests.support.command import ALERTBED
from tests.support.evidence import client_for, everything_in
from tests.support.paths import CASES, ZOO


@pytest.mark.parametrize("server", ["server", "plain_server"])
async def test_it_needs_its_token_and_refuses_writes(snapshots, server):
    access = snapshots.grant(Snapshot(ZOO / "snapshot"))
    tls = ssl.create_default_context(cadata=access.certificate_authority)
    url = f"{getattr(access, server)}/api/v1/namespaces/zoo"
    signed = {"Authorization": f"Bearer {access.token}"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls)) as http:
        statuses = [
            (await http.request(verb, url, headers=signed)).status for verb in ("GET", "DELETE", "PATCH", "POST")
        ]
        statuses.append((await http.get(url)).status)
    assert statuses == [200, 403, 403, 403, 401]


async def test_each_token_sees_its_own_cluster(snapshots):
    async with client_for(snapshots, ZOO) as zoo, client_for(snapshots, CASES / "cart-memory-limit") as shop:
        assert (await zoo.table("pods", "shop")).rows == []
        assert (await shop.table("pods", "shop")).rows


@pytest.mark.parametrize(
    ("labels", "fields", "names"),
    [
        ("app in (ant, bat)", "", ["ant", "bat"]),
        ("app,app in (ant,bat,cod,doe),app notin (ant,bat),app!=cod,!other", "", ["doe"]),
        ("", "metadata.name=cod-7b9857cd66", ["cod"]),
        ("app>1", "", []),
        ("other", "", []),
    ],
)
async def test_selectors(snapshots, labels, fields, names):
    async with client_for(snapshots, ZOO) as client:
        table = await client.table("replicasets", "zoo", labels, fields)
    assert [obj["metadata"]["labels"]["app"] for obj in table.objects] == names


async def test_a_field_that_the_real_api_refuses_is_refused(snapshots):
    async with client_for(snapshots, ZOO) as client:
        with pytest.raises(KubeError, match="field label not supported"):
            await client.table("pods", fields="spec.priority=0")


async def test_log_options_count_back_from_the_recording(snapshots):
    clock = Snapshot(ZOO / "snapshot").index.recorded_at
    async with client_for(snapshots, ZOO) as client:
        name = (await client.table("pods", "zoo", "app=ant")).objects[0]["metadata"]["name"]
        whole = (await client.logs("zoo", name, "", timestamps=True)).splitlines()
        assert (await client.logs("zoo", name, "", tailLines=2)).splitlines() == [
            line.partition(" ")[2] for line in whole[-2:]
        ]
        recent = (await client.logs("zoo", name, "", sinceSeconds=25, timestamps=True)).splitlines()
    ages = [(clock - datetime.fromisoformat(line.split()[0])).total_seconds() for line in whole]
    assert 0 < len(recent) < len(whole)
    assert recent == [line for line, age in zip(whole, ages, strict=True) if age <= 25]


async def test_the_typed_models_of_kubernetes_asyncio_read_it(snapshots):
    write_kubeconfig(Path("kubeconfig"), "snapshot", snapshots.grant(Snapshot(ZOO / "snapshot")))
    async with await new_client_from_config("kubeconfig") as api:
        core = typed.CoreV1Api(api)
        first = await core.list_namespaced_pod("zoo", limit=15)
        rest = await core.list_namespaced_pod("zoo", _continue=first.metadata._continue)
        assert first.items + rest.items == (await core.list_pod_for_all_namespaces()).items
        assert len(rest.items) == first.metadata.remaining_item_count > 0
        assert "using [redacted]" in await core.read_namespaced_pod_log(first.items[0].metadata.name, "zoo")
        assert b64decode((await core.read_namespaced_secret("database", "zoo")).data["password"]) == b"[redacted]"
        assert (await typed.AppsV1Api(api).read_namespaced_deployment_status("ant", "zoo")).status.replicas == 2
        assert (await typed.VersionApi(api).get_code()).major == "1"
        for verb in ("list", "delete"):
            asked = {"spec": {"resourceAttributes": {"verb": verb, "resource": "pods"}}}
            review = await typed.AuthorizationV1Api(api).create_self_subject_access_review(asked)
            assert review.status.allowed == (verb == "list")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/api/v1/namespaces/zoo/pods/absent", 404),
        ("/api/v1/namespaces/absent/pods/absent/log", 404),
        ("/apis/gadgets.test/v1/gadgets", 404),
        ("/api/v1/namespaces/zoo/nodes", 404),
        ("/api/v1/namespaces/zoo/pods/any/exec", 403),
        ("/api/v1/pods?limit=many", 400),
        ("/api/v1/pods?labelSelector=a%20b", 400),
        ("/api/v1/pods?watch=1", 501),
        ("/api/v1/watch/pods", 501),
        ("/api/v1/componentstatuses", 501),
        ("/api/v1/nodes/node-1/proxy/metrics", 501),
        ("/openapi/v3", 501),
    ],
)
async def test_each_refusal_has_its_own_code(snapshots, path, code):
    async with client_for(snapshots, ZOO) as client:
        with pytest.raises(KubeError) as refusal:
            await client.read(path)
    assert refusal.value.code == code


async def test_an_outside_agents_requests_become_a_transcript():
    command = (*ALERTBED, "snapshot", "serve", "zoo", "--kubeconfig", "kubeconfig", "--trail", "trail.json", "--json")
    shutil.copytree(ZOO, "zoo")
    Path("zoo/test_case.yaml").write_text("expected_output: [Anything]")
    async with child_process(*command, stdout=PIPE) as process:
        await process.stdout.readline()
        async with await KubeClient.from_kubeconfig(Path("kubeconfig")) as client:
            pod = (await client.table("pods", "zoo", "app=ant")).objects[0]["metadata"]["name"]
            await client.logs("zoo", pod, "app", tailLines=50)
            await client.table("events", "zoo", fields=f"involvedObject.name={pod}")
            for path in ("namespaces/zoo/pods/absent", "componentstatuses", f"namespaces/zoo/pods/{pod}/exec"):
                with pytest.raises(KubeError):
                    await client.read(f"/api/v1/{path}")
        printed = [json.loads(await process.stdout.readline()) for _ in range(8)]

    trail = Report(transcript=json.loads(Path("trail.json").read_text())).transcript
    assert [(call.tool, call.status) for call in trail] == [
        ("k8s_list", "ok"),
        ("k8s_logs", "ok"),
        ("k8s_events", "ok"),
        ("k8s_get", "not_found"),
        ("k8s_list", "not_recorded"),
        ("k8s_write", "forbidden"),
    ]
    assert trail[1].arguments == {"namespace": "zoo", "pod": pod, "container": "app", "tail_lines": 50}
    assert trail[1].holds("using [redacted]")
    assert [request["tool"] for request in printed] == [None, None, *(call.tool for call in trail)]


def test_the_planted_secrets_are_nowhere_in_the_recording():
    planted = "planted-in-a"
    assert (ZOO / "manifest.yaml").read_text().count(planted) == 3
    recorded = everything_in(ZOO / "snapshot").decode()
    assert planted not in recorded
    assert "cGxhbnRlZC1pbi1h" not in recorded
    assert "using [redacted]" in recorded


def test_a_users_own_kubeconfig_is_never_replaced(tmp_path, snapshots):
    (tmp_path / "config").write_text("kind: Config")
    with pytest.raises(InputError, match="not replaced"):
        write_kubeconfig(tmp_path / "config", "snapshot", snapshots.grant(Snapshot(ZOO / "snapshot")))
    assert (tmp_path / "config").read_text() == "kind: Config"


async def test_kinds_are_discovered_once_for_snapshots_that_list_the_same(snapshots):
    shutil.copytree(ZOO / "snapshot", "other")
    listings = [{"groupVersion": "v1", "resources": Snapshot(ZOO / "snapshot").discovery[0]["resources"][:3]}]
    Path("other/discovery.json").write_text(json.dumps({"listings": listings}))
    async with client_for(snapshots, ZOO) as first:
        every = await first.resources()
    snapshots.revoke(revoked := snapshots.grant(Snapshot(ZOO / "snapshot")))
    async with (
        KubeClient.with_access(revoked) as alike,
        KubeClient.with_access(snapshots.grant(Snapshot(Path("other")))) as other,
    ):
        assert await alike.resources() == every
        assert 0 < len(await other.resources()) <= 3


async def test_half_a_surrogate_pair_is_served_as_it_is_stored(snapshots):
    shutil.copytree(ZOO / "snapshot", "odd")
    row = {"cells": [], "object": {"kind": "Namespace", "metadata": {"name": "zoo", "labels": {"half": "\ud83d"}}}}
    Path("odd/objects/namespaces.json").write_text(json.dumps({"rows": [row]}))
    async with KubeClient.with_access(snapshots.grant(Snapshot(Path("odd")))) as client:
        assert await client.get("namespaces", "", "zoo") == row["object"]
