"""Where every alert is. It is worked out from the stored records, so no crash can make it drift."""

import asyncio
from collections import Counter
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from alertbed_core.bus.backlog import Backlog, backlog
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.member_pages import page_keys
from alertbed_core.bus.messages import FiledVerdict, IncidentState, Receipt, Rejection
from alertbed_core.bus.reviews import Review
from alertbed_core.schema import Data
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_receiver.bodies import parse_body
from alertbed_receiver.grouping import receipt_for

__all__ = [
    "AlertState",
    "Backlog",
    "IncidentLine",
    "Ledger",
    "Reading",
    "State",
    "alert_states",
    "backlog",
    "read_ledger",
    "read_records",
]

State = Literal["pending", "reported", "resolved", "ignored", "dead_letter"]


class IncidentLine(Data):
    id: str
    title: str
    began_at: datetime
    alerts: int
    firing: int
    state: State
    verdict: Verdict | None


class AlertState(NamedTuple):
    state: State
    incident: str | None  # None if it is ignored, or not grouped yet.


class Ledger(Data):
    alerts: int
    duplicates: int
    rejected: int
    incidents: int
    reports: int
    verdicts: int
    states: dict[State, int]
    outcomes: dict[Outcome, int]
    incident_list: list[IncidentLine]
    rejections: list[Rejection]
    reviews: list[Review] = []  # Each incident's latest, also where retention has removed the incident.


class Reading(NamedTuple):
    ledger: Ledger
    states: dict[str, AlertState]  # By alert id.
    incidents: dict[str, IncidentState]
    waiting: set[str]  # The alerts of bodies that are not grouped yet.
    pages: set[str]  # The keys of the member pages that the incidents count.


class _Receipts:
    """What the senders sent."""

    def __init__(self) -> None:
        self.sent = 0
        self.waiting: set[str] = set()
        self.ignored: set[str] = set()
        self.rejections: list[Rejection] = []
        self._firing: set[str] = set()
        self._resolved: set[str] = set()

    @property
    def duplicates(self) -> int:
        """An alert's first resolution is news, not a duplicate."""
        return self.sent - len(self._firing) - len(self._resolved)

    def _add(self, receipt: Receipt) -> None:
        self.sent += len(receipt.firing) + len(receipt.resolved)
        self._firing.update(receipt.firing)
        self._resolved.update(receipt.resolved)
        self.ignored.update(receipt.ignored)
        self.rejections += receipt.rejected

    async def _read_waiting(self, bus: Bus, settings: Settings) -> dict[str, Receipt]:
        waiting: dict[str, Receipt] = {}
        last = await bus.deliveries.last_revision()  # Or a storm could keep us reading for ever.
        async for parcel in bus.deliveries.peek():
            for delivery in parcel.value.deliveries:
                waiting[delivery.id] = receipt_for(delivery, parse_body(delivery.body, delivery.received_at), settings)
                self.waiting.update(waiting[delivery.id].firing, waiting[delivery.id].resolved)
            if parcel.revision >= last:
                break
            await asyncio.sleep(0)
        return waiting

    async def read(self, bus: Bus, settings: Settings) -> None:
        waiting = await self._read_waiting(bus, settings)
        async for page in bus.receipts.scan():
            for receipt in page.value.entries:
                waiting.pop(receipt.delivery, None)
                self._add(receipt)
        for receipt in waiting.values():
            self._add(receipt)


def _line(incident: IncidentState, reports: set[str], dead: set[str], verdict: FiledVerdict | None) -> IncidentLine:
    state: State = "pending" if incident.started_at or incident.is_firing else "resolved"
    if incident.id in reports:
        state = "dead_letter" if incident.id in dead else "reported"
    return IncidentLine(
        id=incident.id,
        title=verdict.title if verdict else str(incident.subject),
        began_at=incident.began_at,
        alerts=incident.alerts,
        firing=incident.firing,
        state=state,
        verdict=verdict.verdict if verdict else None,
    )


async def read_records(bus: Bus, settings: Settings) -> Reading:
    # In the order in which an alert travels, so that one that moves on meanwhile is met again.
    receipts = _Receipts()
    await receipts.read(bus, settings)
    incidents, pages = dict[str, IncidentState](), set[str]()
    async for stored in bus.incidents.scan():
        incidents[stored.value.id] = await bus.member_pages.whole(stored.value)
        pages.update(page_keys(stored.value))
    verdicts = {stored.value.incident: stored.value async for stored in bus.verdicts.scan()}
    reports = await bus.reports.keys()
    dead = await bus.dead_letters.keys()

    lines = [_line(incident, reports, dead, verdicts.get(incident.id)) for incident in incidents.values()]
    states = dict.fromkeys(receipts.waiting, AlertState("pending", None))
    states |= dict.fromkeys(receipts.ignored, AlertState("ignored", None))
    for line in lines:
        early, shared = AlertState("resolved", line.id), AlertState(line.state, line.id)
        for alert, member in incidents[line.id].members.items():
            states[alert] = early if member == "resolved_early" else shared
    counts = Counter(found.state for found in states.values())
    ledger = Ledger(
        alerts=len(states),
        duplicates=receipts.duplicates,
        rejected=len(receipts.rejections),
        incidents=len(incidents),
        reports=len(reports),
        verdicts=len(verdicts),
        states={state: counts[state] for state in get_args(State)},
        outcomes=Counter(filed.verdict.outcome for filed in verdicts.values()),
        incident_list=sorted(lines, key=lambda line: line.began_at),
        rejections=receipts.rejections,
        reviews=list((await bus.reviews.latest()).values()),
    )
    return Reading(ledger, states, incidents, receipts.waiting, pages)


async def read_ledger(bus: Bus, settings: Settings) -> Ledger:
    return (await read_records(bus, settings)).ledger


async def alert_states(bus: Bus, settings: Settings) -> dict[str, AlertState]:
    """By alert id."""
    return (await read_records(bus, settings)).states
