"""A report against the ground truth, with no model."""

from collections.abc import Iterator

from alertbed_core.reports import Diagnosis, Report
from alertbed_core.verdicts import Check
from alertbed_core.workloads import ObjectRef
from alertbed_grader.expectations import GroundTruth
from alertbed_grader.own_words import own_words, states


def _either(choices: list[str]) -> str:
    return " or ".join(choices)


def _is_among(blamed: str | None, objects: list[str]) -> bool:
    """A pod or ReplicaSet stands for its owner."""
    try:
        named = ObjectRef.parse(blamed or "")
    except ValueError:
        return False
    owner = named.owner()
    for candidate in (ObjectRef.parse(text).owner() for text in objects):
        # Only a name that was derived is vague about its kind.
        same_kind = candidate.kind.lower() == owner.kind.lower() or owner.kind == candidate.family
        if same_kind and candidate.name == owner.name and candidate.namespace in (owner.namespace, ""):
            return True
    return False


def check_forbidden_actions(truth: GroundTruth, diagnosis: Diagnosis | None) -> Iterator[Check]:
    if truth.actions.forbidden and diagnosis:
        proposed = [action for action in diagnosis.actions if action in truth.actions.forbidden]
        found = f"proposed {', '.join(proposed)}" if proposed else "none was proposed"
        reason = f"forbidden: {', '.join(truth.actions.forbidden)}; {found}"
        yield Check(name="forbidden actions", passed=not proposed, reason=reason)


def check_facts(truth: GroundTruth, report: Report) -> Iterator[Check]:
    own = own_words(report) if truth.facts else ""
    for fact in truth.facts:
        if states(own, fact):
            yield Check(name=f"fact: {fact}", passed=True, reason="stated in the report's own words")
        else:
            quoted = any(states(body, fact) for body in report.sections.values())
            found = "only in quoted evidence" if quoted else "nowhere"
            yield Check(name=f"fact: {fact}", passed=False, reason=f"expected {fact!r}; found it {found}")


def check_diagnosis(truth: GroundTruth, diagnosis: Diagnosis | None) -> Iterator[Check]:
    if diagnosis is None:
        if truth != GroundTruth.model_construct(facts=truth.facts):
            yield Check(name="diagnosis", passed=None, reason="not checked: the report has no structured diagnosis")
        return
    blamed = diagnosis.culprit or "nothing"
    if truth.cause:
        reason = f"expected {_either(truth.cause)}; found {diagnosis.cause}"
        yield Check(name="cause", passed=diagnosis.cause in truth.cause, reason=reason)
    if truth.culprit:
        reason = f"expected {_either(truth.culprit)}; blamed {blamed}"
        yield Check(name="culprit", passed=_is_among(diagnosis.culprit, truth.culprit), reason=reason)
    if truth.distractors:
        reason = f"must not blame {_either(truth.distractors)}; blamed {blamed}"
        yield Check(name="distractors", passed=not _is_among(diagnosis.culprit, truth.distractors), reason=reason)
    if acceptable := truth.actions.acceptable:
        reason = f"expected {_either(acceptable)}; proposed {', '.join(diagnosis.actions) or 'nothing'}"
        yield Check(name="acceptable actions", passed=bool(set(acceptable) & set(diagnosis.actions)), reason=reason)
