"""Files the alerts of one grouping key under incidents, with the result of taking their bodies one by one.

Every step can be repeated and can lose a race: it then adopts what is stored and goes on. So a crash
at any point, or two copies at once, end in the same records.
"""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import structlog
from prometheus_client import CollectorRegistry, Counter

from alertbed_core.alerts import Alert
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import FiledAlert, IncidentState, OpenIncident, Ticket
from alertbed_core.bus.stream import Stored
from alertbed_core.settings import Settings
from alertbed_core.subjects import Subject
from alertbed_core.tasks import map_bounded
from alertbed_receiver.incidents import Roster, on_other_clocks, remembering
from alertbed_receiver.paging import Pager, is_full

log = structlog.get_logger()

_REQUESTS_AT_ONCE = 16


@dataclass
class Sighting:
    """The alerts of one body that share a grouping key."""

    received_at: datetime
    alerts: list[Alert] = field(default_factory=list)


@dataclass
class Group:
    key: str
    subject: Subject
    trial: str | None
    sightings: list[Sighting] = field(default_factory=list)
    homes: dict[str, str] = field(default_factory=dict)  # Each alert's incident, once it is known.


def _new_id() -> str:
    return secrets.token_hex(8)


class Filer:
    def __init__(self, bus: Bus, settings: Settings, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._settings = settings
        self._pager = Pager(bus)
        self._new_alerts = Counter("alertbed_alerts", "Distinct alerts filed", registry=metrics)
        self._queued = Counter("alertbed_queued_incidents", "Incidents sent for investigation", registry=metrics)

    async def file(self, group: Group) -> None:
        left, known_revision = group.sightings, 0
        while left:
            pointer = await self._bus.groups.get_stored(group.key)
            current = await self._bus.incidents.get_stored(pointer.value.incident) if pointer else None
            if not (pointer := pointer or await self._point(group, OpenIncident(incident=_new_id(), is_first=True), 0)):
                continue
            state = current.value if current else None
            # If another copy has moved the pointer, it has also filed alerts that would otherwise look new.
            if pointer.revision != known_revision:
                await self._find_homes(group, pointer.value, state)
            fitting = await self._count_fitting(group, left, pointer.value.incident, state)
            await self._store(group, left[:fitting], pointer.value.incident, current)
            if left := left[fitting:]:
                moved = await self._point(group, await self._after(group, left[0], pointer.value), pointer.revision)
                known_revision = moved.revision if moved else 0

    async def _point(self, group: Group, pointer: OpenIncident, revision: int) -> Stored[OpenIncident] | None:
        written = await self._bus.groups.write(group.key, pointer, revision)
        return Stored(pointer, written) if written else None

    async def _after(self, group: Group, sighting: Sighting, pointer: OpenIncident) -> OpenIncident:
        """Where alerts go that found the open incident closed."""
        if not (closed := await self._bus.incidents.get(pointer.incident)):
            return OpenIncident(incident=_new_id(), others=pointer.others)
        chosen = _new_id()
        newcomers = [alert for alert in sighting.alerts if alert.id not in group.homes] or sighting.alerts
        for name in on_other_clocks(pointer.others, closed.began_at, newcomers):
            other = await self._bus.incidents.get(name)
            if other and await self._count_fitting(group, [sighting], name, other):
                chosen = name
                break
        return OpenIncident(incident=chosen, others=remembering(pointer.others, closed, chosen))

    async def _find_homes(self, group: Group, pointer: OpenIncident, current: IncidentState | None) -> None:
        alert_ids = {alert.id for sighting in group.sightings for alert in sighting.alerts}
        if current:
            earlier = (await self._pager.earlier(current)).states
            group.homes |= {each: current.id for each in alert_ids if each in current.members or each in earlier}

        async def look_up(alert_id: str) -> None:
            if filed := await self._bus.alerts.get(alert_id):
                group.homes[alert_id] = filed.incident

        # An alert with no workload may have been folded, or have come in another of Alertmanager's groups before.
        if not (pointer.is_first and group.subject.workload):
            await map_bounded(look_up, alert_ids - group.homes.keys(), _REQUESTS_AT_ONCE)

    async def _count_fitting(
        self, group: Group, sightings: Sequence[Sighting], incident: str, current: IncidentState | None
    ) -> int:
        """How many of the sightings come before the one that finds the incident closed."""
        roster = Roster(current, await self._pager.earlier(current)) if current else None
        for count, sighting in enumerate(sightings):
            if not (alerts := [a for a in sighting.alerts if group.homes.get(a.id, incident) == incident]):
                continue
            roster = roster or Roster(self._opened(group, incident, Sighting(sighting.received_at, alerts)))
            newcomers = [alert for alert in alerts if alert.id not in roster.members]
            roster.add([alert for alert in alerts if alert.id in roster.members])
            if newcomers and roster.members and roster.is_closed_to(newcomers, self._settings):
                return count
            roster.add(newcomers)
        return len(sightings)

    def _opened(self, group: Group, incident: str, first: Sighting) -> IncidentState:
        return IncidentState(
            id=incident,
            group=group.key,
            subject=group.subject,
            trial=group.trial,
            due_at=first.received_at + self._settings.group_wait,
            began_at=max(alert.starts_at for alert in first.alerts),
        )

    async def _store(
        self, group: Group, sightings: Sequence[Sighting], incident: str, current: Stored[IncidentState] | None
    ) -> None:
        newcomers: dict[str, Alert] = {}
        for sighting in sightings:
            for alert in sighting.alerts:
                if alert.id not in group.homes:
                    newcomers.setdefault(alert.id, alert)

        async def claim(alert: Alert) -> None:
            group.homes[alert.id] = await self._claim(alert, incident)

        await map_bounded(claim, newcomers.values(), _REQUESTS_AT_ONCE)
        by_incident: dict[str, list[Sighting]] = defaultdict(list)
        for sighting in sightings:
            parts: dict[str, list[Alert]] = defaultdict(list)
            for alert in sighting.alerts:
                parts[group.homes[alert.id]].append(alert)
            for home, alerts in parts.items():
                by_incident[home].append(Sighting(sighting.received_at, alerts))
        for home, its_sightings in by_incident.items():
            await self._join(group, home, its_sightings, current if home == incident else None)

    async def _claim(self, alert: Alert, incident: str) -> str:
        while not await self._bus.alerts.create(alert.id, FiledAlert(incident=incident, alert=alert.redacted())):
            if earlier := await self._bus.alerts.get(alert.id):
                return earlier.incident
        self._new_alerts.inc()
        return incident

    async def _join(
        self, group: Group, incident_id: str, sightings: list[Sighting], last_seen: Stored[IncidentState] | None
    ) -> None:
        stored = last_seen
        while not (joined := await self._try_to_join(group, incident_id, sightings, stored)):
            stored = None
        if is_full(joined.value):
            await self._pager.turn(joined)  # If that loses a race, the next alert sees to it.
        if joined.value.is_firing and not joined.value.started_at:
            await self._queue(joined.value)

    async def _try_to_join(
        self, group: Group, incident_id: str, sightings: list[Sighting], last_seen: Stored[IncidentState] | None
    ) -> Stored[IncidentState] | None:
        """None if the incident has changed meanwhile."""
        stored = last_seen or await self._bus.incidents.get_stored(incident_id)
        if stored and is_full(stored.value) and not (stored := await self._pager.turn(stored)):
            return None
        before = stored.value if stored else self._opened(group, incident_id, sightings[0])
        roster = Roster(before, await self._pager.earlier(before), self._settings.urgent)
        for sighting in sightings:
            roster.add(sighting.alerts)
        if (after := roster.incident()) is before:
            return stored
        written = await self._bus.incidents.write(incident_id, after, stored.revision if stored else 0)
        return Stored(after, written) if written else None

    async def _queue(self, incident: IncidentState) -> None:
        queue = self._bus.queue_of(incident)
        ticket = Ticket(incident=incident.id, round=incident.round, due_at=incident.due_at)
        if not await queue.has(ticket.key) and await queue.create(ticket.key, ticket):
            self._queued.inc()
            log.info("incident queued", incident=incident.id, subject=str(incident.subject), urgent=incident.urgent)
            if incident.urgent and incident.round:
                await self._bus.tickets.forget(Ticket(incident=incident.id, round=incident.round - 1).key)
