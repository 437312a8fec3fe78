"""Commands for recorded clusters."""

from pathlib import Path
from typing import Annotated

import typer

from alertbed.cli import options as o
from alertbed.cli import terminal

app = typer.Typer()
snapshot = typer.Typer(no_args_is_help=True, help="Recorded clusters.")
app.add_typer(snapshot, name="snapshot")


@snapshot.command(epilog="Example: alertbed snapshot serve cart-memory-limit --kubeconfig cart.kubeconfig")
def serve(
    case: o.OneCase,
    kubeconfig: Annotated[Path, typer.Option(metavar="FILE", help="Written once the server is ready.")],
) -> None:
    """Serve a case's snapshot as a read-only Kubernetes API, until stopped."""
    import asyncio

    from alertbed.cases import load_case
    from alertbed_cluster.snapshot.server import SnapshotServer
    from alertbed_cluster.snapshot.store import Snapshot
    from alertbed_core.kube.kubeconfig import write_kubeconfig

    recorded = Snapshot(load_case(case, o.configure()).folder / "snapshot")
    recorded.check()

    async def serve_snapshot() -> None:
        async with SnapshotServer.start() as server:
            write_kubeconfig(kubeconfig, "snapshot", server.grant(recorded))
            try:
                terminal.say(f"Serving at {server.url}. Try: kubectl --kubeconfig {kubeconfig} get pods -A")
                await asyncio.Event().wait()
            finally:
                kubeconfig.unlink(missing_ok=True)

    o.run_until_signal(serve_snapshot, status_on_signal=0)
