"""Connects to NATS and declares the streams. docs/architecture.md says what each is for."""

import asyncio
import math
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import NoRespondersError
from nats.js import api
from nats.js.errors import APIError, ServiceUnavailableError
from nats.js.object_store import ObjectStore

from alertbed_core.bus import messages, trials
from alertbed_core.bus.stream import Stream
from alertbed_core.errors import BedError, InputError, explain
from alertbed_core.schema import Versioned
from alertbed_core.settings import Settings
from alertbed_core.tasks import honouring_cancellation

M = TypeVar("M", bound=Versioned)

log = structlog.get_logger()

CONNECT_TIMEOUT = 10
_DESCRIPTION = "alertbed, format 1"
_NAME_IN_USE = 10058
# The server counts headers towards its limit, and closes for good a connection that exceeds it.
_ROOM_FOR_HEADERS = 4096


class Bus:
    def __init__(self, client: Client, blobs: ObjectStore) -> None:
        self.client = client
        self.blobs = blobs
        self.streams: dict[str, Stream[Any]] = {}

        self.deliveries = self._stream("ALERTS", messages.Delivery)
        self.tickets = self._stream("INCIDENTS", messages.Ticket)
        self.reports = self._stream("REPORTS", messages.FiledReport)
        self.verdicts = self._stream("VERDICTS", messages.FiledVerdict)

        self.receipts = self._stream("ALERTBED_RECEIPTS", messages.Receipt)
        self.alerts = self._stream("ALERTBED_FILED_ALERTS", messages.FiledAlert)
        self.groups = self._stream("ALERTBED_GROUPS", messages.OpenIncident)
        self.incidents = self._stream("ALERTBED_INCIDENT_STATES", messages.IncidentState)
        self.dead_letters = self._stream("ALERTBED_DEAD_LETTERS", messages.DeadLetter)
        self.trial_briefs = self._stream("ALERTBED_TRIAL_BRIEFS", trials.TrialBrief)
        self.trial_cases = self._stream("ALERTBED_TRIAL_CASES", trials.TrialCase)
        self.spending = self._stream("ALERTBED_SPENDING", messages.Spending)
        self.armed = self._stream("ALERTBED_ARMED", messages.ArmedCases)

    def _stream(self, name: str, model: type[M]) -> Stream[M]:
        max_bytes = min(self.client.max_payload, 1 << 20) - _ROOM_FOR_HEADERS
        stream = self.streams[name] = Stream(self.client.jetstream(), self.blobs, max_bytes, name, model)
        return stream

    async def declare(self, settings: Settings, *, apply_limits: bool) -> None:
        for stream in self.streams.values():
            config = api.StreamConfig(name=stream.name, description=_DESCRIPTION, subjects=[f"{stream.prefix}.*"])
            if stream in (self.deliveries, self.tickets):
                config.retention = api.RetentionPolicy.WORK_QUEUE
                config.discard = api.DiscardPolicy.NEW  # The default would evict waiting work.
                # Not max_bytes: NATS 2.9 forgets a message's overhead when it admits it, and then evicts.
                config.max_msgs = settings.max_backlog
            elif stream is self.receipts:
                config.max_age = settings.retention.total_seconds()
                config.duplicate_window = min(config.max_age, 120)
            else:
                config.max_msgs_per_subject = 1
            await _declare(stream, config, apply_limits)


async def _declare(stream: Stream[Any], config: api.StreamConfig, apply_limits: bool) -> None:
    try:
        await stream.js.add_stream(config)
    except APIError as error:
        if error.err_code != _NAME_IN_USE:
            raise
        info = await stream.js.stream_info(stream.name)
        found = info.config
        if found.description != _DESCRIPTION:
            raise BedError(
                f"NATS already has a stream named {stream.name} ({found.description or 'no description'}), "
                f"where we need '{_DESCRIPTION}'. Give alertbed a NATS account of its own."
            ) from None
        # A limit below what is waiting would evict the difference.
        if apply_limits and info.state.messages < (config.max_msgs or math.inf):
            config.num_replicas = found.num_replicas
            await stream.js.update_stream(config)


def without_credentials(url: str) -> str:
    return re.sub(r"[^/,]*@", "", url)


class _Client(Client):
    async def request(self, *arguments: Any, **options: Any) -> Msg:
        with honouring_cancellation():
            return await super().request(*arguments, **options)


async def _open(url: str) -> Client:
    client = _Client()
    errors: list[Exception] = []
    connected = False

    async def on_error(error: Exception) -> None:
        errors[:] = [error]
        log.debug("NATS error", error=explain(error))

    async def on_disconnect() -> None:
        if connected and not client.is_closed:
            log.warning("lost NATS, and will keep trying to reconnect")

    try:
        async with asyncio.timeout(CONNECT_TIMEOUT):
            await client.connect(
                [server if "://" in server else f"nats://{server}" for server in url.split(",")],
                max_reconnect_attempts=-1,
                reconnect_time_wait=1,
                ping_interval=10,
                error_cb=on_error,
                disconnected_cb=on_disconnect,
            )
    except (NatsError, OSError, ValueError) as error:
        shown = without_credentials(url)
        if not errors and not isinstance(error, TimeoutError):
            raise InputError(f"--nats {shown}: {error}. Write it like nats://127.0.0.1:4222") from None
        raise BedError(f"Cannot reach NATS at {shown}: {explain([error, *errors][-1])}") from None
    connected = True
    return client


@asynccontextmanager
async def connect(url: str, settings: Settings, *, apply_limits: bool = False) -> AsyncIterator[Bus]:
    """Only the receiver applies the limits, so that a look at the ledger cannot change them."""
    client = await _open(url)
    try:
        try:
            bus = Bus(client, await client.jetstream().create_object_store("ALERTBED_BLOBS"))
            await bus.declare(settings, apply_limits=apply_limits)
        except (NoRespondersError, ServiceUnavailableError):
            raise BedError(f"NATS at {without_credentials(url)} has no JetStream. Start it with -js.") from None
        except (NatsError, TimeoutError) as error:
            raise BedError(f"NATS did not create the streams: {explain(error)}") from None
        yield bus
    finally:
        with suppress(NatsError, OSError, RuntimeError):
            await client.close()
