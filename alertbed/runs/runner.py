"""Gives every case, model and repeat exactly one outcome, from the first moment of a run."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from datetime import timedelta

import aiohttp

from alertbed.bed.supervisor import start_bed
from alertbed.cases import Case, Corpus
from alertbed.recordings import CASSETTE_FILE, Recording, save_cassette, toolsets_of
from alertbed.runs.live import live_cluster, live_recording, why_not_live
from alertbed.runs.record import Run
from alertbed.runs.results import Evidence, Result
from alertbed.runs.trials import TrialSender, toolsets_key
from alertbed_cluster.seeding.target import Target
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_core.bus.messages import FiledReport
from alertbed_core.cassettes import Cassette, question
from alertbed_core.errors import InputError
from alertbed_core.processes import end_group
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of, map_bounded
from alertbed_core.toolsets import Toolsets
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_grader.hooks.session import hook_session
from alertbed_grader.judges.choice import check_judge
from alertbed_investigator.choice import check_investigator

_PATIENCE = timedelta(minutes=1)  # A deployed bed waits out any outage of its model, but a run has to end.


def settings_for(run: Run, settings: Settings) -> Settings:
    """The settings, with what the run has fixed for itself."""
    fixed = {"investigator": run.investigator, "model": run.contenders[0], "judge": run.judge}
    planned = {"cases": run.plan.cases, "kubeconfig": run.plan.kubeconfig, "context": run.plan.context}
    return settings.model_copy(update=fixed | planned | {"api_base": settings.api_base or run.plan.api_base})


def _for_trials(settings: Settings) -> Settings:
    """A run's bed hears only its own alerts, and each trial's come in one body."""
    return settings.model_copy(
        update={
            "listen": "127.0.0.1:0",
            "webhook_token": secrets.token_hex(16),
            "group_wait": timedelta(0),
            "ignore": [],
            "max_outage": _PATIENCE if settings.max_outage is None else settings.max_outage,
            "log_level": settings.log_level if "log_level" in settings.model_fields_set else "warning",
        }
    )


def planned_results(run: Run, corpus: Corpus) -> list[Result]:
    return [
        Result(
            case=case, model=model, repeat=repeat, outcome=Outcome.SETUP_ERROR, reason="not finished", unfinished=True
        )
        for case in sorted([*(case.id for case in corpus.cases), *(case.id for case in corpus.broken)])
        for model in run.contenders
        for repeat in range(1, run.repeats + 1)
    ]


def _why_skipped(case: Case, live: bool, target: Target | None) -> str:
    has = {path.name for path in case.folder.iterdir()}
    if case.file.skip:
        return case.file.skip_reason or "the case says so"
    if target:
        return why_not_live(case, target)
    if case.file.seeds_anything(case.folder) and not live and not has & {"snapshot", CASSETTE_FILE}:
        return "it needs a live cluster: use --live, or record it with `alertbed lab record`"
    if case.file.match and "alert.json" not in has:
        return "it has no alert.json, so it grades only live alerts"
    return ""


class Runner:
    """Finishes the unfinished results of a run, in place."""

    def __init__(self, settings: Settings, run: Run, on_result: Callable[[Result], object], *, record: bool) -> None:
        check_investigator(settings)
        check_judge(settings)
        self._settings = _for_trials(settings)
        self._run = run
        self._on_result = on_result
        self._record = record
        self._target: Target | None = None
        self._cases: dict[str, Case] = {}
        self._recordings: dict[str, Recording] = {}
        self._toolsets: dict[str, Toolsets] = {}
        self._cassettes: dict[str, Cassette] = {}
        self.input_errors: list[str] = []

    async def finish(self, corpus: Corpus) -> None:
        started = time.monotonic()
        plan = self._run.plan
        try:
            async with AsyncExitStack() as opened:
                if plan.live and plan.context:
                    self._target = await opened.enter_async_context(live_cluster(plan.kubeconfig, plan.context))
                    only = {"kubeconfig": self._target.kubeconfig, "context": None, "cluster": None}
                    self._settings = self._settings.model_copy(update=only)
                await self._finish(corpus)
        finally:
            self._run.seconds = round(self._run.seconds + time.monotonic() - started, 2)

    async def _finish(self, corpus: Corpus) -> None:
        for broken in corpus.broken:
            self._settle_case(broken.id, Outcome.SETUP_ERROR, broken.error)
        waiting = {result.case for result in self._run.unfinished}
        for case in corpus.cases:
            if case.id in waiting:
                self._prepare(case)
        if trials := [result for result in self._run.unfinished if result.case in self._cases]:
            await self._send(trials)
        self.input_errors += [f"The case {case} is gone." for case in {r.case for r in self._run.unfinished}]

    def _prepare(self, case: Case) -> None:
        live = self._settings.kubeconfig is not None
        for result in self._run.unfinished:
            if result.case == case.id:
                result.describe(case, self._run.investigator)
        if reason := _why_skipped(case, live, self._target):
            self._settle_case(case.id, Outcome.SKIPPED, reason)
            return
        try:
            toolsets = toolsets_of(case)
            if not self._target:
                cassettes = self._run.plan.prefer_cassettes
                self._recordings[case.id] = Recording.read(case, live=live, prefer_cassette=cassettes)
        except InputError as error:
            self._settle_case(case.id, Outcome.SETUP_ERROR, str(error))
        else:
            self._cases[case.id], self._toolsets[toolsets_key(toolsets)] = case, toolsets

    def _settle_case(self, case: str, outcome: Outcome, reason: str) -> None:
        results = [result for result in self._run.unfinished if result.case == case]
        if results and outcome == Outcome.SETUP_ERROR:
            self.input_errors.append(reason)
        for result in results:
            result.take(Verdict(case=case, outcome=outcome, reason=reason))
            self._on_result(result)

    async def _send(self, trials: list[Result]) -> None:
        settings = self._settings
        at_once = 1 if self._target else settings.concurrency  # Faults would meet in the one cluster.
        async with (
            SnapshotServer.start() as snapshots,
            start_bed(settings, self._toolsets) as bed,
            aiohttp.ClientSession(headers={"Authorization": f"Bearer {settings.webhook_token}"}) as http,
        ):
            sender = TrialSender(bed, snapshots, http, settings, record=self._record)
            try:
                await first_of(
                    bed.breakdown(),
                    sender.collect_verdicts(after=await bed.bus.verdicts.last_revision()),
                    map_bounded(lambda result: self._try(sender, result), trials, at_once),
                )
            except asyncio.CancelledError:
                # Nobody waits for the work in hand any more, and a model would be paid for it.
                end_group(bed.processes["investigator"])
                raise

    async def _try(self, sender: TrialSender, result: Result) -> None:
        case = self._cases[result.case]
        if not self._target:
            await self._investigate(sender, result, case, self._recordings[case.id])
            return
        try:
            async with live_recording(self._target, case) as recording:
                await self._investigate(sender, result, case, recording)
        except InputError as error:
            if result.unfinished:
                result.take(Verdict(case=case.id, outcome=Outcome.SETUP_ERROR, reason=str(error)))
                self._on_result(result)
            else:  # The verdict stands, but the user must hear that the cluster was not cleaned up.
                self.input_errors.append(str(error))

    async def _investigate(self, sender: TrialSender, result: Result, case: Case, recording: Recording) -> None:
        filed = None
        async with hook_session(case.answer_key, self._settings.hook_timeout) as hook:
            if not (verdict := await hook.before()):
                verdict, filed = await sender.send(case, recording, result.model)
            if filed:
                verdict = await hook.after(verdict, filed.report, filed.incident.title)
        result.take(verdict)
        result.evidence = self._evidence(recording)
        if filed:
            result.incident, result.report = filed.incident, filed.report
            self._keep_tape(case, recording, filed)
        self._on_result(result)

    def _evidence(self, recording: Recording) -> Evidence:
        if self._settings.kubeconfig:
            return "live"
        return "snapshot" if recording.snapshot else "cassette" if recording.cassette else "no"

    def _keep_tape(self, case: Case, recording: Recording, filed: FiledReport) -> None:
        """A run's repeats and models add up to one cassette. A trial that read nothing replaces no cassette."""
        if not (filed.tape and filed.tape.calls) or recording.cassette or filed.report.stop_reason == "error":
            return
        cassette = self._cassettes.setdefault(
            case.id,
            Cassette(
                clock=now() if self._settings.kubeconfig else recording.clock,
                origin=f"{self._evidence(recording)} evidence",
                investigator=self._run.investigator,
                model=filed.report.model,
                prompts_hash=filed.report.prompts_hash,
                tape=filed.tape,
            ),
        )
        calls = {question(call.tool, call.arguments): call for call in (*cassette.tape.calls, *filed.tape.calls)}
        cassette.tape.calls = list(calls.values())
        save_cassette(case, cassette)
