"""Capturing, with a served snapshot as the cluster. tests/lab has the live one."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from alertbed.cases.drafts import match_for
from alertbed_cluster.snapshot.capture import Scope, capture
from alertbed_cluster.snapshot.capture.scrubbing import Scrubber
from alertbed_cluster.snapshot.store import Contents, LogRefusal, Snapshot
from alertbed_core.errors import InputError
from alertbed_core.kube.api import KubeError, Row, Table
from alertbed_core.kube.client import KubeClient
from alertbed_core.kube.kubeconfig import write_kubeconfig
from alertbed_core.matchers import matches
from tests.support.command import alertbed, bed_up
from tests.support.evidence import client_for
from tests.support.paths import CASES, ZOO
from tests.support.pipeline import post
from tests.support.ports import free_port
from tests.support.waiting import eventually

SHOP = CASES / "cart-memory-limit"


@pytest.fixture
def kubeconfig(snapshots):
    write_kubeconfig(Path("kubeconfig"), "shop", snapshots.grant(Snapshot(SHOP / "snapshot")))
    return "kubeconfig"


async def recaptured(snapshots, **options):
    async with client_for(snapshots, ZOO) as client:
        return await capture(client, Path("copy/snapshot"), "a test", **options)


async def test_capturing_everything_loses_nothing(snapshots):
    captured = await recaptured(snapshots)
    original, copy = Snapshot(ZOO / "snapshot"), Snapshot(Path("copy/snapshot"))
    assert sorted(map(json.dumps, copy.objects())) == sorted(map(json.dumps, original.objects()))
    assert dict(copy.logs()) == dict(original.logs())
    assert captured.index.log_refusals == original.index.log_refusals


async def test_what_lies_outside_the_scope_is_a_miss_and_not_an_absence(snapshots):
    await recaptured(snapshots, scope=Scope(namespaces=["zoo"]))
    expected = {
        "namespaces/zoo/pods": 200,
        "namespaces/zoo/pods/absent": 404,
        "pods?fieldSelector=metadata.namespace=zoo": 200,
        "pods": 501,
        "pods?fieldSelector=metadata.namespace!=zoo": 501,
        "namespaces/default/services/kubernetes": 501,
        "namespaces/zoo": 200,
        "namespaces/default": 501,
        "namespaces": 501,
        "nodes": 200,
        "events?fieldSelector=involvedObject.kind=Node,involvedObject.name=node-1": 200,
    }

    async def code(path):
        try:
            return await client.read(f"/api/v1/{path}") and 200
        except KubeError as error:
            return error.code

    async with client_for(snapshots, Path("copy")) as client:
        assert {path: await code(path) for path in expected} == expected


async def test_the_size_limit_drops_the_largest_kinds_first_and_pods_last(snapshots):
    captured = await recaptured(snapshots, scope=Scope(max_bytes=200_000))
    assert "size limit" in captured.index.not_recorded["events"]
    assert "pods" not in captured.index.not_recorded
    assert sum(len(json.dumps(obj)) for obj in Snapshot(Path("copy/snapshot")).objects()) < 200_000


async def test_a_secret_that_is_dropped_for_its_size_is_still_taken_out_of_the_logs(snapshots):
    source = Snapshot(ZOO / "snapshot")
    pods = next(resource for resource in source.index.resources if resource.name == "pods")
    data = {"password": base64.b64encode(b"Zx81kQp7Lm").decode(), "release": "A" * 1_000_000}
    secret = {"kind": "Secret", "metadata": {"name": "db", "namespace": "zoo"}, "data": data}
    source.index.empty = [r.name for r in source.index.resources if r.name not in ("pods", "secrets")]
    tables = {"pods": source.table(pods), "secrets": Table(rows=[Row(cells=[], object=secret)])}
    logs = {name: "2026-03-02T10:15:00Z connecting with Zx81kQp7Lm\n" for name, _ in source.logs()}
    Contents(source.index, source.discovery, tables, logs).write(Path("large/snapshot"))

    async with client_for(snapshots, Path("large")) as client:
        captured = await capture(client, Path("copy"), "a test", scope=Scope(max_bytes=1_000_000))

    assert "size limit" in captured.index.not_recorded["secrets"]
    assert {text for _, text in Snapshot(Path("copy")).logs()} == {"2026-03-02T10:15:00Z connecting with [redacted]\n"}


async def test_the_clusters_refusal_of_a_log_is_evidence_and_the_recorders_own_limits_are_not(snapshots):
    source = Snapshot(ZOO / "snapshot")
    down, forbidden, *_ = (name for name, _ in source.logs())
    source.index.log_refusals |= {
        down: LogRefusal(code=500, message="refused"),
        forbidden: LogRefusal(code=403, message=""),
    }
    async with KubeClient.with_access(snapshots.grant(source)) as client:
        index = (await capture(client, Path("copy"), "a test")).index
    assert (index.log_refusals[down].code, index.logs_not_recorded) == (500, {forbidden: "forbidden"})


async def test_a_damaged_file_is_named(snapshots):
    await recaptured(snapshots)
    Path("copy/snapshot/objects/pods.json.gz").write_bytes(b"\x1f\x8b")
    with pytest.raises(InputError, match=r"pods\.json\.gz: cannot be decompressed"):
        Snapshot(Path("copy/snapshot")).check()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"rows": [\n{"cells": [], "object": {"kind": Pod}}]}', r"pods\.json:2:34: not valid JSON"),
        ('{"rows": [{"cells": [], "object": []}]}', r"pods\.json: rows\[0]\.object: expected keys and values"),
        ('{"rows": [], "truncated": []}', r"pods\.json: truncated"),
    ],
)
async def test_a_check_finds_what_would_stop_a_table_from_being_read(snapshots, text, cause):
    await recaptured(snapshots)
    Path("copy/snapshot/objects/pods.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Snapshot(Path("copy/snapshot")).check()


KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"


@pytest.mark.parametrize(
    ("logged", "kept"),
    [
        (["dialling db.internal as shop_user"], ["dialling db.internal as shop_user"]),
        (["postgres is ready"], ["postgres is ready"]),
        (["wrong password", "password=unheard-of-1"], ["wrong password", "password=[redacted]"]),
        (["using p@ss/w0rd, or p%40ss%2Fw0rd"], ["using [redacted], or [redacted]"]),
        (["login failed for in-a-url-9"], ["login failed for [redacted]"]),
        (["- name: DB_PASSWORD", "  value: unheard-of-1"], ["- name: DB_PASSWORD", "  value: [redacted]"]),
        (["-----BEGIN PRIVATE KEY-----", KEY_LINE, "-----END PRIVATE KEY-----", "up"], ["[redacted]"] * 3 + ["up"]),
        ([KEY_LINE, "-----END PRIVATE KEY-----"], ["[redacted]", "-----END PRIVATE KEY-----"]),
    ],
)
def test_a_log_loses_its_secrets_and_keeps_its_lines(logged, kept):
    values = {
        "host": "db.internal",
        "username": "shop_user",
        "password": "postgres",
        "root-password": "password",
        "anything": "p@ss/w0rd",
        "url": "redis://:in-a-url-9@cache",
    }
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    secret = {"kind": "Secret", "metadata": {"name": "postgres"}, "data": data}

    def stamped(lines):
        return "".join(f"2026-03-02T10:15:0{n}.000000000Z {line}\n" for n, line in enumerate(lines))

    assert Scrubber([secret]).log(stamped(logged)) == stamped(kept)


@pytest.mark.parametrize(
    ("labels", "again", "another"),
    [
        ({"pod": "cart-545ffff7c4-gnfqr"}, {"pod": "cart-7cc7ff448c-22sbb"}, {"pod": "cart-db-7cc7ff448c-22sbb"}),
        ({"job_name": "sync-29123456"}, {"job_name": "sync-29123999"}, {"job_name": "report-29123456"}),
        ({"deployment": "cart", "pod": "kube-state-metrics-0"}, {"pod": "other"}, {"deployment": "search"}),
        ({"exported_namespace": "shop", "namespace": "monitoring"}, {}, {"exported_namespace": "bank"}),
        ({"consumergroup": "billing", "topic": "a"}, {"topic": "b"}, {"consumergroup": "mailer"}),
        ({"tenant": "a"}, {"severity": "critical"}, {"tenant": "b"}),
        ({"alertname": "~odd("}, {}, {"alertname": "odd"}),
    ],
)
def test_the_drafted_match_fits_a_recurrence_and_not_a_neighbour(labels, again, another):
    labels = {"alertname": "Trouble", "namespace": "shop"} | labels
    assert [matches(match_for(labels), labels | change) for change in ({}, again, another)] == [True, True, False]


async def test_a_captured_case_runs_at_once_and_passes_once_it_is_filled_in(kubeconfig):
    nobody = f"http://127.0.0.1:{free_port()}"
    made = await alertbed(
        "capture", SHOP / "alert.json", "--kubeconfig", kubeconfig, "--out", "new", "--prometheus", nobody
    )
    assert made.status == 0
    assert "warning: metrics: Prometheus at" in made.err

    filled_in = shutil.copytree("new", Path("filled-in")) / "test_case.yaml"
    filled_in.write_text(filled_in.read_text() + "ground_truth: {cause: out_of_memory, culprit: Deployment/shop/cart}")
    results = (await alertbed("run", "new", "filled-in", "--json")).json["results"]
    assert {result["case"]: result["outcome"] for result in results} == {"new": "ungraded", "filled-in": "passed"}


@pytest.mark.parametrize(
    ("labels", "arguments", "said"),
    [
        ({"alertname": "Vague"}, (), "Vague names no namespace"),
        ({"namespace": "shop"}, ("--out", "."), "not replaced"),
        ({"namespace": "shop"}, ("--match", "namespace=~ba.*"), "no alert that fits --match"),
        ({"namespace": "shop"}, ("--max-size", "lots"), "--max-size"),
    ],
)
async def test_mistakes_are_explained_and_leave_nothing_behind(kubeconfig, labels, arguments, said):
    Path("alert.json").write_text(json.dumps([{"labels": labels}]), encoding="utf-16")
    refused = await alertbed("capture", "alert.json", "--kubeconfig", kubeconfig, *arguments)
    assert (refused.status, said in refused.err, Path("cases").exists()) == (2, True, False), refused.err


async def test_the_bed_captures_a_storm_in_a_few_readings_and_later_by_name(snapshots):
    access = snapshots.grant(Snapshot(SHOP / "snapshot"))
    write_kubeconfig(Path("kubeconfig"), "shop", access)
    storm = [{"labels": {"alertname": "Down", "namespace": "shop", "deployment": f"d{n}"}} for n in range(12)]
    arguments = ("--capture", "--kubeconfig", "kubeconfig", "--group-wait", "1h")
    async with bed_up(*arguments, env={"ALERTBED_MAX_CAPTURES": "10"}) as bed:
        await post(bed.webhook, {"alerts": [{"labels": {"alertname": "Watchdog"}}, *storm]})
        await eventually(lambda: len(list(Path(".alertbed/captures").glob("[!.]*"))) == 10)
    readings = [call for call in snapshots.trail(access) if call.arguments.get("kind") == "pods"]
    assert len(readings) < 10

    folder, *others = Path(".alertbed/captures").glob("[!.]*")
    assert len(others) == 9
    (sent,) = json.loads((folder / "alert.json").read_text())["alerts"]
    for name in (folder.name, sent["fingerprint"]):
        assert (await alertbed("capture", name, "--kubeconfig", "kubeconfig", "--out", name)).status == 0
        assert json.loads(Path(name, "alert.json").read_text())["alerts"] == [sent]
