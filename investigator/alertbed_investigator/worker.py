"""Takes an incident from its ticket to a stored report, however many attempts that needs."""

from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from prometheus_client import CollectorRegistry, Counter, Histogram

from alertbed_core.alerts import Alert
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.consumer import backoff
from alertbed_core.bus.messages import DeadLetter, FiledReport, IncidentState, Ticket
from alertbed_core.bus.trials import TrialBrief
from alertbed_core.cassettes import Tape
from alertbed_core.errors import InputError, RetryLaterError
from alertbed_core.problem import Incident, Problem, Request
from alertbed_core.reports import Report, Usage
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.tasks import map_bounded
from alertbed_investigator.investigation import InvestigationError

log = structlog.get_logger()

MAX_ALERTS_SHOWN = 1000

Attempt = Callable[[Problem, TrialBrief | None, Usage], Awaitable[tuple[Report, Tape | None]]]


def _begin(incident: IncidentState) -> dict[str, Any]:
    if incident.started_at or incident.is_firing:
        # Counted beforehand, so that an incident that kills its worker still runs out of attempts.
        return {"started_at": incident.started_at or now(), "attempts": incident.attempts + 1}
    return {"round": incident.round + 1}


class Worker:
    def __init__(self, bus: Bus, settings: Settings, attempt: Attempt, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._settings = settings
        self._attempt = attempt
        self._reports = Counter("alertbed_reports", "Reports stored", ["stop_reason"], registry=metrics)
        self._retries = Counter("alertbed_retries", "Attempts that failed and are repeated", registry=metrics)
        self._dead_letters = Counter("alertbed_dead_letters", "Incidents given up on", registry=metrics)
        self._seconds = Histogram(
            "alertbed_investigation_seconds", "Time of an investigation's last attempt",
            buckets=(0.1, 0.5, 2, 10, 30, 60, 120, 300, 600), registry=metrics,
        )  # fmt: skip

    async def handle(self, ticket: Ticket) -> None:
        structlog.contextvars.bind_contextvars(incident=ticket.incident)
        state = await self._bus.incidents.get(ticket.incident)
        if state is None or state.round != ticket.round or await self._bus.reports.has(state.id):
            return
        if (wait := (state.due_at - now()).total_seconds()) > 0:
            raise RetryLaterError("more alerts may join", wait)
        state = await self._change(state, _begin)
        if not state.started_at:
            log.info("resolved before its investigation")
            return
        brief = await self._bus.trial_briefs.get(state.trial) if state.trial else None
        problem = Problem(
            incident=await self._view(state),
            request=brief.request if brief else Request(),
            contract=brief.contract if brief else self._settings.sections,
            vocabulary=self._settings.vocabulary,
            clock=brief.clock if brief else now(),
        )
        report, tape = await self._report(state, problem, brief)
        report.investigator = brief.investigator if brief else self._settings.investigator_name
        filed = FiledReport(
            incident=problem.incident, trial=state.trial, contract=problem.contract, report=report, tape=tape
        )
        if await self._bus.reports.create(state.id, filed):
            self._reports.labels(report.stop_reason).inc()
            self._seconds.observe(report.usage.seconds)
            log.info("report stored", stop_reason=report.stop_reason, seconds=report.usage.seconds)

    async def _report(
        self, state: IncidentState, problem: Problem, brief: TrialBrief | None
    ) -> tuple[Report, Tape | None]:
        limit, usage = self._settings.max_attempts, state.spent.model_copy()
        if state.attempts > limit:
            detail = state.last_error or "the worker stopped during each attempt"
            return await self._give_up(state, Report(stop_reason="error", stop_detail=detail, usage=usage)), None
        try:
            return await self._attempt(problem, brief, usage)
        except (RetryLaterError, InputError) as setback:
            # Not this incident's fault, so it costs no attempt.
            if isinstance(setback, RetryLaterError):
                log.warning("delayed", reason=str(setback), seconds=setback.delay)
            await self._change(state, lambda found: {"attempts": found.attempts - 1, "spent": usage})
            raise
        except InvestigationError as failure:
            detail = str(failure)
            if state.attempts == limit:
                return await self._give_up(state, failure.report), None
            log.warning("attempt failed", attempt=state.attempts, error=detail)
            self._retries.inc()
            await self._change(state, lambda _: {"last_error": detail, "spent": usage})
            delay = backoff(self._settings.retry_delay.total_seconds(), state.attempts)
            raise RetryLaterError(detail, delay) from None

    async def _give_up(self, state: IncidentState, report: Report) -> Report:
        report.stop_detail = f"gave up after {self._settings.max_attempts} attempts: {report.stop_detail}"
        if await self._bus.dead_letters.create(state.id, DeadLetter(incident=state.id, reason=report.stop_detail)):
            self._dead_letters.inc()
            log.error("dead letter", reason=report.stop_detail)
        return report

    async def _change(self, state: IncidentState, fields: Callable[[IncidentState], dict[str, Any]]) -> IncidentState:
        return await self._bus.incidents.update(
            state.id, lambda found: (found or state).model_copy(update=fields(found or state))
        )

    async def _view(self, state: IncidentState) -> Incident:
        async def read(alert_id: str) -> Alert | None:
            filed = await self._bus.alerts.get(alert_id)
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
