"""Conclusions whose right verdict is known: the bundled set, and users' own files in the same format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from alertbed_core.errors import InputError
from alertbed_core.files import YamlFile
from alertbed_core.schema import Authored, OneOrMore, Text

BUNDLED = {part: Path(__file__).with_name("conclusions") / f"{part}.yaml" for part in ("tuning", "held-out")}


def _not_empty(texts: list[str]) -> list[str]:
    if not texts:
        raise ValueError("this is empty. Give a text, or a list of texts")
    return texts


Texts = Annotated[OneOrMore[Text], AfterValidator(_not_empty)]


class _Incident(Authored):
    id: Text
    expected: Texts
    loose: bool = False
    right: dict[Text, Texts] = {}
    wrong: dict[Text, Texts] = {}

    @model_validator(mode="after")
    def _check_conclusions(self) -> Self:
        if not (self.right or self.wrong):
            raise ValueError("give at least one conclusion, under right or wrong")
        right = {text.strip() for texts in self.right.values() for text in texts}
        for kind, texts in self.wrong.items():
            if any(text.strip() in right for text in texts):
                raise ValueError(f"a conclusion under wrong.{kind} is also under right")
        return self


class _File(Authored):
    format: Literal[1, "1"] = 1
    incidents: Annotated[list[_Incident], Field(min_length=1)]


@dataclass(frozen=True)
class Labelled:
    """It is right if it conveys every expected statement."""

    incident: str
    kind: str
    right: bool
    text: str
    expected: tuple[str, ...]
    loose: bool = False


def _conclusions(incident: _Incident) -> Iterator[Labelled]:
    for right, kinds in ((True, incident.right), (False, incident.wrong)):
        for kind, texts in kinds.items():
            for text in texts:
                yield Labelled(incident.id, kind, right, text, tuple(incident.expected), incident.loose)


def read_labelled(paths: Iterable[Path]) -> list[Labelled]:
    conclusions: list[Labelled] = []
    places: dict[str, str] = {}
    for path in paths:
        file = YamlFile.read(path)
        for index, incident in enumerate(file.load(_File).incidents):
            place = file.place(("incidents", index, "id"))
            # Counting a conclusion twice would narrow the intervals for nothing.
            if incident.id in places:
                raise InputError(f"{place}: {incident.id!r} is already used at {places[incident.id]}")
            places[incident.id] = place
            conclusions += _conclusions(incident)
    return conclusions
