"""Finds and loads cases: folders that hold a test_case.yaml."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from alertbed_cluster.seeding.recipe import Recipe
from alertbed_core.contract import Contract
from alertbed_core.errors import InputError
from alertbed_core.files import YamlFile
from alertbed_core.schema import Authored, OneOrMore, Text, suggestion
from alertbed_core.sections import title_key
from alertbed_core.settings import Settings
from alertbed_grader.expectations import Expectations
from alertbed_grader.grading import AnswerKey

CASE_FILE = "test_case.yaml"


class CatalogEntry(Authored):
    """HolmesGPT has two spellings: with `link`, and with `id` and `path`."""

    description: Text
    id: str | None = None
    link: str | None = None
    path: str | None = None
    name: str = ""
    update_date: str = ""

    @property
    def file(self) -> str:
        return self.path or self.link or ""

    @model_validator(mode="after")
    def _check_file(self) -> Self:
        if not self.file:
            raise ValueError("a runbook needs a `link`: the name of a Markdown file beside the case")
        return self


class Runbooks(Authored):
    catalog: list[CatalogEntry] = []


class CaseFile(Expectations, Recipe):
    """The keys of test_case.yaml. docs/cases.md describes them."""

    format: Literal[1] = 1
    description: str = ""
    tags: OneOrMore[Text] = []
    sections: Contract | None = None
    runbooks: Runbooks | None = None
    known_failures: OneOrMore[Text] = []
    lint_ignore: OneOrMore[Text] = []
    skip: bool = False
    skip_reason: str = ""


@dataclass(frozen=True)
class Case:
    id: str
    folder: Path
    file: CaseFile
    contract: Contract

    @property
    def answer_key(self) -> AnswerKey:
        return AnswerKey(self.id, self.file, self.file.match, self.folder)

    def is_known_failure(self, investigator: str) -> bool:
        return self.file.evaluation.correctness.expected_score == 0 or investigator in self.file.known_failures

    def warnings(self) -> Iterator[str]:
        presence = {title_key(title): rule.presence for title, rule in self.contract.items()}
        for title, expectation in self.file.expected_sections.items():
            asked = presence.get(title_key(title), "prohibited")
            where = f"{self.folder / CASE_FILE}: expected_sections"
            if expectation is not False and asked == "prohibited":
                yield f"{where} requires {title!r}, which the investigator is not asked for. Add it to `sections`."
            if expectation is False and asked == "required":
                yield f"{where} prohibits {title!r}, which the investigator is asked for. Leave it out of `sections`."


@dataclass(frozen=True)
class BrokenCase:
    id: str
    error: str


@dataclass
class Corpus:
    cases: list[Case] = field(default_factory=list)
    broken: list[BrokenCase] = field(default_factory=list)

    def whole(self) -> list[Case]:
        """The cases, provided that every one of them could be read."""
        if self.broken:
            raise InputError("\n".join(case.error for case in self.broken))
        return self.cases

    def select(self, text: str | None, tags: Sequence[str]) -> "Corpus":
        """Cases with the text in their id, and with any of the tags."""
        known_tags = {tag for case in self.cases for tag in case.file.tags}
        if not self.broken and (unknown := [tag for tag in tags if tag not in known_tags]):
            raise InputError(f"--tag: no case has the tag {unknown[0]!r}. {suggestion(unknown[0], known_tags)}")
        wanted = (text or "").casefold()
        tagged = [case for case in self.cases if not tags or set(tags) & set(case.file.tags)]
        chosen = Corpus(
            [case for case in tagged if wanted in case.id.casefold()],
            [case for case in self.broken if wanted in case.id.casefold()],
        )
        if not (chosen.cases or chosen.broken):
            raise InputError(f"-k: no case has {text!r} in its id. {suggestion(wanted, [c.id for c in tagged])}")
        return chosen


def bundled_cases() -> Path:
    package = Path(__file__).parent
    # The wheel carries them inside the package; a checkout keeps them beside it.
    return package / "fixtures" if (package / "fixtures").is_dir() else package.parent / "fixtures"


def _folders_under(root: Path) -> list[Path]:
    if root.name == CASE_FILE and root.is_file():
        return [root.parent]
    if not root.is_dir():
        bundled = {path.name: path for path in bundled_cases().iterdir()}
        if str(root) in bundled:
            return [bundled[str(root)]]
        siblings = [path.name for path in root.parent.glob("*") if path.is_dir()]
        raise InputError(f"{root}: there is no such case folder. {suggestion(root.name, [*siblings, *bundled])}")
    folders, visited = [], set()
    for folder, subfolders, files in os.walk(root, followlinks=True):
        is_new = (real := Path(folder).resolve()) not in visited
        visited.add(real)
        if is_new and "test_case.yml" in files and CASE_FILE not in files:
            raise InputError(f"{Path(folder, 'test_case.yml')}: rename this file to {CASE_FILE}")
        if is_new and CASE_FILE in files:
            folders.append(Path(folder))
        # Hidden folders are skipped, and with them the second copy of each file in a mounted ConfigMap.
        subfolders[:] = sorted(s for s in subfolders if is_new and CASE_FILE not in files and not s.startswith("."))
    if not folders:
        raise InputError(f"{root}: there is no {CASE_FILE} in this folder or below it")
    return folders


def _ids(folders: list[Path]) -> list[str]:
    """A folder's name, with as many of its parents as it takes to be unique."""
    parts = [Path(os.path.normpath(folder.absolute())).parts for folder in folders]
    lengths = [1] * len(parts)
    while True:
        ids = ["/".join(path[-length:]) for path, length in zip(parts, lengths, strict=True)]
        counts = Counter(ids)
        if len(counts) == len(ids):
            return ids
        lengths = [length + (counts[name] > 1) for length, name in zip(lengths, ids, strict=True)]


def load_cases(settings: Settings) -> Corpus:
    """One unreadable case does not hide the others."""
    found = [folder for root in settings.cases or [bundled_cases()] for folder in _folders_under(root)]
    folders = list({folder.resolve(): folder for folder in found}.values())
    corpus = Corpus()
    for case_id, folder in zip(_ids(folders), folders, strict=True):
        try:
            file = YamlFile.read(folder / CASE_FILE).load(CaseFile, context=settings.vocabulary)
        except InputError as error:
            corpus.broken.append(BrokenCase(case_id, str(error)))
        else:
            corpus.cases.append(Case(case_id, folder, file, file.sections or settings.sections))
    return corpus


def load_case(path: Path, settings: Settings) -> Case:
    cases = load_cases(settings.model_copy(update={"cases": [path]})).whole()
    if len(cases) > 1:
        raise InputError(f"{path}: this holds {len(cases)} cases. Name one, like {cases[0].folder}")
    return cases[0]
