"""A soak from start to end: each case at rest, then the storm, then the audit."""

import asyncio
import gc
import math
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from typing import IO, NoReturn

from alertbed.services.ledger import alert_states
from alertbed.soak.audit import Audit, accuracy_of, thresholds_of
from alertbed.soak.bed import SoakBed, open_bed
from alertbed.soak.chaos import Chaos
from alertbed.soak.options import SoakOptions
from alertbed.soak.phases import StormPhase, try_at_rest
from alertbed.soak.record import Sample
from alertbed.soak.sampling import Sampler
from alertbed.soak.sender import Sender
from alertbed.soak.storm import Storm
from alertbed.soak.timetable import timetable
from alertbed.soak.tracker import Tracker
from alertbed.soak.watcher import Watcher, note, patiently
from alertbed.text import counted
from alertbed_cluster.snapshot.server import LoggedRequest, SnapshotServer
from alertbed_core.bus.health import risk_to_replicas
from alertbed_core.errors import InputError
from alertbed_core.settings import Settings
from alertbed_core.tasks import all_of, first_of


class SoakRunner:
    """Fills in the storm's record, so that what was found is there even if this is cancelled."""

    def __init__(
        self,
        options: SoakOptions,
        settings: Settings,
        storm: Storm,
        tell: Callable[[str], object],
        on_sample: Callable[[Sample], object],
    ) -> None:
        self._options = options
        self._settings = settings
        self._storm = storm
        self._soak = storm.soak
        self._tell = tell
        self._on_sample = on_sample
        self._evidence_was_read = False

    async def run(self, log: IO[bytes]) -> None:
        self._soak.interrupted = True
        async with (
            SnapshotServer.start(self._options.evidence, self._on_evidence_read) as snapshots,
            open_bed(self._options, self._settings, self._storm, log, self._tell) as bed,
        ):
            with tempfile.TemporaryFile("w+") as spool:
                watcher, audit = Watcher(bed.bus, self._soak), Audit(bed.bus, self._settings, self._soak, spool)
                tracker = Tracker(bed.bus, self._settings, snapshots, watcher, audit, bed.labels)
                await watcher.skip_the_past()
                gc.freeze()  # Scanning every snapshot again and again would make the sender late.
                try:
                    breakdown = [bed.own.breakdown()] if bed.own else []
                    await first_of(self._phases(bed, tracker), watcher.run(), self._mind_the_cost(watcher), *breakdown)
                    self._soak.interrupted = False
                finally:
                    self._conclude(audit)

    def _on_evidence_read(self, _: LoggedRequest) -> None:
        self._evidence_was_read = True

    async def _mind_the_cost(self, watcher: Watcher) -> NoReturn:
        """A worker knows only what it has spent itself since it started, and a deployment's has another cap."""
        cap = self._settings.max_cost_per_run or math.inf
        while watcher.known_cost <= cap:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        raise InputError(
            f"The soak was stopped: it has cost ${watcher.known_cost:,.2f}, and max_cost_per_run is ${cap:,.2f}."
        )

    async def _phases(self, bed: SoakBed, tracker: Tracker) -> None:
        await self._rest_phase(bed, tracker)
        lease = self._options.duration + self._options.max_drain + timedelta(minutes=1)
        sender, bed.client.retries = Sender(bed.client, self._soak.account, lease), 0
        try:
            await self._storm_phase(bed, tracker, sender)
        finally:
            self._soak.account.retries = bed.client.retries
            self._soak.acceptance = sender.acceptance.percentiles()
            self._soak.sender_lateness = sender.lateness.percentiles()
        ledger = await patiently(lambda: alert_states(bed.bus, self._settings))
        await tracker.give_up_on(list(tracker.under_way), ledger)
        tracker.audit.reconcile(ledger, self._settings.retention)
        if self._soak.account.accepted < self._soak.account.alerts:
            note(self._soak, bed.client.last_trouble)

    async def _rest_phase(self, bed: SoakBed, tracker: Tracker) -> None:
        soak, used = self._soak, self._storm.used
        self._tell(f"Trying {counted(soak.setup.cases, 'case')} at rest.")
        await try_at_rest(used, tracker, bed.client, self._options)
        if self._options.to and not self._evidence_was_read and any(one.recording.snapshot for one in used):
            raise InputError(
                f"No investigator read the evidence, which is served at {tracker.snapshots.url}. "
                "Name an address that the deployment can reach with --evidence HOST:PORT."
            )
        at_rest = accuracy_of(list(tracker.audit.lines.values())).at_rest
        self._tell(f"At rest, {at_rest.k} of {at_rest.n} passed.")
        if soak.cost:
            expected = soak.cost / soak.account.reports * soak.plan.incidents
            self._tell(f"That cost ${soak.cost:,.2f}. At that rate, the storm will cost ${expected:,.2f}.")
        soak.account.reports = 0

    async def _storm_phase(self, bed: SoakBed, tracker: Tracker, sender: Sender) -> None:
        soak, plan = self._soak, self._soak.plan
        if risk := await risk_to_replicas(bed.bus):
            self._tell(f"{risk}. Prefer a current NATS.")
        self._tell(f"Sending {plan.alerts:,} alerts in {plan.incidents:,} incidents over {plan.seconds:g} s.")
        sampler = Sampler(soak, bed, tracker.audit, self._on_sample)
        phase = StormPhase(timetable(plan, self._storm.scenarios), tracker, sender, sampler)
        await phase.announce_the_opening()
        start = time.monotonic()
        work = [phase.run(start, self._options.max_drain.total_seconds())]
        if bed.own:
            downtime, ack_wait = self._options.downtime.total_seconds(), self._settings.ack_wait.total_seconds()
            work.append(Chaos(bed, downtime, ack_wait, soak.kills).run(self._storm.planned_kills, start))
        await first_of(all_of(*work), sampler.run(start))
        soak.samples.append(await sampler.sample(start))

    def _conclude(self, audit: Audit) -> None:
        soak = self._soak
        soak.cases = sorted(audit.lines.values(), key=lambda line: (line.case, line.beside or ""))
        soak.accuracy = accuracy_of(soak.cases)
        soak.time_to_correct = audit.time_to_correct.percentiles()
        if not soak.interrupted:
            soak.thresholds = thresholds_of(soak, self._options)
            if not soak.accuracy.at_rest.k:
                note(soak, "No case passed at rest, so the storm says nothing about accuracy.")
