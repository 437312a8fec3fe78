"""The run record, saved as run.json. Every other view of a run is made from it."""

from collections import Counter
from datetime import datetime

from pydantic import Field, computed_field

from alertbed_core.problem import Incident
from alertbed_core.reports import Report
from alertbed_core.schema import Data, Versioned, now
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_grader.statistics import exact_interval


class Result(Verdict):
    """One trial."""

    repeat: int
    tags: list[str] = []
    known_failure: bool = False
    incident: Incident | None = None
    report: Report | None = None


class PassRate(Data):
    passed: int
    trials: int
    cases: int
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.passed} of {self.trials} passed (95% interval {self.low:.0%} to {self.high:.0%})"


class Run(Versioned):
    label: str = ""
    started_at: datetime = Field(default_factory=now)
    seconds: float = 0
    investigator: str
    model: str | None = None
    judge: str = "none"
    evidence: str = "snapshot"
    repeats: int = 1
    results: list[Result] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[Outcome, int]:
        counted = Counter(result.outcome for result in self.results)
        return {outcome: counted[outcome] for outcome in Outcome}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pass_rate(self) -> PassRate:
        tried = [result for result in self.results if result.outcome != Outcome.SKIPPED]
        passed, cases = self.counts[Outcome.PASSED], len({result.case for result in tried})
        # Repeats of one case are not independent, so they do not narrow the interval.
        low, high = exact_interval(passed * cases / max(len(tried), 1), cases)
        return PassRate(passed=passed, trials=len(tried), cases=cases, low=round(low, 4), high=round(high, 4))

    @property
    def conditions(self) -> str:
        """What a rate must never be quoted without."""
        who = f"{self.investigator} with {self.model}" if self.model else self.investigator
        repeats = "a single run" if self.repeats == 1 else f"{self.repeats} repeats of each case"
        return f"investigator {who}, judge {self.judge}, {self.evidence} evidence, {repeats}"

    def meets_gate(self, min_pass: float | None, allow_ungraded: bool) -> bool:
        if min_pass is not None:
            rate = self.pass_rate
            return rate.passed / max(rate.trials, 1) >= min_pass
        tolerated = {Outcome.PASSED, Outcome.SKIPPED, *([Outcome.UNGRADED] if allow_ungraded else [])}
        return all(result.outcome in tolerated or result.known_failure for result in self.results)
