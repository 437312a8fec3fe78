"""The real command line, in a process of its own."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager
from dataclasses import dataclass

from alertbed_core.processes import child_process
from tests.support.waiting import PATIENCE, eventually

ALERTBED = (sys.executable, "-m", "alertbed")


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


async def run_program(*command, env=None, stdin=None, **options):
    environment = os.environ | (env or {})
    async with child_process(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, **options) as process:
        out, err = await process.communicate(stdin or b"")
    return Finished(process.returncode, out.decode(), err.decode())


async def alertbed(*arguments, **options):
    finished = await run_program(*ALERTBED, *arguments, **options)
    assert "Traceback" not in finished.err, finished.err
    return finished


@dataclass
class RunningBed:
    process: asyncio.subprocess.Process
    webhook: str
    services: dict
    page: str

    async def next_verdict(self):
        return json.loads(await asyncio.wait_for(self.process.stdout.readline(), 2 * PATIENCE))


@asynccontextmanager
async def bed_up(*arguments, env=None):
    command = (*ALERTBED, "up", "--json", "--listen", "127.0.0.1:0", *arguments)
    async with child_process(*command, stdout=PIPE, env=os.environ | (env or {})) as process:
        yield RunningBed(process, **json.loads(await asyncio.wait_for(process.stdout.readline(), PATIENCE)))


@asynccontextmanager
async def snapshot_served(case, kubeconfig):
    async with child_process(*ALERTBED, "snapshot", "serve", case, "--kubeconfig", kubeconfig, stdout=DEVNULL):
        await eventually(kubeconfig.exists)
        yield kubeconfig
