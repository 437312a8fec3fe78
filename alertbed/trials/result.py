"""The result of one trial."""

from collections.abc import Iterable, Sequence
from itertools import product

from pydantic import computed_field

from alertbed.cases.case import Case
from alertbed.cases.recordings import Evidence
from alertbed_core.alerts import digest
from alertbed_core.problem import Incident
from alertbed_core.reports import Report
from alertbed_core.verdicts import Outcome, Step, Verdict, steps_checked
from alertbed_grader.expectations import Expectations
from alertbed_grader.grounding import unrecorded_questions


class Result(Verdict):
    case: str
    repeat: int
    model: str | None = None
    tags: list[str] = []
    known_failure: bool = False
    expectations_hash: str = ""
    states_diagnosis: bool = True  # Its case gives a cause or a culprit.
    case_steps: list[Step] | None = None  # Those that its case asks for. Version 0.1.0 did not store them.
    evidence: Evidence | None = None
    unfinished: bool = False  # Its outcome stands in until the run is resumed.
    stopped: bool = False  # Its suite ended before its turn.
    names: dict[str, str] = {}  # With --vary: each old word, and what the investigator saw in its place.
    conversation: list[tuple[str, str]] = []
    incident: Incident | None = None
    report: Report | None = None

    @property
    def counts(self) -> bool:
        """Only what was skipped beforehand is left out of a rate."""
        return self.outcome != Outcome.SKIPPED or self.stopped

    def is_asked(self, step: Step) -> bool:
        if self.case_steps is not None:
            return step in self.case_steps
        return step in steps_checked(self.checks) if self.checks else self.states_diagnosis

    @property
    def trial(self) -> tuple[str, str | None, int]:
        return self.case, self.model, self.repeat

    @computed_field  # type: ignore[prop-decorator]
    @property
    def misses(self) -> int:
        """Distinct questions that the recording could not answer."""
        if not (self.report and any(call.status == "not_recorded" for call in self.report.transcript)):
            return 0
        return unrecorded_questions(self.report)[0]

    def describe(self, case: Case, investigator: str) -> None:
        self.tags, truth = case.file.tags, case.file.ground_truth
        self.states_diagnosis = bool(truth and (truth.cause or truth.culprit))
        self.case_steps = truth.steps if truth else []
        self.known_failure = case.is_known_failure(investigator)
        expectations = case.file.model_dump(mode="json", include=set(Expectations.model_fields), exclude_defaults=True)
        self.expectations_hash = digest(expectations)

    def take(self, verdict: Verdict) -> None:
        for name in Verdict.model_fields.keys() - {"case"}:
            setattr(self, name, getattr(verdict, name))
        self.unfinished = False


def planned_results(cases: Iterable[str], models: Sequence[str | None], repeats: int) -> list[Result]:
    return [
        Result(case=case, model=model, repeat=n, outcome=Outcome.SETUP_ERROR, reason="not finished", unfinished=True)
        for case, model, n in product(cases, models, range(1, repeats + 1))
    ]
