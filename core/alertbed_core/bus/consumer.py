"""Works through a stream. A message is acknowledged only after its handler has returned."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Generic, NoReturn, TypeVar

import structlog
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js.errors import NotFoundError

from alertbed_core.bus.link import TROUBLE
from alertbed_core.bus.stream import MAX_BATCH, Stream
from alertbed_core.errors import InputError, RetryLaterError, explain
from alertbed_core.schema import Versioned
from alertbed_core.tasks import first_of, honouring_cancellation

M = TypeVar("M", bound=Versioned)

log = structlog.get_logger()

MAX_BACKOFF = 60.0
DRAIN_SECONDS = 10.0
URGENT_IN_A_ROW = 4  # Then one ordinary message has its turn.

_LONG_PULL, _SHORT_PULL = 1.0, 0.05


def backoff(first: float, attempt: int) -> float:
    return min(first * 2.0 ** min(attempt - 1, 16), MAX_BACKOFF)


@dataclass(eq=False)
class _Lane(Generic[M]):
    stream: Stream[M]
    inbox: str
    waiting: int = 0  # As far as we know.
    asked_for: int = 0
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    in_hand: dict[int, Msg] = field(default_factory=dict)


class Consumer(Generic[M]):
    """Copies with the same name share the work. Messages of the `urgent` stream mostly go first."""

    def __init__(
        self,
        stream: Stream[M],
        name: str,
        handle: Callable[[M], Awaitable[None]],
        *,
        concurrency: int,
        ack_wait: timedelta,
        urgent: Stream[M] | None = None,
    ) -> None:
        self._link = stream.link
        self._lanes = [_Lane(source, self._link.client.new_inbox()) for source in (urgent, stream) if source]
        self._name = name
        self._handle = handle
        self._concurrency = concurrency
        self._ack_wait = ack_wait.total_seconds()
        self._working: set[asyncio.Task[None]] = set()
        # Each lane asks for the free places, so together they can be sent a few too many.
        self._places = asyncio.Semaphore(concurrency)
        self._urgent_in_a_row = 0
        self._changed = asyncio.Event()
        self._is_stopping = False
        self._mistake: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop`. Work in hand then gets a moment to finish, and is otherwise handed back."""
        try:
            await first_of(self._work_until(stop), self._keep_alive(), self._mistake)
        finally:
            self._is_stopping = True
            for task in self._working:
                task.cancel()
            await asyncio.gather(*self._working, return_exceptions=True)

    async def _work_until(self, stop: asyncio.Event) -> None:
        await first_of(stop.wait(), *map(self._serve, self._lanes))
        self._is_stopping = True
        if self._working:
            await asyncio.wait(self._working, timeout=DRAIN_SECONDS)

    async def _serve(self, lane: _Lane[M]) -> NoReturn:
        inbox = await self._link.client.subscribe(lane.inbox, cb=partial(self._receive, lane))
        try:
            while True:
                try:
                    await first_of(self._pull_for_ever(lane, await self._declare(lane)), self._look_after(lane))
                except TROUBLE as error:
                    log.warning("cannot fetch", stream=lane.stream.name, error=explain(error))
                    await asyncio.sleep(1)
        finally:
            with suppress(NatsError):
                await inbox.unsubscribe()

    async def _declare(self, lane: _Lane[M]) -> str:
        """Returns the subject to pull from."""
        config = {
            "durable_name": self._name,
            "deliver_policy": "all",
            "ack_policy": "explicit",
            "ack_wait": round(self._ack_wait * 1e9),
            "max_ack_pending": -1,  # Messages that wait for a retry count as pending, and must not block others.
        }
        name = lane.stream.name
        await self._link.api(f"CONSUMER.DURABLE.CREATE.{name}.{self._name}", stream_name=name, config=config)
        return f"$JS.API.CONSUMER.MSG.NEXT.{name}.{self._name}"

    def _share_of(self, lane: _Lane[M]) -> int:
        """How many messages this lane may ask for now."""
        size = min(max(lane.waiting, 1), MAX_BATCH, self._concurrency - len(self._working))
        if not any(other.waiting for other in self._lanes if other is not lane):
            return size
        turns_left = URGENT_IN_A_ROW - self._urgent_in_a_row
        return min(size, turns_left if lane is self._lanes[0] else int(turns_left <= 0))

    async def _pull_for_ever(self, lane: _Lane[M], subject: str) -> None:
        while True:
            while (size := self._share_of(lane)) <= 0:
                self._changed.clear()
                await self._changed.wait()
            # While we think that there is more, the other lane may be waiting for its turn.
            seconds = _SHORT_PULL if lane.waiting else _LONG_PULL
            lane.asked_for = size
            lane.answered.clear()
            if self._link.client.is_connected:
                request = json.dumps({"batch": size, "expires": round(seconds * 1e9)})
                with honouring_cancellation():
                    await self._link.client.publish(subject, request.encode(), lane.inbox)
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds + 1):
                    await lane.answered.wait()
            if lane.asked_for == size:
                lane.waiting = 0
                self._changed.set()
                await asyncio.sleep(0.02)  # With no leader, the refusal comes at once.

    async def _receive(self, lane: _Lane[M], message: Msg) -> None:
        if not message.reply:  # The request has expired, or was refused.
            lane.answered.set()
            return
        if self._is_stopping:
            await message.nak()
            return
        revision = message.metadata.sequence.stream
        lane.waiting = max(message.metadata.num_pending, 1)  # Messages due for a retry are not in that count.
        lane.asked_for -= 1
        if lane.asked_for <= 0:
            lane.answered.set()
        self._urgent_in_a_row = self._urgent_in_a_row + 1 if lane is self._lanes[0] else 0
        self._changed.set()
        # After an outage NATS sends again what we are still working on.
        if revision not in lane.in_hand:
            task = asyncio.create_task(self._process(lane, revision), name=f"{self._name}:{message.subject}")
            self._working.add(task)
            task.add_done_callback(self._finished)
        lane.in_hand[revision] = message

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._working.discard(task)
        self._changed.set()

    async def _process(self, lane: _Lane[M], revision: int) -> None:
        delay: float | None = 0
        try:
            async with self._places:
                if not self._is_stopping:
                    delay = await self._try(lane.stream, lane.in_hand[revision])
        finally:
            message = lane.in_hand.pop(revision)
            with suppress(NatsError):  # A lost reply costs a redelivery, which every handler allows for.
                await (message.ack() if delay is None else message.nak(delay=delay))

    async def _try(self, stream: Stream[M], message: Msg) -> float | None:
        """How long to wait before the next try, if one is needed."""
        try:
            await self._handle(await stream.decode(message))
        except RetryLaterError as wait:
            return wait.delay
        except InputError as mistake:
            # A wrong setting would fail every message alike, so stop and leave them waiting.
            if not self._mistake.done():
                self._mistake.set_exception(mistake)
            return self._ack_wait
        except Exception as error:
            expected = isinstance(error, TROUBLE)
            log.error("will retry", subject=message.subject, error=explain(error), exc_info=not expected)
            return backoff(0.5, message.metadata.num_delivered)
        return None

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(self._ack_wait / 3)
            for message in [message for lane in self._lanes for message in lane.in_hand.values()]:
                with suppress(NatsError):
                    await message.in_progress()

    async def _look_after(self, lane: _Lane[M]) -> None:
        """Returns if the consumer is gone."""
        stream, acknowledged = lane.stream, 0
        info = await self._link.api(f"STREAM.INFO.{stream.name}")
        while True:
            await asyncio.sleep(self._ack_wait / 3)
            try:
                state = await self._link.api(f"CONSUMER.INFO.{stream.name}.{self._name}")
            except NotFoundError:
                return
            earlier = acknowledged
            acknowledged = state["ack_floor" if state["num_ack_pending"] else "delivered"]["stream_seq"]
            if info["config"]["retention"] == "workqueue":
                await self._clear_strays(lane, min(earlier, acknowledged))

    async def _clear_strays(self, lane: _Lane[M], acknowledged: int) -> None:
        """A killed server can remember an acknowledgement and forget the deletion, or the other way round.

        It would never send such a message again, so we handle it once more and delete it ourselves.
        """
        stream = lane.stream
        async for stored in stream.peek():
            if stored.revision > acknowledged:
                return
            if stored.revision in lane.in_hand:
                continue
            try:
                async with self._places:
                    await asyncio.ensure_future(self._handle(stored.value))
            except Exception as error:
                log.warning("will retry", stream=stream.name, error=explain(error))
            else:
                await stream.remove(stored.revision)
