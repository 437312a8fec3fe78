import asyncio
import itertools
import json
from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
from prometheus_client import CollectorRegistry

from alertbed.replay.regrouping import Regrouping
from alertbed.services.ledger import alert_states
from alertbed_core.bus.messages import Lease
from alertbed_core.bus.stream import Stream
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_receiver.archive import stored_bodies
from alertbed_receiver.bodies import parse_body
from alertbed_receiver.grouping import Grouper
from alertbed_receiver.placement import Folding
from alertbed_receiver.retention import forget_finished, forget_unused_blobs
from tests.support.alerts import START, alert, body, pod
from tests.support.pipeline import post, store

NO_WORKLOAD = {"pod": None, "uid": None}
NOW = (now() - START) // timedelta(minutes=1)
YEARS = 5 * 365 * 24 * 60


def down(number, **changes):
    """Of a rule set that no convention covers."""
    return alert(**NO_WORKLOAD, alertname="ShardDown", shard=str(number), **changes)


async def group_all(bus, settings):
    grouper = Grouper(bus, settings, CollectorRegistry())
    while await grouper.file_waiting():
        pass


@pytest.mark.parametrize(
    ("bodies", "incidents"),
    [
        pytest.param([body(*(alert(pod=pod(n)) for n in range(500)))], 1, id="one deployment"),
        pytest.param([body(alert(), alert(pod=pod(1, "search")))], 2, id="two deployments in one group"),
        pytest.param(
            [body(alert()), body(alert(deployment="cart", pod="kube-state-metrics-0"), groupKey="b")],
            1,
            id="two groups",
        ),
        pytest.param([body(alert(pod="agent-x2k9q"), alert(daemonset="agent"))], 1, id="a daemon set and its pod"),
        pytest.param(
            [body(alert(), alert(cluster="other"), alert(namespace="other"))], 3, id="clusters and namespaces"
        ),
        pytest.param([body(alert(alertbed_trial="a"), alert(alertbed_trial="b.*> c"))], 2, id="trials"),
        pytest.param([body(alert(**NO_WORKLOAD), alert(**NO_WORKLOAD, alertname="B"))], 2, id="two unknown rules"),
        pytest.param([body(*map(down, range(8)))], 8, id="a few subjects"),
        pytest.param([body(*map(down, range(9)))], 1, id="a mass"),
        pytest.param([body(*(down(n, namespace=f"n{n}") for n in range(30)))], 1, id="a mass across namespaces"),
        pytest.param([body(down(n)) for n in range(30)], 9, id="a mass, one by one"),
        pytest.param([body(*map(down, range(n))) for n in (2, 20, 30, 30)], 3, id="a mass that grows"),
        pytest.param([body(*map(down, range(20))), body(down(20, starts=120))], 2, id="hours after a mass"),
        pytest.param([body(*(down(n, starts=4 * n) for n in range(20)))], 20, id="a slow trickle"),
        pytest.param([body(*map(down, range(20)), down(0, cluster="b"))], 2, id="a mass and another cluster"),
        pytest.param([body(*(alert(pod=pod(0, f"app{n}")) for n in range(20)))], 20, id="workloads are not folded"),
        pytest.param(
            [body(alert(**NO_WORKLOAD), alert(**NO_WORKLOAD, cluster="b"))], 2, id="no workload, two clusters"
        ),
        pytest.param(
            [body(alert(**NO_WORKLOAD, n=key), groupKey=key) for key in "ab"], 2, id="no workload, two groups"
        ),
        pytest.param([body(alert()), body(alert(ends=1)), body(alert(starts=5))], 1, id="a flap"),
        pytest.param([body(alert()), body(alert(starts=300)), body(alert(ends=10))], 2, id="a late resolution"),
        pytest.param([body(alert()), body(alert(ends=1)), body(alert(starts=7))], 2, id="a recurrence"),
        pytest.param([body(alert()), body(alert(starts=7), alert(ends=1))], 2, id="a recurrence in one body"),
        pytest.param(
            [body(alert(), alert(pod=pod(1))), body(alert(ends=1)), body(alert(starts=60))], 1, id="one still firing"
        ),
        pytest.param([body(alert()), body(alert(starts=25 * 60, pod=pod(1))), body(alert())], 2, id="the maximum age"),
        pytest.param([body(alert()), body(alert(starts=2, ends=3)), body(alert(starts=60))], 2, id="a lost resolution"),
        pytest.param(
            [body(alert()), body(alert(ends=YEARS)), body(alert(starts=60, pod=pod(1)))], 2, id="an end years ahead"
        ),
        pytest.param(
            [body(alert(starts=NOW - 60, ends=NOW + 180)), body(alert(starts=NOW, pod=pod(1)))],
            2,
            id="an end hours ahead",
        ),
        pytest.param(
            [body(alert(starts=NOW + 60, ends=NOW + 180)), body(alert(starts=NOW + 182))],
            1,
            id="a flap in a fast replay",
        ),
        pytest.param([body(alert(starts=NOW + n % 2 * YEARS, pod=pod(n))) for n in range(20)], 2, id="two clocks"),
        pytest.param([body(alert(starts=NOW + n % 3 * YEARS, pod=pod(n))) for n in range(12)], 3, id="three clocks"),
        pytest.param(
            [body(alert()), body(alert(starts=60, ends=61)), body(alert(starts=120, pod=pod(1)))],
            3,
            id="no way back to one whose resolution was lost",
        ),
        pytest.param([body(alert(starts=60, ends=61)), body(alert())], 2, id="before one that is over"),
        pytest.param(
            [body(alert(starts=NOW + late, pod=pod(n))) for n, late in enumerate((0, -3 * 24 * 60, 2))],
            1,
            id="days before one that is firing",
        ),
        pytest.param(
            [body(alert(starts=NOW + 180)), body(alert(starts=NOW, pod=pod(1)))], 2, id="before one that is yet to come"
        ),
    ],
)
@pytest.mark.parametrize("together", [False, True])
async def test_which_alerts_share_an_incident(pipeline, bus, bodies, incidents, together):
    """It makes no difference whether the bodies are grouped one by one, in one round, or by a replay."""
    for batch in [bodies] if together else [[sent] for sent in bodies]:
        await store(bus, *batch)
        await group_all(bus, pipeline.settings())
    assert (await pipeline.ledger()).incidents == incidents

    regrouping = Regrouping(pipeline.settings())
    for sent in bodies:
        regrouping.add(parse_body(json.dumps(sent), now()))
    assert len(list(regrouping)) == incidents


@pytest.mark.parametrize(
    ("settings", "incidents"),
    [({"grouping": "alertmanager"}, 1), ({"grouping": "labels", "group_labels": ["team"]}, 2)],
)
async def test_grouping_is_a_setting(pipeline, settings, incidents):
    await pipeline.start("receiver", **settings)
    await pipeline.send(body(*(alert(pod=pod(0, name), team=team) for name, team in zip("abc", "xxy", strict=True))))
    assert (await pipeline.ledger()).incidents == incidents


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
async def test_a_resolved_alert_stays_resolved_in_any_order(pipeline, order):
    sent = [body(alert()), body(alert(ends=1)), body(alert())]
    await pipeline.start("receiver")
    await pipeline.send(*(sent[index] for index in order))
    ledger = await pipeline.ledger()
    assert (ledger.alerts, ledger.states["resolved"], ledger.duplicates) == (1, 1, 1)


async def test_ignored_and_rejected_alerts_are_accounted_for(pipeline):
    await pipeline.start("receiver", ignore=[{"severity": "~info|none"}])
    await pipeline.send(body(alert(severity="none"), alert(), alert() | {"startsAt": "?"}))
    ledger = await pipeline.ledger()
    assert (ledger.alerts, ledger.states["ignored"], ledger.states["pending"], ledger.rejected) == (2, 1, 1, 1)


async def test_a_stored_body_counts_as_pending_before_it_is_grouped(pipeline, bus):
    await store(bus, body(alert()))
    assert (await pipeline.ledger()).states["pending"] == 1


async def test_several_receivers_find_the_incidents_that_one_would(pipeline):
    """Each flap is in order only if no receiver runs ahead of another."""
    webhooks = []
    for _ in range(3):
        await pipeline.start("receiver")
        webhooks.append(pipeline.webhook)
    spells = [(start, start + 20) for start in (0, 22, 60, 82, 104, 200)]
    sent = [body(alert(starts=start, ends=end)) for start, ended in spells for end in (None, ended)]
    for webhook, each in zip(itertools.cycle(webhooks), sent):
        assert (await post(webhook, each))[0] == 200
    await pipeline.send()
    assert [line.alerts for line in (await pipeline.ledger()).incident_list] == [2, 3, 1]


async def test_another_receiver_takes_over_from_one_that_died(pipeline, bus):
    await bus.leases.create("grouping", Lease(holder="dead"))
    await pipeline.start("receiver")
    await pipeline.send(body(alert()))
    assert (await pipeline.ledger()).incidents == 1


async def test_an_alert_sent_in_two_groups_has_one_incident(pipeline, bus):
    await pipeline.start("receiver", grouping="alertmanager")
    await pipeline.send(*(body(alert(**NO_WORKLOAD), groupKey=key) for key in "ab"))
    [incident] = [stored.value async for stored in bus.incidents.scan()]
    [alert_id] = incident.members
    assert await alert_states(bus, pipeline.settings()) == {alert_id: ("pending", incident.id)}


def test_six_thousand_instances_share_one_place_and_a_later_one_gets_its_own():
    def instance(number, starts=0):
        labels = {"alertname": "InstanceDown", "job": "fleet", "instance": f"host{number}:9100"}
        return {"labels": labels, "fingerprint": str(number), "startsAt": alert(starts=starts)["startsAt"]}

    sent = parse_body(json.dumps(body(*map(instance, range(6000)), instance(6000, starts=360))), now())
    places = Counter((place.key, str(place.subject)) for _, place in Folding(Settings()).place(sent))
    assert [(title, n) for (_, title), n in places.items()] == [("many subjects", 6000), ("Instance/host6000:9100", 1)]


async def test_an_alert_stays_in_its_incident_when_its_grouping_key_changes(pipeline, bus):
    """Release 0.1.0 filed every alert that named no workload under Alertmanager's group."""
    node = partial(alert, **NO_WORKLOAD, alertname="KubeNodeNotReady")
    await store(bus, body(node(node="n1")))
    await group_all(bus, pipeline.settings(grouping="alertmanager"))
    await store(bus, body(node(node="n1"), node(node="n2", starts=360)), body(node(node="n1", ends=400)))
    await group_all(bus, pipeline.settings())
    lines = (await pipeline.ledger()).incident_list
    assert [(line.title, line.alerts, line.firing) for line in lines] == [
        ("shop in lab", 1, 0),
        ("Node/n2 in lab", 1, 1),
    ]


async def test_copies_that_race_fold_alike(pipeline, bus):
    await store(bus, *(body(down(n)) for n in range(12)))
    await asyncio.gather(*(group_all(bus, pipeline.settings()) for _ in range(4)))
    assert sorted(line.alerts for line in (await pipeline.ledger()).incident_list) == [1] * 8 + [4]


async def test_a_folded_alert_resolves_in_its_incident_after_the_wave_is_forgotten(pipeline, bus):
    await store(bus, body(*map(down, range(9))))
    await group_all(bus, pipeline.settings())
    await bus.waves.forget(*await bus.waves.keys())
    await store(bus, body(down(3, ends=5)))
    await group_all(bus, pipeline.settings())
    assert [(line.alerts, line.firing) for line in (await pipeline.ledger()).incident_list] == [(9, 8)]


@pytest.mark.parametrize("behind", [3, 5])
@pytest.mark.parametrize("ahead", range(3, 9))
async def test_a_copy_that_wakes_after_another_overtook_it_splits_no_incident(
    pipeline, bus, monkeypatch, behind, ahead
):
    """Each copy stalls before one of its writes. Three clocks make them go to and fro between incidents."""
    await store(bus, *(body(alert(starts=NOW + n % 3 * YEARS, pod=pod(n))) for n in range(9)))
    stalled, overtaken, caught_up = asyncio.Event(), asyncio.Event(), asyncio.Event()
    write, count = Stream.write, itertools.count(1)

    async def write_in_turn(*arguments):
        number = next(count)
        if number == behind:
            stalled.set()
            await overtaken.wait()
        elif number == behind + 3 + ahead:
            overtaken.set()
            await caught_up.wait()
        return await write(*arguments)

    async def first():
        await group_all(bus, pipeline.settings())
        caught_up.set()

    async def second():
        await stalled.wait()
        await group_all(bus, pipeline.settings())

    monkeypatch.setattr(Stream, "write", write_in_turn)
    await asyncio.gather(first(), second())
    assert [line.alerts for line in (await pipeline.ledger()).incident_list] == [3, 3, 3]


async def test_copies_that_race_agree(pipeline, bus):
    alerts = [alert(pod=pod(n, f"app{n % 3}")) for n in range(30)]
    await store(bus, *(body(*alerts[n:], *alerts[:n]) for n in range(8)))
    await asyncio.gather(*(group_all(bus, pipeline.settings()) for _ in range(8)))

    ledger = await pipeline.ledger()
    assert (ledger.alerts, ledger.duplicates, ledger.incidents) == (30, 7 * 30, 3)
    assert len([ticket async for ticket in bus.tickets.peek()]) == 3


@pytest.mark.parametrize("writes", range(1, 11))
async def test_a_crash_after_any_write_is_finished_by_the_next_round(pipeline, bus, monkeypatch, writes):
    ended = body(alert(ends=1), alert(ends=1, pod=pod(1)))
    await store(bus, body(alert(), alert(pod=pod(1))), ended, body(alert(starts=60)))
    write, count = Stream.write, itertools.count(1)

    async def write_then_crash(*arguments):
        revision = await write(*arguments)
        if next(count) == writes:
            raise ConnectionAbortedError
        return revision

    monkeypatch.setattr(Stream, "write", write_then_crash)
    with pytest.raises(ConnectionAbortedError):
        await group_all(bus, pipeline.settings())
    await group_all(bus, pipeline.settings())

    ledger = await pipeline.ledger()
    assert (ledger.alerts, ledger.duplicates, ledger.states["resolved"]) == (3, 0, 2)
    assert [line.alerts for line in ledger.incident_list] == [2, 1]
    assert (await bus.tickets.count(), len([kept async for kept in stored_bodies(bus)])) == (1, 3)


async def test_finished_work_is_forgotten_and_pending_work_is_not(pipeline, bus):
    await pipeline.start("receiver", "investigator", "grader")
    await pipeline.send(body(alert() | {"annotations": {"large": "x " * 600_000}}))
    await pipeline.ledger(lambda found: found.verdicts == 1)
    await pipeline.stop()
    await pipeline.start("receiver")
    await pipeline.send(body(alert(pod=pod(1, "search")) | {"annotations": {"large": "y " * 600_000}}))

    await forget_finished(bus, before=now() - timedelta(days=7))
    assert (await pipeline.ledger()).alerts == 2

    await forget_finished(bus, before=now())
    await forget_unused_blobs(bus, before=now())
    ledger = await pipeline.ledger()
    assert (ledger.alerts, ledger.states["pending"], ledger.reports, ledger.verdicts) == (1, 1, 0, 0)
    blobs = sorted(blob.name.partition("/")[0] for blob in await bus.blobs.list(ignore_deletes=True))
    assert (blobs, await bus.alerts.count()) == ([bus.archive.name, bus.archive.name, bus.alerts.name], 1)
