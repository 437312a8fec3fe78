"""A soak from start to end: each case at rest, then the storm, then the reckoning."""

import asyncio
import gc
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import IO, NoReturn

from alertbed.ledger import alert_states, backlog
from alertbed.soak.audit import Audit
from alertbed.soak.chaos import Chaos
from alertbed.soak.measures import Timeline, memory_of
from alertbed.soak.options import SoakOptions
from alertbed.soak.playing import LOOKAHEAD_SECONDS, Play, Player
from alertbed.soak.preparing import Storm
from alertbed.soak.record import Account, Sample
from alertbed.soak.scenarios import Scenario
from alertbed.soak.sender import Sender
from alertbed.soak.storm import Slot, timetable
from alertbed.soak.thresholds import SENDER, accuracy_of, thresholds_of
from alertbed.soak.venue import Venue, open_venue
from alertbed.soak.watching import Watcher, note, patiently
from alertbed_cluster.snapshot.server import LoggedRequest, SnapshotServer
from alertbed_core.bus.link import TROUBLE
from alertbed_core.errors import BedError, InputError
from alertbed_core.settings import Settings
from alertbed_core.tasks import all_of, first_of, map_bounded, until

_AT_REST_AT_ONCE = 8
_FIRST_ANSWER_SECONDS = 30
IDLE_SAMPLES = 8  # With nothing waiting for this long, what is still missing will not come.


class Soaking:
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
        self._idle_samples = 0
        self._last_due = 0.0
        self._all_begun = False

    async def run(self, log: IO[bytes]) -> None:
        self._soak.interrupted = True
        async with (
            SnapshotServer.start(self._options.evidence, self._on_evidence_read) as snapshots,
            open_venue(self._options, self._settings, self._storm, log) as venue,
        ):
            with tempfile.TemporaryFile("w+") as spool:
                watcher, audit = Watcher(venue.bus, self._soak), Audit(venue.bus, self._settings, self._soak, spool)
                player = Player(venue.bus, self._settings, snapshots, watcher, audit, venue.target.labels)
                await watcher.skip_the_past()
                gc.freeze()  # Scanning every snapshot again and again would make the sender late.
                try:
                    breakdown = [venue.bed.breakdown()] if venue.bed else []
                    await first_of(self._phases(venue, player), watcher.run(), *breakdown)
                    self._soak.interrupted = False
                finally:
                    self._conclude(audit)

    def _on_evidence_read(self, _: LoggedRequest) -> None:
        self._evidence_was_read = True

    async def _phases(self, venue: Venue, player: Player) -> None:
        lease = self._options.duration + self._options.max_drain + timedelta(minutes=1)
        async with Sender.start(venue.target, at_rest := Account(), lease) as sender:
            await first_of(self._rest(player, sender), self._refuse_silence(sender, at_rest))
        self._soak.account.reports = 0
        async with Sender.start(venue.target, self._soak.account, lease) as sender:
            try:
                await self._weather(venue, player, sender)
            finally:
                self._soak.acceptance = sender.acceptance.percentiles()
                self._soak.sender_lateness = sender.lateness.percentiles()
        ledger = await patiently(lambda: alert_states(venue.bus, self._settings))
        await player.give_up_on(list(player.under_way), ledger)
        player.audit.reconcile(ledger, self._settings.retention)
        if self._soak.account.accepted < self._soak.account.alerts:
            note(self._soak, sender.last_trouble)

    async def _refuse_silence(self, sender: Sender, account: Account) -> None:
        await asyncio.sleep(_FIRST_ANSWER_SECONDS)
        if not account.accepted:
            raise BedError(f"No alert was accepted in {_FIRST_ANSWER_SECONDS} s: {sender.last_trouble}")
        await asyncio.Event().wait()

    async def _rest(self, player: Player, sender: Sender) -> None:
        """Each case as it was recorded, so few at a time that none has to wait."""

        async def try_once(scenario: Scenario) -> None:
            sizes = [len(fault.alerts) for fault in scenario.faults if fault.case]
            play = await player.announce(Slot(0, "steady", scenario, sizes))
            try:
                async with asyncio.timeout(patience):
                    await player.play(play, sender, time.monotonic())
            except TimeoutError:
                hint = " Is --nats that deployment's, and are its services running?" if self._options.to else ""
                raise BedError(f"Even at rest, {scenario.case.id} got no verdict in {patience:g} s.{hint}") from None
            if not play.posted.accepted:
                raise InputError(f"The alert of {scenario.case.id} was refused: {sender.last_trouble}")
            player.let_go(play)
            await sender.withdraw(play.trial)
            for line, outcome, _ in await player.audit.outcomes(play.trial, play.members, play.answers.by_incident):
                line.at_rest[outcome] = line.at_rest.get(outcome, 0) + 1

        patience = max(self._options.max_drain, timedelta(minutes=2)).total_seconds()
        trials = self._storm.used * self._options.rest_repeats
        self._tell(f"Trying {self._soak.setup.cases} cases at rest.")
        await map_bounded(try_once, trials, min(self._settings.concurrency, _AT_REST_AT_ONCE))
        if self._options.to and not self._evidence_was_read and any(one.recording.snapshot for one in trials):
            raise InputError(
                f"No investigator read the evidence, which is served at {player.snapshots.url}. "
                "Name an address that the deployment can reach with --evidence HOST:PORT."
            )
        if cost := self._soak.cost:
            expected = cost / self._soak.account.reports * self._soak.plan.incidents
            self._tell(f"That cost ${cost:,.2f}. At that rate, the storm will cost ${expected:,.2f}.")

    async def _weather(self, venue: Venue, player: Player, sender: Sender) -> None:
        plan, slots = self._soak.plan, timetable(self._soak.plan, self._storm.scenarios)
        self._tell(f"Sending {plan.alerts:,} alerts in {plan.incidents:,} incidents over {plan.seconds:g} s.")
        opening = []
        while (slot := next(slots, None)) and slot.at < LOOKAHEAD_SECONDS:
            opening.append(slot)
        announced = await map_bounded(player.announce, opening, 32)
        start = time.monotonic()

        async def see_through(slot: Slot, play: Play | None) -> None:
            play = play or await player.announce(slot)
            self._last_due = max(self._last_due, slot.at + max(one.after for one in play.trial.notifications()))
            await player.play(play, sender, start + slot.at)
            await player.finish(play)
            await sender.withdraw(play.trial)

        async def play_all(later: Slot | None) -> None:
            try:
                async with asyncio.TaskGroup() as trials:
                    announced.reverse()
                    while announced:  # Emptied, so that a finished trial leaves memory.
                        trials.create_task(see_through(announced[-1].trial.slot, announced.pop()))
                    while later:
                        await asyncio.sleep(start + later.at - LOOKAHEAD_SECONDS - time.monotonic())
                        trials.create_task(see_through(later, None))
                        later = next(slots, None)
                    self._all_begun = True
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

        async def storm() -> None:
            gave_up = await first_of(play_all(slot), self._hopeless(venue, player, start))
            self._soak.seconds = round((time.monotonic() if gave_up else player.last_finished) - start, 2)
            self._soak.drain_seconds = round(max(0, self._soak.seconds - self._last_due), 2)

        blows = []
        if venue.bed:
            downtime, ack_wait = self._options.downtime.total_seconds(), self._settings.ack_wait.total_seconds()
            chaos = Chaos(venue.bed, venue.relay, downtime, ack_wait, self._soak.kills)
            blows = [chaos.run(self._storm.blows, start)]
        await first_of(all_of(storm(), *blows), self._sample_for_ever(venue, player.audit, start))
        self._soak.samples.append(await self._sample(venue, player.audit, start))

    async def _hopeless(self, venue: Venue, player: Player, start: float) -> bool:
        """Returns once the storm's time to drain is up, or the bed has plainly done all that it will."""

        async def is_over() -> bool:
            is_sent = self._all_begun and all(play.is_sent for play in player.under_way)
            # An Alertmanager may still hold alerts that the bed has not seen.
            if not is_sent or venue.target.is_alertmanager or time.monotonic() - player.last_finished < 1:
                self._idle_samples = 0
            late = time.monotonic() - start - max(self._last_due, self._soak.plan.seconds)
            return self._idle_samples >= IDLE_SAMPLES or late > self._options.max_drain.total_seconds()

        return await until(is_over, 0.5)

    async def _sample_for_ever(self, venue: Venue, audit: Audit, start: float) -> NoReturn:
        timeline = Timeline(self._soak.samples)
        while True:
            timeline.add(await self._sample(venue, audit, start))
            await asyncio.sleep(1 - (time.monotonic() - start) % 1)

    async def _sample(self, venue: Venue, audit: Audit, start: float) -> Sample:
        soak, waiting = self._soak, None
        with suppress(*TROUBLE):
            async with asyncio.timeout(3 if venue.bus.client.is_connected else 0):
                found = await backlog(venue.bus)
            waiting = found.bodies + found.incidents + found.reports
        self._idle_samples = self._idle_samples + 1 if waiting == 0 else 0
        processes = venue.bed.processes if venue.bed else {}
        pids = {name: process.pid for name, process in processes.items() if process.returncode is None}
        sample = Sample(
            at=round(time.monotonic() - start, 2),
            sent=soak.account.alerts,
            accepted=soak.account.accepted,
            backlog=waiting,
            reports=soak.account.reports,
            graded=audit.graded,
            correct=audit.correct,
            memory=memory_of(pids | {SENDER: os.getpid()}),
            load=round(os.getloadavg()[0], 1),
        )
        soak.peak_backlog = max(soak.peak_backlog, waiting or 0)
        soak.peak_memory |= {name: max(size, soak.peak_memory.get(name, 0)) for name, size in sample.memory.items()}
        self._on_sample(sample)
        return sample

    def _conclude(self, audit: Audit) -> None:
        soak = self._soak
        soak.cases = sorted(audit.lines.values(), key=lambda line: (line.case, line.beside or ""))
        soak.accuracy = accuracy_of(soak.cases)
        soak.time_to_correct = audit.time_to_correct.percentiles()
        if not soak.interrupted:
            soak.thresholds = thresholds_of(soak, self._options)
            if not soak.accuracy.at_rest.k:
                note(soak, "No case passed at rest, so the storm says nothing about accuracy.")
