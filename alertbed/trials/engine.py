"""Carries out trials: seeding, hooks, the investigation, grading, verifying and recording. Only transports differ."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property, partial
from itertools import groupby
from typing import Protocol

from alertbed.cases.case import BrokenCase, Case, Loaded
from alertbed.trials.conversations import converse
from alertbed.trials.live import LiveCluster, choose_cluster, live_cluster
from alertbed.trials.plan import Planner, TrialOptions, TrialPlan, models_of
from alertbed.trials.recorder import Recorder
from alertbed.trials.result import Result
from alertbed.trials.suite_progress import SuiteProgress
from alertbed.trials.varying import varied
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_core.bus.messages import FiledReport
from alertbed_core.bus.trials import TrialBrief
from alertbed_core.errors import InputError
from alertbed_core.reports import Report
from alertbed_core.settings import DESK, Settings
from alertbed_core.tasks import map_bounded
from alertbed_core.trial_setup import TrialSetup
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_grader.grader import Grader
from alertbed_grader.hooks.session import hook_session
from alertbed_grader.judges.choice import check_judge
from alertbed_grader.verification import settled, verify

NO_REPORT = (Outcome.SETUP_ERROR, Outcome.INVESTIGATOR_ERROR, Outcome.OUT_OF_BUDGET)
_PATIENCE = timedelta(minutes=1)

Trial = tuple[TrialPlan, Result]


class Transport(Protocol):
    """Takes a trial to its investigator."""

    async def serve(self, setups: list[TrialSetup], work: Callable[[], Awaitable[None]]) -> None:
        """Is ready for trials with these setups until the work ends."""

    async def investigate(self, plan: TrialPlan, brief: TrialBrief) -> tuple[FiledReport, Verdict | None]:
        """The report, and its verdict if a grader service has given one."""

    async def amend(self, filed: FiledReport, verdict: Verdict) -> None:
        """Replaces the verdict in the ledger, if there is a ledger."""


@dataclass
class Engine:
    planner: Planner
    _settings: Settings
    _transport: Transport
    _snapshots: SnapshotServer
    _cluster: LiveCluster | None
    _recorder: Recorder
    _vary: str | None
    _progress: SuiteProgress = field(default_factory=SuiteProgress)

    async def run(
        self, cases: Iterable[Loaded], results: Sequence[Result], on_result: Callable[[Result], object] = id
    ) -> list[str]:
        """Finishes the unfinished results of these cases, and returns why any of the cases could not be read."""
        trials: list[Trial] = []
        unreadable: dict[str, str] = {}
        order = {case.id: (place, case) for place, case in enumerate(cases)}
        for result in sorted((one for one in results if one.case in order), key=lambda one: order[one.case][0]):
            case = order[result.case][1]
            if not result.unfinished:
                self._progress.note(case.entry, result)
            elif isinstance(plan := self._plan(case, result), TrialPlan):
                trials.append((plan, result))
            else:
                result.take(plan)
                on_result(result)
                unreadable |= {case.id: plan.reason} if plan.outcome == Outcome.SETUP_ERROR else {}

        async def finish(trial: Trial) -> None:
            await self._carry_out(*trial)
            on_result(trial[1])

        async def finish_all() -> None:
            for batch in _live_batches(trials) if self._cluster else _batches(trials):
                await map_bounded(finish, batch, self._settings.concurrency)

        if trials:
            await self._transport.serve([plan.setup for plan, _ in trials], finish_all)
        return list(unreadable.values())

    def _plan(self, case: Loaded, result: Result) -> TrialPlan | Verdict:
        if isinstance(case, BrokenCase):
            return Verdict(case=case.id, outcome=Outcome.SETUP_ERROR, reason=case.error)
        result.describe(case, self.planner.investigator_of(case))
        return self.planner.plan(case, result.model)

    async def _carry_out(self, plan: TrialPlan, result: Result) -> None:
        case, started = plan.case, time.monotonic()
        if verdict := self._progress.why_not(case, result):
            result.take(verdict)
            result.stopped = True
            return
        async with AsyncExitStack() as seeding:
            variables = None
            try:
                if plan.seeds and self._cluster:
                    plan = await seeding.enter_async_context(self._cluster.seeded_for(plan))
                    variables = self._cluster.target_for(case).environment()
                if self._vary:
                    plan = await seeding.enter_async_context(varied(plan, self._vary, result.repeat))
                    result.names = plan.names
            except InputError as error:
                result.take(Verdict(case=case.id, outcome=Outcome.SETUP_ERROR, reason=str(error)))
            else:
                result.take(await self._verdict(plan, result, variables))
                result.evidence = plan.recording.evidence
        if snapshot := plan.recording.snapshot:
            snapshot.unload()  # The plans are kept until the run ends.
        self._progress.note(case.entry, result, time.monotonic() - started)
        if result.outcome in NO_REPORT:
            self._recorder.spoil(case)

    async def _verdict(self, plan: TrialPlan, result: Result, cluster_variables: dict[str, str] | None) -> Verdict:
        """Also puts the report into the result."""
        case = plan.case
        async with hook_session(case.answer_key, self._settings.hook_timeout, cluster_variables) as hook:
            if verdict := await hook.before():
                return verdict
            try:
                async with asyncio.timeout(seconds := plan.deadline.total_seconds()):
                    if case.dialogue:
                        reports, result.conversation, stored = await converse(plan, case.dialogue, self.investigate)
                    else:
                        filed, stored = await self.investigate(plan)
                        reports = [filed]
                    result.incident, result.report = reports[-1].incident, reports[-1].report
                    verdict = stored or await self._grade(case, result.report)
            except TimeoutError:
                reason = f"no verdict within {seconds:g} s"
                return Verdict(case=case.id, outcome=Outcome.INVESTIGATOR_ERROR, reason=reason)
            if cluster_variables and verdict.outcome not in NO_REPORT:
                check = partial(verify, report=result.report, folder=case.folder, variables=cluster_variables)
                verdict = settled(verdict, [await check(s, timeout=case.file.setup_timeout) for s in case.file.verify])
            asked = case.request.question or result.incident.title
            verdict = await hook.after(verdict, result.report, asked, result.conversation)
        if case.dialogue or verdict != stored:
            await self._transport.amend(reports[-1], verdict)
        for filed in reports:
            self._recorder.keep(case, plan.recording, filed)
        return verdict

    async def investigate(self, plan: TrialPlan) -> tuple[FiledReport, Verdict | None]:
        access = plan.access_from(self._snapshots)
        found = await self._transport.investigate(plan, plan.brief(access))
        # Not when the run is being stopped: the worker would report the lost token as a failure.
        if access:
            self._snapshots.revoke(access)
        return found

    @cached_property
    def _grader(self) -> Awaitable[Grader]:
        return asyncio.ensure_future(asyncio.to_thread(Grader, self._settings))  # A judge may be slow to load.

    async def _grade(self, case: Case, report: Report) -> Verdict:
        return await (await asyncio.shield(self._grader)).before_hook(report, case.answer_key, case.contract)


def _batches(trials: list[Trial]) -> Iterator[list[Trial]]:
    """Trials with different variables would wait for each other in the worker, and use up their deadlines."""

    def variables(trial: Trial) -> list[tuple[str, str]]:
        return sorted(trial[0].setup.variables.items())

    if trials[0][0].setup.investigator.startswith(DESK):  # The order of its folders would hint at their cases.
        trials = random.sample(trials, len(trials))
    return (list(batch) for _, batch in groupby(sorted(trials, key=variables), key=variables))


def _live_batches(trials: list[Trial]) -> Iterator[list[Trial]]:
    """Faults would meet in the one cluster, so only the tasks of a parallel suite run together."""
    places: dict[object, int] = {}

    def turn(trial: Trial) -> tuple[int, str, int]:
        """A suite's tasks follow one another as it lists them, once for each model and repeat."""
        case, result = trial[0].case, trial[1]
        return (
            places.setdefault(case.entry.suite if case.entry else case.id, len(places)),
            result.model or "",
            result.repeat,
        )

    for _, alike in groupby(sorted(trials, key=turn), key=turn):
        batch = list(alike)
        is_parallel = (entry := batch[0][0].case.entry) and entry.suite.parallel
        yield from [batch] if is_parallel else ([trial] for trial in batch)


@asynccontextmanager
async def open_engine(
    settings: Settings,
    options: TrialOptions,
    cases: Iterable[Case],
    transport: Callable[[Settings], AbstractAsyncContextManager[Transport]],
    on_leftover: Callable[[str], object],
) -> AsyncIterator[Engine]:
    """`cases` are all that may be run. `on_leftover` is told of what could not be removed from a live cluster."""
    check_judge(settings)
    changes = {
        "model": next(iter(models_of(settings)), None),
        "kubeconfig": options.kubeconfig,
        "context": options.context or settings.context,
        # A deployed bed waits out any outage of its model, but a trial has to end.
        "max_outage": _PATIENCE if settings.max_outage is None else settings.max_outage,
    }
    async with AsyncExitStack() as opened:
        cluster, in_lab = None, False
        if any(map(options.seeds, cases)):
            chosen = choose_cluster(options.kubeconfig, options.context, settings.data)
            target = await opened.enter_async_context(live_cluster(*chosen))
            target = replace(target, skip_setup=options.skip_setup, skip_cleanup=options.skip_cleanup)
            cluster, in_lab = LiveCluster(target, on_leftover), bool(target.lab)
            opened.push_async_callback(cluster.clear)
            changes |= {"kubeconfig": target.kubeconfig, "context": None, "cluster": None}
        settings, recorder = settings.model_copy(update=changes), Recorder(options)
        snapshots = await opened.enter_async_context(SnapshotServer.start())
        carrier = await opened.enter_async_context(transport(settings))
        planner = Planner(settings, options, in_lab=in_lab)
        yield Engine(planner, settings, carrier, snapshots, cluster, recorder, options.vary)
        recorder.replace_mocks()
