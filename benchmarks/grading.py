"""The CPU time to grade a report against its evidence, and the same with ten times as much of both.

Run it with `python -m benchmarks.grading`. docs/figures.md has the result.
"""

import asyncio
import random
import statistics
import sys
import time
from collections.abc import Callable

from alertbed.cases.case import Case
from alertbed.cases.loading import bundled_cases, load_case
from alertbed_core.garbage import settle
from alertbed_core.reports import Diagnosis, Report, ToolCall
from alertbed_core.settings import Settings
from alertbed_grader.grader import Grader

REPORT_BYTES, EVIDENCE_BYTES, FACTOR, MOST, ROUNDS = 100_000, 1_000_000, 10, 12, 9
CASE = "cart-memory-limit"


def lines_of_words(size: int) -> str:
    chance = random.Random(size)
    lines = (
        " ".join(f"w{chance.randrange(10_000):04}" for _ in range(chance.randint(2, 14))) for _ in range(size // 40)
    )
    return "\n".join(lines)[:size]


SHAPES: dict[str, Callable[[int], str]] = {
    "lines of words": lines_of_words,
    "unclosed quotes": lambda size: "“a b " * (size // 5),
    "one fact, denied throughout": lambda size: "It is not the 24Mi. " * (size // 20),
}
DIAGNOSES = {"with a diagnosis": Diagnosis(cause="unknown"), "as prose": None}


def report_of(write: Callable[[int], str], diagnosis: Diagnosis | None, part: int) -> Report:
    evidence = ToolCall(id="t1", tool="k8s_logs", output=lines_of_words(EVIDENCE_BYTES // part))
    return Report(sections={"Root cause": write(REPORT_BYTES // part)}, diagnosis=diagnosis, transcript=[evidence])


async def seconds(grader: Grader, case: Case, report: Report) -> float:
    started = time.process_time()
    await grader.grade(report, case.answer_key, case.contract)
    return time.process_time() - started


async def main() -> bool:
    grader, case, ratios = Grader(Settings()), load_case(bundled_cases() / CASE, Settings()), []
    settle()  # As the grader service does.
    for shape, write in SHAPES.items():
        for form, diagnosis in DIAGNOSES.items():
            pair = report_of(write, diagnosis, FACTOR), report_of(write, diagnosis, 1)
            rounds = [[await seconds(grader, case, report) for report in pair] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(statistics.median(second / first for first, second in rounds))
            print(f"{shape}, {form}: {small:.3f} s, then {large:.3f} s: {ratios[-1]:.1f} times, of {MOST} allowed.")
    return max(ratios) <= MOST


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
