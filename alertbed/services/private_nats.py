"""A nats-server of our own, on a free loopback port, with its streams in the data folder."""

import asyncio
import fcntl
import json
import secrets
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO, ClassVar

import structlog

from alertbed.services.nats_binary import nats_server_binary
from alertbed.services.nats_server import NATS, START_SECONDS, NatsServer
from alertbed.services.nats_watch import until_it_hangs
from alertbed.services.supervisor import Supervisor
from alertbed_core.bus.connection import Bus, connect
from alertbed_core.errors import BedError, InputError
from alertbed_core.files import read_json
from alertbed_core.processes import end_group
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of, until

log = structlog.get_logger()

_FORMAT = {"format": 1}
_LOCK_SECONDS = 10
_ROOM_TO_START = 1_000_000


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.nats = path / "nats"
        self.marker = path / "alertbed-data.json"
        # Present only while a bed is running. A server started just to read is not shared.
        self.url_file = self.nats / "url"

    def prepare(self) -> None:
        if self.marker.exists() and read_json(self.marker) != _FORMAT:
            raise InputError(f"{self.marker}: a newer alertbed wrote this folder. Upgrade to open it.")
        try:
            self.nats.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.marker.exists():
                self.marker.write_text(json.dumps(_FORMAT))
        except OSError as error:
            raise InputError(f"--data {self.path}: {error.strerror}") from None

    @contextmanager
    def lock_file(self) -> Iterator[IO[str]]:
        self.prepare()
        with (self.nats / "lock").open("w") as file:
            yield file


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def _lock_or_url(data: DataFolder, lock: IO[str]) -> str | None:
    """Takes the folder's lock, or else returns the URL of the bed that holds it."""

    async def settled() -> bool:
        return _try_lock(lock) or data.url_file.exists()

    try:
        await asyncio.wait_for(until(settled), START_SECONDS)
    except TimeoutError:
        raise BedError(f"Another alertbed command is still using {data.path}.") from None
    return None if _try_lock(lock) else data.url_file.read_text()


class _PrivateServer(NatsServer):
    # One core serves a bed, and NATS then takes about a fifth less CPU for a run.
    _variables: ClassVar[dict[str, str]] = {"GOMAXPROCS": "1"}

    def __init__(self, binary: Path, data: DataFolder, lock: IO[str]) -> None:
        self._token = secrets.token_hex(16)  # Other users of this machine can reach a loopback port too.
        # The server holds the lock too, so a new one cannot start while an orphaned one is stopping.
        super().__init__(NATS, binary, data.nats, {"authorization": {"token": self._token}}, [lock.fileno()])
        data.url_file.unlink(missing_ok=True)

    @property
    def url(self) -> str:
        return f"nats://{self._token}@127.0.0.1:{self.port}"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.subprocess.Process]:
        before = self._block_sizes()
        async with super().running() as process:
            torn = {block.parents[1].name for block, size in self._block_sizes().items() if size < before.get(block, 0)}
            if not torn:
                yield process
                return
        # NATS 2.9 gives the lost revisions to new messages, and until its next start hides those that it had deleted.
        log.warning("NATS has dropped the damaged end of a file", streams=sorted(torn))
        async with super().running() as process:
            yield process

    def _block_sizes(self) -> dict[Path, int]:
        sizes = {}
        for block in self._folder.glob("jetstream/*/streams/*/msgs/*.blk"):
            with suppress(FileNotFoundError):  # It has expired.
                sizes[block] = block.stat().st_size
        return sizes

    async def cause_of_death(self, process: asyncio.subprocess.Process) -> Exception:
        """It also ends one that hangs. It returns only once the disk has room for the next."""
        death = await first_of(super().cause_of_death(process), self._hanging())
        if not await self._has_room():
            log.error("the disk is full, and NATS will be restarted once it has room", folder=str(self._folder))
            await until(self._has_room, 0.5)
        if process.returncode is None:
            end_group(process)  # One that hangs does not heed SIGTERM.
        return death

    async def _hanging(self) -> Exception:
        return BedError(f"The {self.name} could not store: {await until_it_hangs(self.url)}. Its log is {self._log}")

    async def _has_room(self) -> bool:
        try:
            size, _, free = shutil.disk_usage(self._folder)
        except OSError:  # The next start says what is wrong.
            return True
        return free >= min(size, _ROOM_TO_START)  # A file system with no limit has size 0.


@asynccontextmanager
async def private_nats(
    settings: Settings, supervisor: Supervisor | None = None
) -> AsyncIterator[tuple[str, asyncio.subprocess.Process]]:
    """Yields its URL and its first process. With a supervisor, it is started again if it dies or hangs."""
    data = DataFolder(settings.data)
    with data.lock_file() as lock:
        # A bed that was killed a moment ago leaves a server that is still stopping.
        for _ in range(_LOCK_SECONDS * 2):
            if await _lock_or_url(data, lock) is None:
                break
            await asyncio.sleep(0.5)
        else:
            raise InputError(f"A bed is already running on {data.path}. Stop it, or choose another --data.")
        server = _PrivateServer(await asyncio.to_thread(nats_server_binary, settings), data, lock)
        async with supervisor.supervising(server) if supervisor else server.running():
            draft = data.url_file.with_suffix(".new")
            draft.write_text(server.url)
            draft.replace(data.url_file)
            try:
                yield server.url, server.process
            finally:
                data.url_file.unlink(missing_ok=True)


@asynccontextmanager
async def visit(settings: Settings, *, create: bool = False) -> AsyncIterator[Bus]:
    """The bus of a bed, whether that is running or stopped."""
    if settings.nats:
        async with connect(settings.nats, settings) as bus:
            yield bus
        return
    data = DataFolder(settings.data)
    if not (create or data.marker.exists()):
        raise InputError(f"{data.path}: no bed has kept its data here. Name its folder with --data, or use --nats.")
    with data.lock_file() as lock:
        if url := await _lock_or_url(data, lock):
            async with connect(url, settings) as bus:
                yield bus
        else:
            server = _PrivateServer(await asyncio.to_thread(nats_server_binary, settings), data, lock)
            async with server.running(), connect(server.url, settings) as bus:
                yield bus
