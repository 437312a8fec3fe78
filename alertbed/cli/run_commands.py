"""Commands that make and use runs: run, regrade, compare and history."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alertbed.cli import options as o
from alertbed.outputs import terminal
from alertbed.text import counted
from alertbed_core.errors import AlertbedError, InputError

if TYPE_CHECKING:
    from alertbed.cases.loading import Corpus
    from alertbed.runs.record import Run
    from alertbed.trials.plan import TrialOptions
    from alertbed.trials.result import Result
    from alertbed_core.settings import Settings

app = typer.Typer()

SavedRun = Annotated[Path, typer.Argument(help="A run's folder, or its run.json.", metavar="RUN")]
# A resumed run keeps these as they were.
_FIXED_AT_THE_START = (
    "cases", "investigator", "models", "judge", "keyword", "tags", "out", "kubeconfig", "cassettes", "baselines",
)  # fmt: skip


def _switch(name: str, help_text: str) -> Any:
    return typer.Option(name, help=help_text)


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
    mcp_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MCP servers for a command agent, in place of a suite's.")
    ] = None,
    prometheus: o.Prometheus = None,
    loki: o.Loki = None,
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
    vary: Annotated[
        str | None, typer.Option(metavar="SEED", help="Replay under other namespace, workload and pod names.")
    ] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Add the scores of guessing and of shortcuts.")
    ] = False,
    record: Annotated[bool, typer.Option("--record", help="Save each case's tool calls as its cassette.")] = False,
    cassettes: Annotated[bool, typer.Option("--cassettes", help="Replay cassettes, even beside snapshots.")] = False,
    generate_mocks: Annotated[bool, _switch("--generate-mocks", "Add live tool calls to each case's mocks.")] = False,
    regenerate: Annotated[bool, _switch("--regenerate-all-mocks", "Replace each case's mocks with them.")] = False,
    skip_setup: Annotated[bool, _switch("--skip-setup", "With --live: the faults are there already.")] = False,
    skip_cleanup: Annotated[bool, _switch("--skip-cleanup", "With --live: leave the faults in place.")] = False,
    braintrust: Annotated[bool, _switch("--braintrust", "Log the run to Braintrust, as an experiment.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the bed's state here, for `ledger`.")] = None,
    nats: o.Nats = None,
    as_json: o.Json = False,
) -> None:
    """Send each case's alert through the pipeline, and grade the report."""
    from alertbed.cases.formats.variables import borrowed_models
    from alertbed.cases.loading import load_cases
    from alertbed.runs.baselines import all_baselines
    from alertbed.runs.files import read_run
    from alertbed.runs.gate import meets_gate
    from alertbed.runs.runner import begin_run, saved_settings, with_cluster
    from alertbed.trials.plan import TrialOptions

    settings = o.configure(
        cases=cases, investigator=investigator, model=",".join(models or []) or borrowed_models(),
        api_base=api_base, mcp_config=mcp_config, data=data,
        fast_model=fast_model, toolset_files=toolsets, prometheus=prometheus, loki=loki, judge=judge,
    )  # fmt: skip
    options = partial(
        TrialOptions, record=record, generate_mocks=generate_mocks, regenerate_all_mocks=regenerate,
        skip_setup=skip_setup, skip_cleanup=skip_cleanup, vary=vary,
    )  # fmt: skip
    if resume:
        current, out = read_run(resume), resume if resume.is_dir() else resume.parent
        _check_unchanged(current, command)
        saved, settings = current.plan, saved_settings(current, settings)
        chosen = options(
            current.investigator, saved.live, saved.kubeconfig, saved.context,
            cassettes=saved.prefer_cassettes, vary=saved.vary,
        )  # fmt: skip
        corpus = load_cases(settings)
    else:
        corpus = load_cases(settings).select(keyword, tags or [])
        chosen = with_cluster(options(investigator, live, kubeconfig, context, cassettes=cassettes), corpus, settings)
        current = begin_run(corpus, settings, chosen, label=label, repeats=repeats)
        if baselines:
            current.baselines = o.run_until_signal(lambda: all_baselines(corpus.cases, settings))
    errors = finish_and_show(
        current, corpus, settings, chosen, out or _fresh_folder(),
        data=data, nats=nats, allow_ungraded=allow_ungraded, as_json=as_json,
    )  # fmt: skip
    _write_summaries(current, corpus, out)
    if braintrust:
        from alertbed.outputs.braintrust import log_run

        terminal.tell(log_run(current))
    if errors:
        raise InputError("\n".join(errors))
    raise typer.Exit(0 if meets_gate(current, min_pass, allow_ungraded=allow_ungraded) else 1)


def _check_unchanged(resumed: "Run", command: typer.Context) -> None:
    if any(command.params[name] for name in _FIXED_AT_THE_START):
        raise InputError("--resume goes on with the run's own cases, models, judge and folder. Leave those out.")
    planned = resumed.plan.model_dump(include={"live", "context", "vary"})
    saved = {"repeats": resumed.repeats, "label": resumed.label} | planned
    for name, value in saved.items():
        if o.is_given(command, name) and command.params[name] != value:
            began = f"with --{name} {value}" if value else f"without --{name}"
            raise InputError(
                f"--resume cannot change --{name}: the run began {began}. Leave it out, or begin a new run."
            )


def _write_summaries(current: "Run", corpus: "Corpus", out: Path | None) -> None:
    from alertbed.outputs.suite_summary import write_summary
    from alertbed.runs.suites import score_suites

    for suite, score, results in score_suites(corpus.all, current.results):
        path = write_summary(score, results, current.started_at, out / "results" if out else suite.results_folder)
        terminal.tell(f"Summary of {suite.name}: {path}")


def _fresh_folder() -> Path:
    from alertbed_core.schema import now

    stem = f"{now():%Y%m%d-%H%M%S}"
    taken = len(list(Path("alertbed-results").glob(f"{stem}*")))
    return Path("alertbed-results", f"{stem}-{taken + 1}" if taken else stem)


def finish_and_show(
    current: "Run",
    corpus: "Corpus",
    settings: "Settings",
    options: "TrialOptions",
    out: Path,
    *,
    data: Path | None = None,
    nats: str | None = None,
    allow_ungraded: bool,
    as_json: bool,
    explain: "Callable[[Result], object]" = id,
) -> list[str]:
    """Returns what was wrong with the user's files. The settings' data and NATS belong to `up`, and are not used."""
    from alertbed.outputs.run_folder import write_run
    from alertbed.runs.files import note_result
    from alertbed.runs.runner import check_runnable, finish_run

    def on_result(result: "Result") -> None:
        explain(result)
        note_result(result, out)
        advance()

    o.warn_of_doubts(settings, corpus.cases, current.models)
    with tempfile.TemporaryDirectory(prefix="alertbed-") as scratch:
        settings = settings.model_copy(update={"data": data or Path(scratch), "nats": nats})
        check_runnable(current.investigator, settings)
        write_run(current, out)
        try:
            with terminal.progress_bar("Investigating", len(current.unfinished)) as advance:
                return o.run_until_signal(lambda: finish_run(current, corpus, settings, options, on_result))
        except AlertbedError as error:
            for result in current.unfinished:
                result.reason = f"not finished: {error}"
            raise
        finally:
            write_run(current, out, allow_ungraded=allow_ungraded)
            if as_json or not current.unfinished:
                _show(current, out, as_json)
            if 0 < len(current.unfinished) < len(current.results):
                terminal.tell(f"{len(current.unfinished)} trials are left. Go on with: alertbed run --resume {out}")


def _show(shown: "Run", out: Path, as_json: bool) -> None:
    from alertbed.outputs.views import show_run

    if as_json:
        print(shown.model_dump_json(indent=1, ensure_ascii=True), flush=True)
    else:
        show_run(shown)
        terminal.say(f"Results: {out / 'report.html'}")


@app.command(epilog="Example: alertbed regrade alertbed-results/20260302-101500 --judge local")
def regrade(
    saved: SavedRun,
    judge: Annotated[str | None, typer.Option(help="As for run. Default: the run's own.")] = None,
    cases: Annotated[list[Path] | None, typer.Option(help="Where the cases are, if they have moved.")] = None,
    out: o.Out = None,
    min_pass: o.MinPass = None,
    allow_ungraded: o.AllowUngraded = False,
    as_json: o.Json = False,
) -> None:
    """Score a saved run again, with today's cases or another judge. Nothing is investigated."""
    from alertbed.cases.loading import load_cases
    from alertbed.outputs.run_folder import write_run
    from alertbed.runs import regrading
    from alertbed.runs.files import read_run
    from alertbed.runs.gate import meets_gate
    from alertbed.runs.runner import saved_settings

    current = read_run(saved)
    current.judge, current.plan.cases = (
        judge or current.judge,
        [p.absolute() for p in cases] if cases else current.plan.cases,
    )
    settings = saved_settings(current, o.configure())
    corpus = load_cases(settings)
    broken = corpus.broken
    corpus.broken = [case for case in broken if any(r.case == case.id and r.report for r in current.results)]
    o.warn_of_doubts(settings, [], current.models)
    o.run_until_signal(lambda: regrading.regrade(current, corpus.whole(), settings, broken))
    out = out or _fresh_folder()
    write_run(current, out, allow_ungraded=allow_ungraded)
    _show(current, out, as_json)
    raise typer.Exit(0 if meets_gate(current, min_pass, allow_ungraded=allow_ungraded) else 1)


@app.command(epilog="Example: alertbed compare results/before results/after")
def compare(
    before: SavedRun,
    after: SavedRun,
    before_model: Annotated[str | None, typer.Option(metavar="MODEL", help="If the first run has several.")] = None,
    after_model: Annotated[str | None, typer.Option(metavar="MODEL", help="If the second run has several.")] = None,
    max_regressions: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Exit 1 if more than N cases got worse, and else 0.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the comparison here, as a page.")] = None,
    as_json: o.Json = False,
) -> None:
    """Say whether the second run is better, worse or not clearly either. Exits 1 if it is worse."""
    from alertbed.outputs.views import show_comparison
    from alertbed.runs import comparison
    from alertbed.runs.files import read_run

    first, second = read_run(before), read_run(after)
    found = comparison.compare(first, second, before_model, after_model)
    for warning in found.warnings:
        terminal.warn(warning)
    if as_json:
        terminal.print_json(found.model_dump(mode="json"))
    else:
        show_comparison(found)
    if out:
        from alertbed.outputs.pages.runs import write_comparison_page

        terminal.tell(f"Page: {write_comparison_page(found, first, second, out)}")
    if max_regressions is not None and not found.meets_gate(max_regressions):
        terminal.complain(f"{counted(len(found.regressed), 'case')} got worse; --max-regressions is {max_regressions}.")
    raise typer.Exit(0 if found.meets_gate(max_regressions) else 1)


@app.command(epilog="Example: alertbed history alertbed-results --out site")
def history(
    folder: Annotated[Path, typer.Argument(help="A folder with runs anywhere below it.", metavar="DIR")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the history here, as a page.")] = None,
    as_json: o.Json = False,
) -> None:
    """Show runs over time: pass rates, when each case broke, and which cases are flaky."""
    from alertbed.outputs.pages.history_page import write_history_page
    from alertbed.outputs.views import show_history
    from alertbed.runs.history import read_history

    found = read_history(folder, terminal.warn)
    if as_json:
        terminal.print_json(found.model_dump(mode="json"))
    else:
        show_history(found)
    if out:
        terminal.tell(f"Page: {write_history_page(found, out)}")
