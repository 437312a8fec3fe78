"""One trial: a case's alert goes in by HTTP, like any other, and its verdict comes back."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import aiohttp

from alertbed.bed.supervisor import Bed
from alertbed.cases import Case
from alertbed.recordings import Recording
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_core.alerts import TRIAL_LABEL, Alert, digest, fingerprint, trial_of
from alertbed_core.bus.messages import FiledReport, FiledVerdict
from alertbed_core.bus.trials import TrialBrief, TrialCase
from alertbed_core.errors import BedError
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Toolsets
from alertbed_core.verdicts import Outcome, Verdict

_SPARE_SECONDS = 90  # Beyond the investigator's own time limit, for retries and grading.


def toolsets_key(toolsets: Toolsets) -> str:
    return digest({name: spec.model_dump(mode="json") for name, spec in toolsets.items()})


def _in_trial(alert: Alert, label: str) -> Alert:
    labels = alert.labels | {TRIAL_LABEL: label}
    return Alert(**alert.model_dump() | {"labels": labels, "fingerprint": fingerprint(labels)})


def _as_sent(alert: Alert) -> dict[str, Any]:
    fields = alert.model_dump(mode="json")
    renamed = {"starts_at": "startsAt", "ends_at": "endsAt", "generator_url": "generatorURL"}
    return {renamed.get(name, name): value for name, value in fields.items()}


class TrialSender:
    def __init__(
        self, bed: Bed, snapshots: SnapshotServer, http: aiohttp.ClientSession, settings: Settings, *, record: bool
    ) -> None:
        self._record = record
        self._bed = bed
        self._snapshots = snapshots
        self._http = http
        self._settings = settings
        self._awaited: dict[str, asyncio.Future[FiledVerdict]] = {}

    async def collect_verdicts(self, after: int) -> NoReturn:
        async for filed in self._bed.bus.verdicts.follow(after):
            if (waiter := self._awaited.get(filed.trial or "")) and not waiter.done():
                waiter.set_result(filed)
        raise BedError("The stream of verdicts ended.")

    async def send(self, case: Case, recording: Recording, model: str | None) -> tuple[Verdict, FiledReport | None]:
        label = secrets.token_hex(8)
        body = {
            "groupKey": recording.body.group_key,
            "alerts": [_as_sent(_in_trial(a, label)) for a in recording.body.alerts],
        }
        seconds = self._settings.timeout.total_seconds() + _SPARE_SECONDS
        if self._settings.judge != "none":
            seconds *= 2
        async with self._announced(case, recording, model, _in_trial(recording.graded, label)) as verdict:
            try:
                async with asyncio.timeout(seconds):
                    await self._post(body)
                    filed = await verdict
            except TimeoutError:
                reason = f"no verdict within {seconds:g} s"
                return Verdict(case=case.id, outcome=Outcome.INVESTIGATOR_ERROR, reason=reason), None
        return filed.verdict, await self._bed.bus.reports.get(filed.incident)

    @asynccontextmanager
    async def _announced(
        self, case: Case, recording: Recording, model: str | None, graded: Alert
    ) -> AsyncIterator[asyncio.Future[FiledVerdict]]:
        """Tells the worker and the grader each its own half, for the length of the trial."""
        bus, trial, snapshot = self._bed.bus, trial_of(graded.labels) or "", recording.snapshot
        live = self._settings.kubeconfig is not None
        brief = TrialBrief(
            cluster=self._snapshots.grant(snapshot) if snapshot else None,
            clock=now() if live else recording.clock,
            contract=case.contract,
            investigator=self._settings.investigator_name,
            model=model,
            live=live,
            tape=recording.cassette.tape if recording.cassette else None,
            record=self._record,
            runbooks=recording.runbooks,
            toolsets=toolsets_key(recording.toolsets),
            prometheus=recording.prometheus,
        )
        self._awaited[trial] = asyncio.get_running_loop().create_future()
        try:
            await bus.trial_briefs.create(trial, brief)
            await bus.trial_cases.create(trial, TrialCase(case=case.id, alert=graded.id))
            yield self._awaited[trial]
        finally:
            del self._awaited[trial]
        # Not when the run is being stopped: the worker would report the lost token as a failure.
        if brief.cluster:
            self._snapshots.revoke(brief.cluster)

    async def _post(self, body: dict[str, Any]) -> None:
        """Like Alertmanager, it tries again after a 5xx."""
        while True:
            async with self._http.post(self._bed.webhook, json=body) as response:
                if response.ok:
                    return
                if response.status < 500:
                    raise BedError(f"The receiver refused a trial's alert: {await response.text()}")
            await asyncio.sleep(0.5)
