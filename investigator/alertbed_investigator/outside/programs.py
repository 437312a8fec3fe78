"""Runs a user's program in a process group of its own. The whole group ends with it, and with us."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from alertbed_core.redaction import redact_text
from alertbed_core.tasks import first_of
from alertbed_investigator.outside.agent import MAX_ANSWER_BYTES, NoAnswerError
from alertbed_investigator.tools.toolbox import Toolbox

STDOUT = 1
# `read` returns when our end of the pipe closes, which the kernel does however we die.
_WATCHDOG = 'read _; kill -9 "-$0"'
_SECONDS_FOR_LAST_OUTPUT = 2  # A process that left the group may hold the pipes open for ever.
_TAIL_BYTES = 4000


class Program(asyncio.SubprocessProtocol):
    transport: asyncio.SubprocessTransport

    def __init__(self, on_output: Callable[[int, bytes], object]) -> None:
        self._on_output = on_output
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._on_output(fd, data)

    def process_exited(self) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    @property
    def stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))

    async def exit_status(self) -> int:
        await self._exited.wait()
        return self.transport.get_returncode() or 0

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.transport.get_pid(), signal.SIGKILL)

    async def drain(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_LAST_OUTPUT):
                await self._drained.wait()


@asynccontextmanager
async def running(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], on_output: Callable[[int, bytes], object]
) -> AsyncIterator[Program]:
    program = Program(on_output)
    program.transport, _ = await asyncio.get_running_loop().subprocess_exec(
        lambda: program, *command, cwd=folder, env=variables, start_new_session=True
    )
    async with AsyncExitStack() as ending:
        ending.callback(program.transport.close)
        ending.push_async_callback(program.drain)
        try:
            watchdog = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _WATCHDOG, str(program.transport.get_pid())),
                stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True,
            )  # fmt: skip
            ending.push_async_callback(_dismiss, watchdog)
            yield program
        finally:
            program.kill()


async def _dismiss(watchdog: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        watchdog.kill()
    await watchdog.wait()


def last_words(output: bytes | bytearray) -> str:
    lines = redact_text(output[-_TAIL_BYTES:].decode(errors="replace")).strip().splitlines()
    return f": {lines[-1].strip()[:300]}" if lines else ""


@dataclass(frozen=True)
class Ended:
    status: int
    stdout: str
    last_words: str

    @property
    def complaint(self) -> str:
        how = f"was ended by signal {-self.status}" if self.status < 0 else f"exited with status {self.status}"
        return f"the agent {how}{self.last_words}"


async def run_to_end(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], stdin: str, toolbox: Toolbox
) -> Ended:
    """Callers set the time limit."""
    streams, overflow = {1: bytearray(), 2: bytearray()}, asyncio.Event()

    def collect(fd: int, data: bytes) -> None:
        toolbox.keep_output(data)
        streams[fd] += data
        if fd != STDOUT:
            del streams[fd][:-_TAIL_BYTES]
        elif len(streams[fd]) > MAX_ANSWER_BYTES:
            del streams[fd][MAX_ANSWER_BYTES:]
            overflow.set()

    async with running(command, folder, variables, collect) as program:
        program.stdin.write(stdin.encode(errors="replace"))
        program.stdin.close()
        status = await first_of(program.exit_status(), overflow.wait())
    if overflow.is_set():
        raise NoAnswerError(f"the agent printed more than {MAX_ANSWER_BYTES >> 20} MB")
    return Ended(status, streams[1].decode(errors="replace"), last_words(streams[2]) or last_words(streams[1]))
