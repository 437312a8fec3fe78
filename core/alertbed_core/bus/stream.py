"""A JetStream stream as a typed table: one subject for each key, and writes that can be conditional."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError
from nats.js.object_store import ObjectStore

from alertbed_core.schema import Versioned
from alertbed_core.tasks import honouring_cancellation

M = TypeVar("M", bound=Versioned)

BLOB_HEADER = "Alertbed-Blob"
BLOB_TIMEOUT = 60
_WRONG_LAST_SEQUENCE = (10071, 10164)
# 32 messages of 1 MB stay well under the 64 MB at which a server drops a slow client.
MAX_BATCH = 32


@dataclass(frozen=True)
class Stored(Generic[M]):
    value: M
    revision: int


class Stream(Generic[M]):
    """Keys are our own ids and digests, never users' text."""

    def __init__(self, js: JetStreamContext, blobs: ObjectStore, max_bytes: int, name: str, model: type[M]) -> None:
        self.js = js
        self.name = name
        self.prefix = f"alertbed.{name.removeprefix('ALERTBED_').lower()}"
        self._blobs = blobs
        self._max_bytes = max_bytes
        self._model = model

    async def append(self, key: str, value: M) -> None:
        await self._publish(key, value, {})

    async def create(self, key: str, value: M) -> bool:
        """Writes only if the key holds nothing."""
        return await self.replace(key, value, revision=0)

    async def replace(self, key: str, value: M, revision: int) -> bool:
        """Writes only if the key is still at this revision."""
        try:
            await self._publish(key, value, {api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(revision)})
        except APIError as error:
            if error.err_code in _WRONG_LAST_SEQUENCE:
                return False
            raise
        return True

    async def update(self, key: str, change: Callable[[M | None], M]) -> M:
        """Compare-and-set until it holds. `change` returns a new value, and may be called again."""
        while True:
            stored = await self.get_stored(key)
            before, revision = (stored.value, stored.revision) if stored else (None, 0)
            after = change(before)
            if after == before or await self.replace(key, after, revision):
                return after

    async def get(self, key: str) -> M | None:
        stored = await self.get_stored(key)
        return stored.value if stored else None

    async def get_stored(self, key: str) -> Stored[M] | None:
        message = await self._last_message(key)
        return Stored(await self.decode(message), message.seq or 0) if message else None

    async def has(self, key: str) -> bool:
        return await self._last_message(key) is not None

    async def blob_of(self, key: str) -> str | None:
        message = await self._last_message(key)
        return (message.headers or {}).get(BLOB_HEADER) if message else None

    async def forget(self, key: str, revision: int | None = None) -> None:
        """Removes a key, unless it was written again after `revision`."""
        before = revision + 1 if revision else None
        await self.js.purge_stream(self.name, subject=f"{self.prefix}.{key}", seq=before)

    async def last_revision(self) -> int:
        return (await self.js.stream_info(self.name)).state.last_seq

    async def keys(self) -> set[str]:
        return {message.subject.rpartition(".")[2] async for message in self._read(headers_only=True)}

    async def scan(self) -> AsyncIterator[Stored[M]]:
        """Every value. One that changes meanwhile may come twice, the newer one last."""
        async with aclosing(self._read()) as messages:
            async for message in messages:
                yield Stored(await self.decode(message), message.metadata.sequence.stream)

    async def peek(self, after: int = 0) -> AsyncIterator[Stored[M]]:
        """Like `scan` but slower. It needs no consumer, so it can look into a work queue."""
        with suppress(NotFoundError):
            while True:
                message = await self.js.get_msg(self.name, after + 1, f"{self.prefix}.*", next=True)
                after = message.seq or 0
                yield Stored(await self.decode(message), after)

    async def follow(self, after: int) -> AsyncIterator[M]:
        """Every value written after this revision, for ever, through any outage."""
        while True:
            with suppress(NatsError, TimeoutError):
                async for stored in self.peek(after):
                    after = stored.revision
                    yield stored.value
            await asyncio.sleep(0.05)

    async def decode(self, message: Msg | api.RawStreamMsg) -> M:
        data = message.data
        if blob := (message.headers or {}).get(BLOB_HEADER):
            async with asyncio.timeout(BLOB_TIMEOUT):
                data = (await self._blobs.get(blob)).data
        return self._model.model_validate_json(data or b"")

    async def _publish(self, key: str, value: M, headers: dict[str, str]) -> None:
        data = value.model_dump_json().encode()
        if len(data) > self._max_bytes:
            headers[BLOB_HEADER] = f"{self.name}/{key}/{secrets.token_hex(8)}"
            async with asyncio.timeout(BLOB_TIMEOUT):
                await self._blobs.put(headers[BLOB_HEADER], data)
            data = b"{}"
        await self.js.publish(f"{self.prefix}.{key}", data, headers=headers or None)

    async def _last_message(self, key: str) -> api.RawStreamMsg | None:
        try:
            return await self.js.get_last_msg(self.name, f"{self.prefix}.{key}")
        except NotFoundError:
            return None

    async def _read(self, headers_only: bool = False) -> AsyncGenerator[Msg, None]:
        config = api.ConsumerConfig(
            name=f"scan-{secrets.token_hex(8)}",
            ack_policy=api.AckPolicy.NONE,
            headers_only=headers_only,
            inactive_threshold=300,
            mem_storage=True,
        )
        consumer = await self.js.add_consumer(self.name, config)
        reader = await self.js.pull_subscribe_bind(consumer.name, self.name)
        try:
            left = consumer.num_pending
            while left:
                try:
                    with honouring_cancellation():
                        batch = await reader.fetch(min(left, MAX_BATCH), timeout=1)
                except TimeoutError:
                    left = (await reader.consumer_info()).num_pending
                    continue
                for message in batch:
                    yield message
                left = batch[-1].metadata.num_pending
        finally:
            with suppress(NatsError, TimeoutError):
                await reader.unsubscribe()
                await self.js.delete_consumer(self.name, consumer.name)
