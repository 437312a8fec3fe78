"""The transport through a bed of its own: a trial's alert goes in by HTTP, like any other."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import NoReturn

from yarl import URL

from alertbed.services.bed import start_bed
from alertbed.services.webhook_client import RefusedError, WebhookClient, authorization_for, in_webhook_form
from alertbed.trials.plan import TrialPlan
from alertbed_core.alerts import TRIAL_LABEL, Alert, fingerprint, trial_of
from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import FiledReport, FiledVerdict
from alertbed_core.bus.trials import TrialBrief, TrialCase
from alertbed_core.errors import BedError
from alertbed_core.processes import end_group
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of, until
from alertbed_core.trial_setup import TrialSetup
from alertbed_core.verdicts import Verdict


def for_own_bed(settings: Settings, group_wait: timedelta) -> Settings:
    """A bed that is started for trials hears only their alerts, and is quiet unless the user sets a log level."""
    quiet = {} if "log_level" in settings.model_fields_set else {"log_level": "warning"}
    private = {"listen": "127.0.0.1:0", "webhook_token": secrets.token_hex(16), "ignore": []}
    return settings.model_copy(update={**quiet, **private, "group_wait": group_wait})


def _in_trial(alert: Alert, label: str) -> Alert:
    labels = alert.labels | {TRIAL_LABEL: label}
    return Alert(**alert.model_dump() | {"labels": labels, "fingerprint": fingerprint(labels)})


class Pipeline:
    _bus: Bus
    _client: WebhookClient

    def __init__(self, settings: Settings) -> None:
        self._settings = for_own_bed(settings, timedelta(0))  # Each trial's alerts come in one body.
        self._awaited: dict[str, asyncio.Future[FiledVerdict]] = {}

    async def serve(self, setups: list[TrialSetup], work: Callable[[], Awaitable[None]]) -> None:
        async with (
            start_bed(self._settings, setups, fork_services=True) as bed,
            WebhookClient([url := URL(bed.webhook)], authorization_for(url, self._settings)) as self._client,
        ):
            self._bus = bed.bus
            try:
                await first_of(bed.breakdown(), self._collect_verdicts(await bed.bus.verdicts.last_revision()), work())
            except asyncio.CancelledError:
                # Nobody waits for the work in hand any more, and a model would be paid for it.
                end_group(bed.processes["investigator"])
                raise

    async def _collect_verdicts(self, after: int) -> NoReturn:
        async for filed in self._bus.verdicts.follow(after):
            if (waiter := self._awaited.pop(filed.trial or "", None)) and not waiter.done():
                waiter.set_result(filed)
        raise BedError("The stream of verdicts ended.")

    async def investigate(self, plan: TrialPlan, brief: TrialBrief) -> tuple[FiledReport, Verdict | None]:
        bus, recording, label = self._bus, plan.recording, secrets.token_hex(8)
        graded = _in_trial(recording.graded, label)
        incident = recording.graded_incident(self._settings)
        alerts = [in_webhook_form(_in_trial(alert, label)) for alert in incident.alerts]
        trial, verdict = trial_of(graded.labels) or "", None
        await bus.trial_briefs.create(trial, brief)
        if plan.names:  # The grader service has the case under its old names, so it is given no alert to grade.
            await bus.trial_cases.create(trial, TrialCase(case=plan.case.id, alert=""))
        elif not plan.case.dialogue:  # A conversation is graded only as a whole.
            verdict = self._awaited[trial] = asyncio.get_running_loop().create_future()
            await bus.trial_cases.create(trial, TrialCase(case=plan.case.id, alert=graded.id))
        try:
            await self._client.post(lambda: {"groupKey": recording.body.group_key, "alerts": alerts})
        except RefusedError as refusal:
            raise BedError(f"The receiver refused a trial's alert: {refusal}") from None
        found = await (verdict or until(lambda: bus.alerts.get(graded.id)))
        filed = await until(lambda: bus.reports.get(found.incident))
        return filed, found.verdict if isinstance(found, FiledVerdict) else None

    async def amend(self, filed: FiledReport, verdict: Verdict) -> None:
        incident = filed.incident
        final = FiledVerdict(
            incident=incident.id, title=incident.title, trial=filed.trial, verdict=verdict, round=filed.round
        )
        await self._bus.verdicts.update(incident.id, lambda _: final)


@asynccontextmanager
async def through_pipeline(settings: Settings) -> AsyncIterator[Pipeline]:
    yield Pipeline(settings)
