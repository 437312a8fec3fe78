"""Forgets finished work once the retention time has passed. Pending work is never touched."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

import structlog
from nats.errors import Error as NatsError
from nats.js.errors import NotFoundError

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import IncidentState
from alertbed_core.bus.stream import BLOB_TIMEOUT, Stored
from alertbed_core.errors import explain
from alertbed_core.schema import now
from alertbed_core.tasks import map_bounded

log = structlog.get_logger()

_LONGEST_PAUSE = timedelta(minutes=10)


async def sweep_for_ever(bus: Bus, retention: timedelta) -> None:
    while True:
        await asyncio.sleep(max(min(retention / 4, _LONGEST_PAUSE).total_seconds(), 1))
        try:
            await forget_finished(bus, before=now() - retention)
            # A blob is written just before the message that points at it.
            await forget_unused_blobs(bus, before=now() - timedelta(seconds=2 * BLOB_TIMEOUT))
        except (NatsError, TimeoutError) as error:
            log.warning("the retention sweep will be tried again", error=explain(error))


async def forget_finished(bus: Bus, before: datetime) -> None:
    old = [stored async for stored in bus.incidents.scan() if stored.value.updated_at < before]
    for stored in old:
        if await _finished_before(bus, stored.value, before):
            await _forget(bus, stored)


async def _finished_before(bus: Bus, incident: IncidentState, before: datetime) -> bool:
    if not incident.started_at:
        return not incident.is_firing
    verdict = await bus.verdicts.get(incident.id)
    return verdict is not None and verdict.filed_at < before


async def _forget(bus: Bus, stored: Stored[IncidentState]) -> None:
    incident = stored.value
    # The pointer goes first, so that no new alert joins what is being forgotten.
    pointer = await bus.groups.get_stored(incident.group)
    if pointer and pointer.value.incident == incident.id:
        await bus.groups.forget(incident.group, pointer.revision)
    await map_bounded(bus.alerts.forget, incident.members, 16)
    await bus.incidents.forget(incident.id, stored.revision)
    if await bus.incidents.has(incident.id):  # An alert joined after all.
        return
    for stream in (bus.reports, bus.verdicts, bus.dead_letters):
        await stream.forget(incident.id)
    if incident.trial:
        await bus.trial_briefs.forget(incident.trial)
        await bus.trial_cases.forget(incident.trial)


async def forget_unused_blobs(bus: Bus, before: datetime) -> None:
    with suppress(NotFoundError):  # The store is empty, or another copy is sweeping too.
        async with asyncio.timeout(BLOB_TIMEOUT):
            blobs = await bus.blobs.list(ignore_deletes=True)
        for blob in blobs:
            stream, key, _ = blob.name.split("/")
            is_old = blob.mtime and datetime.fromisoformat(blob.mtime) < before
            if is_old and await bus.streams[stream].blob_of(key) != blob.name:
                await bus.blobs.delete(blob.name)
