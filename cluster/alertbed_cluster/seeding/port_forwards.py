"""Makes a cluster's Services reachable on loopback, for tools that take a URL."""

import asyncio
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from alertbed_cluster.seeding.recipe import PortForward
from alertbed_cluster.seeding.target import SeedingError, Target
from alertbed_core.processes import child_process


async def _drain(output: asyncio.StreamReader) -> None:
    """kubectl prints a line for each connection, and would block on a full pipe."""
    while await output.read(1 << 16):
        pass


@asynccontextmanager
async def forwarded(target: Target, forward: PortForward, timeout: timedelta) -> AsyncIterator[None]:
    command = (
        target.program, f"--kubeconfig={target.kubeconfig}", f"--namespace={forward.namespace}", "port-forward",
        f"service/{forward.service}", f"{forward.local_port}:{forward.remote_port}",
    )  # fmt: skip
    what = f"port_forwards: {forward.namespace}/{forward.service}"
    async with child_process(*command, stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        try:
            await asyncio.wait_for(process.stdout.readuntil(b"Forwarding from"), timeout.total_seconds())
        except asyncio.IncompleteReadError as ended:
            raise SeedingError(f"{what}: {ended.partial.decode(errors='replace').strip()}") from None
        except TimeoutError:
            raise SeedingError(f"{what} was not ready in {timeout}. Raise setup_timeout.") from None
        draining = asyncio.create_task(_drain(process.stdout), name=what)
        try:
            yield
        finally:
            draining.cancel()
