"""Runs a user's command to its end. However it ends, all that it started ends with it."""

import asyncio
import os
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alertbed_core.processes import child_process, end_group
from alertbed_core.tasks import all_of

MAX_OUTPUT_BYTES = 64 << 20


@dataclass(frozen=True)
class Ended:
    status: int
    output: str  # With standard error merged in.


async def run_command(*command: str | Path, folder: Path, variables: Mapping[str, str], stdin: str = "") -> Ended:
    """Callers set the time limit."""
    options = {"cwd": folder, "env": {**os.environ, **variables}, "stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
    async with child_process(*command, **options) as process:
        output = bytearray()

        async def feed() -> None:
            assert process.stdin
            with suppress(ConnectionError, RuntimeError):  # It need not read its input.
                process.stdin.write(stdin.encode(errors="replace"))
                await process.stdin.drain()
            process.stdin.close()

        async def collect() -> None:
            assert process.stdout
            while chunk := await process.stdout.read(1 << 20):
                if len(output) < MAX_OUTPUT_BYTES:
                    output.extend(chunk)
                else:
                    end_group(process)

        try:
            await all_of(feed(), collect())
            return Ended(await process.wait(), output.decode(errors="replace").strip())
        finally:
            end_group(process)
            await asyncio.wait_for(collect(), 5)  # A process counts as running until its output is read.
