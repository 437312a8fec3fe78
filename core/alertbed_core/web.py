"""Serving an aiohttp application for the length of a `with` block."""

import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from alertbed_core.errors import InputError
from alertbed_core.settings import split_address


@asynccontextmanager
async def serving(
    app: web.Application, address: str = "127.0.0.1:0", tls: ssl.SSLContext | None = None
) -> AsyncIterator[str]:
    """Yields the URL. Port 0 takes any free port."""
    host, port = split_address(address)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024, ssl_context=tls).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise InputError(f"Cannot listen on {address}: {cause}. Choose another with --listen.") from None
        scheme, shown = "https" if tls else "http", f"[{host}]" if ":" in host else host
        yield f"{scheme}://{shown}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
