"""Takes the stored bodies in order, many at a time, and deletes them once their alerts are filed."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NoReturn

import structlog
from prometheus_client import CollectorRegistry, Counter

from alertbed_core.alerts import Alert, trial_of
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.link import TROUBLE
from alertbed_core.bus.messages import ArchivePage, Delivery, Parcel, Receipt, ReceiptPage, Waves
from alertbed_core.bus.stream import Stored
from alertbed_core.errors import explain
from alertbed_core.matchers import matches
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_receiver.archive import redacted_deliveries
from alertbed_receiver.bodies import Body, parse_body
from alertbed_receiver.courier import Courier
from alertbed_receiver.filing import Filer, Group, Sighting
from alertbed_receiver.journal import Journal, waiting_parcels, work_on
from alertbed_receiver.placement import Folding, Place, Placed, place_of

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
    """Some bodies' alerts, each with the place that its own labels give it."""

    def __init__(self, parcels: Sequence[Stored[Parcel]], settings: Settings) -> None:
        self.parcels = parcels
        self.bodies: list[tuple[datetime, list[Placed]]] = []
        self.receipts: dict[str, Receipt] = {}
        self.places: dict[str, Place] = {}  # By alert id.
        self._settings = settings
        for parcel in parcels:
            for delivery in parcel.value.deliveries:
                self._add(delivery)

    def _add(self, delivery: Delivery) -> None:
        body = parse_body(delivery.body, delivery.received_at)
        receipt = self.receipts[delivery.id] = receipt_for(delivery, body, self._settings)
        if body.rejected:
            log.warning("alerts rejected", count=len(body.rejected), first=body.rejected[0].reason)
        if body.truncated:
            log.warning("Alertmanager left alerts out; set max_alerts to 0", count=body.truncated)
        ignored = set(receipt.ignored)
        placed = [(alert, self._place(alert, body.group_key)) for alert in body.alerts if alert.id not in ignored]
        self.bodies.append((delivery.received_at, placed))

    def _place(self, alert: Alert, sender_group: str) -> Place:
        if alert.id not in self.places:
            self.places[alert.id] = place_of(alert, sender_group, self._settings)
        return self.places[alert.id]

    def groups(self, waves: Mapping[str, Stored[Waves]]) -> tuple[list[Group], dict[str, Waves]]:
        """With the waves that they change."""
        folding = Folding(self._settings, {rule: stored.value.model_copy(deep=True) for rule, stored in waves.items()})
        groups: dict[str, Group] = {}
        for received_at, placed in self.bodies:
            sightings: dict[str, Sighting] = {}
            for alert, (key, subject, _) in folding.fold(placed):
                if key not in groups:
                    groups[key] = Group(key, subject, trial_of(alert.labels))
                if key not in sightings:
                    sightings[key] = Sighting(received_at)
                    groups[key].sightings.append(sightings[key])
                sightings[key].alerts.append(alert)
        return list(groups.values()), {rule: new for rule, new in folding.waves.items() if new != waves[rule].value}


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
        receipts = await self._file_alerts(parcels)
        await self._archive.add(parcels, redacted_deliveries)
        await self._receipts.add(parcels, lambda parcel: [receipts[d.id] for d in parcel.deliveries])
        self._grouped.inc(len(receipts))
        self._rejected.inc(sum(len(receipt.rejected) for receipt in receipts.values()))

    async def _file_alerts(self, parcels: Sequence[Stored[Parcel]]) -> dict[str, Receipt]:
        """The parsed alerts are freed on return, before the archive makes copies of its own."""
        sorted_out = await work_on(parcels, partial(_Round, parcels, self._settings))
        await map_bounded(self._filer.file, await self._fold(sorted_out), _GROUPS_AT_ONCE)
        return sorted_out.receipts

    async def _fold(self, sorted_out: _Round) -> list[Group]:
        """The waves are stored before any alert is, so that a repeated round folds the same alerts."""
        rules = list({place.rule for place in sorted_out.places.values() if place.rule})
        while True:
            if (groups := await self._try_to_fold(sorted_out, rules)) is not None:
                return groups

    async def _try_to_fold(self, sorted_out: _Round, rules: list[str]) -> list[Group] | None:
        """None if another receiver changed a wave meanwhile."""
        found = await map_bounded(self._bus.waves.get_stored, rules, _GROUPS_AT_ONCE)
        before = {rule: stored or Stored(Waves(), 0) for rule, stored in zip(rules, found, strict=True)}
        groups, changed = await work_on(sorted_out.parcels, partial(sorted_out.groups, before))

        async def store(rule: str) -> bool:
            return await self._bus.waves.replace(rule, changed[rule], before[rule].revision)

        return groups if all(await map_bounded(store, changed, _GROUPS_AT_ONCE)) else None
