"""Works through a stream. A message is acknowledged only after its handler has returned."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Generic, TypeVar

import structlog
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js import JetStreamContext, api

from alertbed_core.bus.stream import MAX_BATCH, Stream
from alertbed_core.errors import InputError, RetryLaterError, explain
from alertbed_core.schema import Versioned
from alertbed_core.tasks import first_of, honouring_cancellation, until

M = TypeVar("M", bound=Versioned)

log = structlog.get_logger()

MAX_BACKOFF = 60.0
DRAIN_SECONDS = 10.0


def backoff(first: float, attempt: int) -> float:
    return min(first * 2.0 ** min(attempt - 1, 16), MAX_BACKOFF)


class Consumer(Generic[M]):
    """Copies with the same name share the work."""

    def __init__(
        self,
        stream: Stream[M],
        name: str,
        handle: Callable[[M], Awaitable[None]],
        *,
        concurrency: int,
        ack_wait: timedelta,
    ) -> None:
        self._stream = stream
        self._name = name
        self._handle = handle
        self._concurrency = concurrency
        self._ack_wait = ack_wait.total_seconds()
        self._working: dict[asyncio.Task[None], Msg] = {}
        self._mistake: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop`. Work in hand then gets a moment to finish, and is otherwise handed back."""
        reader = await self._stream.js.pull_subscribe_bind(self._name, self._stream.name)
        try:
            await first_of(self._work_until(stop, reader), self._keep_alive(), self._mistake)
        finally:
            for task in self._working:
                task.cancel()
            await asyncio.gather(*self._working, return_exceptions=True)

    async def _work_until(self, stop: asyncio.Event, reader: JetStreamContext.PullSubscription) -> None:
        await first_of(self._fetch(reader), stop.wait())
        with suppress(NatsError):
            await reader.unsubscribe()
        if self._working:
            await asyncio.wait(self._working, timeout=DRAIN_SECONDS)

    async def _declare(self) -> bool:
        """pull_subscribe would do this too, but ignores the configuration of a consumer that exists."""
        config = api.ConsumerConfig(
            durable_name=self._name,
            ack_policy=api.AckPolicy.EXPLICIT,
            ack_wait=self._ack_wait,
            max_ack_pending=-1,  # Messages that wait for a retry count as pending, and must not block others.
        )
        try:
            await self._stream.js.add_consumer(self._stream.name, config)
        except (NatsError, TimeoutError) as error:
            log.warning("cannot create the consumer yet", stream=self._stream.name, error=explain(error))
            return False
        return True

    async def _fetch(self, reader: JetStreamContext.PullSubscription) -> None:
        await until(self._declare, interval=1)
        waiting = 0
        while True:
            while len(self._working) >= self._concurrency:
                await asyncio.wait(self._working, return_when=asyncio.FIRST_COMPLETED)
            # A fetch holds back what it has until its batch is full, so ask only for what is there.
            size = max(1, min(waiting, MAX_BATCH, self._concurrency - len(self._working)))
            waiting = 0
            try:
                with honouring_cancellation():
                    batch = await reader.fetch(size, timeout=min(1, self._ack_wait / 3))
            except TimeoutError:
                await asyncio.sleep(0.01)  # While NATS is away, a fetch can time out at once.
                continue
            except NatsError as error:
                log.warning("cannot fetch", stream=self._stream.name, error=explain(error))
                await asyncio.sleep(1)
                continue
            for message in batch:
                task = asyncio.create_task(self._process(message), name=f"{self._name}:{message.subject}")
                self._working[task] = message
                task.add_done_callback(self._working.pop)
                waiting = message.metadata.num_pending

    async def _process(self, message: Msg) -> None:
        with suppress(NatsError):  # A lost reply costs a redelivery, which every handler allows for.
            try:
                await self._handle(await self._stream.decode(message))
            except RetryLaterError as wait:
                await message.nak(delay=wait.delay)
            except InputError as mistake:
                # A wrong setting would fail every message alike, so stop and leave them waiting.
                if not self._mistake.done():
                    self._mistake.set_exception(mistake)
                await message.nak(delay=self._ack_wait)
            except asyncio.CancelledError:
                await message.nak()
                raise
            except Exception as error:
                expected = isinstance(error, NatsError | TimeoutError)
                log.error("will retry", subject=message.subject, error=explain(error), exc_info=not expected)
                await message.nak(delay=backoff(0.5, message.metadata.num_delivered))
            else:
                await message.ack()

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(self._ack_wait / 3)
            for message in list(self._working.values()):
                with suppress(NatsError):
                    await message.in_progress()
