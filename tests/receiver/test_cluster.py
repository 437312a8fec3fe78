"""Two copies of each service on three NATS nodes, with passwords and TLS."""

import asyncio

import pytest
from nats.aio.client import Client, ServerVersion

from alertbed.services.nats_cluster import nats_cluster, process_of_node
from alertbed.services.supervisor import Supervisor
from alertbed.setup import doctor
from alertbed_core.bus.connection import connect
from alertbed_core.bus.health import risk_to_replicas
from alertbed_core.bus.messages import ArmedCases
from alertbed_core.errors import BedError
from alertbed_core.settings import Settings
from alertbed_core.tasks import all_of, map_bounded
from alertbed_receiver.archive import stored_bodies
from tests.support.alerts import alert, body, pod
from tests.support.pipeline import Pipeline, post
from tests.support.waiting import eventually


@pytest.fixture
async def cluster():
    supervisor = Supervisor()
    async with nats_cluster(Settings(), 3, supervisor) as settings, connect(settings.nats, settings) as bus:

        async def kill_leader(stream):
            async def leader():
                return (await bus.link.api(f"STREAM.INFO.{stream.name}"))["cluster"].get("leader")

            await supervisor.kill(process_of_node(await eventually(leader)), downtime=1)

        yield settings, bus, kill_leader


@pytest.mark.parametrize(("version", "warned"), [("2.9.10", True), ("2.15.1", False)])
async def test_doctor_warns_of_an_old_cluster(cluster, bus, monkeypatch, version, warned):
    monkeypatch.setattr(Client, "connected_server_version", ServerVersion(version))
    found = [finding async for finding in doctor._nats(cluster[0], "")]
    assert [finding.status for finding in found] == ["ok", "warning"][: 1 + warned]
    assert await risk_to_replicas(bus) is None


async def test_no_alert_is_lost_or_doubled_while_leaders_die(cluster):
    settings, bus, kill_leader = cluster
    pipeline, webhooks, accepted = Pipeline(settings.nats, bus), [], []
    for _ in range(2):
        await pipeline.start("receiver", "investigator", "grader", nats_ca=settings.nats_ca, replicas=3, ack_wait="3s")
        webhooks.append(pipeline.webhook)

    async def send_until(killing):
        while not killing.done():
            number = len(accepted)
            sent = body(alert(pod=pod(number, f"app{number // 5}")))

            async def is_stored(number=number, sent=sent):
                return (await post(webhooks[number % 2], sent))[0] == 200

            accepted.append(await eventually(is_stored))
            await asyncio.sleep(0.02)

    async def kill_two():
        for stream in (bus.deliveries, bus.incidents):
            so_far = len(accepted)
            await eventually(lambda so_far=so_far: len(accepted) > so_far + 20)
            await kill_leader(stream)

    try:
        killing = asyncio.create_task(kill_two())
        await all_of(killing, send_until(killing))
        incidents = -(-len(accepted) // 5)
        ledger = await pipeline.ledger(lambda found: found.verdicts >= incidents and not found.states["pending"])
    finally:
        await pipeline.stop()

    assert (ledger.alerts, ledger.states["reported"]) == (len(accepted), len(accepted))
    assert (ledger.incidents, await bus.reports.count(), await bus.verdicts.count()) == (incidents,) * 3
    assert len([kept async for kept in stored_bodies(bus)]) == len(accepted) + ledger.duplicates


async def test_racing_updates_all_land(cluster):
    """Left to itself, a NATS 2.9 cluster lets two writes that expect the same revision both through."""
    _, bus, _ = cluster

    def adding(name):
        return lambda found: ArmedCases(folders=[*(found.folders if found else []), name])

    await all_of(*(bus.armed.update("k", adding(str(n))) for n in range(20)))
    assert sorted(map(int, (await bus.armed.get("k")).folders)) == list(range(20))


async def test_a_replaced_leaders_last_answer_does_not_hide_an_expected_value(cluster, monkeypatch):
    _, bus, _ = cluster
    await bus.armed.create("k", ArmedCases(folders=["kept"]))
    get, stale = bus.armed.get, [None]

    async def stale_at_first(key):
        return stale.pop() if stale else await get(key)

    monkeypatch.setattr(bus.armed, "get", stale_at_first)
    assert ((await bus.armed.get_expected("k")).folders, stale) == (["kept"], [])


async def test_writes_and_a_scan_carry_on_under_a_new_leader(cluster):
    settings, bus, kill_leader = cluster
    keys = [f"k{number}" for number in range(600)]
    killing = asyncio.create_task(kill_leader(bus.armed))
    assert all(await map_bounded(lambda key: bus.armed.create(key, ArmedCases(folders=[key])), keys, 4))
    await killing

    seen = []
    async for stored in bus.armed.scan():
        seen += stored.value.folders
        if len(seen) == 100:
            await kill_leader(bus.armed)
    assert sorted(seen) == sorted(keys)

    wrong = {"Authorization": (settings.nats.replace(":p", ":x"), settings), "certificate": (settings.nats, Settings())}
    for cause, (url, its_settings) in wrong.items():
        with pytest.raises(BedError, match=f"{cause}.*Check the credentials"):
            async with connect(url, its_settings):
                pass
