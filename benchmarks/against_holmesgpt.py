"""HolmesGPT and alertbed on the same 50 alerts, against one scripted model. It measures overhead, not accuracy.

Run it with `make bench-holmesgpt`. docs/figures.md has the method and the results.
"""

import asyncio
import json
import re
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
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

# HolmesGPT reads nothing unless its model asks. With alerts that name no pod, neither does alertbed.
ALERTS = [alert(cluster=f"cluster-{number}", pod=None, uid=None, container=None) for number in range(50)]
ALERTS_WITH_PODS = [alert(cluster=f"cluster-{number}") for number in range(50)]
EVIDENCE = re.compile(r"<untrusted id=.*?</untrusted>")


@dataclass(frozen=True)
class Measured:
    seconds_to_start: float
    seconds_per_alert: float
    seconds_first_to_last: float
    first_request_bytes: int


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
    return Measured(
        seconds_to_start=(span or times)[0] - launched,
        seconds_per_alert=(span[1] - span[0]) / len(times) if span else (times[-1] - times[0]) / (len(times) - 1),
        seconds_first_to_last=times[-1] - times[0],
        first_request_bytes=len(EVIDENCE.sub("", json.dumps(model.requests[0], separators=(",", ":")))),
    )


async def main(holmes: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        async with snapshot_served("cart-memory-limit", Path(folder, "kubeconfig")) as kubeconfig:
            contenders = (holmesgpt(holmes), partial(alertbed, ALERTS))
            instant = [await measure(contender, kubeconfig, latency=0) for contender in contenders]
            slow = [await measure(contender, kubeconfig, latency=1) for contender in contenders]
            reading = await measure(partial(alertbed, ALERTS_WITH_PODS), kubeconfig, latency=0)
    rows = [
        ("seconds to start", [side.seconds_to_start for side in instant], None),
        ("seconds per alert, instant model", [side.seconds_per_alert for side in instant], 1 / 3),
        (
            "  with alertbed also making five tool calls",
            [instant[0].seconds_per_alert, reading.seconds_per_alert],
            None,
        ),
        ("first request in kB, evidence aside", [side.first_request_bytes / 1000 for side in instant], 1 / 3),
        ("seconds from first request to last, 1 s model", [side.seconds_first_to_last for side in slow], 1 / 10),
    ]
    print(f"\n{'':46}{'HolmesGPT':>10}{'alertbed':>10}{'ratio':>8}{'target':>8}")
    for name, (theirs, ours), target in rows:
        print(f"{name:46}{theirs:10.3f}{ours:10.3f}{ours / theirs:8.3f}{f'{target:.3f}' if target else '':>8}")
    return int(any(target and ours / theirs > target for _, (theirs, ours), target in rows))


if __name__ == "__main__":
    sys.exit(asyncio.run(main(Path(sys.argv[1]).absolute())))
