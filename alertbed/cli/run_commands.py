"""Commands that make and use runs: run, regrade and compare."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alertbed.cli import options as o
from alertbed.cli import terminal
from alertbed_core.errors import AlertbedError, InputError

if TYPE_CHECKING:
    from alertbed.cases import Corpus
    from alertbed.runs.record import Run
    from alertbed_core.settings import Settings

app = typer.Typer()

SavedRun = Annotated[Path, typer.Argument(help="A run's folder, or its run.json.", metavar="RUN")]
# A resumed run keeps these as they were.
_FIXED_AT_THE_START = (
    "cases", "investigator", "models", "judge", "keyword", "tags", "out", "kubeconfig", "cassettes", "baselines",
)  # fmt: skip


@app.command(epilog="Example: alertbed run --model openai/gpt-4.1 --repeats 3 --tag easy")
def run(
    command: typer.Context,
    cases: o.Cases = None,
    investigator: o.Investigator = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="MODEL", help="Any litellm model. Repeat it to try several.")
    ] = None,
    api_base: o.ApiBase = None,
    fast_model: o.FastModel = None,
    toolsets: o.ToolsetFiles = None,
    prometheus: o.Prometheus = None,
    judge: o.Judge = None,
    repeats: Annotated[int, typer.Option(min=1, envvar="ITERATIONS", metavar="N", help="Trials for each case.")] = 1,
    keyword: o.Keyword = None,
    tags: o.Tags = None,
    label: Annotated[str, typer.Option(help="A name for this run.", show_default=False)] = "",
    out: o.Out = None,
    resume: Annotated[Path | None, typer.Option(metavar="RUN", help="Finish a run that was interrupted.")] = None,
    min_pass: o.MinPass = None,
    allow_ungraded: o.AllowUngraded = False,
    kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this cluster, not the recordings.")
    ] = None,
    context: o.KubeContext = None,
    live: Annotated[
        bool, typer.Option("--live", envvar="RUN_LIVE", help="Seed each fault in the lab, or in --context.")
    ] = False,
    baselines: Annotated[bool, typer.Option("--baselines", help="Add the scores of blind guessing.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Save each case's tool calls as its cassette.")] = False,
    cassettes: Annotated[bool, typer.Option("--cassettes", help="Replay cassettes, even beside snapshots.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the bed's state here, for `ledger`.")] = None,
    nats: o.Nats = None,
    as_json: o.Json = False,
) -> None:
    """Send each case's alert through the pipeline, and grade the report."""
    from alertbed.cases import load_cases
    from alertbed.runs.baselines import blind_baselines
    from alertbed.runs.files import read_run
    from alertbed.runs.live import choose_cluster
    from alertbed.runs.record import Run
    from alertbed.runs.runner import planned_results, settings_for

    if cassettes and (record or kubeconfig or live):
        raise InputError("--cassettes replays what was recorded, so it does not go with --record or a live cluster.")
    if resume and any(command.params[name] for name in _FIXED_AT_THE_START):
        raise InputError("--resume goes on with the run's own cases, models, judge and folder. Leave those out.")
    settings = o.configure(
        cases=cases, investigator=investigator, model=",".join(models or []) or None, api_base=api_base,
        fast_model=fast_model, toolset_files=toolsets, prometheus=prometheus, judge=judge, context=context,
    )  # fmt: skip
    if resume:
        current, out = read_run(resume), resume if resume.is_dir() else resume.parent
        settings = settings_for(current, settings)
        corpus = load_cases(settings)
    else:
        # Only the flag counts: the settings' cluster belongs to the bed that `up` runs.
        if live:
            kubeconfig, context = choose_cluster(kubeconfig, context, data or settings.data)
            settings = settings.model_copy(update={"context": context})
        current = Run.begin(
            settings, label=label, repeats=repeats, kubeconfig=kubeconfig, cassettes=cassettes, live=live
        )
        corpus = load_cases(settings).select(keyword, tags or [])
        current.results = planned_results(current, corpus)
        settings, out = settings_for(current, settings), out or _fresh_folder()
        if baselines:
            current.baselines = o.run_until_signal(lambda: blind_baselines(corpus.cases, settings))
    o.warn_of_doubts(settings, corpus.cases, current.models)
    with tempfile.TemporaryDirectory(prefix="alertbed-") as scratch:
        settings = settings.model_copy(update={"data": data or Path(scratch), "nats": nats})
        _finish(current, corpus, settings, out, record=record, as_json=as_json)
    raise typer.Exit(0 if current.meets_gate(min_pass, allow_ungraded) else 1)


def _fresh_folder() -> Path:
    from alertbed_core.schema import now

    stem = f"{now():%Y%m%d-%H%M%S}"
    taken = len(list(Path("alertbed-results").glob(f"{stem}*")))
    return Path("alertbed-results", f"{stem}-{taken + 1}" if taken else stem)


def _finish(current: "Run", corpus: "Corpus", settings: "Settings", out: Path, *, record: bool, as_json: bool) -> None:
    from rich.progress import MofNCompleteColumn, Progress

    from alertbed.runs.files import note_result, write_run
    from alertbed.runs.results import Result
    from alertbed.runs.runner import Runner

    def on_result(result: Result) -> None:
        note_result(result, out)
        progress.advance(bar)

    runner = Runner(settings, current, on_result, record=record)
    write_run(current, out)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    try:
        with Progress(*columns, console=terminal.err, transient=True, disable=not terminal.err.is_terminal) as progress:
            bar = progress.add_task("Investigating", total=len(current.unfinished))
            o.run_until_signal(lambda: runner.finish(corpus))
    except AlertbedError as error:
        for result in current.unfinished:
            result.reason = f"not finished: {error}"
        raise
    finally:
        write_run(current, out)
        if as_json or not current.unfinished:
            _show(current, out, as_json)
        if 0 < len(current.unfinished) < len(current.results):
            terminal.tell(f"{len(current.unfinished)} trials are left. Go on with: alertbed run --resume {out}")
    if runner.input_errors:
        raise InputError("\n".join(runner.input_errors))


def _show(shown: "Run", out: Path, as_json: bool) -> None:
    from alertbed.cli.views import show_run

    if as_json:
        terminal.print_json(shown.model_dump(mode="json"))
    else:
        show_run(shown)
        terminal.say(f"Results: {out / 'report.html'}")


@app.command(epilog="Example: alertbed regrade alertbed-results/20260302-101500 --judge local")
def regrade(
    saved: SavedRun,
    judge: Annotated[str | None, typer.Option(help="none, local or a litellm model. Default: the run's own.")] = None,
    cases: Annotated[list[Path] | None, typer.Option(help="Where the cases are, if they have moved.")] = None,
    out: o.Out = None,
    min_pass: o.MinPass = None,
    allow_ungraded: o.AllowUngraded = False,
    as_json: o.Json = False,
) -> None:
    """Score a saved run again, with today's cases or another judge. Nothing is investigated."""
    from alertbed.cases import load_cases
    from alertbed.runs import regrading
    from alertbed.runs.files import read_run, write_run
    from alertbed.runs.runner import settings_for

    current = read_run(saved)
    current.judge, current.plan.cases = (
        judge or current.judge,
        [p.absolute() for p in cases] if cases else current.plan.cases,
    )
    settings = settings_for(current, o.configure())
    corpus = load_cases(settings)
    corpus.broken = [case for case in corpus.broken if any(r.case == case.id and r.report for r in current.results)]
    o.warn_of_doubts(settings, [], current.models)
    o.run_until_signal(lambda: regrading.regrade(current, corpus.whole(), settings))
    out = out or _fresh_folder()
    write_run(current, out)
    _show(current, out, as_json)
    raise typer.Exit(0 if current.meets_gate(min_pass, allow_ungraded) else 1)


@app.command(epilog="Example: alertbed compare results/before results/after")
def compare(
    before: SavedRun,
    after: SavedRun,
    before_model: Annotated[str | None, typer.Option(metavar="MODEL", help="If the first run has several.")] = None,
    after_model: Annotated[str | None, typer.Option(metavar="MODEL", help="If the second run has several.")] = None,
    as_json: o.Json = False,
) -> None:
    """Say whether the second run is better, worse or not clearly either. Exits 1 if it is worse."""
    from alertbed.cli.views import show_comparison
    from alertbed.runs import comparison
    from alertbed.runs.files import read_run

    found = comparison.compare(read_run(before), read_run(after), before_model, after_model)
    for warning in found.warnings:
        terminal.warn(warning)
    if as_json:
        terminal.print_json(found.model_dump(mode="json"))
    else:
        show_comparison(found)
    raise typer.Exit(1 if found.answer == "worse" else 0)
