"""Takes an incident from its ticket to a stored report, however many attempts that needs."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import timedelta
from functools import partial
from typing import Any

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from alertbed_core.alerts import Alert
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.consumer import backoff
from alertbed_core.bus.dead_letters import reopen
from alertbed_core.bus.link import TROUBLE
from alertbed_core.bus.messages import DeadLetter, FiledReport, IncidentState, Ticket
from alertbed_core.bus.rounds import store_latest_round
from alertbed_core.bus.stream import Stored
from alertbed_core.bus.trials import TrialBrief
from alertbed_core.cassettes import Tape
from alertbed_core.errors import InputError, RetryLaterError
from alertbed_core.problem import Incident, Problem, Request
from alertbed_core.reports import Report
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_investigator.attempts import Attempts
from alertbed_investigator.investigation import InvestigationError, given_up

log = structlog.get_logger()

MAX_ALERTS_SHOWN = 1000
INNOCENT_INTERRUPTIONS = 5  # Deaths of its worker that are not held against an incident.
_LEADER_LAG = timedelta(minutes=1)  # A leader that was just elected can answer before it has caught up.


def _begin(ticket: Ticket, incident: IncidentState) -> dict[str, Any]:
    if incident.round != ticket.round:
        return {}
    if incident.started_at or incident.is_firing:
        # Counted beforehand, so that an incident that kills its worker still runs out of attempts.
        return {"started_at": incident.started_at or now(), "attempts": incident.attempts + 1}
    return {"round": incident.round + 1}


def _lack_of_alerts(incident: IncidentState) -> Exception:
    """A leader that lags, or a repair that is under way, may still bring them."""
    if incident.started_at and now() - incident.started_at < _LEADER_LAG:
        return RetryLaterError("its alerts are not to be seen yet", 1)
    detail = "NATS has lost its alerts. `alertbed ledger --repair` restores them from the archive"
    return InvestigationError(Report(stop_reason="error", stop_detail=detail, usage=incident.spent))


class Worker:
    def __init__(self, bus: Bus, settings: Settings, attempts: Attempts, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._settings = settings
        self._attempts = attempts
        self._suspect = asyncio.Lock()
        self._reports = Counter("alertbed_reports", "Reports stored", ["stop_reason"], registry=metrics)
        self._retries = Counter("alertbed_retries", "Attempts that failed and are repeated", registry=metrics)
        self._dead_letters = Counter("alertbed_dead_letters", "Incidents given up on", registry=metrics)
        self._skipped = Counter("alertbed_skipped_incidents", "Incidents that had resolved by then", registry=metrics)
        self._running = Gauge("alertbed_investigations", "Investigations that are running", registry=metrics)
        self._waits = Histogram(
            "alertbed_queue_seconds", "Time from the end of group_wait to the first attempt", ["urgent"],
            buckets=(0.1, 0.5, 2, 10, 30, 60, 300, 1800), registry=metrics,
        )  # fmt: skip
        self._seconds = Histogram(
            "alertbed_investigation_seconds", "Time of an investigation's last attempt",
            buckets=(0.1, 0.5, 2, 10, 30, 60, 120, 300, 600), registry=metrics,
        )  # fmt: skip

    async def handle(self, ticket: Ticket) -> None:
        structlog.contextvars.bind_contextvars(incident=ticket.incident)
        if (wait := (ticket.due_at - now()).total_seconds()) > 0:
            raise RetryLaterError("more alerts may join", wait)
        if ticket.is_retry:
            await reopen(self._bus, ticket)
        stored = await self._bus.incidents.get_stored(ticket.incident)
        if (stored is None or stored.value.round < ticket.round) and now() - ticket.queued_at < _LEADER_LAG:
            raise RetryLaterError("its incident is not to be seen yet", 1)
        if stored is None or (state := stored.value).round != ticket.round:
            return
        if state.started_at and await self._has_report(state):
            return
        # One incident that kills its worker interrupts all its neighbours. Apart, only that one goes on dying.
        is_suspect = state.attempts - state.failures >= INNOCENT_INTERRUPTIONS
        if is_suspect and self._suspect.locked():
            raise RetryLaterError("it waits to be tried apart from the others that were interrupted", 1)
        async with self._suspect if is_suspect else nullcontext():
            with self._running.track_inprogress():
                await self._investigate(ticket, stored)

    async def _has_report(self, state: IncidentState) -> bool:
        filed = await self._bus.reports.get(state.id)
        return filed is not None and filed.round >= state.round

    async def _investigate(self, ticket: Ticket, stored: Stored[IncidentState]) -> None:
        is_first = not stored.value.started_at
        state = await self._change(stored.value, partial(_begin, ticket), stored)
        if state.round != ticket.round:
            if not state.is_firing:
                self._skipped.inc()
                log.info("resolved before its investigation")
            return
        if is_first:
            self._waits.labels(str(state.urgent).lower()).observe(max(0, (now() - state.due_at).total_seconds()))
        brief = await self._bus.trial_briefs.get_expected(state.trial) if state.trial else None
        problem = Problem(
            incident=await self._view(state),
            request=brief.request if brief else Request(),
            contract=brief.contract if brief else self._settings.contract,
            vocabulary=self._settings.vocabulary,
            clock=brief.clock if brief else now(),
        )
        report, tape = await self._report(state, problem, brief)
        report.investigator = brief.investigator if brief else self._settings.investigator_name
        filed = FiledReport(
            incident=problem.incident, trial=state.trial, contract=problem.contract,
            report=report, tape=tape, round=state.round,
        )  # fmt: skip
        if await store_latest_round(self._bus.reports, state.id, filed):
            self._reports.labels(report.stop_reason).inc()
            self._seconds.observe(report.usage.seconds)
            log.info("report stored", stop_reason=report.stop_reason, seconds=report.usage.seconds)

    async def _report(
        self, state: IncidentState, problem: Problem, brief: TrialBrief | None
    ) -> tuple[Report, Tape | None]:
        limit, usage = self._attempts.setup_of(brief).max_attempts, state.spent.model_copy()
        if state.failures >= limit or state.attempts - state.failures > limit + INNOCENT_INTERRUPTIONS:
            detail = state.last_error if state.failures >= limit else "the worker stopped during each attempt"
            report = Report(stop_reason="error", stop_detail=detail, usage=usage)
            return await self._give_up(state, problem, report, state.attempts - 1), None
        try:
            if not problem.incident.alerts:
                raise _lack_of_alerts(state)
            return await self._attempts.attempt(problem, brief, usage)
        except (RetryLaterError, InputError, asyncio.CancelledError) as setback:
            # Not this incident's fault, so it costs no attempt.
            if isinstance(setback, RetryLaterError):
                log.warning("delayed", reason=str(setback), seconds=setback.delay)
            with suppress(*TROUBLE):
                async with asyncio.timeout(2 if isinstance(setback, asyncio.CancelledError) else None):
                    await self._change(state, lambda found: {"attempts": found.attempts - 1, "spent": usage})
            raise
        except InvestigationError as failure:
            if await self._has_report(state):  # As after a pause, which also makes a failure likely.
                raise RetryLaterError("another worker has reported on it", 0) from None
            detail = str(failure)
            state = await self._change(
                state, lambda found: {"failures": found.failures + 1, "last_error": detail, "spent": usage}
            )
            if state.failures >= limit:
                return await self._give_up(state, problem, failure.report, state.attempts), None
            log.warning("attempt failed", attempt=state.attempts, error=detail)
            self._retries.inc()
            raise RetryLaterError(detail, backoff(self._settings.retry_delay.total_seconds(), state.failures)) from None

    async def _give_up(self, state: IncidentState, problem: Problem, report: Report, attempts: int) -> Report:
        report = given_up(report, attempts)
        letter = DeadLetter(
            incident=state.id, title=problem.incident.title, reason=report.stop_detail, round=state.round
        )
        if await self._bus.dead_letters.create(state.id, letter):
            self._dead_letters.inc()
            log.error("dead letter", reason=report.stop_detail)
        return report

    async def _change(
        self,
        state: IncidentState,
        fields: Callable[[IncidentState], dict[str, Any]],
        last_seen: Stored[IncidentState] | None = None,
    ) -> IncidentState:
        return await self._bus.incidents.update(
            state.id, lambda found: (found or state).model_copy(update=fields(found or state)), last_seen
        )

    async def _view(self, state: IncidentState) -> Incident:
        state = await self._bus.member_pages.whole(state)

        async def read(alert_id: str) -> Alert | None:
            filed = await self._bus.alerts.get_expected(alert_id)
            status = "firing" if state.members[alert_id] == "firing" else "resolved"
            return filed.alert.model_copy(update={"status": status}) if filed else None

        firing_first = sorted(state.members, key=lambda alert_id: state.members[alert_id] != "firing")
        alerts = [alert for alert in await map_bounded(read, firing_first[:MAX_ALERTS_SHOWN], 32) if alert]
        return Incident(
            id=state.id,
            subject=state.subject,
            alerts=alerts,
            alerts_left_out=len(state.members) - len(alerts),
        )
