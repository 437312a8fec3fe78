"""Where an attempt's evidence comes from: a tape, a snapshot or the live cluster."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace

from alertbed_core.bus.trials import TrialBrief
from alertbed_core.problem import Problem
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Toolsets
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.library import Library
from alertbed_investigator.tools.tapes import play
from alertbed_investigator.tools.toolbox import Toolbox


class Sources:
    def __init__(self, settings: Settings, trial_toolsets: Mapping[str, Toolsets]) -> None:
        self._settings = settings
        self._library = Library(settings)
        self._trial_libraries = {key: Library(settings, own) for key, own in trial_toolsets.items()}
        self._live = Cluster()

    async def connect(self, cleanup: AsyncExitStack) -> None:
        if kubeconfig := self._settings.kubeconfig:
            self._live = await cleanup.enter_async_context(Cluster.live(kubeconfig, self._settings.context))

    async def toolbox(self, problem: Problem, brief: TrialBrief | None, opened: AsyncExitStack) -> Toolbox:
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
