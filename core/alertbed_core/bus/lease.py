"""Lets one of several copies do a job. Two may overlap for a moment, so the job has to bear that."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

from alertbed_core.bus.link import TROUBLE
from alertbed_core.bus.messages import Lease
from alertbed_core.bus.stream import Stream
from alertbed_core.tasks import first_of

LEASE_SECONDS = 4.0


class Turn:
    """It compares no clocks: a lease has run out when we have seen it stay unchanged for long enough."""

    def __init__(self, leases: Stream[Lease], job: str) -> None:
        self._leases = leases
        self._job = job
        self._ours = Lease(holder=secrets.token_hex(8))
        self._revision: int | None = None

    async def run(self, work: Callable[[], Awaitable[object]]) -> NoReturn:
        """Runs the work whenever it is our turn, until it is cancelled."""
        try:
            while True:
                try:
                    await self._acquire()
                    await first_of(work(), self._renew())
                except TROUBLE:
                    await asyncio.sleep(1)
        finally:
            await self._release()

    async def _acquire(self) -> None:
        seen, since = 0, time.monotonic()
        while True:
            stored = await self._leases.get_stored(self._job)
            if (revision := stored.revision if stored else 0) != seen:
                seen, since = revision, time.monotonic()
            if not stored or stored.value in (Lease(), self._ours) or time.monotonic() - since > LEASE_SECONDS:
                self._revision = await self._leases.write(self._job, self._ours, revision)
                if self._revision:
                    return
            await asyncio.sleep(LEASE_SECONDS / 16)

    async def _renew(self) -> None:
        while self._revision:
            await asyncio.sleep(LEASE_SECONDS / 4)
            self._revision = await self._leases.write(self._job, self._ours, self._revision)

    async def _release(self) -> None:
        if self._revision and self._leases.link.client.is_connected:
            with suppress(*TROUBLE):
                async with asyncio.timeout(1):
                    await self._leases.replace(self._job, Lease(), self._revision)
