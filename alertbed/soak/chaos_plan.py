"""Which faults a soak brings on, and when."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from alertbed.soak.options import SoakOptions
from alertbed.soak.own_disk import can_mount
from alertbed.soak.record import Component, Fault, StormPlan
from alertbed_core.errors import InputError
from alertbed_core.settings import Settings

_SECONDS_PER_KILL = 15
_ALERTS_IN_MEMORY = 20_000  # A larger storm's store is put in memory only if that is asked for by name.


@dataclass(frozen=True)
class PlannedKill:
    at: float
    part: Component
    pick: int  # Chooses among copies, streams or the model's faults.
    fault: Fault = Fault.KILL


def _fits(fault: Fault, part: Component) -> bool:
    return fault == Fault.KILL or part == Component.NATS or (fault == Fault.PAUSE and part != Component.MODEL)


def _pairs(parts: list[Component], faults: Sequence[Fault]) -> list[tuple[Component, Fault]]:
    return [(part, fault) for fault in faults for part in parts if _fits(fault, part)]


def plan_kills(
    parts: list[Component], count: int, seconds: float, seed: int, faults: Sequence[Fault] = (Fault.KILL,)
) -> list[PlannedKill]:
    """Spread over the storm. Each part meets each fault before any meets one a second time."""
    chance, planned_kills, pairs = random.Random(f"{seed} chaos"), [], _pairs(parts, faults)
    first_pick, deck = chance.randrange(60), pairs[:0]
    for index in range(count):
        deck = deck or chance.sample(pairs, len(pairs))
        at = seconds * (0.05 + 0.85 * (index + chance.random()) / count)
        part, fault = deck.pop()
        planned_kills.append(PlannedKill(at, part, first_pick + index // len(pairs), fault))
    return planned_kills


def _obstacle(fault: Fault, options: SoakOptions, settings: Settings, scratch: Path) -> str | None:
    if fault == Fault.CUT and options.nats_nodes == 1:
        return "it needs --nats-nodes 3 or 5"
    if fault == Fault.FILL:
        if settings.nats or not settings.data.is_relative_to(scratch):
            return "only a disk of the soak's own is filled, so leave out --data and --nats"
        if not can_mount():
            return "it needs Linux, and leave to run `unshare --map-root-user --mount`"
    return None


def _faults(options: SoakOptions, settings: Settings, scratch: Path, plan: StormPlan) -> list[Fault]:
    for fault in options.fault:
        if obstacle := _obstacle(fault, options, settings, scratch):
            raise InputError(f"--fault {fault}: {obstacle}.")
    if options.fault or not options.chaos:
        return list(dict.fromkeys(options.fault)) or [Fault.KILL]
    wanted = [fault for fault in Fault if fault != Fault.FILL or plan.alerts <= _ALERTS_IN_MEMORY]
    return [fault for fault in wanted if not _obstacle(fault, options, settings, scratch)]


def plan_chaos(
    options: SoakOptions, settings: Settings, scratch: Path, plan: StormPlan, warn: Callable[[str], object]
) -> list[PlannedKill]:
    if not options.wants_chaos:
        return []
    spared = {Component.NATS: bool(settings.nats), Component.MODEL: not (settings.model and settings.api_base)}
    parts = list(dict.fromkeys(options.kill)) or [part for part in Component if not spared.get(part)]
    if settings.model and not settings.api_base and not options.kill:
        warn("Chaos leaves the model alone. To break its endpoint too, name that with --api-base.")
    faults = _faults(options, settings, scratch, plan)
    for fault in options.fault:
        if not _pairs(parts, [fault]):
            raise InputError(f"--fault {fault}: it cannot happen to {' or '.join(parts)}. Change --kill.")
    count = options.kills or max(len(_pairs(parts, faults)), int(plan.seconds / _SECONDS_PER_KILL))
    return plan_kills(parts, count, plan.seconds, options.seed, faults)
