"""Writes a run as run.json, junit.xml and report.html."""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

import jinja2
from markupsafe import Markup

from alertbed.runs.record import Result, Run
from alertbed.text import printable
from alertbed_core.errors import InputError
from alertbed_core.verdicts import Outcome

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    trim_blocks=True,
    lstrip_blocks=True,
)
_BROKE = (Outcome.INVESTIGATOR_ERROR, Outcome.JUDGE_ERROR, Outcome.SETUP_ERROR)


def _junit_tag(result: Result) -> str | None:
    if result.outcome == Outcome.PASSED:
        return None
    if result.known_failure or result.outcome == Outcome.SKIPPED:
        return "skipped"
    return "error" if result.outcome in _BROKE else "failure"


def junit(run: Run) -> bytes:
    tags = [_junit_tag(result) for result in run.results]
    totals = {
        "failures": tags.count("failure"),
        "errors": tags.count("error"),
        "skipped": tags.count("skipped"),
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", {name: str(count) for name, count in totals.items()},
        name=printable(run.label or "alertbed"), tests=str(len(tags)), time=str(run.seconds),
    )  # fmt: skip
    for result, tag in zip(run.results, tags, strict=True):
        name = f"{result.case}[{result.repeat}]" if run.repeats > 1 else result.case
        seconds = result.report.usage.seconds if result.report else 0
        case = ElementTree.SubElement(
            suite, "testcase", classname=run.investigator, name=printable(name), time=str(seconds)
        )
        if tag:
            message = f"{'known failure, ' if result.known_failure else ''}{result.outcome}: {result.reason}"
            failed = [f"{check.name}: {check.reason}" for check in result.checks if check.passed is False]
            ElementTree.SubElement(case, tag, type=result.outcome.value, message=printable(message)).text = printable(
                "\n".join(failed)
            )
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def make_folder(out: Path) -> None:
    """Called before a run, so that a bad --out costs no investigation."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"--out {out}: {error.strerror}") from None


def write_run(run: Run, out: Path) -> None:
    (out / "run.json").write_text(run.model_dump_json(indent=1), encoding="utf-8")
    (out / "junit.xml").write_bytes(junit(run))
    (out / "report.html").write_text(_PAGES.get_template("run.html").render(run=run), encoding="utf-8")
