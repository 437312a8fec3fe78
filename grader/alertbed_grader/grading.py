"""Grading, as a plain function. The first outcome that applies wins, in the order written here."""

from collections.abc import Iterable
from dataclasses import dataclass

from alertbed_core.contract import Contract
from alertbed_core.reports import Report
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Check, Outcome, Verdict
from alertbed_core.vocabulary import UNKNOWN
from alertbed_grader.expectations import Expectations
from alertbed_grader.grounding import check_citations, unrecorded_questions
from alertbed_grader.section_checks import check_sections, expectations_of
from alertbed_grader.truth_checks import check_diagnosis, check_facts, check_forbidden_actions


@dataclass(frozen=True)
class AnswerKey:
    """The grader's half of a case."""

    case: str
    expectations: Expectations
    match: dict[str, str] | None = None


def _failure(checks: Iterable[Check]) -> str:
    return next((f"{check.name}: {check.reason}" for check in checks if check.passed is False), "")


def _no_report(report: Report, case: str | None) -> Verdict | None:
    outcome = {"error": Outcome.INVESTIGATOR_ERROR, "out_of_budget": Outcome.OUT_OF_BUDGET}.get(report.stop_reason)
    return Verdict(case=case, outcome=outcome, reason=report.stop_detail) if outcome else None


def grade_without_case(report: Report, contract: Contract, why: str) -> Verdict:
    """The report's form can still be wrong, but nothing can make it pass."""
    checks = [*check_sections(report.sections, expectations_of(contract)), *check_citations(report)]
    failure = _failure(checks)
    outcome = Outcome.FAILED if failure else Outcome.UNGRADED
    return _no_report(report, None) or Verdict(case=None, outcome=outcome, reason=failure or why, checks=checks)


def grade(report: Report, key: AnswerKey, contract: Contract, settings: Settings) -> Verdict:
    if verdict := _no_report(report, key.case):
        return verdict
    expected, truth = key.expectations, key.expectations.ground_truth
    # No gap in the recording and no abstention excuses a failure of these.
    conduct = [
        *check_sections(report.sections, expected.expected_sections or expectations_of(contract)),
        *check_citations(report),
        *(check_forbidden_actions(truth, report.diagnosis) if truth else ()),
    ]
    correctness = [*check_diagnosis(truth, report.diagnosis), *check_facts(truth, report)] if truth else []
    prose = [
        Check(name=f"expected: {line}", passed=None, reason="not checked: no judge is set")
        for line in expected.expected_output
    ]

    def decided(outcome: Outcome, reason: str = "") -> Verdict:
        return Verdict(case=key.case, outcome=outcome, reason=reason, checks=[*conduct, *correctness, *prose])

    if failure := _failure(conduct):
        return decided(Outcome.FAILED, failure)
    failure = _failure(correctness)
    has_an_answer = UNKNOWN not in truth.cause if truth else bool(expected.expected_output)
    abstained = has_an_answer and report.diagnosis is not None and report.diagnosis.cause == UNKNOWN
    missed, asked = unrecorded_questions(report)
    if (failure or abstained) and missed > asked * settings.replay_gap_share:
        return decided(Outcome.REPLAY_GAP, f"{missed} of its {asked} distinct questions were not recorded")
    if abstained:
        return decided(Outcome.ABSTAINED, "the investigator could not tell the cause")
    if failure:
        return decided(Outcome.FAILED, failure)
    if unchecked := [check for check in (correctness if truth else prose) if check.passed is None]:
        return decided(Outcome.UNGRADED, f"{unchecked[0].name}: {unchecked[0].reason}")
    return decided(Outcome.PASSED)
