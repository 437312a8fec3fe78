"""Replays a case's proof: each step is put to the snapshot through the tools that an investigator has."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace

from alertbed.cases.case import carrier_alert
from alertbed.cases.proof import PROMQL_TOOLS, ProofStep
from alertbed.cases.recordings import Recording
from alertbed.lint.evidence import Evidence, Keys
from alertbed.lint.findings import Flaw
from alertbed_cluster.snapshot.log_replay import CUT_SHORT
from alertbed_cluster.snapshot.prometheus_binary import prometheus_binary
from alertbed_cluster.snapshot.server import SnapshotServer
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.kube.api import KubeError
from alertbed_core.kube.client import KubeClient
from alertbed_core.problem import Problem
from alertbed_core.redaction import redact_text
from alertbed_core.schema import suggestion
from alertbed_grader.items import holds, quoted
from alertbed_investigator.tools.kubernetes import KubernetesTools
from alertbed_investigator.tools.loki import LokiTools
from alertbed_investigator.tools.prometheus import PrometheusTools
from alertbed_investigator.tools.tool import Output, Tool, ToolError
from alertbed_receiver.bodies import Body

Tools = dict[str, Tool]
Mistake = tuple[Keys, str, str]  # The keys below the step, the problem and the fix.

_FIX = "Correct the step, or record the case again once it shows."
_NARROW = "Ask more narrowly, and only for what was recorded."
_SHOWN = 200
_READS_ONE_OBJECT = ("k8s_get", "k8s_describe")
_REACHES_TOO_FAR_BACK = re.compile(r"^Note: \w+ before \S+ were not recorded", re.M)


def _problem(evidence: Evidence, snapshot: Snapshot) -> Problem:
    """With a trial's clock and alerts, since a step's times count from those."""
    clock, settings = evidence.case.file.mocked_date or snapshot.index.recorded_at, evidence.settings
    recording = evidence.recording or Recording(Body("", [carrier_alert(clock)]))
    return Problem(incident=recording.graded_incident(settings, "proof"), clock=clock)


@asynccontextmanager
async def _tools(evidence: Evidence, snapshot: Snapshot) -> AsyncIterator[Tools]:
    """Not from a Library, which would also run the user's toolsets and reach the servers in the settings."""
    problem, specs = _problem(evidence, snapshot), evidence.recording.toolsets if evidence.recording else {}
    async with SnapshotServer.start() as server, KubeClient.with_access(access := server.grant(snapshot)) as client:
        kubernetes = KubernetesTools(client)
        toolsets = {
            "kubernetes/core": kubernetes.object_tools(),
            "kubernetes/logs": kubernetes.log_tools(),
            "prometheus/metrics": PrometheusTools(access.prometheus, {}, problem).tools() if access.prometheus else [],
            "loki/logs": LokiTools(access.loki, {}, problem).tools() if access.loki else [],
        }
        offered = (tools for name, tools in toolsets.items() if name not in specs or specs[name].enabled)
        yield {tool.name: tool for tools in offered for tool in tools}


async def _answer(step: ProofStep, tool: Tool) -> Output:
    try:
        answer = await tool.run(step.arguments)
    except KubeError as error:
        # Any other 404, such as for a misspelled kind or for the pod of a log, proves no absence.
        is_missing = error.code == 404 and str(error).endswith(f'"{step.arguments.get("name")}" not found')
        if step.absent and step.tool in _READS_ONE_OBJECT and is_missing:
            return Output(str(error), is_empty=True)
        raise
    unfiltered = answer
    if step.tool == "k8s_logs" and step.arguments.get("contains"):  # The filter also drops the notice of a cut.
        unfiltered = await tool.run(step.arguments | {"contains": ""})
    is_cut = CUT_SHORT.strip() in unfiltered.text or bool(_REACHES_TOO_FAR_BACK.search(answer.text))
    return replace(answer, text=redact_text(answer.text), is_partial=answer.is_partial or is_cut)


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN else f"{line[: _SHOWN // 2]} ... {line[-_SHOWN // 2 :]}"


def _beyond_bounds(step: ProofStep, answer: Output) -> Iterator[Mistake]:
    if not (values := [value for value in answer.values if not math.isnan(value)]):
        yield (), f"the answer has no number: {_excerpt(answer.text)}", _FIX
        return
    if step.above is not None and min(values) <= step.above:
        yield ("above",), f"the value {min(values):g} is not above {step.above:g}", _FIX
    if step.below is not None and max(values) >= step.below:
        yield ("below",), f"the value {max(values):g} is not below {step.below:g}", _FIX


def _mistakes(step: ProofStep, answer: Output) -> Iterator[Mistake]:
    said = _excerpt(answer.text)
    if answer.is_empty != step.absent and not answer.is_partial:
        # Otherwise a misspelled selector would lack everything, and "No pods found" would hold `pods`.
        found = f"expected nothing, but the answer is: {said}" if step.absent else f"nothing was found: {said}"
        yield ("absent",) if step.absent else (), found, _FIX
        return
    if answer.is_partial and (step.absent or step.lacks or answer.is_empty):
        yield (), f"the answer is incomplete, so what it leaves out is not known: {said}", _NARROW
        return
    for at, item in enumerate(step.holds):
        if not holds(answer.text, item):
            yield ("holds", at), f"the answer does not hold {quoted(item)}: {said}", _FIX
    for at, item in enumerate(step.lacks):
        if holds(answer.text, item):
            yield ("lacks", at), f"the answer holds {quoted(item)}", _FIX
    if step.has_bounds:
        yield from _beyond_bounds(step, answer)


async def _replayed(step: ProofStep, tools: Tools) -> list[Mistake]:
    if step.tool not in tools:
        return [(("tool",), f"this case has no built-in tool {step.tool!r}", suggestion(step.tool, tools))]
    try:
        return list(_mistakes(step, await _answer(step, tools[step.tool])))
    except (ToolError, KubeError) as error:
        return [(("arguments",), f"{step.tool} gave no answer ({error.status}): {error}", _FIX)]


async def _replay(evidence: Evidence, snapshot: Snapshot) -> list[Flaw]:
    async with _tools(evidence, snapshot) as tools:
        return [
            Flaw(*evidence.key_place("proof", at, *keys), f"step {at + 1}: {problem}", fix)
            for at, step in enumerate(evidence.case.file.proof)
            for keys, problem, fix in await _replayed(step, tools)
        ]


def check_proof(evidence: Evidence) -> list[Flaw]:
    """Raises BedError if a step needs Prometheus, and none can be had."""
    if not (steps := evidence.case.file.proof):
        return []
    if not (snapshot := evidence.snapshot):
        return [Flaw(*evidence.key_place("proof"), "there is no snapshot to replay the proof on", "Record the case.")]
    if snapshot.index.has_metrics and any(step.tool in PROMQL_TOOLS for step in steps):
        prometheus_binary()
    return asyncio.run(_replay(evidence, snapshot))
