"""One trial: a case's alert goes in by HTTP, like any other, and its verdict comes back."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import aiohttp

from alertbed.bed.supervisor import Bed
from alertbed.cases import Case
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.alerts import TRIAL_LABEL, Alert, fingerprint, trial_of
from alertbed_core.bus.messages import FiledReport, FiledVerdict, TrialBrief, TrialCase
from alertbed_core.errors import BedError, InputError
from alertbed_core.files import read_json
from alertbed_core.matchers import matches
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Outcome, Verdict
from alertbed_receiver.bodies import NotAlertsError, parse_body

_SPARE_SECONDS = 90  # Beyond the investigator's own time limit, for retries and grading.


@dataclass(frozen=True)
class Recording:
    """What a case's folder holds for the investigator."""

    alerts: list[Alert]
    group_key: str
    graded: Alert
    snapshot: Snapshot | None

    @classmethod
    def read(cls, case: Case) -> "Recording":
        path = case.folder / "alert.json"
        try:
            body = parse_body(json.dumps(read_json(path)), now())
        except NotAlertsError as error:
            raise InputError(f"{path}: {error}") from None
        if body.rejected:
            raise InputError(f"{path}: {body.rejected[0].reason}")
        firing = [alert for alert in body.alerts if alert.status == "firing"]
        if not firing:
            raise InputError(f"{path}: no alert in it is firing, so nothing would be investigated")
        # Where one fault raises several incidents, `match` says which is graded.
        graded = next((alert for alert in firing if matches(case.file.match or {}, alert.labels)), firing[0])
        snapshot = Snapshot(case.folder / "snapshot") if (case.folder / "snapshot").exists() else None
        if snapshot:
            snapshot.check()
        return cls(body.alerts, body.group_key, graded, snapshot)


def _in_trial(alert: Alert, label: str) -> Alert:
    labels = alert.labels | {TRIAL_LABEL: label}
    return Alert(**alert.model_dump() | {"labels": labels, "fingerprint": fingerprint(labels)})


def _as_sent(alert: Alert) -> dict[str, Any]:
    fields = alert.model_dump(mode="json")
    renamed = {"starts_at": "startsAt", "ends_at": "endsAt", "generator_url": "generatorURL"}
    return {renamed.get(name, name): value for name, value in fields.items()}


class TrialSender:
    def __init__(self, bed: Bed, snapshots: SnapshotServer, http: aiohttp.ClientSession, settings: Settings) -> None:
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

    async def send(self, case: Case, recording: Recording) -> tuple[Verdict, FiledReport | None]:
        label = secrets.token_hex(8)
        body = {
            "groupKey": recording.group_key,
            "alerts": [_as_sent(_in_trial(a, label)) for a in recording.alerts],
        }
        seconds = self._settings.timeout.total_seconds() + _SPARE_SECONDS
        async with self._announced(case, recording, _in_trial(recording.graded, label)) as verdict:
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
        self, case: Case, recording: Recording, graded: Alert
    ) -> AsyncIterator[asyncio.Future[FiledVerdict]]:
        """Tells the worker and the grader each its own half, for the length of the trial."""
        bus, trial, snapshot = self._bed.bus, trial_of(graded.labels) or "", recording.snapshot
        brief = TrialBrief(
            cluster=self._snapshots.grant(snapshot) if snapshot else None,
            clock=snapshot.index.recorded_at if snapshot else graded.starts_at,
            contract=case.contract,
            investigator=self._settings.investigator_name,
            model=self._settings.model,
        )
        self._awaited[trial] = asyncio.get_running_loop().create_future()
        try:
            await bus.trial_briefs.create(trial, brief)
            await bus.trial_cases.create(trial, TrialCase(case=case.id, alert=graded.id))
            yield self._awaited[trial]
        finally:
            del self._awaited[trial]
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
