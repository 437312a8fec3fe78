"""Commands that work on cases: run, list and grade."""

import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alertbed.cli import options as o
from alertbed.cli import terminal
from alertbed_core.errors import InputError

if TYPE_CHECKING:
    from alertbed.cases import Corpus
    from alertbed_core.settings import Settings

app = typer.Typer()


def _selected(settings: "Settings", keyword: str | None, tags: list[str] | None) -> "Corpus":
    from alertbed.cases import load_cases

    corpus = load_cases(settings).select(keyword, tags or [])
    for case in corpus.cases:
        for warning in case.warnings():
            terminal.warn(warning)
    return corpus


@app.command(epilog="Example: alertbed run --model openai/gpt-4.1 --repeats 3 --tag easy")
def run(
    cases: o.Cases = None,
    investigator: o.Investigator = None,
    model: o.Model = None,
    api_base: o.ApiBase = None,
    repeats: Annotated[int, typer.Option(min=1, envvar="ITERATIONS", metavar="N", help="Trials for each case.")] = 1,
    keyword: o.Keyword = None,
    tags: o.Tags = None,
    label: Annotated[str, typer.Option(help="A name for this run.", show_default=False)] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: alertbed-results/<time>")] = None,
    min_pass: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="SHARE", help="Exit 0 if this share passes, like 0.8."),
    ] = None,
    allow_ungraded: Annotated[
        bool, typer.Option("--allow-ungraded", help="Ungraded trials do not fail the run.")
    ] = False,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the bed's state here, for `ledger`.")] = None,
    nats: o.Nats = None,
    as_json: o.Json = False,
) -> None:
    """Send each case's alert through the pipeline, and grade the report."""
    from rich.progress import MofNCompleteColumn, Progress

    from alertbed.cli.views import show_run
    from alertbed.runs.files import make_folder, write_run
    from alertbed.runs.record import Run
    from alertbed.runs.runner import Runner
    from alertbed_investigator.choice import check_investigator

    settings = o.configure(cases=cases, investigator=investigator, model=model, api_base=api_base)
    check_investigator(settings)
    corpus = _selected(settings, keyword, tags)
    name = settings.investigator_name
    record = Run(label=label, investigator=name, model=None if name == "rules" else settings.model, repeats=repeats)
    out = out or Path("alertbed-results", f"{record.started_at:%Y%m%d-%H%M%S}")
    make_folder(out)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with (
        tempfile.TemporaryDirectory(prefix="alertbed-") as scratch,
        Progress(*columns, console=terminal.err, transient=True, disable=not terminal.err.is_terminal) as progress,
    ):
        bar = progress.add_task("Investigating", total=(len(corpus.cases) + len(corpus.broken)) * repeats)
        # Only the flags count here: the settings' NATS and data folder belong to the bed that `up` runs.
        own_bed = settings.model_copy(update={"data": data or Path(scratch), "nats": nats})
        runner = Runner(own_bed, record, lambda _: progress.advance(bar))
        o.run_until_signal(lambda: runner.run(corpus))
    write_run(record, out)
    if as_json:
        terminal.print_json(record.model_dump(mode="json"))
    else:
        show_run(record)
        terminal.say(f"Results: {out / 'report.html'}")
    if runner.input_errors:
        raise InputError("\n".join(runner.input_errors))
    raise typer.Exit(0 if record.meets_gate(min_pass, allow_ungraded) else 1)


@app.command("list", epilog="Example: alertbed list --tag memory")
def list_cases(cases: o.Cases = None, keyword: o.Keyword = None, tags: o.Tags = None, as_json: o.Json = False) -> None:
    """Show cases."""
    corpus = _selected(o.configure(cases=cases), keyword, tags)
    if as_json:
        terminal.print_json(
            [{"id": case.id, "path": str(case.folder), "tags": case.file.tags} for case in corpus.cases]
        )
    elif corpus.cases:
        rows = [(c.id, (c.file.match or {}).get("alertname", ""), ", ".join(c.file.tags)) for c in corpus.cases]
        terminal.print_table(("Case", "Alert", "Tags"), rows)
    corpus.whole()


@app.command(epilog="Example: alertbed grade cart-memory-limit report.md")
def grade(
    case: o.OneCase,
    report: Annotated[
        Path, typer.Argument(help="Our JSON, a JSON object of sections, or Markdown. - is standard input.")
    ],
    as_json: o.Json = False,
) -> None:
    """Grade one report against one case."""
    from alertbed.cases import load_case
    from alertbed.cli.views import show_verdict
    from alertbed.report_files import parse_report
    from alertbed_core.files import decode, read_text
    from alertbed_grader import grading

    settings = o.configure()
    loaded = load_case(case, settings)
    text = decode(sys.stdin.buffer.read()) if str(report) == "-" else read_text(report)
    parsed = parse_report(text, report, [*loaded.contract, *loaded.file.expected_sections])
    verdict = grading.grade(parsed, loaded.answer_key, loaded.contract, settings)
    if as_json:
        terminal.print_json(verdict.model_dump(mode="json"))
    else:
        show_verdict(verdict)
    raise typer.Exit(0 if verdict.outcome == "passed" else 1)
