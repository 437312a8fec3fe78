"""Starts the three services, and NATS unless the user brings one, and stops them in reverse order."""

import json
import os
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, get_args

from alertbed.bed.private_nats import private_nats
from alertbed.bed.services import Orders, ServiceName
from alertbed_core.bus.connection import Bus, connect
from alertbed_core.errors import BedError, InputError
from alertbed_core.processes import child_process
from alertbed_core.settings import Settings
from alertbed_core.tasks import all_of, first_of
from alertbed_core.toolsets import Toolsets, layered, read_toolsets
from alertbed_grader.judges.choice import check_judge
from alertbed_investigator.choice import check_investigator
from alertbed_receiver.auth import Gate

# These could name a case's folder.
_KEPT_FROM_THE_INVESTIGATOR = ("ALERTBED_CASES", "OLDPWD", "PWD")


@dataclass(frozen=True)
class Bed:
    bus: Bus
    urls: dict[str, str]
    processes: dict[str, Process]

    @property
    def webhook(self) -> str:
        return f"{self.urls['receiver']}/webhook"

    async def breakdown(self) -> NoReturn:
        """Waits for any part to stop, and raises why."""
        await first_of(*(_hear(name, process) for name, process in self.processes.items()))
        raise BedError("A service said that it was ready a second time.")


async def _hear(name: str, process: Process) -> str:
    """The URL that a child announces. Anything else that it can say is an error."""
    line = await process.stdout.readline() if process.stdout else b""
    if not line:
        raise BedError(f"The {name} stopped unexpectedly, with status {await process.wait()}.")
    message = json.loads(line)
    if "error" in message:
        raise (InputError if message["status"] == InputError.exit_status else BedError)(message["error"])
    return str(message["url"])


async def _start(name: ServiceName, orders: Orders, stack: AsyncExitStack) -> Process:
    options: dict[str, Any] = {}
    if name == "investigator":
        # Files are read here, so that a toolset's folder is the user's and not the empty one.
        files = [read_toolsets(path) for path in orders.settings.toolset_files]
        changes = {"cases": [], "toolset_files": [], "toolsets": layered(*files, orders.settings.toolsets)}
        orders = orders.model_copy(update={"settings": orders.settings.for_another_folder().model_copy(update=changes)})
        options["cwd"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="alertbed-"))
        options["env"] = {k: v for k, v in os.environ.items() if k not in _KEPT_FROM_THE_INVESTIGATOR}
    # -P keeps the working folder off the import path.
    command = (sys.executable, "-P", "-m", "alertbed.bed.child", name)
    process = await stack.enter_async_context(child_process(*command, stdin=PIPE, stdout=PIPE, **options))
    assert process.stdin
    process.stdin.write(orders.model_dump_json().encode() + b"\n")
    process.stdin.close()
    return process


@asynccontextmanager
async def start_bed(settings: Settings, trial_toolsets: dict[str, Toolsets] | None = None) -> AsyncIterator[Bed]:
    Gate(settings)  # These raise what a child would, before anything is started.
    check_investigator(settings)
    check_judge(settings)
    async with AsyncExitStack() as stack:
        others: dict[str, Process] = {}
        url = settings.nats
        if not url:
            url, others["NATS server"] = await stack.enter_async_context(private_nats(settings))
        bus = await stack.enter_async_context(connect(url, settings))
        settings = settings.model_copy(update={"nats": url, "health_listen": "127.0.0.1:0"})
        # The caller has read the cases too, and has told the user about any broken one.
        orders = Orders(settings=settings, trial_toolsets=trial_toolsets or {}, skip_broken_cases=True)
        children = {name: await _start(name, orders, stack) for name in reversed(get_args(ServiceName))}
        urls = await all_of(*(_hear(name, process) for name, process in children.items()))
        yield Bed(bus, dict(zip(children, urls, strict=True)), children | others)
