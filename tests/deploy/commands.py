"""Runs a container's command line on this machine, to show that its flags, variables and port are real."""

import os
import re
from contextlib import asynccontextmanager

import aiohttp

from alertbed_core.processes import child_process
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of
from tests.support.command import ALERTBED
from tests.support.ports import free_port, listening


def unknown_settings(variables):
    known = {f"ALERTBED_{name.upper()}" for name in Settings.model_fields}
    return {name for name in variables if name.startswith("ALERTBED_")} - known


def listening_port(arguments):
    return int(re.search(r"--listen=0\.0\.0\.0:(\d+)", " ".join(arguments))[1])


@asynccontextmanager
async def running(arguments, variables):
    """On loopback instead of every address. Yields the port once the service is ready."""
    port = free_port()
    local = [f"--listen=127.0.0.1:{port}" if word.startswith("--listen=") else word for word in arguments]
    async with child_process(*ALERTBED, *local, env=os.environ | variables) as process:
        await first_of(listening(port), process.wait())
        assert process.returncode is None, arguments
        async with aiohttp.ClientSession(raise_for_status=True) as http:
            await http.get(f"http://127.0.0.1:{port}/readyz")
        yield port
