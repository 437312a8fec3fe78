"""Commands for the lab."""

from pathlib import Path
from typing import Annotated

import typer

from alertbed.cli import options as o
from alertbed.cli import terminal
from alertbed_core.errors import InputError

lab = typer.Typer(
    no_args_is_help=True, help="A real local Kubernetes with Prometheus and Alertmanager. Linux, as root."
)


@lab.command("up", epilog="Example: alertbed lab up")
def lab_up(
    data: o.Data = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="Where alerts go. Default: to `alertbed up`.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Start the lab, and leave it running. The first start downloads its programs."""
    from alertbed_cluster.lab import control

    settings = o.configure(data=data)
    if webhook and not webhook.startswith(("http://", "https://")):
        raise InputError(f"--webhook: {webhook!r} is not a URL. Write it like http://127.0.0.1:9595/webhook")
    with terminal.err.status("Starting the lab"):
        plan = control.lab_up(settings.data / "lab", webhook or f"http://{settings.listen}/webhook")
    places = {name: str(getattr(plan, name)) for name in ("kubeconfig", "prometheus", "alertmanager", "webhook")}
    if as_json:
        terminal.print_json(places)
    else:
        terminal.say("The lab is up.\n" + "\n".join(f"  {name:13}{place}" for name, place in places.items()))


@lab.command("down", epilog="Example: alertbed lab down")
def lab_down(data: o.Data = None) -> None:
    """Stop the lab, and remove everything in it."""
    from alertbed_cluster.lab import control

    folder = o.configure(data=data).data / "lab"
    terminal.say("The lab is down." if control.lab_down(folder) else f"There is no lab in {folder}.")


@lab.command("record", epilog="Example: alertbed lab record cases/cart-memory-limit")
def lab_record(
    cases: Annotated[list[Path], typer.Argument(help="Cases with a manifest.yaml and a `match`.", metavar="CASES...")],
    data: o.Data = None,
    wait: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long an alert may take.")] = 300,
) -> None:
    """Seed each case's fault, wait for its alert, and save the alert and a snapshot in its folder."""
    from datetime import timedelta

    from alertbed.cases import load_cases
    from alertbed_cluster.lab import control
    from alertbed_cluster.lab.record import record

    settings = o.configure(cases=cases, data=data)
    loaded = load_cases(settings).whole()
    for case in loaded:
        if not (case.file.match and (case.folder / "manifest.yaml").is_file()):
            raise InputError(f"{case.folder}: recording needs a manifest.yaml to seed, and a `match` to know its alert")
    plan = control.running_lab(settings.data / "lab")
    if not plan:
        raise InputError(f"No lab is running in {settings.data / 'lab'}. Start one with `alertbed lab up`.")

    async def record_all() -> None:
        for case in loaded:
            with terminal.err.status(terminal.plain(f"Recording {case.id}")):
                await record(plan, case.folder, case.file.match or {}, case.file.stage, timedelta(seconds=wait))
            terminal.say(f"Recorded {case.folder}")

    o.run_until_signal(record_all)
