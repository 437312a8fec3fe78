"""Connects to NATS and declares the streams. docs/architecture.md says what each is for."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from nats.errors import Error as NatsError
from nats.errors import NoRespondersError
from nats.js.errors import APIError
from nats.js.object_store import ObjectStore
from pydantic_core import from_json

from alertbed_core.bus import messages, trials
from alertbed_core.bus.link import NO_SUCH_STREAM, PATIENCE, ForbiddenError, Link, without_credentials
from alertbed_core.bus.member_pages import MemberPages
from alertbed_core.bus.reviews import Review, Reviews
from alertbed_core.bus.stream import Stream
from alertbed_core.errors import BedError, InputError, explain
from alertbed_core.schema import Versioned
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded

M = TypeVar("M", bound=Versioned)

_DESCRIPTION = "alertbed, format 1"
_BLOBS = "ALERTBED_BLOBS"
_NAME_IN_USE = 10058
_NOT_A_CLUSTER = 10074
_NO_JETSTREAM = (10039, 10076)


def _texts_in(data: bytes) -> Iterator[str]:
    """Those between the zero bytes. `split` would make one more copy of a body, which may be very large."""
    start, view = 0, memoryview(data)
    while (end := data.find(0, start)) >= 0:
        yield str(view[start:end], "utf-8")
        start = end + 1
    yield str(view[start:], "utf-8")


class _Parcels(Stream[messages.Parcel]):
    """The bodies follow the JSON, each after a zero byte, which none can hold. Escaping them would slow intake."""

    def _dump(self, value: messages.Parcel) -> bytes:
        head = value.__pydantic_serializer__.to_json(value, exclude={"deliveries": {"__all__": {"body"}}})
        return b"\0".join([head, *(delivery.body.encode() for delivery in value.deliveries)])

    def _load(self, data: bytes) -> messages.Parcel:
        head, *bodies = _texts_in(data)
        parcel = from_json(head)
        for delivery, body in zip(parcel["deliveries"], bodies, strict=False):
            delivery["body"] = body
        return messages.Parcel.model_validate(parcel)


class Bus:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.client = link.client
        self.blobs = ObjectStore(_BLOBS, f"OBJ_{_BLOBS}", link.js)
        self.streams: dict[str, Stream[Any]] = {}

        self.deliveries = self.streams["ALERTS"] = _Parcels(link, self.blobs, "ALERTS", messages.Parcel)
        self.tickets = self._stream("INCIDENTS", messages.Ticket)
        self.urgent_tickets = self._stream("ALERTBED_URGENT_INCIDENTS", messages.Ticket)
        self.reports = self._stream("REPORTS", messages.FiledReport)
        self.verdicts = self._stream("VERDICTS", messages.FiledVerdict)

        self.archive = self._stream("ALERTBED_ARCHIVE", messages.ArchivePage)
        self.receipts = self._stream("ALERTBED_RECEIPTS", messages.ReceiptPage)
        self.alerts = self._stream("ALERTBED_FILED_ALERTS", messages.FiledAlert)
        self.groups = self._stream("ALERTBED_GROUPS", messages.OpenIncident)
        self.waves = self._stream("ALERTBED_WAVES", messages.Waves)
        self.incidents = self._stream("ALERTBED_INCIDENT_STATES", messages.IncidentState)
        self.member_pages = MemberPages(link, self.blobs, "ALERTBED_MEMBER_PAGES", messages.MemberPage)
        self.streams[self.member_pages.name] = self.member_pages
        self.dead_letters = self._stream("ALERTBED_DEAD_LETTERS", messages.DeadLetter)
        self.trial_briefs = self._stream("ALERTBED_TRIAL_BRIEFS", trials.TrialBrief)
        self.trial_cases = self._stream("ALERTBED_TRIAL_CASES", trials.TrialCase)
        self.spending = self._stream("ALERTBED_SPENDING", messages.Spending)
        self.armed = self._stream("ALERTBED_ARMED", messages.ArmedCases)
        self.leases = self._stream("ALERTBED_LEASES", messages.Lease)
        self.reviews = Reviews(link, self.blobs, "ALERTBED_REVIEWS", Review)  # Not in `streams`, which all must exist.

    def _stream(self, name: str, model: type[M]) -> Stream[M]:
        stream = self.streams[name] = Stream(self.link, self.blobs, name, model)
        return stream

    def queue_of(self, incident: messages.IncidentState) -> Stream[messages.Ticket]:
        return self.urgent_tickets if incident.urgent else self.tickets

    def _config(self, stream: Stream[Any], settings: Settings) -> dict[str, Any]:
        config: dict[str, Any] = {"name": stream.name, "subjects": [f"{stream.prefix}.*"]}
        if stream in (self.deliveries, self.tickets, self.urgent_tickets):
            # Discarding the old would evict waiting work. So would max_bytes: NATS 2.9 forgets a
            # message's overhead when it admits it.
            return config | {"retention": "workqueue", "discard": "new", "max_msgs": settings.max_backlog}
        if stream in (self.archive, self.receipts, self.waves):
            age = round(max(settings.retention.total_seconds(), 1) * 1e9)
            config |= {"max_age": age, "duplicate_window": min(age, 120 * 10**9)}
        return config if stream in (self.archive, self.receipts, self.reviews) else config | {"max_msgs_per_subject": 1}

    async def declare(self, settings: Settings, *, apply_limits: bool) -> None:
        # As the client library would create it, but with our description and replicas.
        blobs = {
            "name": f"OBJ_{_BLOBS}",
            "subjects": [f"$O.{_BLOBS}.C.>", f"$O.{_BLOBS}.M.>"],
            "discard": "new",
            "allow_rollup_hdrs": True,
        }

        async def declare_one(config: dict[str, Any]) -> None:
            await self.link.persist(lambda: _declare(self.link, config | _shared(settings), apply_limits))

        await map_bounded(declare_one, [blobs, *(self._config(s, settings) for s in self.streams.values())], 8)
        if apply_limits and await self.reviews.exists():
            await declare_one(self._config(self.reviews, settings))

    async def declare_reviews(self, settings: Settings) -> None:
        """With as many replicas as the reports have, whatever the settings of whoever reviews first."""
        if await self.reviews.exists():
            return
        replicas = await self.reports.replicas()
        config = self._config(self.reviews, settings) | _shared(settings) | {"num_replicas": replicas}
        try:
            await _declare(self.link, config, apply_limits=False)
            self.reviews.forbidden_until = 0
        except (APIError, ForbiddenError) as error:
            raise BedError(
                f"Reviews need the stream {self.reviews.name}, on the subjects {self.reviews.prefix}.*, and NATS did "
                f"not create it: {getattr(error, 'description', None) or error}. Allow it in the NATS account."
            ) from None


def _shared(settings: Settings) -> dict[str, Any]:
    return {"description": _DESCRIPTION, "storage": "file", "num_replicas": settings.replicas}


async def _declare(link: Link, config: dict[str, Any], apply_limits: bool) -> None:
    name = config["name"]
    try:
        info = await link.try_api(f"STREAM.INFO.{name}")
    except APIError as error:
        if error.err_code != NO_SUCH_STREAM:
            raise
        try:
            info = await link.try_api(f"STREAM.CREATE.{name}", **config)
        except APIError as error:
            if error.err_code != _NAME_IN_USE:
                raise
            info = await link.try_api(f"STREAM.INFO.{name}")
    found = info["config"]
    if found.get("description") != _DESCRIPTION:
        raise BedError(
            f"NATS already has a stream named {name} ({found.get('description') or 'no description'}), "
            f"where we need '{_DESCRIPTION}'. Give alertbed a NATS account of its own."
        )
    if not (state := info["state"])["messages"] and state["first_seq"] > state["last_seq"] + 1:
        # NATS 2.9 has lost all that it held, and would confirm messages below the first revision that nobody can read.
        await link.try_api(f"STREAM.PURGE.{name}", seq=state["first_seq"])
    wanted = found | config | {"num_replicas": max(found["num_replicas"], config["num_replicas"])}
    if info["state"]["messages"] >= wanted["max_msgs"]:  # A limit below what is waiting would evict the difference.
        wanted["max_msgs"] = found["max_msgs"]
    if apply_limits and wanted != found:
        await link.try_api(f"STREAM.UPDATE.{name}", **wanted)


async def _check_for_jetstream(link: Link, url: str) -> None:
    try:
        await link.try_api("INFO")
    except (NoRespondersError, APIError) as error:
        if not isinstance(error, APIError) or error.err_code in _NO_JETSTREAM:
            raise BedError(f"NATS at {without_credentials(url)} has no JetStream. Start it with -js.") from None
        raise


@asynccontextmanager
async def connect(
    url: str, settings: Settings, *, apply_limits: bool = False, patience: float = PATIENCE
) -> AsyncIterator[Bus]:
    """Only the receiver applies the limits, so that a look at the ledger cannot change them.

    Once connected, a request waits up to `patience` seconds for NATS to come back or to elect a leader.
    """
    link = Link()
    try:
        await link.open(url, settings)
        bus = Bus(link)
        try:
            await link.persist(lambda: _check_for_jetstream(link, url))
            await bus.declare(settings, apply_limits=apply_limits)
        except APIError as error:
            if error.err_code == _NOT_A_CLUSTER:
                raise InputError(f"replicas is {settings.replicas}, but this NATS is a single server.") from None
            raise BedError(f"NATS did not create the streams: {explain(error)}") from None
        link.patience = patience
        yield bus
    finally:
        with suppress(NatsError, OSError, RuntimeError):
            await link.client.close()
