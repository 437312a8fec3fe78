"""Where every alert is. It is worked out from the stored records, so no crash can make it drift."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import FiledVerdict, IncidentState, Receipt, Rejection
from alertbed_core.schema import Data
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_receiver.bodies import parse_body
from alertbed_receiver.grouping import receipt_for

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


class Backlog(Data):
    bodies: int
    incidents: int
    reports: int


async def backlog(bus: Bus) -> Backlog:
    """Bodies not grouped, incidents not reported on, and reports not graded."""
    bodies, incidents, reports, verdicts = [
        (await stream.js.stream_info(stream.name)).state.messages
        for stream in (bus.deliveries, bus.tickets, bus.reports, bus.verdicts)
    ]
    return Backlog(bodies=bodies, incidents=incidents, reports=max(0, reports - verdicts))


async def alert_states(bus: Bus, settings: Settings) -> dict[str, AlertState]:
    """By alert id."""
    return (await _read(bus, settings))[1]


async def read_ledger(bus: Bus, settings: Settings) -> "Ledger":
    return (await _read(bus, settings))[0]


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


def _duplicates(receipts: list[Receipt]) -> int:
    """An alert's first resolution is news, not a duplicate."""
    by_status: dict[str, list[str]] = defaultdict(list)
    for receipt in receipts:
        by_status["firing"] += receipt.firing
        by_status["resolved"] += receipt.resolved
    return sum(len(sent) - len(set(sent)) for sent in by_status.values())


def _line(incident: IncidentState, reports: set[str], dead: set[str], verdict: FiledVerdict | None) -> IncidentLine:
    state: State = "pending" if incident.started_at or incident.is_firing else "resolved"
    if incident.id in reports:
        state = "dead_letter" if incident.id in dead else "reported"
    return IncidentLine(
        id=incident.id,
        title=verdict.title if verdict else str(incident.subject),
        began_at=incident.began_at,
        alerts=len(incident.members),
        firing=list(incident.members.values()).count("firing"),
        state=state,
        verdict=verdict.verdict if verdict else None,
    )


async def _read(bus: Bus, settings: Settings) -> tuple[Ledger, dict[str, AlertState]]:
    # In the order in which an alert travels, so that one that moves on meanwhile is met again.
    waiting = [
        receipt_for(stored.value, parse_body(stored.value.body, stored.value.received_at), settings)
        async for stored in bus.deliveries.peek()
    ]
    filed = {stored.value.delivery: stored.value async for stored in bus.receipts.scan()}
    incidents = {stored.value.id: stored.value async for stored in bus.incidents.scan()}
    verdicts = {stored.value.incident: stored.value async for stored in bus.verdicts.scan()}
    reports = await bus.reports.keys()
    dead = await bus.dead_letters.keys()

    receipts = list(({receipt.delivery: receipt for receipt in waiting} | filed).values())
    lines = [_line(incident, reports, dead, verdicts.get(incident.id)) for incident in incidents.values()]
    states: dict[str, State] = {alert: "pending" for r in waiting for alert in (*r.firing, *r.resolved)}
    states |= {alert: "ignored" for receipt in receipts for alert in receipt.ignored}
    for line in lines:
        for alert, member in incidents[line.id].members.items():
            states[alert] = "resolved" if member == "resolved_early" else line.state
    counts = Counter(states.values())
    rejections = [rejection for receipt in receipts for rejection in receipt.rejected]
    homes = {alert: incident.id for incident in incidents.values() for alert in incident.members}
    return Ledger(
        alerts=len(states),
        duplicates=_duplicates(receipts),
        rejected=len(rejections),
        incidents=len(incidents),
        reports=len(reports),
        verdicts=len(verdicts),
        states={state: counts[state] for state in get_args(State)},
        outcomes=Counter(filed.verdict.outcome for filed in verdicts.values()),
        incident_list=sorted(lines, key=lambda line: line.began_at),
        rejections=rejections,
    ), {alert: AlertState(state, homes.get(alert)) for alert, state in states.items()}
