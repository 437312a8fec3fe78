"""Brings faults on the bed's own processes, links and disk, and on the model's endpoint, in mid-work."""

import asyncio
import itertools
import re
import signal
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import aiohttp
from nats.js.api import ClusterInfo

from alertbed.services.nats_cluster import process_of_node
from alertbed.services.nats_server import NATS
from alertbed.soak.bed import SoakBed
from alertbed.soak.chaos_plan import PlannedKill
from alertbed.soak.own_disk import WHOLE, OwnDisk
from alertbed.soak.record import Component, Fault, Kill
from alertbed.soak.relay import FAULTS, ModelRelay
from alertbed.soak.watcher import patiently
from alertbed_core.bus.health import try_to_store
from alertbed_core.bus.lease import LEASE_SECONDS
from alertbed_core.bus.link import REQUEST_TIMEOUT, TROUBLE
from alertbed_core.bus.stream import Stream
from alertbed_core.errors import BedError
from alertbed_core.tasks import all_of, until

AIM_SECONDS = 10.0  # For how long a kill waits for work to interrupt.
_RECOVERY_SECONDS = 300
_ELECTION_SECONDS = 10  # By then the other nodes have given up on a silent leader.
_SHARES_LEFT_FREE = (1 / 4, 1 / 16, 0)  # A second each. The second is inside the receiver's reserve.
_SETTLE_SECONDS = 0.02  # For acknowledgements that were on their way, and those of other copies.
# The metric by which a copy says that the work is its own. NATS knows only that some copy has it.
_AT_WORK = {Component.RECEIVER: "alertbed_grouping", Component.INVESTIGATOR: "alertbed_investigations"}


class Chaos:
    def __init__(self, bed: SoakBed, downtime: float, ack_wait: float, kills: list[Kill]) -> None:
        assert bed.own
        self._bed = bed.own
        self._relay = bed.relay
        self._links = bed.links
        self._disk = bed.disk
        self._downtime = downtime
        self._ack_wait = ack_wait
        self._kills = kills
        self._start = 0.0
        self._queues: dict[Component, Stream[Any]] = {
            Component.RECEIVER: bed.bus.deliveries,
            Component.INVESTIGATOR: bed.bus.tickets,
            Component.GRADER: bed.bus.reports,
        }

    async def run(self, planned_kills: list[PlannedKill], start: float) -> None:
        """Different parts can be down at once, but one part is back before it is hit again."""

        async def hit_in_turn(part: Component, http: aiohttp.ClientSession) -> None:
            for planned in (planned for planned in planned_kills if planned.part == part):
                await asyncio.sleep(start + planned.at - time.monotonic())
                if part == Component.NATS:
                    await self._kill_nats(planned)
                elif part in self._queues:
                    await self._kill_service(planned, http)
                elif self._relay:
                    await self._break_model(planned, self._relay)

        self._start = start
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(AIM_SECONDS)) as http:
            await all_of(*(hit_in_turn(part, http) for part in Component))

    @contextmanager
    def _recorded(self, planned: PlannedKill, target: str, in_hand: int, detail: str = "") -> Iterator[None]:
        began = time.monotonic()
        kill = Kill(
            at=round(began - self._start, 2),
            part=planned.part,
            fault=planned.fault,
            target=target,
            in_hand=in_hand,
            detail=detail,
        )
        self._kills.append(kill)
        yield
        kill.down_seconds = round(time.monotonic() - began, 2)

    async def _aim(self, work_in_hand: Callable[[], Awaitable[int]]) -> int:
        """Waits for work to interrupt. While another part is down there may be none, so that time does not count."""
        deadline = time.monotonic() + AIM_SECONDS
        while not (found := await work_in_hand()) and time.monotonic() < deadline:
            is_whole = all(map(self._bed.supervisor.is_ready, self._bed.processes))
            await asyncio.sleep(0.01 if is_whole else 0.2)
            deadline = deadline if is_whole else time.monotonic() + AIM_SECONDS
        return found

    async def _break_model(self, planned: PlannedKill, relay: ModelRelay) -> None:
        async def in_flight() -> int:
            return relay.in_flight

        found = await self._aim(in_flight)
        fault = list(FAULTS)[planned.pick % len(FAULTS)]
        with self._recorded(planned, "model", found, fault):
            await relay.break_for(self._downtime, fault)

    async def _kill_nats(self, planned: PlannedKill) -> None:
        async def in_hand() -> int:
            return sum(await all_of(*map(self._unacknowledged, self._queues)))

        stream = list(self._queues.values())[planned.pick % len(self._queues)]
        leaders = {each.name: await self._leader_once_whole(each) for each in self._bed.bus.streams.values()}
        target = NATS if planned.fault == Fault.FILL else leaders[stream.name] or NATS
        led = [name for name in (stream.name, *leaders) if leaders[name] == target]
        is_cluster, detail = any(leaders.values()), f"leader of {led[0]}" if led else ""
        with self._recorded(planned, target, await self._aim(in_hand), detail):
            if planned.fault == Fault.PAUSE:
                await self._pause(target, _ELECTION_SECONDS if is_cluster else REQUEST_TIMEOUT)
            elif planned.fault == Fault.CUT and self._links:
                with self._links.cut_off(target):
                    await asyncio.sleep(_ELECTION_SECONDS + self._downtime)
            elif planned.fault == Fault.FILL and self._disk:
                await self._fill(self._disk, restart=is_cluster)
            else:
                await self._bed.supervisor.kill(target, self._downtime)

    async def _pause(self, name: str, noticed_after: float) -> None:
        """Until the others have gone on without it, so that it wakes up with work that is no longer its own."""
        process = self._bed.processes[name]
        with suppress(ProcessLookupError):  # A NATS that is paused for long is taken to hang, and is replaced.
            process.send_signal(signal.SIGSTOP)
            try:
                await asyncio.sleep(noticed_after + self._downtime)
            finally:
                process.send_signal(signal.SIGCONT)

    async def _fill(self, disk: OwnDisk, *, restart: bool) -> None:
        """The bed has to mend its private NATS by itself. A cluster's node is restarted, as by its operator."""

        async def can_store() -> bool:
            with suppress(*TROUBLE):
                await try_to_store(self._bed.bus)
                return True
            return False

        for share in _SHARES_LEFT_FREE:
            await disk.leave_free(share)
            await asyncio.sleep(1)
        await asyncio.sleep(self._downtime)
        await disk.resize(WHOLE)
        if restart:
            await self._bed.supervisor.kill(NATS)
        try:
            await asyncio.wait_for(until(can_store, 0.5), _RECOVERY_SECONDS)
        except TimeoutError:
            raise BedError(f"NATS could not store {_RECOVERY_SECONDS} s after its disk had room again.") from None

    async def _leader_once_whole(self, stream: Stream[Any]) -> str | None:
        """None on a single server. To hit a node while a replica is behind would be two failures, not one."""

        async def once_whole() -> ClusterInfo | None:
            cluster = (await patiently(lambda: stream.js.stream_info(stream.name))).cluster or ClusterInfo()
            is_whole = not cluster.replicas or (cluster.leader and all(one.current for one in cluster.replicas))
            return cluster if is_whole else None

        try:
            async with asyncio.timeout(_RECOVERY_SECONDS):
                cluster = await until(once_whole, interval=0.2)
        except TimeoutError:
            raise BedError(f"The replicas of {stream.name} did not catch up in {_RECOVERY_SECONDS} s.") from None
        return process_of_node(cluster.leader) if cluster.leader and cluster.replicas else None

    async def _kill_service(self, planned: PlannedKill, http: aiohttp.ClientSession) -> None:
        async def try_the_next_copy() -> int:
            copies.rotate()
            return await self._caught_at_work(copies[0], planned.part, http)

        copies = deque(name for name in self._bed.urls if name.startswith(planned.part))
        copies.rotate(planned.pick)
        found = await self._aim(try_the_next_copy)
        with self._recorded(planned, copies[0], found):
            if planned.fault == Fault.PAUSE:
                await self._pause(copies[0], LEASE_SECONDS if planned.part == Component.RECEIVER else self._ack_wait)
            else:
                await self._bed.supervisor.kill(copies[0], self._downtime)

    async def _caught_at_work(self, name: str, part: Component, http: aiohttp.ClientSession) -> int:
        """Work can take a millisecond, so the process is frozen while NATS confirms it. If so, it stays frozen."""
        claimed = await self._unacknowledged(part)
        if claimed and part in _AT_WORK:
            own = await _gauge(http, self._bed.urls[name], _AT_WORK[part])
            claimed = own if part == Component.INVESTIGATOR else claimed * own
        if not claimed:
            return 0
        process, confirmed = self._bed.processes[name], 0
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGSTOP)
            try:
                await asyncio.sleep(_SETTLE_SECONDS)
                confirmed = min(claimed, await self._unacknowledged(part))
            finally:
                if not confirmed:
                    process.send_signal(signal.SIGCONT)
        return confirmed

    async def _unacknowledged(self, part: Component) -> int:
        """Messages that a service has taken up, less those that an earlier kill may have left in that state."""
        bus, since = self._bed.bus, time.monotonic() - self._start - self._ack_wait
        streams = [self._queues[part], *([bus.urgent_tickets] if part == Component.INVESTIGATOR else [])]
        try:
            async with asyncio.timeout(1):
                if part == Component.RECEIVER:  # Grouping has no consumer. It takes up whatever is stored.
                    return await bus.deliveries.count()
                consumers = await all_of(*(stream.js.consumers_info(stream.name) for stream in streams))
        except TROUBLE:
            return 0
        pending = sum(consumer.num_ack_pending or 0 for consumer in itertools.chain(*consumers))
        return max(0, pending - sum(kill.in_hand for kill in self._kills if kill.part == part and kill.at > since))


async def _gauge(http: aiohttp.ClientSession, service: str, name: str) -> int:
    with suppress(aiohttp.ClientError, TimeoutError):
        async with http.get(f"{service}/metrics") as response:
            if found := re.search(rf"^{name} (\d+)", await response.text(), re.MULTILINE):
                return int(found[1])
    return 0
