"""What every service has: a NATS connection, health routes, metrics and an orderly stop."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Protocol

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from alertbed_core.bus.connection import Bus, connect
from alertbed_core.errors import InputError
from alertbed_core.settings import Settings
from alertbed_core.web import serving


@dataclass(frozen=True)
class Context:
    settings: Settings
    bus: Bus
    stop: asyncio.Event
    cleanup: AsyncExitStack
    app: web.Application = field(default_factory=web.Application)
    metrics: CollectorRegistry = field(default_factory=CollectorRegistry)


class Service(Protocol):
    """Built from the settings first, so that a mistake in them shows before anything starts."""

    address: str
    sets_stream_limits: bool

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        """Adds its routes and metrics, and returns the work to run until `context.stop`."""


def _add_health_routes(context: Context) -> None:
    async def health(_: web.Request) -> web.Response:
        # The client reconnects by itself, except after a protocol error, which needs a restart.
        if context.bus.client.is_closed:
            return web.Response(status=503, text="the NATS connection is closed\n")
        return web.Response(text="ok\n")

    async def readiness(_: web.Request) -> web.Response:
        if context.stop.is_set() or not context.bus.client.is_connected:
            return web.Response(status=503, text="stopping, or not connected to NATS\n")
        return web.Response(text="ready\n")

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(context.metrics), headers={"Content-Type": CONTENT_TYPE_LATEST})

    ProcessCollector(registry=context.metrics)
    context.app.add_routes([web.get("/healthz", health), web.get("/readyz", readiness), web.get("/metrics", metrics)])


async def run_service(
    service: Service, settings: Settings, stop: asyncio.Event, on_ready: Callable[[str], object]
) -> None:
    """Runs until `stop`. `on_ready` is told the URL once the service answers there."""
    if not settings.nats:
        raise InputError("A single service needs --nats URL. `alertbed up` starts all three with their own NATS.")
    async with AsyncExitStack() as cleanup:
        bus = await cleanup.enter_async_context(
            connect(settings.nats, settings, apply_limits=service.sets_stream_limits)
        )
        context = Context(settings, bus, stop, cleanup)
        _add_health_routes(context)
        work = await service.start(context)
        async with serving(context.app, service.address) as url:
            gc.freeze()  # What was imported lives for ever; scanning it stalls the loop for a third of a second.
            on_ready(url)
            await work()
