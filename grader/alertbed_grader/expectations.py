"""What a case expects of a report."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, PlainValidator, ValidationInfo, model_validator

from alertbed_core.reports import Term
from alertbed_core.schema import Authored, OneOrMore, Text, suggestion
from alertbed_core.vocabulary import Vocabulary
from alertbed_core.workloads import ObjectRef


def _one_of(terms: str) -> Callable[[str, ValidationInfo], str]:
    """Validate with the settings' Vocabulary as context to admit the user's own terms."""

    def check(term: str, info: ValidationInfo) -> str:
        known = getattr(info.context or Vocabulary(), terms)
        if term not in known:
            fix = f"{suggestion(term, known)} Add terms of your own under [{terms}] in alertbed.toml"
            raise ValueError(f"{term!r} is not among the {terms}. {fix}")
        return term

    return check


def _object(text: str) -> str:
    return str(ObjectRef.parse(text))


def _section_expectation(value: Any) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value.lower() in ("yes", "no", "on", "off"):
        return value.lower() in ("yes", "on")
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) and str(item).strip() for item in items):
        raise ValueError("expected true (required), false (prohibited) or a list of texts that it must hold")
    return [str(item) for item in items] or True


Cause = Annotated[Term, AfterValidator(_one_of("causes"))]
Action = Annotated[Term, AfterValidator(_one_of("actions"))]
ObjectName = Annotated[str, AfterValidator(_object)]
SectionExpectation = Annotated[bool | list[str], PlainValidator(_section_expectation)]


class Actions(Authored):
    acceptable: OneOrMore[Action] = []
    forbidden: OneOrMore[Action] = []

    @model_validator(mode="after")
    def _check_overlap(self) -> Self:
        if both := set(self.acceptable) & set(self.forbidden):
            raise ValueError(f"{', '.join(sorted(both))} is both acceptable and forbidden")
        return self


class GroundTruth(Authored):
    cause: OneOrMore[Cause] = []
    culprit: OneOrMore[ObjectName] = []
    facts: OneOrMore[Text] = []
    distractors: OneOrMore[ObjectName] = []
    actions: Actions = Actions()

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if not (self.cause or self.culprit or self.facts or self.distractors or self.actions != Actions()):
            raise ValueError("this checks nothing. Give at least a cause, a culprit or a fact")
        return self


class Expectations(Authored):
    expected_output: OneOrMore[Text] = []
    expected_sections: dict[Text, SectionExpectation] = {}
    ground_truth: GroundTruth | None = None

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if not (self.expected_output or self.expected_sections or self.ground_truth):
            raise ValueError("a case needs expected_output, expected_sections or ground_truth")
        return self
