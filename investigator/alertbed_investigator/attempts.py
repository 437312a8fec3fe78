"""One attempt at a problem, with the investigator and the evidence that its trial names. It needs no NATS."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.trials import TrialBrief
from alertbed_core.cassettes import Tape
from alertbed_core.problem import Problem
from alertbed_core.reports import Report, Usage
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Toolsets
from alertbed_investigator.choice import BUILT_IN, load_investigator
from alertbed_investigator.investigation import Investigator, investigate
from alertbed_investigator.llm.budget import Wallet
from alertbed_investigator.outside.agent import OutsideInvestigator
from alertbed_investigator.sources import Sources
from alertbed_investigator.tools.tapes import record


class Attempts:
    def __init__(
        self, settings: Settings, trial_toolsets: Mapping[str, Toolsets], wallet: Wallet | None = None
    ) -> None:
        self._settings = settings
        self._wallet = wallet or Wallet(settings)
        self._investigators: dict[tuple[str, str | None], Investigator] = {}
        self._own = self._built_in(settings) if settings.investigator_name in BUILT_IN else load_investigator(settings)
        self._sources = Sources(settings, trial_toolsets)

    def _investigator(self, settings: Settings) -> Investigator | None:
        """A brief is a message, so it can choose no program but the one that this worker was started with."""
        if settings.investigator_name in BUILT_IN:
            return self._built_in(settings)
        if settings.investigator_name != self._settings.investigator_name:
            return None
        return replace(self._own, model=settings.model) if isinstance(self._own, OutsideInvestigator) else self._own

    def _built_in(self, settings: Settings) -> Investigator:
        choice = (settings.investigator_name, settings.model)
        if choice not in self._investigators:
            self._investigators[choice] = load_investigator(settings, self._wallet)
        return self._investigators[choice]

    async def start(self, cleanup: AsyncExitStack, bus: Bus | None = None) -> None:
        """With a bus, all workers share one hourly budget."""
        self._wallet.shared = bus.spending if bus else None
        await self._sources.connect(cleanup)
        if isinstance(self._own, OutsideInvestigator):
            await self._own.agent.start(cleanup, bus)

    async def attempt(self, problem: Problem, brief: TrialBrief | None, usage: Usage) -> tuple[Report, Tape | None]:
        settings = self._settings
        if brief:
            settings = settings.model_copy(update={"investigator": brief.investigator, "model": brief.model})
        if not (investigator := self._investigator(settings)):
            detail = (
                f"this worker was started with {self._settings.investigator_name}, not {settings.investigator_name}"
            )
            return Report(stop_reason="error", stop_detail=detail), None
        async with AsyncExitStack() as opened:
            toolbox = await self._sources.toolbox(problem, brief, opened)
            toolbox.usage = usage  # Budgets count what earlier attempts spent.
            report = await investigate(investigator, problem, toolbox, settings.timeout)
        return report, record(toolbox) if brief and brief.record else None
