import asyncio
from datetime import timedelta

import pytest
import structlog

from alertbed_core.bus import consumer
from alertbed_core.bus.dead_letters import retry
from alertbed_core.bus.messages import Ticket
from alertbed_core.errors import RetryLaterError
from alertbed_core.reports import Report
from alertbed_investigator import attempts, worker
from alertbed_investigator.worker import INNOCENT_INTERRUPTIONS
from tests.support.alerts import alert, body, pod
from tests.support.command import alertbed
from tests.support.paths import CASES
from tests.support.waiting import eventually


@pytest.fixture
def script(monkeypatch):
    """Stands in for the investigator. Each step is an exception to raise or something to await."""

    class Script:
        def __init__(self):
            self.steps, self.problems = [], []

        async def __call__(self, problem, toolbox):
            self.problems.append(problem)
            step = self.steps.pop(0) if self.steps else None
            if isinstance(step, Exception):
                raise step
            if step:
                await step()
            return Report(sections={"Summary": "done"})

    investigator = Script()
    monkeypatch.setattr(attempts, "load_investigator", lambda *_: investigator)
    return investigator


async def test_repeats_latecomers_and_redeliveries_share_one_investigation(pipeline, bus, script):
    await pipeline.start("receiver", "investigator", "investigator", "grader", "grader")
    await pipeline.send(body(alert()), body(alert()))
    [line] = (await pipeline.ledger(lambda found: found.verdicts)).incident_list

    await pipeline.send(body(alert(), alert(pod=pod(1))), body(alert(ends=1)))
    await bus.tickets.offer("again", Ticket(incident=line.id, round=0))
    await pipeline.drained(bus.tickets)

    ledger = await pipeline.ledger()
    assert (ledger.states["reported"], ledger.reports, ledger.verdicts, len(script.problems)) == (2, 1, 1, 1)


async def test_nothing_starts_before_the_group_wait_is_over(pipeline, bus, script):
    await pipeline.start("receiver", "investigator", group_wait="1h")
    await pipeline.send(body(alert()))

    async def was_put_off():
        return (await bus.tickets.js.consumer_info("INCIDENTS", "investigator")).num_ack_pending

    await eventually(was_put_off)
    await pipeline.stop()
    assert (script.problems, (await pipeline.ledger()).states["pending"]) == ([], 1)


async def test_a_resolved_incident_is_skipped_until_it_flaps(pipeline, bus, script):
    await pipeline.start("receiver")
    await pipeline.send(body(alert()), body(alert(ends=1)))
    await pipeline.start("investigator")
    await pipeline.drained(bus.tickets)
    assert script.problems == []

    await pipeline.send(body(alert(starts=2)))
    ledger = await pipeline.ledger(lambda found: found.reports)
    assert (ledger.incidents, ledger.states["resolved"], ledger.states["reported"]) == (1, 1, 1)


async def test_concurrency_is_bounded(pipeline, bus, script):
    release = asyncio.Event()
    script.steps = [release.wait] * 8
    await pipeline.start("receiver")
    await pipeline.send(body(*(alert(pod=pod(0, f"app{n}")) for n in range(8))))
    await pipeline.start("investigator", concurrency=3)

    await eventually(lambda: len(script.problems) >= 3)
    assert (await bus.tickets.js.consumer_info("INCIDENTS", "investigator")).num_pending == 5
    release.set()
    await pipeline.ledger(lambda found: found.reports == 8)


async def test_a_failure_is_retried_and_an_outage_costs_no_attempt(pipeline, script):
    script.steps = [OSError("blip"), *[RetryLaterError("outage", 0.01)] * 5]
    await pipeline.start("receiver", "investigator", max_attempts=2)
    await pipeline.send(body(alert()))
    assert (await pipeline.ledger(lambda found: found.reports)).states["reported"] == 1


async def test_what_cannot_succeed_is_a_dead_letter_with_a_verdict(pipeline, script):
    script.steps = [OSError("no route")] * 9
    await pipeline.start("receiver", "investigator", "grader", max_attempts=3)
    await pipeline.send(body(alert()))

    ledger = await pipeline.ledger(lambda found: found.verdicts)
    verdict = ledger.incident_list[0].verdict
    assert (ledger.states["dead_letter"], len(script.problems), verdict.outcome) == (1, 3, "investigator_error")
    assert "no route" in verdict.reason


async def without_its_alert(pipeline, bus):
    await pipeline.start("receiver")
    await pipeline.send(body(alert()))
    await eventually(bus.tickets.count)
    [key] = await bus.alerts.keys()
    filed = await bus.alerts.get(key)
    await bus.alerts.forget(key)
    return key, filed


async def test_an_incident_waits_for_alerts_that_cannot_be_read_yet(pipeline, bus, script):
    key, filed = await without_its_alert(pipeline, bus)
    with structlog.testing.capture_logs() as logs:
        await pipeline.start("investigator", max_attempts=1)
        await eventually(lambda: script.problems or any(line["event"] == "delayed" for line in logs))
    await bus.alerts.create(key, filed)

    ledger = await pipeline.ledger(lambda found: found.reports)
    assert (ledger.states["reported"], [len(problem.incident.alerts) for problem in script.problems]) == (1, [1])


async def test_an_incident_whose_alerts_stay_lost_is_a_dead_letter_that_says_so(pipeline, bus, script, monkeypatch):
    monkeypatch.setattr(worker, "_LEADER_LAG", timedelta(0))
    _, filed = await without_its_alert(pipeline, bus)
    await pipeline.start("investigator", max_attempts=1)

    await pipeline.ledger(lambda found: found.reports)
    assert script.problems == []
    assert "NATS has lost its alerts" in (await bus.dead_letters.get(filed.incident)).reason


async def test_a_late_failure_makes_no_dead_letter_of_an_incident_that_has_its_report(pipeline, bus, script):
    async def fail_once_overtaken():
        await bus.tickets.offer("again", Ticket(incident=script.problems[0].incident.id, round=0))
        await eventually(bus.reports.count)
        raise OSError("woke up too late")

    script.steps = [fail_once_overtaken]
    await pipeline.start("receiver", "investigator", max_attempts=1)
    await pipeline.send(body(alert()))
    await eventually(bus.reports.count)
    await pipeline.drained(bus.tickets)

    assert (len(script.problems), await bus.dead_letters.count()) == (2, 0)


async def test_a_report_that_breaks_the_grader_still_gets_a_verdict(pipeline, script, monkeypatch):
    monkeypatch.setattr("alertbed_grader.grading.own_words", lambda _: 1 / 0)
    await pipeline.start("receiver", "investigator", "grader", cases=[CASES / "cart-memory-limit"])
    await pipeline.send(body(alert()))

    verdict = (await pipeline.ledger(lambda found: found.verdicts)).incident_list[0].verdict
    assert (verdict.case, verdict.outcome) == ("cart-memory-limit", "judge_error")
    assert "division by zero" in verdict.reason


async def test_a_hang_ends_as_out_of_budget(pipeline, script):
    script.steps = [asyncio.Event().wait]
    await pipeline.start("receiver", "investigator", "grader", timeout="50ms")
    await pipeline.send(body(alert()))
    assert (await pipeline.ledger(lambda found: found.verdicts)).outcomes == {"out_of_budget": 1}


async def test_work_of_a_worker_that_died_goes_to_another(pipeline, script):
    script.steps = [asyncio.Event().wait]
    await pipeline.start("receiver", "investigator", ack_wait="1s")
    await pipeline.send(body(alert()))
    await eventually(lambda: script.problems)

    pipeline.tasks[-1].cancel()
    await pipeline.start("investigator", ack_wait="1s")
    assert (await pipeline.ledger(lambda found: found.reports)).states["reported"] == 1


async def test_credentials_in_an_alert_reach_no_investigator(pipeline, script):
    await pipeline.start("receiver", "investigator")
    await pipeline.send(
        body(
            alert(instance="https://probe:hunter22@shop.example")
            | {"annotations": {"x": "token=hunter22", "db_password": "hunter22"}}
        )
    )
    await eventually(lambda: script.problems)
    assert "hunter22" not in script.problems[0].model_dump_json()


def investigated(script):
    return [problem.incident.subject.workload.name for problem in script.problems]


async def test_a_deployment_costs_one_investigation_however_many_alerts_and_groups(pipeline, script):
    await pipeline.start("receiver")
    storm = [alert(pod=pod(n)) for n in range(500)]
    await pipeline.send(*(body(*storm[n : n + 50]) for n in range(0, 450, 50)))
    await pipeline.send(body(*storm[450:], alert(pod=pod(0, "search"))))
    await pipeline.start("investigator", "investigator")

    await pipeline.ledger(lambda found: found.states["reported"] == 501)
    sizes = [len(problem.incident.alerts) for problem in script.problems]
    assert sorted(zip(investigated(script), sizes, strict=True)) == [("cart", 500), ("search", 1)]


async def test_critical_incidents_overtake_warnings_without_starving_them(pipeline, script):
    await pipeline.start("receiver")
    for severity in ("warning", "critical"):
        await pipeline.send(body(*(alert(pod=pod(0, f"{severity}{n}"), severity=severity) for n in range(20))))
    await pipeline.start("investigator", concurrency=1)
    await pipeline.ledger(lambda found: found.reports == 40)

    order = "".join(name[0] for name in investigated(script))
    assert order.rindex("c") < 28
    assert "c" * (consumer.URGENT_IN_A_ROW + 2) not in order


async def test_a_critical_alert_takes_its_waiting_incident_to_the_front(pipeline, bus, script):
    await pipeline.start("receiver")
    await pipeline.send(body(*(alert(pod=pod(0, f"app{n}")) for n in range(20))), body(alert()))
    await pipeline.send(body(alert(pod=pod(1), severity="critical")))
    assert (await bus.tickets.count(), await bus.urgent_tickets.count()) == (20, 1)
    await pipeline.start("investigator", concurrency=1)
    await pipeline.ledger(lambda found: found.reports == 21)

    assert "cart" in investigated(script)[:3]
    assert len(script.problems) == 21


async def interrupted(pipeline, bus, times, *names):
    """Leaves incidents as so many deaths of their worker would."""
    await pipeline.start("receiver")
    await pipeline.send(body(*(alert(pod=pod(0, name)) for name in names)))
    for stored in [stored async for stored in bus.incidents.scan()]:
        await bus.incidents.offer(stored.value.id, stored.value.model_copy(update={"attempts": times}))


async def test_incidents_that_were_often_interrupted_are_tried_one_at_a_time(pipeline, bus, script):
    running, most = [], []

    async def work():
        running.append(None)
        await bus.incidents.count()
        most.append(len(running))
        running.pop()

    script.steps = [work] * 3
    await interrupted(pipeline, bus, INNOCENT_INTERRUPTIONS + 1, "a", "b", "c")
    await pipeline.start("investigator", max_attempts=2)
    ledger = await pipeline.ledger(lambda found: found.reports == 3)
    assert (ledger.states["reported"], most) == (3, [1, 1, 1])


async def test_an_incident_that_keeps_killing_its_worker_is_given_up(pipeline, bus, script):
    await interrupted(pipeline, bus, INNOCENT_INTERRUPTIONS + 2, "a")
    await pipeline.start("investigator", max_attempts=2)
    ledger = await pipeline.ledger(lambda found: found.reports)
    assert (ledger.states["dead_letter"], script.problems) == (1, [])


async def test_a_stop_finishes_what_it_can_and_hands_back_the_rest_at_no_cost(pipeline, bus, script, monkeypatch):
    monkeypatch.setattr(consumer, "DRAIN_SECONDS", 3)
    release = asyncio.Event()
    script.steps = [release.wait, asyncio.Event().wait]
    await pipeline.start("receiver", "investigator", ack_wait="1h")
    await pipeline.send(body(alert(), alert(pod=pod(0, "search"))))
    await eventually(lambda: len(script.problems) == 2)

    asyncio.get_running_loop().call_soon(release.set)
    await pipeline.stop()
    assert await bus.reports.count() == 1
    await pipeline.start("investigator", ack_wait="1h")
    await pipeline.ledger(lambda found: found.reports == 2)
    assert [stored.value.attempts async for stored in bus.incidents.scan()] == [1, 1]


async def test_a_dead_letter_is_listed_and_its_retry_leaves_one_report_and_verdict(pipeline, nats, bus, script):
    script.steps = [OSError("no route")] * 2
    await pipeline.start("receiver", "investigator", "grader", max_attempts=1)
    await pipeline.send(body(alert()))
    [line] = (await pipeline.ledger(lambda found: found.verdicts)).incident_list
    [letter] = (await alertbed("dead-letters", "--nats", nats[0], "--json")).json
    assert (letter["incident"], "no route" in letter["reason"]) == (line.id, True)

    await asyncio.gather(retry(bus, line.id), retry(bus, line.id))
    await pipeline.ledger(lambda found: found.verdicts and found.states["dead_letter"])
    retried = await alertbed("dead-letters", "--nats", nats[0], "--retry", line.id, "--json")
    ledger = await pipeline.ledger(lambda found: found.verdicts and found.states["reported"])

    assert (retried.json, len(script.problems)) == ({"retried": [line.id]}, 3)
    assert [await stream.count() for stream in (bus.reports, bus.verdicts, bus.dead_letters)] == [1, 1, 0]
    assert ledger.incident_list[0].verdict.outcome != "investigator_error"
    assert not await retry(bus, line.id)


async def test_each_stage_logs_the_incidents_id(pipeline, script):
    with structlog.testing.capture_logs([structlog.contextvars.merge_contextvars]) as lines:
        await pipeline.start("receiver", "investigator", "grader")
        await pipeline.send(body(alert()))
        [line] = (await pipeline.ledger(lambda found: found.verdicts)).incident_list
        await pipeline.stop()
    told = {entry["event"] for entry in lines if entry.get("incident") == line.id}
    assert told == {"incident queued", "report stored", "verdict stored"}
