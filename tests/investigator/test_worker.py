import asyncio

import pytest

from alertbed_core.bus.messages import Ticket
from alertbed_core.errors import RetryLaterError
from alertbed_core.reports import Report
from alertbed_investigator import attempts
from tests.support.alerts import alert, body, pod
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
    await bus.tickets.append("again", Ticket(incident=line.id, round=0))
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
