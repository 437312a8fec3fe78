"""Turns the toolsets of the settings, and of a case, into one investigation's toolbox."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import structlog

from alertbed_core.errors import InputError, explain
from alertbed_core.kube.api import KubeError
from alertbed_core.problem import Problem
from alertbed_core.redaction import redact_text
from alertbed_core.schema import suggestion
from alertbed_core.servers import CONFIG_KEYS, headers_in
from alertbed_core.settings import Settings
from alertbed_core.toolsets import BUILT_IN, Runbook, Toolsets, ToolsetSpec, layered, merge_transformers, read_toolsets
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.command_tools import command_tool, parameters_of, unmet_prerequisite
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.loki import LokiTools
from alertbed_investigator.tools.prometheus import PrometheusTools
from alertbed_investigator.tools.python_tools import load_python_toolset
from alertbed_investigator.tools.runbooks import RunbookTools, built_in_runbooks
from alertbed_investigator.tools.tool import Output, Tool, ToolError
from alertbed_investigator.tools.toolbox import Toolbox

log = structlog.get_logger()

_TRANSFORMERS = ("compact_logs", "llm_summarize")


def _fitted(tool: Tool, name: str, spec: ToolsetSpec) -> Tool:
    """With the toolset's time limit and transformers."""

    def anonymous(text: str) -> str:
        """The folder of a Python toolset may be a case's, whose name would give the answer away."""
        folder = Path(spec.python).parent if spec.python else None
        return text.replace(f"{folder}/", "./") if folder and folder.is_absolute() and folder.name else text

    async def run(arguments: dict[str, Any]) -> Output:
        try:
            async with asyncio.timeout(spec.timeout.total_seconds()):
                output = await tool.run(arguments)
        except TimeoutError:
            raise ToolError(f"No answer within {spec.timeout.total_seconds():g} s.") from None
        except (ToolError, KubeError) as error:
            raise ToolError(anonymous(str(error)), error.status) from None
        except Exception as error:
            raise ToolError(anonymous(explain(error))) from None
        return replace(output, text=anonymous(output.text))

    transformers = merge_transformers(spec.transformers, tool.transformers, spec.tool_transformers.get(tool.name, []))
    return replace(tool, name=name, run=run, transformers=transformers, read_only=not spec.is_definition)


def _warn(warnings: list[str], text: str) -> None:
    warnings.append(redact_text(text))
    log.warning(warnings[-1])


def _unsupported(name: str, spec: ToolsetSpec) -> Iterator[str]:
    if spec.mcp:
        yield from spec.mcp.unsupported()
    if spec.additional_instructions and not spec.tools:
        yield "`additional_instructions` has no effect, as it filters only commands"
    known = CONFIG_KEYS.get(name, ())
    if not spec.is_definition and (keys := [f"`{key}`" for key in spec.config if key not in known]):
        yield f"its config's {', '.join(keys)} cannot be honoured"


class Library:
    """A mistake in a definition stops the service. What is merely absent here only drops its toolset."""

    def __init__(self, settings: Settings, of_the_case: Toolsets | None = None) -> None:
        self._settings = settings
        self._warnings: list[str] = []
        self._prerequisites_met: set[str] = set()
        self._specs: Toolsets = {}
        built_in = {name: ToolsetSpec() for name in BUILT_IN}
        own = layered(built_in, *map(read_toolsets, settings.toolset_files), settings.toolsets)
        specs = layered(own, of_the_case or {})
        known = [name for name, spec in specs.items() if name in BUILT_IN or spec.is_definition]
        for name, spec in specs.items():
            if name not in known and name in own:
                raise InputError(f"toolsets: {name!r} is not built in and defines no tools. {suggestion(name, known)}")
            if spec.enabled and name not in known:
                self._leave_out(self._warnings, name, "there is no such toolset here")
            elif spec.enabled:
                self._add(name, spec)
        self._python = {name: load_python_toolset(name, spec) for name, spec in self._specs.items() if spec.python}

    def _add(self, name: str, spec: ToolsetSpec) -> None:
        try:
            self._specs[name] = spec = spec.with_variables()
        except KeyError as unset:
            self._leave_out(self._warnings, name, f"{unset.args[0]} is not set")
            return
        for doubt in _unsupported(name, spec):
            _warn(self._warnings, f"toolset {name}: {doubt}")
        for tool in spec.tools:
            parameters_of(tool)
        own = [tool.transformers for tool in spec.tools]
        for transformer in merge_transformers(spec.transformers, *own, *spec.tool_transformers.values()):
            if transformer.name not in _TRANSFORMERS:
                log.warning(
                    "unknown transformer skipped", toolset=name, fix=suggestion(transformer.name, _TRANSFORMERS)
                )

    def _leave_out(self, warnings: list[str], name: str, reason: str) -> None:
        _warn(warnings, f"toolset {name} is left out: {reason}")

    async def open(
        self, problem: Problem, cluster: Cluster, runbooks: Sequence[Runbook] | None, opened: AsyncExitStack
    ) -> Toolbox:
        toolbox = Toolbox()
        toolbox.cluster = cluster
        kubernetes = KubernetesTools(cluster.client) if cluster.client else None
        toolbox.warnings += self._warnings
        for name, spec in self._specs.items():
            try:
                if name not in self._prerequisites_met and (unmet := await unmet_prerequisite(spec, cluster)):
                    raise ToolError(unmet)
                self._prerequisites_met.add(name)
                if spec.is_definition:
                    tools, instructions = await self._defined(name, spec, cluster, opened)
                else:
                    tools, instructions = self._built_in(name, spec, problem, cluster, kubernetes, runbooks)
            except Exception as error:
                self._leave_out(toolbox.warnings, name, str(error) if isinstance(error, ToolError) else explain(error))
                continue
            toolbox.instructions += filter(None, (instructions, spec.llm_instructions.strip()) if tools else ())
            for tool in tools:
                if spec.needs_approval(tool.name):
                    _warn(toolbox.warnings, f"tool {tool.name} is left out: nobody is here to approve its calls")
                    continue
                taken = tool.name in toolbox.tools
                unique = re.sub(r"[^\w-]", "_", f"{name}_{tool.name}")[-64:] if taken else tool.name
                toolbox.tools[unique] = _fitted(tool, unique, spec)
        return toolbox

    async def _defined(
        self, name: str, spec: ToolsetSpec, cluster: Cluster, opened: AsyncExitStack
    ) -> tuple[list[Tool], str]:
        tools = [command_tool(tool, spec, cluster) for tool in spec.tools]
        if spec.mcp:
            from alertbed_investigator.tools.mcp_tools import mcp_tools  # The SDK takes a second to import.

            tools += await opened.enter_async_context(mcp_tools(spec.mcp, spec, cluster))
        python = self._python.get(name)
        return ([*tools, *python.tools], python.instructions) if python else (tools, "")

    def _built_in(
        self,
        name: str,
        spec: ToolsetSpec,
        problem: Problem,
        cluster: Cluster,
        kubernetes: KubernetesTools | None,
        runbooks: Sequence[Runbook] | None,
    ) -> tuple[list[Tool], str]:
        match name:
            case "kubernetes/core" if kubernetes:
                return kubernetes.object_tools(), ""
            case "kubernetes/logs" if kubernetes:
                return kubernetes.log_tools(), ""
            case "prometheus/metrics" if cluster.prometheus:
                # The toolset's headers are meant for another server.
                return PrometheusTools(cluster.prometheus, {}, problem).tools(), ""
            case "prometheus/metrics" if url := spec.config.get("prometheus_url") or self._settings.prometheus:
                return PrometheusTools(url, headers_in(spec.config, name), problem).tools(), ""
            case "loki/logs" if cluster.loki:
                return LokiTools(cluster.loki, {}, problem).tools(), ""
            case "loki/logs" if url := spec.config.get("url") or self._settings.loki:
                return LokiTools(url, headers_in(spec.config, name), problem).tools(), ""
            case "runbook":
                shelf = RunbookTools(
                    built_in_runbooks() if runbooks is None else runbooks, self._settings.runbook_hosts
                )
                return shelf.tools(), shelf.instructions()
        return [], ""
