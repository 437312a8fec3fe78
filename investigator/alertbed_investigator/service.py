"""The investigator service: gives each attempt its evidence, and runs the worker."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace

from alertbed_core.bus.consumer import Consumer
from alertbed_core.bus.messages import TrialBrief
from alertbed_core.cassettes import Tape
from alertbed_core.problem import Problem
from alertbed_core.reports import Report, Usage
from alertbed_core.service import Context
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Toolsets
from alertbed_investigator.choice import load_investigator
from alertbed_investigator.investigation import Investigator, investigate
from alertbed_investigator.llm.budget import Wallet
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.library import Library
from alertbed_investigator.tools.tapes import play, record
from alertbed_investigator.tools.toolbox import Toolbox
from alertbed_investigator.worker import Worker


class InvestigatorService:
    sets_stream_limits = False

    def __init__(self, settings: Settings, trial_toolsets: Mapping[str, Toolsets]) -> None:
        self.address = settings.health_listen
        self._settings = settings
        self._wallet = Wallet(settings)
        self._investigators: dict[tuple[str, str | None], Investigator] = {}
        self._investigator(settings)
        self._library = Library(settings)
        self._trial_libraries = {key: Library(settings, own) for key, own in trial_toolsets.items()}
        self._live = Cluster()

    def _investigator(self, settings: Settings) -> Investigator:
        choice = (settings.investigator_name, settings.model)
        if choice not in self._investigators:
            self._investigators[choice] = load_investigator(settings, self._wallet)
        return self._investigators[choice]

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        settings = self._settings
        self._wallet.shared = context.bus.spending
        if settings.kubeconfig:
            self._live = await context.cleanup.enter_async_context(Cluster.live(settings.kubeconfig, settings.context))
        worker = Worker(context.bus, settings, self._attempt, context.metrics)
        tickets = Consumer(
            context.bus.tickets, "investigator", worker.handle,
            concurrency=settings.concurrency, ack_wait=settings.ack_wait,
        )  # fmt: skip
        return lambda: tickets.run(context.stop)

    async def _attempt(self, problem: Problem, brief: TrialBrief | None, usage: Usage) -> tuple[Report, Tape | None]:
        settings = self._settings
        if brief:
            settings = settings.model_copy(update={"investigator": brief.investigator, "model": brief.model})
        async with AsyncExitStack() as opened:
            toolbox = await self._toolbox(problem, brief, opened)
            toolbox.usage = usage  # Budgets count what earlier attempts spent.
            report = await investigate(self._investigator(settings), problem, toolbox, settings.timeout)
        return report, record(toolbox) if brief and brief.record else None

    async def _toolbox(self, problem: Problem, brief: TrialBrief | None, opened: AsyncExitStack) -> Toolbox:
        if brief and brief.tape:
            return play(brief.tape)
        cluster = self._live_cluster_for(problem) if not brief or brief.live else Cluster()
        if brief and brief.cluster:
            cluster = await opened.enter_async_context(Cluster.recorded(brief.cluster))
        if brief and brief.prometheus:
            cluster = replace(cluster, prometheus=brief.prometheus)
        library = self._trial_libraries.get(brief.toolsets or "", self._library) if brief else self._library
        return await library.open(problem, cluster, brief.runbooks if brief else None, opened)

    def _live_cluster_for(self, problem: Problem) -> Cluster:
        """Another cluster's alert gets no evidence, rather than that of a namesake in ours."""
        ours, theirs = self._settings.cluster, problem.incident.subject.cluster
        return Cluster() if ours and theirs and ours != theirs else self._live
