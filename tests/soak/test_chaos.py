"""Nothing is lost or doubled, and no answer changes, while the bed's processes are killed."""

import re
import subprocess
from collections import Counter
from contextlib import aclosing
from pathlib import Path

import pytest

from alertbed.services.bed import start_bed
from alertbed.services.nats_binary import nats_server_binary
from alertbed.services.nats_cluster import nats_cluster, process_of_node
from alertbed.services.nats_links import NodeLinks
from alertbed.services.supervisor import Supervisor
from alertbed.soak.record import Component, Fault, Soak
from alertbed_core.bus.connection import connect
from alertbed_core.bus.health import OLDEST_FOR_A_CLUSTER
from alertbed_core.settings import Settings
from alertbed_core.tasks import all_of, until
from tests.support.alertmanager import QUICK as PROMPTLY
from tests.support.alertmanager import alertmanager_with
from tests.support.alerts import alert, body
from tests.support.model import scripted_model
from tests.support.pipeline import store
from tests.support.soaks import FEW_CASES, QUICK, assert_flawless, rate_limited_reader, soak_command, soak_of
from tests.support.waiting import eventually

PROCESSES = {Component.RECEIVER, Component.INVESTIGATOR, Component.GRADER, Component.NATS}
CLUSTER = ("--nats-nodes", 3, "--copies", 2)


def hit_in_mid_work(soak):
    return {kill.part for kill in soak.kills if kill.in_hand}


def skip_on_an_old_nats():
    shown = subprocess.check_output([nats_server_binary(Settings()), "-v"], text=True)
    if tuple(map(int, re.findall(r"\d+", shown))) < OLDEST_FOR_A_CLUSTER:
        pytest.skip("a cluster this old loses messages after a full disk; put a current nats-server first on PATH")


async def test_a_short_chaos_soak():
    storm = ("--incidents", 70, "--duration", "8s", "--delay", "500ms")
    soak = await soak_command(*FEW_CASES, *storm, "--fault", "kill", "--downtime", 0, env=QUICK)

    assert_flawless(soak)
    assert {kill.part for kill in soak.kills} == PROCESSES
    assert hit_in_mid_work(soak)
    assert soak.time_to_correct.p50 >= 0.5
    assert soak.accuracy.under_load.k < soak.accuracy.under_load.n
    beside = {(line.case, line.beside): set(line.under_load) for line in soak.cases if line.beside}
    assert (
        beside["cart-memory-limit", "search-bad-image"] == beside["search-bad-image", "cart-memory-limit"] == {"passed"}
    )
    assert set(soak.peak_memory) == {"receiver", "investigator", "grader", "NATS server", "sender"}
    assert Soak.model_validate_json(Path("out/soak.json").read_text()) == soak
    assert Path("out/soak.html").exists()


async def test_three_nodes_and_two_copies_lose_their_leader():
    storm = ("--incidents", 42, "--duration", "6s", "--kill", "nats", "--kills", 1)
    soak = await soak_command(*FEW_CASES, *storm, *CLUSTER, env=QUICK)

    assert_flawless(soak)
    assert [kill.detail.partition(" of ")[0] for kill in soak.kills] == ["leader"]
    assert {"NATS server 3", "receiver 2", "investigator 2", "grader 2"} < set(soak.peak_memory)


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("bed", "own"), [((), set()), (CLUSTER, {"cut"})], ids=["one node", "three nodes"])
async def test_every_kind_of_fault(bed, own):
    if bed:
        skip_on_an_old_nats()
    storm = ("--incidents", 210, "--duration", "60s", "--delay", "500ms", "--max-drain", "3m")
    soak = await soak_command(*FEW_CASES, *storm, "--chaos", *bed, env=QUICK)

    assert_flawless(soak)
    assert {kill.fault for kill in soak.kills} == {"kill", "pause", "fill"} | own
    assert {kill.part for kill in soak.kills if kill.fault == "pause"} == PROCESSES


@pytest.mark.long
async def test_a_leader_that_is_cut_off_is_replaced_and_catches_up():
    links = NodeLinks()
    async with (
        aclosing(links),
        nats_cluster(Settings(), 3, Supervisor(), links) as settings,
        connect(settings.nats, settings) as bus,
    ):
        first = (await bus.link.api("STREAM.INFO.ALERTS"))["cluster"]["leader"]
        nodes = settings.nats.split(",")
        del nodes[int(first.removeprefix("node-"))]
        async with connect(",".join(nodes), settings) as others:

            async def cluster():
                return (await others.link.api("STREAM.INFO.ALERTS"))["cluster"]

            async def is_replaced():
                return (await cluster()).get("leader", first) != first

            async def is_whole():
                return all(replica["current"] for replica in (await cluster())["replicas"])

            with links.cut_off(process_of_node(first)):
                await eventually(is_replaced)
                await store(others, body(alert()))
                assert not await is_whole()
            await eventually(is_whole)


@pytest.mark.parametrize(
    ("size", "downtime"),
    [
        pytest.param({"incidents": 30, "duration": 2}, 5, id="short"),
        pytest.param(
            {"incidents": 5000, "duration": 600}, 60, id="full", marks=[pytest.mark.long, pytest.mark.timeout(3600)]
        ),
    ],
)
async def test_a_real_alertmanager_keeps_the_alerts_while_the_receiver_is_down(nats, tmp_path, size, downtime):
    settings = Settings(nats=nats[0], cases=FEW_CASES, listen="127.0.0.1:0", group_wait=0, log_level="warning")
    stored_meanwhile = []

    async def take_the_receiver_down(bed):
        async def storm_has_begun():
            return await bed.bus.trial_briefs.count() > await bed.bus.verdicts.count() + 10

        await until(storm_has_begun)
        await bed.supervisor.kill("receiver", downtime=downtime)
        stored_meanwhile.append(await bed.bus.incidents.count())

    def routes(bed):
        replays = {"receiver": "bed", "matchers": ['alertbed_replay="true"'], "group_by": ["namespace"], **PROMPTLY}
        receivers = [{"name": "pager"}, {"name": "bed", "webhook_configs": [{"url": bed.webhook}]}]
        return {"route": {"receiver": "pager", "routes": [replays]}, "receivers": receivers}

    async with start_bed(settings) as bed, alertmanager_with(tmp_path, routes(bed)) as manager:
        storm = soak_of(manager.api, nats[0], **size)
        soak, _ = await all_of(storm, take_the_receiver_down(bed))
        assert stored_meanwhile[0] < await bed.bus.incidents.count()
        assert await manager.firing() == []

    assert_flawless(soak)


@pytest.mark.long
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("bed", [(), CLUSTER], ids=["one node", "three nodes"])
async def test_100_000_alerts(bed):
    storm = ("--incidents", 5000, "--alerts", 100_000, "--duration", "10m", "--max-drain", "40m")
    soak = await soak_command(*storm, "--kills", 24, *bed)

    assert_flawless(soak)
    assert hit_in_mid_work(soak) == PROCESSES
    assert sum(bool(kill.in_hand) for kill in soak.kills) >= 20


@pytest.mark.long
@pytest.mark.timeout(3600)
async def test_a_million_alerts_on_three_nodes_through_100_faults():
    """One node's store is kept in memory, for the faults that fill it."""
    skip_on_an_old_nats()
    storm = ("--incidents", 10_000, "--alerts", 1_000_000, "--duration", "25m", "--max-drain", "20m")
    soak = await soak_command(*storm, *CLUSTER, "--kills", 100, *(f"--fault={fault}" for fault in Fault))

    assert_flawless(soak)
    assert Counter(kill.fault for kill in soak.kills) == {"kill": 40, "pause": 40, "cut": 10, "fill": 10}
    assert hit_in_mid_work(soak) == PROCESSES


@pytest.mark.long
@pytest.mark.timeout(3600)
async def test_500_incidents_through_a_model_that_limits_its_rate():
    async with scripted_model(rate_limited_reader()) as model:
        storm = ("--incidents", 500, "--duration", "3m", "--kills", 20)
        soak = await soak_command(*FEW_CASES, *storm, "--model", "openai/scripted", "--api-base", model.url)

    assert_flawless(soak)
    assert hit_in_mid_work(soak) == set(Component)
