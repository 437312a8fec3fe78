"""Files each stored body's alerts under incidents.

Every step can be repeated and can lose a race: it then adopts what is stored and goes on. So a crash
at any point, or several copies at once, end in the same records.
"""

import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import structlog
from prometheus_client import CollectorRegistry, Counter

from alertbed_core.alerts import Alert, trial_of
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import Delivery, FiledAlert, IncidentState, OpenIncident, Receipt, Ticket
from alertbed_core.matchers import matches
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_core.workloads import Subject
from alertbed_receiver.bodies import Body, parse_body
from alertbed_receiver.incidents import group_of, is_closed, with_alerts

log = structlog.get_logger()

_GROUPS_AT_ONCE = 16
_WRITES_AT_ONCE = 64


def receipt_for(delivery: Delivery, body: Body, settings: Settings) -> Receipt:
    return Receipt(
        delivery=delivery.id,
        received_at=delivery.received_at,
        firing=[alert.id for alert in body.alerts if alert.status == "firing"],
        resolved=[alert.id for alert in body.alerts if alert.status == "resolved"],
        ignored=[alert.id for alert in body.alerts if any(matches(m, alert.labels) for m in settings.ignore)],
        rejected=body.rejected,
    )


@dataclass
class _Group:
    """The alerts of one body that share a grouping key."""

    key: str
    subject: Subject
    trial: str | None
    received_at: datetime
    alerts: dict[str, Alert] = field(default_factory=dict)

    def add(self, alert: Alert) -> None:
        if alert.status == "resolved" or alert.id not in self.alerts:
            self.alerts[alert.id] = alert


class Grouper:
    def __init__(self, bus: Bus, settings: Settings, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._settings = settings
        self._new_alerts = Counter("alertbed_alerts", "Distinct alerts filed", registry=metrics)
        self._rejected = Counter("alertbed_rejected_alerts", "Alerts that could not be read", registry=metrics)
        self._queued = Counter("alertbed_queued_incidents", "Incidents sent for investigation", registry=metrics)

    async def file(self, delivery: Delivery) -> None:
        body = parse_body(delivery.body, delivery.received_at)
        receipt = receipt_for(delivery, body, self._settings)
        ignored = set(receipt.ignored)
        groups: dict[str, _Group] = {}
        for alert in body.alerts:
            if alert.id not in ignored:
                key, subject = group_of(alert, body.group_key, self._settings)
                group = _Group(key, subject, trial_of(alert.labels), delivery.received_at)
                groups.setdefault(key, group).add(alert)
        await map_bounded(self._file_group, groups.values(), _GROUPS_AT_ONCE)
        await self._bus.receipts.create(delivery.id, receipt)
        if body.rejected:
            self._rejected.inc(len(body.rejected))
            log.warning("alerts rejected", count=len(body.rejected), first=body.rejected[0].reason)
        if body.truncated:
            log.warning("Alertmanager left alerts out; set max_alerts to 0", count=body.truncated)

    async def _file_group(self, group: _Group) -> None:
        homes, open_incident = await self._choose_incident(group)
        newcomers = [alert for alert in group.alerts.values() if alert.id not in homes]

        async def claim(alert: Alert) -> None:
            homes[alert.id] = await self._claim(alert, open_incident)

        await map_bounded(claim, newcomers, _WRITES_AT_ONCE)
        by_incident: dict[str, dict[str, Alert]] = defaultdict(dict)
        for alert_id, incident in homes.items():
            by_incident[incident][alert_id] = group.alerts[alert_id]
        for incident, alerts in by_incident.items():
            await self._join(incident, group, alerts)

    async def _choose_incident(self, group: _Group) -> tuple[dict[str, str], str]:
        """The incidents of the alerts that are plainly known, and the one that new alerts join."""
        while True:
            pointer = await self._bus.groups.get_stored(group.key)
            homes: dict[str, str] = {}
            if pointer:
                current = await self._bus.incidents.get(pointer.value.incident)
                if current is None:  # Another copy is opening it, or crashed while doing so.
                    return homes, pointer.value.incident
                known = {key: alert for key, alert in group.alerts.items() if key in current.members}
                homes = dict.fromkeys(known, current.id)
                newcomers = [alert for alert in group.alerts.values() if alert.id not in known]
                if not newcomers or not is_closed(with_alerts(current, known), newcomers, self._settings):
                    return homes, current.id
            fresh = OpenIncident(incident=secrets.token_hex(8))
            if await self._bus.groups.replace(group.key, fresh, pointer.revision if pointer else 0):
                return homes, fresh.incident

    async def _claim(self, alert: Alert, incident: str) -> str:
        while not await self._bus.alerts.create(alert.id, FiledAlert(incident=incident, alert=alert.redacted())):
            if earlier := await self._bus.alerts.get(alert.id):
                return earlier.incident
        self._new_alerts.inc()
        return incident

    async def _join(self, incident_id: str, group: _Group, alerts: dict[str, Alert]) -> None:
        opened = IncidentState(
            id=incident_id,
            group=group.key,
            subject=group.subject,
            trial=group.trial,
            due_at=group.received_at + self._settings.group_wait,
            began_at=max(alert.starts_at for alert in alerts.values()),
        )
        incident = await self._bus.incidents.update(incident_id, lambda found: with_alerts(found or opened, alerts))
        if incident.is_firing and not incident.started_at:
            ticket = Ticket(incident=incident.id, round=incident.round)
            if await self._bus.tickets.create(ticket.key, ticket):
                self._queued.inc()
                log.info("incident queued", incident=incident.id, subject=str(incident.subject))
