"""Takes the stored bodies in order, many at a time, and deletes them once their alerts are filed."""

import asyncio
import time
from collections.abc import Sequence
from typing import NoReturn

import structlog
from prometheus_client import CollectorRegistry, Counter

from alertbed_core.alerts import Alert, trial_of
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.link import TROUBLE
from alertbed_core.bus.messages import ArchivePage, Delivery, Parcel, Receipt, ReceiptPage
from alertbed_core.bus.stream import Stored
from alertbed_core.errors import explain
from alertbed_core.matchers import matches
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_receiver.archive import redacted_deliveries
from alertbed_receiver.bodies import Body, parse_body
from alertbed_receiver.courier import Courier
from alertbed_receiver.filing import Filer, Group, Sighting
from alertbed_receiver.incidents import group_of
from alertbed_receiver.journal import Journal, waiting_parcels

log = structlog.get_logger()

# Larger rounds would cost memory and keep senders waiting, and save little.
_ROUND_BYTES = 512 << 10
_GROUPS_AT_ONCE = 32
_POLL_SECONDS = 0.1  # For bodies that another receiver stored.
_GIVE_WAY = 9  # While senders queue, intake gets this many times the processor time that grouping took.


def receipt_for(delivery: Delivery, body: Body, settings: Settings) -> Receipt:
    return Receipt(
        delivery=delivery.id,
        received_at=delivery.received_at,
        firing=[alert.id for alert in body.alerts if alert.status == "firing"],
        resolved=[alert.id for alert in body.alerts if alert.status == "resolved"],
        ignored=[alert.id for alert in body.alerts if any(matches(m, alert.labels) for m in settings.ignore)],
        rejected=body.rejected,
    )


class _Round:
    """Some bodies' alerts, sorted by grouping key."""

    def __init__(self, settings: Settings) -> None:
        self.groups: dict[str, Group] = {}
        self.receipts: dict[str, Receipt] = {}
        self._settings = settings
        self._group_of: dict[str, Group] = {}

    def add(self, delivery: Delivery) -> None:
        body = parse_body(delivery.body, delivery.received_at)
        receipt = self.receipts[delivery.id] = receipt_for(delivery, body, self._settings)
        if body.rejected:
            log.warning("alerts rejected", count=len(body.rejected), first=body.rejected[0].reason)
        if body.truncated:
            log.warning("Alertmanager left alerts out; set max_alerts to 0", count=body.truncated)
        ignored, sightings = set(receipt.ignored), dict[str, Sighting]()
        for alert in body.alerts:
            if alert.id not in ignored:
                group = self._group_of.get(alert.id) or self._place(alert, body.group_key)
                if group.key not in sightings:
                    sightings[group.key] = Sighting(delivery.received_at)
                    group.sightings.append(sightings[group.key])
                sightings[group.key].alerts.append(alert)

    def _place(self, alert: Alert, sender_group: str) -> Group:
        key, subject = group_of(alert, sender_group, self._settings)
        if key not in self.groups:
            self.groups[key] = Group(key, subject, trial_of(alert.labels))
        self._group_of[alert.id] = self.groups[key]
        return self.groups[key]


class Grouper:
    def __init__(self, bus: Bus, settings: Settings, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._settings = settings
        self._filer = Filer(bus, settings, metrics)
        self._receipts = Journal(bus.receipts, ReceiptPage)
        self._archive = Journal(bus.archive, ArchivePage)
        self._rejected = Counter("alertbed_rejected_alerts", "Alerts that could not be read", registry=metrics)
        self._grouped = Counter("alertbed_grouped_bodies", "Bodies whose alerts are filed", registry=metrics)

    async def run(self, courier: Courier) -> NoReturn:
        while True:
            started = time.process_time()
            try:
                found_work = await self.file_waiting()
            except Exception as error:
                log.error("grouping will retry", error=explain(error), exc_info=not isinstance(error, TROUBLE))
                await asyncio.sleep(1)
                continue
            if found_work:
                await courier.calm(cpu_seconds=(time.process_time() - started) * _GIVE_WAY)
            else:
                await courier.news(at_most=_POLL_SECONDS)

    async def file_waiting(self) -> bool:
        """One round. False if nothing was waiting."""
        if not (parcels := await waiting_parcels(self._bus.deliveries, _ROUND_BYTES)):
            return False
        await self.file(parcels)
        await map_bounded(self._bus.deliveries.remove, [parcel.revision for parcel in parcels], _GROUPS_AT_ONCE)
        return True

    async def file(self, parcels: Sequence[Stored[Parcel]]) -> None:
        sorted_out = _Round(self._settings)
        for parcel in parcels:
            for delivery in parcel.value.deliveries:
                sorted_out.add(delivery)
        await map_bounded(self._filer.file, sorted_out.groups.values(), _GROUPS_AT_ONCE)
        await self._archive.add(parcels, redacted_deliveries)
        await self._receipts.add(parcels, lambda parcel: [sorted_out.receipts[d.id] for d in parcel.deliveries])
        self._grouped.inc(len(sorted_out.receipts))
        self._rejected.inc(sum(len(receipt.rejected) for receipt in sorted_out.receipts.values()))
