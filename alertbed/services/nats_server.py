"""One nats-server process, with its store, its log and its configuration in one folder."""

import asyncio
import json
import os
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, ClassVar

from alertbed_core.errors import BedError
from alertbed_core.processes import child_process, last_lines
from alertbed_core.tasks import until

NATS = "NATS server"
START_SECONDS = 120  # A large store is read before the port opens.
# Its own limit is a share of what was free at its start, and would stay low after room was made.
_JETSTREAM = {"store_dir": ".", "max_file_store": 1 << 50}


class NatsServer:
    process: Process  # The latest one.
    _variables: ClassVar[dict[str, str]] = {}  # The user's own win.

    def __init__(
        self, name: str, binary: Path, folder: Path, config: dict[str, Any], pass_fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self.port = -1  # To NATS, any free one.
        self._binary = binary.absolute()
        self._folder = folder
        self._config = config
        self._pass_fds = pass_fds
        self._log = folder / "server.log"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Process]:
        for stale in self._folder.glob("*.ports"):
            stale.unlink()
        config = {"listen": f"127.0.0.1:{self.port}", "jetstream": _JETSTREAM, "ports_file_dir": "."}
        try:
            (self._folder / "server.conf").write_text(json.dumps(config | self._config, indent=1))
        except OSError as error:
            raise BedError(f"The {self.name} cannot start in {self._folder}: {error.strerror}") from None
        # After a death, the log still says why.
        with self._log.open("wb" if self.port < 0 else "ab") as output:
            options = {"cwd": self._folder, "stdout": output, "stderr": output, "pass_fds": self._pass_fds}
            variables = self._variables | dict(os.environ)
            async with child_process(self._binary, "-c", "server.conf", env=variables, **options) as process:
                try:
                    async with asyncio.timeout(START_SECONDS):
                        self.port = await until(lambda: self._announced_port(process), interval=0.02)
                except TimeoutError:
                    raise BedError(
                        f"{self._binary} did not start within {START_SECONDS} s:\n{last_lines(self._log)}"
                    ) from None
                self.process = process
                yield process

    async def cause_of_death(self, process: Process) -> Exception:
        status = await process.wait()
        return BedError(f"The {self.name} stopped unexpectedly, with status {status}. Its log is {self._log}")

    async def _announced_port(self, process: Process) -> int | None:
        if process.returncode is not None:
            raise BedError(f"{self._binary} did not start:\n{last_lines(self._log)}")
        ports = "".join(path.read_text() for path in self._folder.glob("*.ports"))
        return int(json.loads(ports)["nats"][0].rpartition(":")[2]) if ports.rstrip().endswith("}") else None
