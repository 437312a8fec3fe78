"""Seeds a fault, and takes it away again however the block ends."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from alertbed_cluster.lab.images import STAGE
from alertbed_cluster.seeding.recipe import Recipe
from alertbed_cluster.seeding.target import Target
from alertbed_core.commands import run_command
from alertbed_core.errors import InputError

# On the server, so that no annotation keeps a copy, and a manifest need hold only the fields that it changes.
_APPLY = ("apply", "--server-side", "--force-conflicts")
_SCRIPT_LINES_SHOWN = 20


class SeedingError(InputError):
    """The fault did not appear, or could not be removed."""


async def run_script(target: Target, folder: Path, recipe: Recipe, key: str) -> None:
    """Runs the script under one of the recipe's keys, if there is one."""
    if not (script := getattr(recipe, key)):
        return
    try:
        async with asyncio.timeout(recipe.setup_timeout.total_seconds()):
            ended = await run_command("bash", "-c", script, folder=folder, variables=target.environment())
    except TimeoutError:
        raise SeedingError(f"{folder}: {key} took over {recipe.setup_timeout}. Raise setup_timeout.") from None
    if ended.status:
        output = "\n".join(ended.output.splitlines()[-_SCRIPT_LINES_SHOWN:])
        raise SeedingError(f"{folder}: {key} ended with status {ended.status}:\n{output}")


async def _to_its_end(work: Awaitable[object]) -> None:
    """Ctrl-C waits for the work, and takes effect after it."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise


async def _refuse_to_overwrite(target: Target, folder: Path, files: list[str]) -> None:
    """Cleaning up deletes what the files name, so none of it may be the user's."""
    # A custom kind that the manifest itself defines is not known yet, which fails the command but not the rest.
    if found := (await target.kubectl("get", "--ignore-not-found", "--output=name", *files, check=False)).split():
        raise SeedingError(f"{folder}: the cluster already has {found[0]}, which this case would change and delete")


async def _set_stage(target: Target, recipe: Recipe) -> None:
    """Each file needs the services of those before it."""
    seconds = f"--timeout={recipe.setup_timeout.total_seconds():.0f}s"
    for wave in sorted(STAGE.iterdir()):
        await target.kubectl(*_APPLY, f"--filename={wave}")
        await target.kubectl("rollout", "status", f"--namespace={recipe.stage}", "deployments,statefulsets", seconds)


async def _seed(
    target: Target, folder: Path, recipe: Recipe, on_healthy: Callable[[], object], undo: AsyncExitStack
) -> None:
    manifest = recipe.manifest(folder)
    files = [f"--filename={path}" for path in (recipe.stage and STAGE, manifest) if path]
    if target.lab:  # The node's events would tell of earlier faults.
        await target.kubectl("delete", "--raw=/api/v1/namespaces/default/events")
    if files:
        await _refuse_to_overwrite(target, folder, files)
        undo.push_async_callback(target.kubectl, "delete", "--ignore-not-found", "--timeout=300s", *files)
    if recipe.stage:
        await _set_stage(target, recipe)
    on_healthy()
    if manifest:
        await target.kubectl(*_APPLY, "--field-manager=deploy", f"--filename={manifest}")
    undo.push_async_callback(run_script, target, folder, recipe, "after_test")
    await run_script(target, folder, recipe, "before_test")
    if recipe.stop_kubelet and target.lab:
        undo.push_async_callback(target.kubectl, "wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")
        undo.callback(target.lab.kubelet_off_file.unlink)
        target.lab.kubelet_off_file.touch()


@asynccontextmanager
async def seeded(
    target: Target, folder: Path, recipe: Recipe, on_healthy: Callable[[], object] = lambda: None
) -> AsyncIterator[None]:
    """`on_healthy` is called between the stage and the fault."""
    undo = AsyncExitStack()

    async def clean_up() -> None:
        if not target.skip_cleanup:
            await _to_its_end(undo.aclose())

    try:
        if target.skip_setup:  # What the manifest names was not made here, so it is not deleted either.
            on_healthy()
            undo.push_async_callback(run_script, target, folder, recipe, "after_test")
        else:
            await _seed(target, folder, recipe, on_healthy, undo)
        yield
    except InputError as cause:
        try:
            await clean_up()
        except InputError as consequence:
            raise SeedingError(f"{cause}\nCleaning up failed too: {consequence}") from None
        raise
    finally:
        await clean_up()
