"""Whole reports whose right verdict is known: the bundled set, and users' own files in the same format."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from alertbed_core.errors import InputError
from alertbed_core.files import in_file, parse_json, read_text, validate
from alertbed_core.reports import Diagnosis
from alertbed_core.schema import Text, Versioned

BUNDLED_REPORTS = {part: Path(__file__).with_name("reports") / f"{part}.jsonl" for part in ("tuning", "held-out")}


class LabelledReport(Versioned):
    """One line of a file. Other keys, such as why it is wrong, are for people."""

    id: str = ""
    case: Text
    label: Literal["right", "wrong"]
    text: str = ""
    sections: dict[str, str] = {}
    own_titles: bool = False  # So its sections are not checked.
    diagnosis: Diagnosis | None = None

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if bool(self.text) == bool(self.sections):
            raise ValueError("give the report either as `text` or as `sections`")
        return self


def _reports_in(path: Path) -> Iterator[LabelledReport]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.lstrip().startswith("["):
            raise InputError(f"{path}:{number}: this is a JSON list. Write one JSON object on each line.")
        if line.strip():
            report = validate(LabelledReport, parse_json(line, path, number), in_file(f"{path}:{number}"))
            yield report.model_copy(update={"id": report.id or f"{path.name}:{number}"})


def read_reports(paths: Iterable[Path]) -> list[LabelledReport]:
    reports: dict[str, LabelledReport] = {}
    for path in paths:
        found = list(_reports_in(path))
        if not found:
            raise InputError(f"{path}: it holds no report. Write one JSON object on each line.")
        for report in found:
            if reports.setdefault(report.id, report) is not report:
                raise InputError(f"{path}: the id {report.id!r} is already used")
    return list(reports.values())
