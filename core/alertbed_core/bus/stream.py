"""A JetStream stream as a typed table: one subject for each key, and writes that can be conditional."""

import asyncio
import re
import secrets
from base64 import b64decode
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from typing import Any, Generic, NamedTuple, TypeVar

from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import APIError
from nats.js.object_store import ObjectStore

from alertbed_core.bus.link import TROUBLE, Link
from alertbed_core.schema import Versioned
from alertbed_core.tasks import all_of, honouring_cancellation

M = TypeVar("M", bound=Versioned)

BLOB_HEADER = "Alertbed-Blob"
BLOB_TIMEOUT = 60
# 32 messages of 1 MB stay well under the 64 MB at which a server drops a slow client.
MAX_BATCH = 32

_BLOB_NAME = re.compile(rf"{BLOB_HEADER}: *(\S+)")
_NO_SUCH_MESSAGE = 10037
_NOT_DELETED = (10043, 10057)
_WRONG_LAST_SEQUENCE = 10071
# The server counts headers towards its limit, and closes for good a connection that exceeds it.
_ROOM_FOR_HEADERS = 4096
_READ_AHEAD_BYTES = 1 << 20
_WORTH_A_CONSUMER = 200
_OLD_LEADER_SECONDS = 1.0


@dataclass(frozen=True)
class Stored(Generic[M]):
    value: M
    revision: int


class _Raw(NamedTuple):
    revision: int
    data: bytes
    blob: str | None
    time: str


class Stream(Generic[M]):
    """Keys are our own ids and digests, never users' text. Each call waits out an outage or an election."""

    def __init__(self, link: Link, blobs: ObjectStore, name: str, model: type[M]) -> None:
        self.link = link
        self.js = link.js
        self.name = name
        self.prefix = f"alertbed.{name.removeprefix('ALERTBED_').lower()}"
        self._blobs = blobs
        self._max_bytes = min(link.client.max_payload, 1 << 20) - _ROOM_FOR_HEADERS
        self._model = model

    async def offer(self, key: str, value: M) -> None:
        """One try, for a caller who must answer promptly. After an error the value may still have been stored."""
        await self.link.ask(f"{self.prefix}.{key}", *await self._encode(key, value))

    async def create(self, key: str, value: M) -> bool:
        """Writes only if the key holds nothing."""
        return await self.replace(key, value, revision=0)

    async def replace(self, key: str, value: M, revision: int) -> bool:
        """Writes only if the key is still at this revision."""
        return await self.write(key, value, revision) is not None

    async def write(self, key: str, value: M, revision: int) -> int | None:
        """Like `replace`, but it returns the new revision."""
        data, headers = await self.link.persist(lambda: self._encode(key, value))
        headers = {**(headers or {}), api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(revision)}
        if revision:
            # A NATS 2.9 cluster compares revisions before it replicates, so two writes in flight both pass.
            # It looks for duplicates afterwards, and there only the first does.
            headers[api.Header.MSG_ID.value] = f"{key}@{revision}"
        tries = 0

        async def publish() -> dict[str, Any]:
            nonlocal tries
            tries += 1
            return await self.link.ask(f"{self.prefix}.{key}", data, headers)

        try:
            answer = await self.link.persist(publish)
            if not answer.get("duplicate"):
                return int(answer["seq"])
        except APIError as error:
            if error.err_code != _WRONG_LAST_SEQUENCE:
                raise
        # What is in the way may be our own earlier try, whose answer was lost.
        found = await self._last(key) if tries > 1 else None
        return found.revision if found and (found.data, found.blob) == (data, headers.get(BLOB_HEADER)) else None

    async def update(self, key: str, change: Callable[[M | None], M], last_seen: Stored[M] | None = None) -> M:
        """Compare-and-set until it holds. `change` returns a new value, and may be called again."""
        stored = last_seen or await self.get_stored(key)
        while True:
            before, revision = (stored.value, stored.revision) if stored else (None, 0)
            after = change(before)
            if after is before or after == before or await self.replace(key, after, revision):
                return after
            stored = await self.get_stored(key)

    async def get(self, key: str) -> M | None:
        stored = await self.get_stored(key)
        return stored.value if stored else None

    async def get_expected(self, key: str) -> M | None:
        """For a value that should be there. A cluster's replaced leader answers for a moment, and may lack it."""
        if (value := await self.get(key)) or await self.replicas() == 1:
            return value
        await asyncio.sleep(_OLD_LEADER_SECONDS)
        return await self.get(key)

    async def get_stored(self, key: str) -> Stored[M] | None:
        raw = await self._last(key)
        return await self._stored(raw) if raw else None

    async def values_of(self, key: str) -> AsyncGenerator[Stored[M], None]:
        """Where a key keeps all its values: the oldest first."""
        after = 0
        while raw := await self._get(seq=after + 1, next_by_subj=f"{self.prefix}.{key}"):
            after = raw.revision
            yield await self._stored(raw)

    async def has(self, key: str) -> bool:
        return await self._last(key) is not None

    async def blob_of(self, key: str) -> str | None:
        raw = await self._last(key)
        return raw.blob if raw else None

    async def forget(self, key: str) -> None:
        if raw := await self._last(key):
            await self.remove(raw.revision)

    async def remove(self, revision: int) -> None:
        """Not a purge, which on NATS 2.9 searches every block of the stream."""
        try:
            await self.link.api(f"STREAM.MSG.DELETE.{self.name}", seq=revision, no_erase=True)
        except APIError as error:
            if error.err_code not in (*_NOT_DELETED, _NO_SUCH_MESSAGE):  # It is gone already.
                raise

    async def count(self) -> int:
        return int((await self._info())["state"]["messages"])

    async def replicas(self) -> int:
        return int((await self._info())["config"]["num_replicas"])

    async def last_revision(self) -> int:
        return int((await self._info())["state"]["last_seq"])

    async def oldest(self, after: int = 0) -> datetime | None:
        """When the first value after this revision was written."""
        raw = await self._next(after)
        return datetime.fromisoformat(raw.time) if raw else None

    async def counts(self) -> dict[str, int]:
        """How many values each key holds."""
        counts: dict[str, int] = {}
        while True:
            info = await self._info(subjects_filter=">", offset=len(counts))
            known = len(counts)
            counts |= {name.rpartition(".")[2]: n for name, n in (info["state"].get("subjects") or {}).items()}
            if len(counts) in (known, info.get("total")):
                return counts

    async def keys(self) -> set[str]:
        return set(await self.counts())

    async def scan(self) -> AsyncGenerator[Stored[M], None]:
        """Every value. One that changes meanwhile may come twice, the newer one last."""
        after = 0
        if await self.count() > _WORTH_A_CONSUMER:
            async with aclosing(self._read_in_bulk()) as messages:
                async for message in messages:
                    after = message.metadata.sequence.stream
                    yield Stored(await self.decode(message), after)
        # The consumer may have lagged or died with its node. The leader has the rest.
        async for stored in self.peek(after):
            yield stored

    async def peek(self, after: int = 0) -> AsyncGenerator[Stored[M], None]:
        """Like `scan` but slower. It needs no consumer, so it can look into a work queue."""
        ahead = 1
        while True:
            start, size = after, 1
            for raw in await all_of(*(self._next(start + step) for step in range(ahead))):
                if raw is None:
                    return
                if raw.revision > after:
                    after, size = raw.revision, max(size, len(raw.data))
                    yield await self._stored(raw)
            # Asking ahead pays only where few revisions are missing.
            ahead = max(1, min(ahead * 2 if after - start <= ahead else ahead // 2, 64, _READ_AHEAD_BYTES // size))

    async def follow(self, after: int) -> AsyncGenerator[M, None]:
        """Every value written after this revision, for ever, through any outage."""
        while True:
            with suppress(*TROUBLE):
                async for stored in self.peek(after):
                    after = stored.revision
                    yield stored.value
            await asyncio.sleep(0.05)

    async def decode(self, message: Msg) -> M:
        blob = (message.headers or {}).get(BLOB_HEADER)
        return (await self._stored(_Raw(0, message.data, blob, ""))).value

    def _dump(self, value: M) -> bytes:
        return value.__pydantic_serializer__.to_json(value)

    def _load(self, data: bytes) -> M:
        return self._model.model_validate_json(data)

    async def _stored(self, raw: _Raw) -> Stored[M]:
        async def fetch_blob() -> bytes:
            # Left to itself, the client copies all that it has for each chunk that it adds.
            async with asyncio.timeout(BLOB_TIMEOUT):
                await self._blobs.get(raw.blob or "", writeinto=(buffer := BytesIO()))
            return buffer.getvalue()

        data = await self.link.persist(fetch_blob) if raw.blob else raw.data
        return Stored(self._load(data), raw.revision)

    async def _encode(self, key: str, value: M) -> tuple[bytes, dict[str, str] | None]:
        data = self._dump(value)
        if len(data) <= self._max_bytes:
            return data, None
        blob = f"{self.name}/{key}/{secrets.token_hex(8)}"
        async with asyncio.timeout(BLOB_TIMEOUT):
            await self._blobs.put(blob, data)
        return b"{}", {BLOB_HEADER: blob}

    async def _info(self, **request: Any) -> dict[str, Any]:
        return await self.link.api(f"STREAM.INFO.{self.name}", **request)

    async def _last(self, key: str) -> _Raw | None:
        return await self._get(last_by_subj=f"{self.prefix}.{key}")

    async def _next(self, after: int) -> _Raw | None:
        # With any narrower wildcard, NATS 2.9 goes through all of a block's subjects for each message.
        return await self._get(seq=after + 1, next_by_subj=">")

    async def _get(self, **request: Any) -> _Raw | None:
        try:
            found = (await self.link.api(f"STREAM.MSG.GET.{self.name}", **request))["message"]
        except APIError as error:
            if error.err_code == _NO_SUCH_MESSAGE:
                return None
            raise
        blob = _BLOB_NAME.search(b64decode(found.get("hdrs", "")).decode())
        return _Raw(found["seq"], b64decode(found.get("data", "")), blob[1] if blob else None, found["time"])

    async def _read_in_bulk(self) -> AsyncGenerator[Msg, None]:
        """From the start, with no gap. It stops early at any trouble."""
        name = f"scan-{secrets.token_hex(8)}"
        config = api.ConsumerConfig(
            name=name, ack_policy=api.AckPolicy.NONE, inactive_threshold=30, mem_storage=True, num_replicas=1
        )
        with suppress(*TROUBLE):
            left, received = (await self.js.add_consumer(self.name, config)).num_pending, 0
            reader = await self.js.pull_subscribe_bind(name, self.name)
            try:
                while left:
                    with honouring_cancellation():
                        batch = await reader.fetch(min(left, MAX_BATCH), timeout=1)
                    for message in batch:
                        received += 1
                        if message.metadata.sequence.consumer != received:
                            return
                        yield message
                    left = batch[-1].metadata.num_pending
            finally:
                await reader.unsubscribe()
                await self.link.client.publish(f"$JS.API.CONSUMER.DELETE.{self.name}.{name}", reply="_INBOX.unheard")
