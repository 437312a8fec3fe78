"""The CPU that this installation takes, beside another one's: for a run, for each further trial, and for intake.

    python -m benchmarks.against_release OTHER/.venv [--rounds 5]

It needs Linux and `wrk`. docs/figures.md has the method.
"""

import argparse
import asyncio
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import aiohttp

from alertbed.services.private_nats import private_nats
from alertbed_core.processes import child_process
from alertbed_core.settings import Settings
from alertbed_core.tasks import until
from benchmarks import intake

ONE_CASE = "cart-memory-limit"
LOAD_SECONDS, CONNECTIONS = 2, 64
START, TRIAL, STORED, FILED = "A one-case run", "Each further trial", "A body, until stored", "A body, until filed"
# Filing has no limit of its own: it gives way to intake, and catches up afterwards.
MOST = {START: 0.6, TRIAL: 0.6, STORED: 1.0}


def run(python: Path, work: Path, *cases: str) -> tuple[float, int]:
    """The CPU-seconds of the whole process tree, each part of which is waited for, and the number of trials."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [python, "-m", "alertbed", "run", *cases, "--investigator", "rules", "--json"]
    finished = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    results = json.loads(finished.stdout)["results"] if finished.returncode in (0, 1) else []
    if not results or not all(result["evidence"] == "snapshot" and result["checks"] for result in results):
        sys.exit(f"{python}: not every case was investigated and graded.\n{finished.stderr}")
    if next(result["outcome"] for result in results if result["case"] == ONE_CASE) != "passed":
        sys.exit(f"{python}: {ONE_CASE} did not pass. An investigation that breaks off is cheap.")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, len(results)


async def take_in(python: Path, folder: Path) -> tuple[float, float]:
    """The receiver's CPU-seconds for each body of one alert: while the load lasts, and until all are filed."""
    (folder / "body.json").write_text(intake.body_of(1))
    (folder / "load.lua").write_text(intake.SCRIPT)
    async with private_nats(Settings(data=folder / "data")) as (url, _), aiohttp.ClientSession() as http:
        command = (python, "-m", "alertbed", "receiver", "--nats", url, "--listen", "127.0.0.1:0")
        async with child_process(*command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as receiver:
            assert receiver.stdout
            address = (await receiver.stdout.readline()).decode().split()[-1]

            async def bodies_once_filed() -> float | None:
                async with http.get(f"{address}/metrics") as response:
                    metrics = await response.text()
                accepted = re.search(r'^alertbed_webhooks_total\{code="200"} (\S+)', metrics, re.M)
                return float(accepted[1]) if accepted and 'alertbed_backlog{stage="bodies"} 0.0' in metrics else None

            before = intake.cpu_seconds(receiver.pid)
            loaded = await intake.load(address, receiver.pid, folder, LOAD_SECONDS, CONNECTIONS)
            bodies = await asyncio.wait_for(until(bodies_once_filed, interval=0.5), 600)
            return loaded.cpu_ms_a_body / 1000, (intake.cpu_seconds(receiver.pid) - before) / bodies


def measure(python: Path) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        (one, _), (every, trials) = run(python, Path(name), ONE_CASE), run(python, Path(name))
        yield START, one
        yield TRIAL, (every - one) / (trials - 1)
        yield from zip((STORED, FILED), asyncio.run(take_in(python, Path(name))), strict=True)


def compare(other: Path, rounds: int) -> bool:
    pythons = [other, Path(sys.executable)]
    taken: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    with tempfile.TemporaryDirectory() as name:
        # Both get their bytecode from a first run, whatever their folders hold and whoever may write there.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = name
        for python in pythons:
            run(python, Path(name))
        for number in range(rounds):
            for side in (number % 2, 1 - number % 2):
                for what, seconds in measure(pythons[side]):
                    taken[what][side].append(seconds)
    print(f"Medians of {rounds} rounds, in milliseconds of CPU. Load average: {os.getloadavg()[0]:.1f}.")
    print(f"{'':22}{'other':>10}{'this':>10}{'ratio':>7}  range of ratios")
    ratios = {}
    for what, (theirs, ours) in taken.items():
        each = [mine / other for other, mine in zip(theirs, ours, strict=True)]
        ratios[what] = statistics.median(each)
        times = "".join(f"{1000 * statistics.median(side):10.4g}" for side in (theirs, ours))
        allowed = f", of {MOST[what]} allowed" if what in MOST else ""
        print(f"{what:22}{times}{ratios[what]:7.2f}  {min(each):.2f} to {max(each):.2f}{allowed}")
    return all(ratios[what] <= most for what, most in MOST.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path, help="the other installation's virtual environment")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not (other_python := arguments.other.absolute() / "bin/python").exists():
        sys.exit(f"{arguments.other}: this is no virtual environment, as it has no bin/python")
    if arguments.rounds < 1:
        sys.exit("--rounds must be at least 1")
    if not shutil.which("wrk"):
        sys.exit("This needs wrk: apt-get install wrk")
    sys.exit(not compare(other_python, arguments.rounds))
