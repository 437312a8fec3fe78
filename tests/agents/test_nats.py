"""The service is the shipped example, which imports nothing of ours."""

import asyncio
import json
import sys

from alertbed_core.processes import child_process
from tests.support.alerts import alert, body, pod, problem
from tests.support.paths import ROOT
from tests.support.waiting import PATIENCE, eventually

SERVICE = ROOT / "examples/nats_service.py"


async def test_a_task_outlives_the_copy_that_took_it_and_gets_one_report(pipeline, bus, nats):
    assert "import alertbed" not in SERVICE.read_text().replace("from", "import")
    await pipeline.start("receiver", "investigator", investigator="nats:mine", ack_wait=1)
    await pipeline.send(body(alert()))
    js = bus.client.jetstream()
    [dropped] = await (await js.pull_subscribe_bind("mine", "ALERTBED_TASKS")).fetch(1, timeout=PATIENCE)

    async with child_process(sys.executable, SERVICE, nats[0], "mine"):
        ledger = await pipeline.ledger(lambda found: found.reports)

    report = (await bus.reports.get(json.loads(dropped.data)["incident"]["id"])).report
    assert (ledger.reports, report.investigator) == (1, "nats:mine")
    assert report.sections["Summary"] == "I cannot tell, as I know only of KubePodCrashLooping."
    assert [(await js.stream_info(name)).state.messages for name in ("ALERTBED_TASKS", "ALERTBED_ANSWERS")] == [0, 0]


async def test_an_absent_service_is_told_from_a_slow_one(attempt, bus, nats):
    settings = {"bus": bus, "nats": nats[0], "timeout": 5}
    absent = await attempt("nats:mine", **settings)
    queue = await bus.client.jetstream().pull_subscribe_bind("mine", "ALERTBED_TASKS")
    slow, _ = await asyncio.gather(attempt("nats:mine", **settings), queue.fetch(1, timeout=PATIENCE))

    assert (absent.stop_reason, slow.stop_reason) == ("error", "out_of_budget")
    assert "no service took the task" in absent.stop_detail


async def test_a_task_is_made_to_fit_in_a_message(attempt, bus, nats):
    js, storm = bus.client.jetstream(), problem(body(*(alert(pod=pod(n)) for n in range(100))))
    for member in storm.incident.alerts:
        member.annotations["text"] = "x" * (bus.client.max_payload // 60)

    async def service():
        async def exists():
            return any(s.config.name == "ALERTBED_TASKS" and s.state.messages for s in await js.streams_info())

        await eventually(exists)
        [message] = await (await js.pull_subscribe_bind("mine", "ALERTBED_TASKS")).fetch(1, timeout=PATIENCE)
        task = json.loads(message.data)
        await js.publish(
            task["reply_to"], f"{len(task['incident']['alerts'])} {task['incident']['alerts_left_out']}".encode()
        )

    report, _ = await asyncio.gather(attempt("nats:mine", asked=storm, bus=bus, nats=nats[0]), service())

    assert report.sections == {"Answer": "50 50"}
