"""The grader service: finds each report's case, and stores one verdict for it."""

from collections.abc import Awaitable, Callable, Iterable

import structlog
from prometheus_client import Counter

from alertbed_core.bus.backlog import GRADER
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.consumer import Consumer
from alertbed_core.bus.messages import FiledReport, FiledVerdict
from alertbed_core.bus.rounds import store_latest_round
from alertbed_core.errors import InputError, explain
from alertbed_core.matchers import matches
from alertbed_core.problem import Incident
from alertbed_core.service import Context
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_grader.grader import Grader
from alertbed_grader.grading import AnswerKey, grade_without_case

log = structlog.get_logger()


async def _even_if_it_breaks(grading: Awaitable[Verdict], case: str) -> Verdict:
    """The same report would break it again, and would wait for its verdict for ever."""
    try:
        return await grading
    except InputError:
        raise
    except Exception as error:
        log.exception("grading failed", case=case)
        return Verdict(case=case, outcome=Outcome.JUDGE_ERROR, reason=f"grading failed: {explain(error)}")


class GraderService:
    sets_stream_limits = False

    def __init__(self, settings: Settings, keys: Iterable[AnswerKey]) -> None:
        self.address = settings.health_listen
        self._settings = settings
        self._grader = Grader(settings)
        self._keys = {key.case: key for key in keys}

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        bus, settings = context.bus, self._settings
        outcomes = Counter("alertbed_verdicts", "Verdicts stored", ["outcome"], registry=context.metrics)
        for outcome in Outcome:  # A series that starts at its first event shows no increase.
            outcomes.labels(outcome)

        async def handle(filed: FiledReport) -> None:
            incident = filed.incident
            structlog.contextvars.bind_contextvars(incident=incident.id)
            if (earlier := await bus.verdicts.get(incident.id)) and earlier.round >= filed.round:
                return
            verdict, trial = await self._decide(bus, filed)
            new = FiledVerdict(
                incident=incident.id, title=incident.title, trial=trial, verdict=verdict, round=filed.round
            )
            if await store_latest_round(bus.verdicts, incident.id, new):
                outcomes.labels(verdict.outcome).inc()
                log.info("verdict stored", case=verdict.case, outcome=str(verdict.outcome))

        reports = Consumer(bus.reports, GRADER, handle, concurrency=settings.concurrency, ack_wait=settings.ack_wait)
        return lambda: reports.run(context.stop)

    async def _decide(self, bus: Bus, filed: FiledReport) -> tuple[Verdict, str | None]:
        """The verdict, and the trial that it settles, if any."""
        trial = await bus.trial_cases.get_expected(filed.trial) if filed.trial else None
        if trial is None:
            found = await self._match(bus, filed.incident)
            if isinstance(found, str):
                return grade_without_case(filed.report, filed.contract, found), None
            grading = self._grader.grade(filed.report, found, filed.contract, filed.incident.title)
            return await _even_if_it_breaks(grading, found.case), None
        graded_alert = await bus.alerts.get_expected(trial.alert) if trial.alert else None
        if not graded_alert or graded_alert.incident != filed.incident.id:
            return grade_without_case(filed.report, filed.contract, "its case grades another incident"), None
        if trial.case not in self._keys:
            reason = "the grader was not started with this case; see its --cases"
            return Verdict(case=trial.case, outcome=Outcome.SETUP_ERROR, reason=reason), filed.trial
        grading = self._grader.before_hook(filed.report, self._keys[trial.case], filed.contract)
        return await _even_if_it_breaks(grading, trial.case), filed.trial

    async def _match(self, bus: Bus, incident: Incident) -> AnswerKey | str:
        """The one case that fits, or why there is none."""
        fitting = [
            key.case
            for key in self._keys.values()
            if key.match and any(matches(key.match, alert.labels) for alert in incident.alerts)
        ]
        if len(fitting) > 1 and (armed := await bus.armed.get("cases")):
            fitting = [case for folder in armed.folders for case in fitting if folder.endswith(f"/{case}")][
                :1
            ] or fitting
        if len(fitting) > 1:
            return f"several cases match ({', '.join(fitting)}); choose one with `alertbed arm CASE`"
        return self._keys[fitting[0]] if fitting else "no case matches its alerts"
