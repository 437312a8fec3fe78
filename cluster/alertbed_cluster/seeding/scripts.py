"""Runs a case's own scripts against its cluster."""

import asyncio
import os
import tempfile
from asyncio.subprocess import STDOUT, Process
from contextlib import AsyncExitStack
from pathlib import Path

from alertbed_cluster.seeding.recipe import Recipe
from alertbed_cluster.seeding.target import SeedingError, Target
from alertbed_core.processes import child_process, end_group, last_lines

_LINES_SHOWN = 20


def _left_anything_running(process: Process) -> bool:
    try:
        os.killpg(process.pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


async def run_script(
    target: Target, folder: Path, recipe: Recipe, key: str, background: AsyncExitStack | None = None
) -> None:
    """Runs the script under one of the recipe's keys. What it leaves running lives as long as `background`."""
    if not (script := getattr(recipe, key)):
        return
    with tempfile.NamedTemporaryFile() as log:  # A pipe would stay open with what is in the background.
        options = {"cwd": folder, "env": os.environ | target.environment(), "stdout": log, "stderr": STDOUT}
        async with child_process("bash", "-c", script, **options) as process:
            try:
                async with asyncio.timeout(recipe.setup_timeout.total_seconds()):
                    status = await process.wait()
            except TimeoutError:
                raise SeedingError(f"{folder}: {key} took over {recipe.setup_timeout}. Raise setup_timeout.") from None
            finally:
                # Not for an empty group, whose id may be another's by then.
                if background and process.returncode == 0 and _left_anything_running(process):
                    background.callback(end_group, process)
                else:
                    end_group(process)
        if status:
            output = last_lines(Path(log.name), _LINES_SHOWN)
            raise SeedingError(f"{folder}: {key} ended with status {status}:\n{output}")
