"""Where an attempt's evidence comes from: a tape, mocks, a snapshot or the live cluster."""

from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace

from alertbed_core.bus.trials import TrialBrief
from alertbed_core.mocks import Mocks
from alertbed_core.problem import Problem
from alertbed_core.settings import Settings
from alertbed_core.toolsets import BUILT_IN, ToolsetSpec, layered, read_toolsets
from alertbed_core.trial_setup import TrialSetup
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.command_tools import command_tool
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.library import Library
from alertbed_investigator.tools.tapes import mocked_tools, play
from alertbed_investigator.tools.tool import Tool
from alertbed_investigator.tools.toolbox import Toolbox


class Sources:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._libraries: dict[tuple[str, ...], Library] = {}
        self._live = Cluster()

    async def connect(self, cleanup: AsyncExitStack) -> None:
        if kubeconfig := self._settings.kubeconfig:
            self._live = await cleanup.enter_async_context(Cluster.live(kubeconfig, self._settings.context))
        if client := self._live.client:
            KubernetesTools(client).object_tools()  # Their schemas are made now, so that no alert waits for that.

    def library(self, setup: TrialSetup, without: Iterable[str] = ()) -> Library:
        if (choice := (setup.key, *without)) not in self._libraries:
            switched_off = {name: ToolsetSpec(enabled=False) for name in choice[1:]}
            self._libraries[choice] = Library(self._settings, layered(setup.toolsets, switched_off))
        return self._libraries[choice]

    async def toolbox(
        self, problem: Problem, brief: TrialBrief | None, setup: TrialSetup, opened: AsyncExitStack
    ) -> Toolbox:
        if brief and brief.tape:
            return play(brief.tape)
        cluster = self._live_cluster_for(problem) if not brief or brief.live else Cluster()
        if brief and brief.cluster:
            cluster = await opened.enter_async_context(Cluster.recorded(brief.cluster))
        if brief and brief.prometheus:
            cluster = replace(cluster, prometheus=brief.prometheus)
        if brief and brief.mocks:
            library, defined = self._apart_from(brief.mocks, setup)
            toolbox = await library.open(problem, cluster, brief.runbooks, opened)
            toolbox.tools |= mocked_tools(brief.mocks, defined)
            return toolbox
        return await self.library(setup).open(problem, cluster, brief.runbooks if brief else None, opened)

    def _apart_from(self, mocks: Mocks, setup: TrialSetup) -> tuple[Library, list[Tool]]:
        """A library of the toolsets that still run for real, and the command tools of those that do not."""
        settings, own = self._settings, setup.toolsets
        built_in = {name: ToolsetSpec() for name in BUILT_IN}
        specs = layered(built_in, *map(read_toolsets, settings.toolset_files), settings.toolsets, own)
        mocked = {
            name: spec
            for name, spec in specs.items()
            if spec.enabled and mocks.covers(name) and (name in BUILT_IN or spec.is_definition)
        }
        defined = [command_tool(tool, spec, Cluster()) for spec in mocked.values() for tool in spec.tools]
        return self.library(setup, without=mocked), defined

    def _live_cluster_for(self, problem: Problem) -> Cluster:
        """Another cluster's alert gets no evidence, rather than that of a namesake in ours."""
        ours, theirs = self._settings.cluster, problem.incident.subject.cluster
        return Cluster() if ours and theirs and ours != theirs else self._live
