"""HolmesGPT and alertbed on the same 50 alerts, against one scripted model. It measures overhead, not accuracy.

Run it with `make bench-holmesgpt`. docs/figures.md has the method and the results.
"""

import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from alertbed_core.schema import now
from tests.support.alertmanager import alertmanager
from tests.support.alerts import alert, body
from tests.support.command import bed_up, run_program, snapshot_served
from tests.support.model import answer, scripted_model
from tests.support.pipeline import post

# HolmesGPT reads nothing unless its model asks. With alerts that name no pod, alertbed reads only the list of nodes.
ALERTS = [alert(cluster=f"cluster-{number}", pod=None, uid=None, container=None) for number in range(50)]
ALERTS_WITH_PODS = [alert(cluster=f"cluster-{number}") for number in range(50)]
EVIDENCE = re.compile(r"<untrusted id=.*?</untrusted>")
ROUNDS = 7


@dataclass(frozen=True)
class Measured:
    seconds_to_start: float
    seconds_per_alert: float
    seconds_first_to_last: float
    first_request_kb: float
    tool_calls: int  # Those that did not break, before the first request.


# Each runs to its end, and returns when its work began and ended, if it can tell better than the model can.
Contender = Callable[[str, Path], Awaitable[tuple[float, float] | None]]


def holmesgpt(program: Path) -> Contender:
    async def run(model_url: str, kubeconfig: Path) -> None:
        folder = kubeconfig.parent
        variables = {
            "HOME": str(folder),
            "KUBECONFIG": str(kubeconfig),
            "OPENAI_API_BASE": model_url,
            "OPENAI_API_KEY": "none",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        async with alertmanager(folder) as manager:
            for sent in ALERTS:
                await manager.send(sent["labels"], now(), ends=now() + timedelta(hours=1))
            flags = ("--alertmanager-url", manager.url, "--model", "openai/gpt-4.1")
            finished = await run_program(program, "investigate", "alertmanager", *flags, env=variables, cwd=folder)
        if finished.status:
            sys.exit(finished.out + finished.err)

    return run


async def alertbed(alerts: list[dict[str, Any]], model_url: str, kubeconfig: Path) -> tuple[float, float]:
    """Timed from the webhook to the last verdict, which includes grouping, storing and grading."""
    flags = ("--model", "openai/gpt-4.1", "--api-base", model_url, "--kubeconfig", kubeconfig, "--group-wait", "0")
    with tempfile.TemporaryDirectory() as data:
        async with bed_up("--data", data, *flags, env={"ALERTBED_LOG_LEVEL": "warning"}) as bed:
            began = time.monotonic()
            await post(bed.webhook, body(*alerts))
            for _ in alerts:
                await bed.next_verdict()
            return began, time.monotonic()


async def measure(contender: Contender, kubeconfig: Path, latency: float) -> Measured:
    times: list[float] = []

    async def reply(_: Any) -> str:
        times.append(time.monotonic())
        await asyncio.sleep(latency)
        return answer()

    async with scripted_model(reply) as model:
        launched = time.monotonic()
        span = await contender(model.url, kubeconfig)
    if len(times) != len(ALERTS):
        sys.exit(f"Expected one model call for each of {len(ALERTS)} alerts, and saw {len(times)}.")
    request = json.dumps(model.requests[0], separators=(",", ":"))
    return Measured(
        seconds_to_start=(span or times)[0] - launched,
        seconds_per_alert=(span[1] - span[0]) / len(times) if span else (times[-1] - times[0]) / (len(times) - 1),
        seconds_first_to_last=times[-1] - times[0],
        first_request_kb=len(EVIDENCE.sub("", request)) / 1000,
        tool_calls=sum(" status=error " not in result for result in EVIDENCE.findall(request)),
    )


def show(name: str, figure: str, theirs: Sequence[Measured], ours: Sequence[Measured], target: float = 0) -> bool:
    """Whether it meets its target. Each ratio is of one round, as the machine's speed drifts."""
    sides = [[getattr(one, figure) for one in side] for side in (theirs, ours)]
    ratios = [mine / other for other, mine in zip(*sides, strict=True)]
    medians, ratio = "".join(f"{statistics.median(side):10.3f}" for side in sides), statistics.median(ratios)
    allowed = f", of {target:.2f} allowed" if target else ""
    print(f"{name:46}{medians}{ratio:7.3f}  {min(ratios):.2f} to {max(ratios):.2f}{allowed}")
    return not target or ratio <= target


async def main(holmes: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        async with snapshot_served("cart-memory-limit", Path(folder, "kubeconfig")) as kubeconfig:
            contenders = (partial(alertbed, ALERTS), holmesgpt(holmes), partial(alertbed, ALERTS_WITH_PODS))
            rounds = [[await measure(one, kubeconfig, latency=0) for one in contenders] for _ in range(ROUNDS)]
            we_wait, they_wait = [[await measure(one, kubeconfig, latency=1)] for one in contenders[:2]]
    ours, theirs, reading = zip(*rounds, strict=True)
    if (made := {one.tool_calls for one in reading}) != {5}:
        sys.exit(f"Expected five tool calls for an alert that names a pod, and saw {made}.")
    print(f"\n{f'Medians of {ROUNDS} rounds':46}{'HolmesGPT':>10}{'alertbed':>10}{'ratio':>7}  range of ratios")
    met = [
        show("seconds to start", "seconds_to_start", theirs, ours),
        show("seconds per alert, instant model", "seconds_per_alert", theirs, ours, 1 / 3),
        show("  with alertbed making five tool calls", "seconds_per_alert", theirs, reading, 1 / 4),
        show("first request in kB, evidence aside", "first_request_kb", theirs, ours, 1 / 3),
        show("seconds from first request to last, 1 s model", "seconds_first_to_last", they_wait, we_wait, 1 / 10),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(Path(sys.argv[1]).absolute())))
