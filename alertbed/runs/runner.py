"""Gives every case and repeat exactly one outcome."""

import secrets
import time
from collections.abc import Callable
from datetime import timedelta

import aiohttp

from alertbed.bed.supervisor import start_bed
from alertbed.cases import Case, Corpus
from alertbed.runs.record import Result, Run
from alertbed.runs.trials import Recording, TrialSender
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_core.bus.messages import FiledReport
from alertbed_core.errors import InputError
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of, map_bounded
from alertbed_core.verdicts import Outcome, Verdict

_PATIENCE = timedelta(seconds=30)  # A deployed bed waits out any outage of its model, but a run has to end.


def _for_trials(settings: Settings) -> Settings:
    """A run's bed hears only its own alerts, each trial's in one body, and reads no live cluster."""
    return settings.model_copy(
        update={
            "listen": "127.0.0.1:0",
            "webhook_token": secrets.token_hex(16),
            "group_wait": timedelta(0),
            "ignore": [],
            "kubeconfig": None,
            "max_outage": _PATIENCE if settings.max_outage is None else settings.max_outage,
            "log_level": settings.log_level if "log_level" in settings.model_fields_set else "warning",
        }
    )


def _why_skipped(case: Case) -> str:
    if case.file.skip:
        return case.file.skip_reason or "the case says so"
    if (case.folder / "manifest.yaml").exists() and not (case.folder / "snapshot").exists():
        return "it needs a live cluster: record it with `alertbed lab record`"
    if case.file.match and not (case.folder / "alert.json").exists():
        return "it has no alert.json, so it grades only live alerts"
    return ""


class Runner:
    def __init__(self, settings: Settings, run: Run, on_result: Callable[[Result], object]) -> None:
        self._settings = _for_trials(settings)
        self._run = run
        self._on_result = on_result
        self.input_errors: list[str] = []

    async def run(self, corpus: Corpus) -> None:
        started = time.monotonic()
        for broken in corpus.broken:
            self._settle_all(broken.id, None, Outcome.SETUP_ERROR, broken.error)
        trials = []
        for case in corpus.cases:
            if reason := _why_skipped(case):
                self._settle_all(case.id, case, Outcome.SKIPPED, reason)
                continue
            try:
                recording = Recording.read(case)
            except InputError as error:
                self._settle_all(case.id, case, Outcome.SETUP_ERROR, str(error))
            else:
                trials += [(case, recording, repeat) for repeat in range(1, self._run.repeats + 1)]
        if trials:
            await self._send(trials)
        self._run.results.sort(key=lambda result: (result.case, result.repeat))
        self._run.seconds = round(time.monotonic() - started, 2)

    async def _send(self, trials: list[tuple[Case, Recording, int]]) -> None:
        settings = self._settings
        headers = {"Authorization": f"Bearer {settings.webhook_token}"}
        async with (
            SnapshotServer.start() as snapshots,
            start_bed(settings) as bed,
            aiohttp.ClientSession(headers=headers) as http,
        ):
            sender = TrialSender(bed, snapshots, http, settings)

            async def send(trial: tuple[Case, Recording, int]) -> None:
                case, recording, repeat = trial
                self._settle(case, repeat, *await sender.send(case, recording))

            await first_of(
                bed.breakdown(),
                sender.collect_verdicts(after=await bed.bus.verdicts.last_revision()),
                map_bounded(send, trials, settings.concurrency),
            )

    def _settle_all(self, case_id: str, case: Case | None, outcome: Outcome, reason: str) -> None:
        if outcome == Outcome.SETUP_ERROR:
            self.input_errors.append(reason)
        for repeat in range(1, self._run.repeats + 1):
            self._settle(case, repeat, Verdict(case=case_id, outcome=outcome, reason=reason), None)

    def _settle(self, case: Case | None, repeat: int, verdict: Verdict, filed: FiledReport | None) -> None:
        result = Result(
            **dict(verdict),
            repeat=repeat,
            tags=case.file.tags if case else [],
            known_failure=bool(case and case.is_known_failure(self._run.investigator)),
            incident=filed.incident if filed else None,
            report=filed.report if filed else None,
        )
        self._run.results.append(result)
        self._on_result(result)
