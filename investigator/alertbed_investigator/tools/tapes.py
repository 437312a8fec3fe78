"""Records a toolbox's calls, and plays recordings back as tools."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from alertbed_core.cassettes import Tape, question
from alertbed_core.mocks import Mocks, best_mock
from alertbed_core.redaction import redact
from alertbed_core.reports import ToolCall, ToolOffer
from alertbed_core.toolsets import Transformer
from alertbed_investigator.tools.tool import Output, Tool, ToolError
from alertbed_investigator.tools.toolbox import Toolbox

_NOT_RECORDED = "This question was not recorded. That says nothing about what exists."


def _without_key(transformer: Transformer) -> Transformer:
    return Transformer(name=transformer.name, config=transformer.config.model_copy(update={"api_key": None}))


def record(toolbox: Toolbox) -> Tape:
    offers = [
        ToolOffer(
            name=tool.name,
            description=tool.description,
            parameters=tool.parameters,
            transformers=[_without_key(transformer) for transformer in tool.transformers],
        )
        for tool in toolbox.tools.values()
    ]
    # A passing outage is no fact about the cluster.
    calls = [call for call in toolbox.transcript if call.status not in ("unavailable", "not_recorded")]
    return Tape(
        tools=offers,
        instructions=redact(toolbox.instructions),
        calls=[call.model_copy(update={"shown": None}) for call in calls if call.tool in toolbox.tools],
    )


def play(tape: Tape) -> Toolbox:
    answers: dict[str, ToolCall] = {question(call.tool, call.arguments): call for call in tape.calls}

    async def answer(tool: str, arguments: dict[str, Any]) -> Output:
        call = answers.get(question(tool, redact(arguments)))
        if call is None:
            raise ToolError(_NOT_RECORDED, "not_recorded")
        if call.status != "ok":
            raise ToolError(call.output, call.status)
        return Output(call.output, call.data)

    toolbox = Toolbox(
        Tool(t.name, t.description, t.parameters, partial(answer, t.name), t.transformers) for t in tape.tools
    )
    toolbox.instructions = tape.instructions
    return toolbox


def mocked_tools(mocks: Mocks, defined: Iterable[Tool]) -> dict[str, Tool]:
    """The `defined` tools keep their own description and parameters, but answer from the mocks too."""

    async def answer(tool: str, arguments: dict[str, Any]) -> Output:
        mock = best_mock(mocks.answers, tool, arguments) or best_mock(mocks.answers, tool, redact(arguments))
        if mock is None:
            raise ToolError(_NOT_RECORDED, "not_recorded")
        if mock.status != "ok":
            raise ToolError(mock.output, mock.status)
        return Output(mock.output, mock.data)

    inferred = {t.name: Tool(t.name, t.description, t.parameters, partial(answer, t.name)) for t in mocks.tools}
    return inferred | {tool.name: replace(tool, run=partial(answer, tool.name), transformers=()) for tool in defined}
