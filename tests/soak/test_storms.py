"""A storm is what its plan says, before anything is sent."""

import json
import math
import random
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertbed.cases.loading import load_cases
from alertbed.replay.regrouping import Regrouping
from alertbed.soak.alerts import TrialAlerts
from alertbed.soak.chaos_plan import plan_chaos, plan_kills
from alertbed.soak.measures import MAX_SAMPLES, Durations, Timeline
from alertbed.soak.options import SoakOptions
from alertbed.soak.own_disk import can_mount
from alertbed.soak.record import Component, Sample, StormPlan
from alertbed.soak.scenarios import make_pairs, read_scenarios
from alertbed.soak.timetable import SHAPES, timetable
from alertbed.soak.two_faults import BrokenWorkload, shifted_times
from alertbed_core.alerts import TRIAL_LABEL
from alertbed_core.errors import InputError
from alertbed_core.kube.api import ref
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_receiver.bodies import parse_body
from tests.support.paths import CASES

NAMES = ("cart-memory-limit", "cart-command", "search-bad-image", "orders-db-disk-full", "gateway-directive")


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    single = read_scenarios(load_cases(Settings(cases=[CASES / name for name in NAMES])).whole(), Settings(), print)
    return single + make_pairs(single, 1, tmp_path_factory.mktemp("pairs"))


def slots(scenarios, shapes=SHAPES, incidents=70, alerts=1400, seed=1):
    return list(
        timetable(StormPlan(seed=seed, shapes=shapes, incidents=incidents, alerts=alerts, seconds=100), scenarios)
    )


@given(incidents=st.integers(1, 200), each=st.integers(8, 40), extra=st.integers(0, 7), seed=st.integers(0, 99))
def test_a_storm_has_exactly_the_incidents_and_alerts_asked_for(scenarios, incidents, each, extra, seed):
    storm = slots(scenarios, incidents=incidents, alerts=incidents * each + extra, seed=seed)
    sizes = [size for slot in storm for size in slot.sizes]
    assert (len(sizes), sum(sizes)) == (incidents, incidents * each + extra)
    assert [slot.at for slot in storm] == sorted(slot.at for slot in storm)
    assert 0 <= storm[0].at <= storm[-1].at <= 100


def test_the_seed_fixes_the_storm(scenarios):
    assert slots(scenarios) == slots(scenarios) != slots(scenarios, seed=2)


@pytest.mark.parametrize(
    ("shape", "by_quarter"), [("steady", [100] * 4), ("ramp", [25, 75, 125, 175]), ("spike", [0, 400, 0, 0])]
)
def test_each_shape_has_its_timing(scenarios, shape, by_quarter):
    counts = Counter(slot.at // 25 for slot in slots(scenarios, [shape], 400))
    assert [counts[quarter] for quarter in range(4)] == by_quarter


def test_the_receiver_reads_in_the_bodies_the_alerts_that_the_sender_counts(scenarios):
    for slot in slots(scenarios):
        trial = TrialAlerts(slot, {TRIAL_LABEL: "t"})
        bodies = [parse_body(json.dumps(trial.webhook_body(one)), now()) for one in trial.notifications()]
        read = [alert for body in bodies for alert in body.alerts]
        assert {alert.id for alert in read} == {copy.id for alerts in trial.incidents for copy in alerts}
        assert len({alert.id for alert in read}) == sum(slot.sizes)
        assert any(alert.status == "resolved" for alert in read) == (slot.shape == "flapping")
        if slot.shape == "duplicates":
            assert set(Counter(tuple(alert.id for alert in body.alerts) for body in bodies).values()) == {2}


def test_one_giant_incident_has_nearly_all_the_alerts_of_its_shape_and_grows_body_by_body(scenarios):
    *others, giant = slots(scenarios, ["giant"], incidents=10, alerts=1000)
    assert [slot.sizes for slot in others] == [[len(slot.scenario.faults[0].alerts)] for slot in others]
    bodies = TrialAlerts(giant, {TRIAL_LABEL: "t"}).notifications()
    assert (giant.sizes[0] > 950, len(bodies)) == (True, 10)


def test_skewed_clocks_make_the_incidents_that_the_sender_means_in_any_order(scenarios):
    for slot in slots(scenarios, ["skewed-clocks"], incidents=10, alerts=200):
        trial, regrouping = TrialAlerts(slot, {TRIAL_LABEL: "t"}), Regrouping(Settings())
        bodies = [parse_body(json.dumps(trial.webhook_body(one)), now()) for one in trial.notifications()]
        starts = [alert.starts_at for body in bodies for alert in body.alerts]
        assert (max(starts) - min(starts)).days >= 5 * 365 + 3
        for body in random.Random(slot.seed).sample(bodies, len(bodies)):
            regrouping.add(body)
        assert sorted(len(line.alerts) for line in regrouping) == sorted(slot.sizes)


def test_two_faults_share_evidence_that_holds_both(scenarios):
    by_case = {scenario.case.id: scenario for scenario in scenarios if not scenario.is_pair}
    pairs = [scenario for scenario in scenarios if scenario.is_pair]
    # Not two faults of one workload, and not the gateway, whose configuration names the others.
    assert {frozenset(case.id for case in pair.graded) for pair in pairs} == {
        frozenset({"search-bad-image", cart}) for cart in ("cart-memory-limit", "cart-command")
    }
    for pair in pairs:
        combined = {ref(obj): obj for obj in pair.recording.snapshot.objects()}
        for case in pair.graded:
            broken = BrokenWorkload.of(case, by_case[case.id].recording)
            recorded = {ref(obj): obj for obj in broken.snapshot.objects()}
            assert (
                combined[broken.workload]["spec"]["template"]["spec"]
                == recorded[broken.workload]["spec"]["template"]["spec"]
            )
            assert {name for name in combined if name.owner() == broken.workload} == {
                name for name in recorded if name.owner() == broken.workload
            }
            assert {name for name, _ in pair.recording.snapshot.logs() if f"_{broken.workload.name}-" in name} == {
                name for name, _ in broken.snapshot.logs() if broken.holds_log(name)
            }


def test_chaos_is_seeded_and_hits_every_part_in_turn():
    kills = plan_kills(list(Component), 20, 100, seed=3)
    assert kills == plan_kills(list(Component), 20, 100, seed=3) != plan_kills(list(Component), 20, 100, seed=4)
    assert Counter(kill.part for kill in kills) == dict.fromkeys(Component, 4)
    assert all(0 < kill.at < 100 for kill in kills)


def faults_planned(scratch, data="data", **options):
    plan = StormPlan(shapes=[], incidents=1, alerts=1, seconds=60)
    planned = plan_chaos(SoakOptions(**options), Settings(data=scratch / data), scratch, plan, print)
    return Counter(kill.fault for kill in planned)


def test_chaos_brings_each_fault_where_it_may(tmp_path):
    fill = {"fill": 1} if can_mount() else {}
    assert faults_planned(tmp_path, chaos=True) == {"kill": 4, "pause": 4} | fill
    assert faults_planned(tmp_path, "/the/users/own", chaos=True) == {"kill": 4, "pause": 4}
    assert faults_planned(tmp_path, chaos=True, nats_nodes=3) == {"kill": 4, "pause": 4, "cut": 1} | fill
    assert faults_planned(tmp_path, kills=6) == {"kill": 6}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fault": ["cut"]}, "needs --nats-nodes"),
        ({"fault": ["fill"], "data": "/the/users/own"}, "only a disk of the soak's own"),
        ({"fault": ["cut"], "nats_nodes": 3, "kill": ["grader"]}, "cannot happen to grader"),
    ],
)
def test_a_fault_that_cannot_be_had_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        faults_planned(tmp_path, **options)


def test_percentiles_are_within_a_hundredth():
    chance, durations = random.Random(1), Durations()
    times = sorted(chance.lognormvariate(0, 1) for _ in range(5000))
    for seconds in times:
        durations.add(seconds)
    found = durations.percentiles()
    for share, value in {0.5: found.p50, 0.9: found.p90, 0.99: found.p99, 1: found.max}.items():
        assert value == pytest.approx(times[math.ceil(share * len(times)) - 1], rel=0.011)


def test_a_long_soak_keeps_few_samples_evenly_spread():
    timeline = Timeline(samples := [])
    for at in range(10_000):
        timeline.add(Sample(at=at, sent=0, accepted=0, backlog=0, reports=0, graded=0, correct=0))
    assert MAX_SAMPLES / 2 <= len(samples) <= MAX_SAMPLES
    assert [sample.at for sample in samples] == list(range(0, 10_000, 32))


def test_a_time_that_stands_for_never_is_not_moved():
    never = "0001-01-01T00:00:00Z 1970-01-01T00:00:00Z 0000-00-00T00:00:00"
    assert shifted_times(f"2026-03-02T10:15:00Z {never}", timedelta(hours=-1)) == f"2026-03-02T09:15:00Z {never}"
