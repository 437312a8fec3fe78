"""The transport that investigates in this process, with no services."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from alertbed.cases.case import Case
from alertbed.trials.engine import Engine, open_engine
from alertbed.trials.plan import TrialOptions, TrialPlan
from alertbed_core.bus.connection import connect
from alertbed_core.bus.consumer import backoff
from alertbed_core.bus.messages import FiledReport
from alertbed_core.bus.trials import TrialBrief
from alertbed_core.cassettes import Tape
from alertbed_core.errors import InputError, RetryLaterError
from alertbed_core.problem import Problem
from alertbed_core.reports import Report, Usage
from alertbed_core.settings import Settings
from alertbed_core.trial_setup import TrialSetup
from alertbed_core.verdicts import Verdict
from alertbed_investigator.attempts import Attempts
from alertbed_investigator.investigation import InvestigationError, given_up


@dataclass
class InProcess:
    settings: Settings
    attempts: Attempts

    async def serve(self, setups: list[TrialSetup], work: Callable[[], Awaitable[None]]) -> None:
        self.attempts.setups |= {setup.key: setup for setup in setups}
        await work()

    def problem(self, plan: TrialPlan, brief: TrialBrief) -> Problem:
        """As the receiver and a worker would make it."""
        incident = plan.recording.graded_incident(self.settings, secrets.token_hex(8))
        incident.alerts = sorted((alert.redacted() for alert in incident.alerts), key=lambda a: a.status != "firing")
        return Problem(
            incident=incident,
            request=brief.request,
            contract=brief.contract,
            vocabulary=self.settings.vocabulary,
            clock=brief.clock,
        )

    async def investigate(self, plan: TrialPlan, brief: TrialBrief) -> tuple[FiledReport, None]:
        problem = self.problem(plan, brief)
        report, tape = await self._with_retries(problem, brief, plan.setup.max_attempts)
        report.investigator = brief.investigator
        return FiledReport(incident=problem.incident, contract=brief.contract, report=report, tape=tape), None

    async def _with_retries(self, problem: Problem, brief: TrialBrief, limit: int) -> tuple[Report, Tape | None]:
        usage, failures = Usage(), 0
        while True:
            try:
                return await self.attempts.attempt(problem, brief, usage)
            except RetryLaterError as setback:
                await asyncio.sleep(setback.delay)
            except InvestigationError as failure:
                if (failures := failures + 1) == limit:
                    return given_up(failure.report, failures), None
                await asyncio.sleep(backoff(self.settings.retry_delay.total_seconds(), failures))

    async def amend(self, filed: FiledReport, verdict: Verdict) -> None:
        """There is no ledger."""


@asynccontextmanager
async def in_process(settings: Settings) -> AsyncIterator[InProcess]:
    async with AsyncExitStack() as opened:
        attempts, bus = Attempts(settings), None
        if settings.nats and settings.investigator_name.startswith("nats:"):
            bus = await opened.enter_async_context(connect(settings.nats, settings))
        await attempts.start(opened, bus)
        yield InProcess(settings, attempts)


@asynccontextmanager
async def engine_in_process(settings: Settings, options: TrialOptions, cases: Iterable[Case]) -> AsyncIterator[Engine]:
    """Leaving raises InputError if a live cluster could not be cleaned up."""
    leftovers: list[str] = []
    async with open_engine(settings, options, cases, in_process, leftovers.append) as engine:
        yield engine
    if leftovers:
        raise InputError("\n".join(leftovers))
