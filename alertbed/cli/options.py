"""Options that several commands share, and the two steps that every command takes."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from alertbed.outputs.terminal import warn
from alertbed_core.errors import InputError
from alertbed_core.garbage import settle

if TYPE_CHECKING:
    from alertbed.cases.case import Case
    from alertbed_core.settings import Settings

T = TypeVar("T")

INTERRUPTED = 130


def _option(help_text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, metavar=metavar, show_default=False)


_CASES = "Case folders, or trees of them. Default: the bundled cases."
Cases = Annotated[list[Path] | None, typer.Argument(help=_CASES, metavar="[CASES]...", show_default=False)]
CasesOption = Annotated[list[Path] | None, _option(_CASES, "CASES", "--cases")]
OneCase = Annotated[Path, typer.Argument(help="A case folder, or a bundled case's id.", metavar="CASE")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Keyword = Annotated[str | None, _option("Only cases with this in their id.", "TEXT", "-k")]
Tags = Annotated[list[str] | None, _option("Only cases with this tag. Repeat it for any of several.", "TAG", "--tag")]
Data = Annotated[Path | None, _option("Where state is kept. Default: .alertbed", "DIR", "--data")]
Captures = Annotated[Path | None, _option("Where `up --capture` wrote. Default: DATA/captures", "DIR")]
Nats = Annotated[str | None, _option("A NATS server with JetStream.", "URL", "--nats")]
Listen = Annotated[str | None, _option("The receiver's address. Default: 127.0.0.1:9595", "HOST:PORT", "--listen")]
HealthListen = Annotated[
    str | None,
    _option("For /healthz, /readyz and /metrics. Default: a free loopback port.", "HOST:PORT", "--listen"),
]
AllowUnauthenticated = Annotated[
    bool, typer.Option("--allow-unauthenticated", help="Listen beyond loopback with no token or password.")
]
_INVESTIGATOR = (
    "rules, llm, python:module.name, an agent YAML file, a URL, nats:NAME or desk:DIR. Default: llm with a model."
)
Investigator = Annotated[str | None, _option(_INVESTIGATOR, "NAME", "--investigator")]
McpConfig = Annotated[
    Path | None, _option("An agent's own MCP servers, whose calls are recorded.", "FILE", "--mcp-config")
]
Timeout = Annotated[str | None, _option("For one investigation. Default: 10m, or 2h on a desk.", "TIME", "--timeout")]
Model = Annotated[str | None, _option("Any litellm model, like openai/gpt-4.1.", "MODEL", "--model")]
ApiBase = Annotated[str | None, _option("The model's server, if it is your own.", "URL", "--api-base")]
Kubeconfig = Annotated[
    Path | None,
    _option("The cluster to read, or 'in-cluster'. None is read unless it is named.", "FILE", "--kubeconfig"),
]
Judge = Annotated[
    str | None,
    _option("builtin (the default), none, local, a litellm model or python:module.Class", "JUDGE", "--judge"),
]
FastModel = Annotated[str | None, _option("Summarises tool output for llm_summarize.", "MODEL", "--fast-model")]
ToolsetFiles = Annotated[
    list[Path] | None, _option("A YAML file of toolsets. It can be repeated.", "FILE", "--toolsets")
]
Selectors = Annotated[
    list[str] | None, _option('More series to capture, like {job="api"}. Repeatable.', "SELECTOR", "--selector")
]
LogSelectors = Annotated[
    list[str] | None, _option("More log streams to capture from Loki. Repeatable.", "SELECTOR", "--log-selector")
]
Loki = Annotated[str | None, _option("A Loki to read logs from.", "URL", "--loki")]
Prometheus = Annotated[str | None, _option("A Prometheus for the model to query.", "URL", "--prometheus")]
Out = Annotated[Path | None, _option("Where the results go. Default: alertbed-results/<time>", "DIR", "--out")]
MinPass = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="SHARE", help="Exit 0 if this share passes, like 0.8.")
]
AllowUngraded = Annotated[bool, typer.Option("--allow-ungraded", help="Ungraded trials do not fail the run.")]
KubeContext = Annotated[str | None, _option("A context of that kubeconfig.", "NAME", "--context")]
GroupWait = Annotated[str | None, _option("How long an incident gathers alerts. Default: 5s", "TIME", "--group-wait")]


def configure(**flags: Any) -> "Settings":
    from alertbed_core.logs import configure_logging
    from alertbed_core.settings import load_settings

    settings = load_settings(**flags)
    configure_logging(settings)
    return settings


def is_given(command: typer.Context, name: str) -> bool:
    """On the command line, and not by a variable or by default."""
    return getattr(command.get_parameter_source(name), "name", "") == "COMMANDLINE"


def warn_of_doubts(settings: "Settings", cases: "list[Case]", models: Sequence[str | None]) -> None:
    for case in cases:
        for warning in case.warnings():
            warn(warning)
    if settings.judge.rpartition("/")[2] in [model.rpartition("/")[2] for model in models if model]:
        warn(f"{settings.judge} judges its own reports, which tends to flatter them. Choose another --judge.")


def configure_for_visit(data: Path | None, nats: str | None) -> "Settings":
    """--data wins over a NATS server in the settings."""
    if data and nats:
        raise InputError("Give either --data or --nats: a bed keeps its state in one or the other.")
    settings = configure(data=data, nats=nats)
    return settings.model_copy(update={"nats": None}) if data else settings


def run_until_signal(work: Callable[[], Awaitable[T]], *, status_on_signal: int = INTERRUPTED) -> T:
    """Ctrl-C and SIGTERM cancel the work, so that whatever it started is stopped."""
    import asyncio

    from alertbed_core.processes import stop_on_signals
    from alertbed_core.tasks import first_of

    async def interruption() -> T:
        await stop_on_signals().wait()
        raise typer.Exit(status_on_signal)

    settle()
    return asyncio.run(first_of(interruption(), work()))
