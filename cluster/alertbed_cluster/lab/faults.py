"""Seeds a fault in the lab, and takes it away again."""

import asyncio
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from alertbed_cluster.lab.images import SHOP
from alertbed_cluster.lab.plan import Plan
from alertbed_core.errors import InputError
from alertbed_core.processes import child_process
from alertbed_core.schema import suggestion

# Healthy namespaces, each named after its stage, that a case can ask for before its fault.
STAGES = {"shop": SHOP / "shop.yaml"}


async def kubectl(plan: Plan, *arguments: str | Path) -> str:
    command = (
        plan.programs["kubectl"],
        f"--kubeconfig={plan.kubeconfig}",
        f"--cache-dir={plan.folder}/kubectl",
    )
    async with child_process(*command, *arguments, stdout=PIPE, stderr=PIPE) as process:
        output, errors = await process.communicate()
    if process.returncode:
        raise InputError(f"kubectl {' '.join(map(str, arguments))} failed:\n{errors.decode().strip()}")
    return output.decode()


@asynccontextmanager
async def _applied(plan: Plan, manifest: Path) -> AsyncIterator[None]:
    try:
        # Applied on the server, so that no annotation keeps a copy of the manifest.
        await kubectl(plan, "apply", "--server-side", "--filename", manifest)
        yield
    finally:
        await asyncio.shield(kubectl(plan, "delete", "--ignore-not-found", "--timeout=180s", "--filename", manifest))


@asynccontextmanager
async def seeded(plan: Plan, manifest: Path, stage: str | None) -> AsyncIterator[None]:
    async with AsyncExitStack() as applied:
        if stage:
            if stage not in STAGES:
                raise InputError(f"{manifest.parent}: the lab has no stage {stage!r}. {suggestion(stage, STAGES)}")
            await applied.enter_async_context(_applied(plan, STAGES[stage]))
            available = ("--for=condition=Available", "deployments", "--all", "--timeout=180s")
            await kubectl(plan, "wait", f"--namespace={stage}", *available)
        await applied.enter_async_context(_applied(plan, manifest))
        yield
