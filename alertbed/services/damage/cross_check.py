"""Finds what one stream lacks although another shows that it was stored. NATS drops a damaged block's rest silently."""

from collections import defaultdict
from datetime import datetime

from nats.js.errors import DigestMismatchError, ObjectNotFoundError

from alertbed.services.damage.journals import info_of, read_journals
from alertbed.services.damage.losses import Loss, Lost
from alertbed.services.ledger import Reading, read_records
from alertbed_core.bus.backlog import graded_up_to
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import IncidentState
from alertbed_core.errors import BedError
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_core.verdicts import Outcome

REQUESTS_AT_ONCE = 16


async def cross_check(bus: Bus, settings: Settings) -> tuple[Reading, list[Loss]]:
    """Streams are read one after another, so work that moves can seem lost. It does not seem so twice."""
    try:
        reading, first = await _look(bus, settings)
        if not first:
            return reading, []
        reading, second = await _look(bus, settings)
    except (ObjectNotFoundError, DigestMismatchError):
        raise BedError("OBJ_ALERTBED_BLOBS has lost a large value that another stream points at.") from None
    both = [_in_both(first[kind], second[kind]) for kind in Lost if kind in first and kind in second]
    return reading, [loss for loss in both if loss.count]


def _in_both(first: Loss, second: Loss) -> Loss:
    ids = sorted(set(first.ids).intersection(second.ids))
    return Loss(kind=first.kind, ids=ids, count=len(ids) if first.ids else min(first.count, second.count))


async def _look(bus: Bus, settings: Settings) -> tuple[Reading, dict[Lost, Loss]]:
    journals = await read_journals(bus)
    graded = await graded_up_to(bus)
    filed = await bus.alerts.keys()
    reading = await read_records(bus, settings)
    gaps = await _in_incidents(bus, reading, graded) | {
        Lost.ARCHIVED_BODIES: journals.unarchived,
        Lost.RECEIPTS: journals.without_receipt,
        Lost.MEMBERS: (filed | journals.alerts) - reading.states.keys(),
        # A page is written before its incident counts it, so the pages are read last.
        Lost.MEMBER_PAGES: reading.pages and reading.pages - await bus.member_pages.keys(),
        Lost.FILED_ALERTS: _unfiled(reading, filed, journals.horizon),
    }
    gaps[Lost.PROGRESS] = gaps.get(Lost.PROGRESS, set()) | _still_firing(reading, journals.resolved)
    losses = [Loss(kind=kind, count=len(ids), ids=list(ids)) for kind, ids in gaps.items()]
    losses.append(Loss(kind=Lost.PARCELS, count=journals.lost_parcels))
    if await bus.reviews.exists():
        reviews = (await info_of(bus.reviews))["state"]  # None is ever removed.
        losses.append(Loss(kind=Lost.REVIEWS, count=reviews["last_seq"] - reviews["messages"]))
    return reading, {loss.kind: loss for loss in losses if loss.count}


def _unfiled(reading: Reading, filed: set[str], horizon: datetime) -> set[str]:
    """Retention forgets an incident's alerts first, and a crash may have stopped it there."""
    kept = {
        line.id
        for line in reading.ledger.incident_list
        if line.state == "pending" or reading.incidents[line.id].updated_at > horizon
    }
    return {alert for alert, (_, incident) in reading.states.items() if incident in kept and alert not in filed}


def _still_firing(reading: Reading, resolved: set[str]) -> set[str]:
    """Where the end of a file is lost, NATS 2.15 brings back the values that had been replaced."""
    homes = {alert: reading.states[alert].incident for alert in (resolved & reading.states.keys()) - reading.waiting}
    return {home for alert, home in homes.items() if home and reading.incidents[home].members[alert] == "firing"}


async def _queued_rounds(bus: Bus) -> dict[str, int]:
    rounds: dict[str, int] = {}
    for key in await bus.tickets.keys() | await bus.urgent_tickets.keys():
        incident, _, number = key.rpartition("-")
        rounds[incident] = max(int(number), rounds.get(incident, 0))
    return rounds


async def _in_incidents(bus: Bus, reading: Reading, graded: int) -> dict[Lost, set[str]]:
    rounds = await _queued_rounds(bus)
    being_filed = {reading.states[alert].incident for alert in reading.waiting}
    gaps: dict[Lost, set[str]] = defaultdict(set)
    suspects: list[IncidentState] = []
    for line in reading.ledger.incident_list:
        incident = reading.incidents[line.id]
        if line.state in ("reported", "dead_letter") and not incident.started_at:
            gaps[Lost.PROGRESS].add(line.id)
        is_done = line.verdict and line.state != "pending"
        may_be_dead = line.state == "reported" and line.verdict and line.verdict.outcome == Outcome.INVESTIGATOR_ERROR
        is_queued = rounds.get(line.id, -1) >= incident.round
        if line.state != "resolved" and not is_queued and (may_be_dead or not is_done):
            suspects.append(incident)

    async def look_into(incident: IncidentState) -> None:
        # Read after the queues, since a worker stores its report before it gives up its ticket.
        if not (report := await bus.reports.get_stored(incident.id)):
            if incident.started_at:
                gaps[Lost.REPORTS].add(incident.id)
            elif incident.id not in being_filed:
                gaps[Lost.URGENT_TICKETS if incident.urgent else Lost.TICKETS].add(incident.id)
            return
        if report.revision <= graded and not await bus.verdicts.has(incident.id):
            gaps[Lost.VERDICTS].add(incident.id)
        if report.value.report.was_given_up and not await bus.dead_letters.has(incident.id):
            gaps[Lost.DEAD_LETTERS].add(incident.id)

    await map_bounded(look_into, suspects, REQUESTS_AT_ONCE)
    return gaps
