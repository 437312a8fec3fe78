"""The investigator service: gives each attempt its evidence, and runs the worker."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from alertbed_core.bus.consumer import Consumer
from alertbed_core.bus.messages import TrialBrief
from alertbed_core.kube.client import KubeClient
from alertbed_core.problem import Problem
from alertbed_core.reports import Report
from alertbed_core.service import Context
from alertbed_core.settings import Settings
from alertbed_investigator.choice import load_investigator
from alertbed_investigator.investigation import investigate
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.toolbox import Toolbox
from alertbed_investigator.worker import Worker


class InvestigatorService:
    sets_stream_limits = False

    def __init__(self, settings: Settings) -> None:
        self.address = settings.health_listen
        self._settings = settings
        self._investigators = {(settings.investigator_name, settings.model): load_investigator(settings)}
        self._live: KubeClient | None = None

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        settings = self._settings
        if settings.kubeconfig:
            client = await KubeClient.from_kubeconfig(settings.kubeconfig, settings.context)
            self._live = await context.cleanup.enter_async_context(client)
        worker = Worker(context.bus, settings, self._attempt, context.metrics)
        tickets = Consumer(
            context.bus.tickets, "investigator", worker.handle,
            concurrency=settings.concurrency, ack_wait=settings.ack_wait,
        )  # fmt: skip
        return lambda: tickets.run(context.stop)

    async def _attempt(self, problem: Problem, brief: TrialBrief | None) -> Report:
        settings = self._settings
        if brief:
            settings = settings.model_copy(update={"investigator": brief.investigator, "model": brief.model})
        choice = (settings.investigator_name, settings.model)
        if choice not in self._investigators:
            self._investigators[choice] = load_investigator(settings)
        async with AsyncExitStack() as opened:
            client = None if brief else self._live_cluster_for(problem)
            if brief and brief.cluster:
                client = await opened.enter_async_context(KubeClient.with_access(brief.cluster))
            toolbox = Toolbox(KubernetesTools(client).tools() if client else [])
            report = await investigate(self._investigators[choice], problem, toolbox, settings.timeout)
        for call in report.transcript:
            call.data = None
        return report

    def _live_cluster_for(self, problem: Problem) -> KubeClient | None:
        """Another cluster's alert gets no evidence, rather than that of a namesake in ours."""
        ours, theirs = self._settings.cluster, problem.incident.subject.cluster
        return None if ours and theirs and ours != theirs else self._live
