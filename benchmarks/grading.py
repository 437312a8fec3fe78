"""The CPU time to tell a report's own words from its evidence, and the same with ten times as much of both.

Run it with `python -m benchmarks.own_words`. docs/figures.md has the result.
"""

import random
import sys
import time
from collections.abc import Callable

from alertbed_core.reports import Report, ToolCall
from alertbed_grader.facts import affirms
from alertbed_grader.own_words import own_words

REPORT_BYTES, EVIDENCE_BYTES, FACTOR, MOST = 100_000, 1_000_000, 10, 20


def lines_of_words(size: int) -> str:
    chance = random.Random(size)
    lines = (
        " ".join(f"w{chance.randrange(10_000):04}" for _ in range(chance.randint(2, 14))) for _ in range(size // 40)
    )
    return "\n".join(lines)[:size]


SHAPES: dict[str, Callable[[int], str]] = {
    "lines of words": lines_of_words,
    "unclosed quotes": lambda size: "“a b " * (size // 5),
    "one fact, denied throughout": lambda size: "It is not port 81. " * (size // 19),
}


def seconds(text: str, evidence: str) -> float:
    report = Report(sections={"Answer": text}, transcript=[ToolCall(id="t1", tool="k8s_logs", output=evidence)])
    started = time.process_time()
    affirms(own_words(report), "81")
    return time.process_time() - started


def main() -> None:
    ratios = []
    for name, write in SHAPES.items():
        small, large = (
            min(seconds(write(REPORT_BYTES // part), lines_of_words(EVIDENCE_BYTES // part)) for _ in range(3))
            for part in (FACTOR, 1)
        )
        ratios.append(large / small)
        print(f"{name}: {small:.3f} s, then {large:.3f} s: {ratios[-1]:.1f} times, of {MOST} allowed.")
    sys.exit(max(ratios) > MOST)


if __name__ == "__main__":
    main()
