"""What has been said and read in one investigation, as messages or as short notes."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from alertbed_core.cassettes import question
from alertbed_core.model import Message, Reply
from alertbed_core.problem import Problem
from alertbed_core.reports import ToolCall
from alertbed_core.tasks import all_of
from alertbed_investigator.llm.asking import Features
from alertbed_investigator.llm.briefing import alerts_text, result_text
from alertbed_investigator.llm.history import as_messages, earlier_turns
from alertbed_investigator.llm.requests import Request
from alertbed_investigator.llm.templates import Prompts
from alertbed_investigator.tools.compaction import cap
from alertbed_investigator.tools.toolbox import Toolbox

_SHORTEST_NOTE = 200
_LONGEST_HISTORY = 100_000
_LONGEST_BACKGROUND = 100_000

# Passed to each call: kept here, it would make a cycle with the investigation, and its evidence would be freed late.
Shorten = Callable[[ToolCall], Awaitable[str]]


class Conversation:
    def __init__(self, problem: Problem, toolbox: Toolbox, prompts: Prompts) -> None:
        self._problem = problem
        self._toolbox = toolbox
        self._prompts = prompts
        self._alerts = alerts_text(problem.incident)
        self._system: dict[bool, str] = {}
        self._messages: list[Message] = []
        self._asked: dict[str, ToolCall] = {}
        self.calls: dict[str, ToolCall] = {}
        self.replies: list[str] = []

    def system(self, *, tools_as_text: bool = False) -> Message:
        if tools_as_text not in self._system:
            self._system[tools_as_text] = self._prompts.render(
                "system",
                question=self._problem.request.question,
                contract=self._problem.contract,
                vocabulary=self._problem.vocabulary,
                diagnosis=self._prompts.render("diagnosis", vocabulary=self._problem.vocabulary),
                instructions=self._toolbox.instructions,
                tools_as_text=list(self._toolbox.tools.values()) if tools_as_text else [],
            )
        return {"role": "system", "content": self._system[tools_as_text]}

    def messages(self, features: Features) -> list[Message]:
        return [self.system(tools_as_text=not features.native_tools), *self._messages]

    @property
    def has_begun(self) -> bool:
        return bool(self._messages)

    async def begin(self, shorten: Shorten) -> None:
        evidence = "\n".join(await all_of(*(self._take_in(call, shorten) for call in self._toolbox.transcript)))
        request = self._problem.request
        text = self._prompts.render(
            "question" if request.question else "incident",
            clock=self._problem.clock,
            alerts=self._alerts,
            question=request.question,
            background=cap(request.background, _LONGEST_BACKGROUND),
            evidence=evidence,
        )
        self._messages += as_messages(earlier_turns(request.history, _LONGEST_HISTORY), text)

    async def _take_in(self, call: ToolCall, shorten: Shorten) -> str:
        self.calls[call.id] = call
        if call.status != "unavailable":  # That one is worth asking again.
            self._asked[_question(call.tool, call.arguments)] = call
        return result_text(call, await shorten(call))

    async def answer_requests(self, reply: Reply, requests: list[Request], allowed: int, shorten: Shorten) -> bool:
        """Runs the tools side by side. Returns whether anything new was asked."""
        known = {index: self._asked.get(_question(r.name, r.arguments)) for index, r in enumerate(requests)}
        new = [index for index, earlier in known.items() if not earlier]

        async def result(index: int) -> str:
            if earlier := known[index]:
                return f"You asked this before: see {earlier.id}. Ask something else, or conclude."
            if index not in new[:allowed]:
                return "Not run: no tool calls are left. Conclude now."
            call = await self._toolbox.call(requests[index].name, requests[index].arguments)
            self.calls.setdefault(requests[index].id or call.id, call)
            return await self._take_in(call, shorten)

        results = await all_of(*map(result, known))
        self._messages += _exchange(reply, requests, results)
        return bool(new)

    def conclusion(self, reason: str, notes_bytes: int) -> list[Message]:
        """A fresh, short conversation, so that it fits where the long one no longer does."""
        calls = self._toolbox.transcript[-max(1, notes_bytes // _SHORTEST_NOTE) :]
        texts = {call.id: call.shown or call.output for call in calls}
        # Short results leave their share to the long ones.
        room = notes_bytes
        for position, call_id in enumerate(sorted(texts, key=lambda key: len(texts[key]))):
            texts[call_id] = cap(texts[call_id], max(room // (len(texts) - position), _SHORTEST_NOTE))
            room -= len(texts[call_id])
        notes = [result_text(call, texts[call.id]) for call in calls]
        notes += [f"You said: {cap(reply, 2 * _SHORTEST_NOTE)}" for reply in self.replies[-2:] if reply]
        request, share = self._problem.request, max(notes_bytes // 2, _SHORTEST_NOTE)
        text = self._prompts.render(
            "conclude",
            clock=self._problem.clock,
            alerts=self._alerts,
            question=cap(request.question, 4 * share),
            background=cap(request.background, share),
            notes="\n".join(notes),
            reason=reason,
        )
        return [self.system(), *as_messages(earlier_turns(request.history, share), text)]


def _question(tool: str, arguments: dict[str, Any] | str) -> str:
    return question(tool, {"unreadable": arguments} if isinstance(arguments, str) else arguments)


def _exchange(reply: Reply, requests: list[Request], results: list[str]) -> list[Message]:
    if not reply.message.get("tool_calls"):
        return [{"role": "assistant", "content": reply.text}, {"role": "user", "content": "\n".join(results)}]
    # Servers refuse a history that holds broken JSON, a call without an id, or one id twice.
    ids = [request.id for request in requests]
    ids = [given if given and ids.count(given) == 1 else f"call{index:05}" for index, given in enumerate(ids)]
    calls = [
        sent
        | {
            "id": call_id,
            "function": {
                "name": r.name or "unnamed",
                "arguments": json.dumps(r.arguments if isinstance(r.arguments, dict) else {}),
            },
        }
        for sent, r, call_id in zip(reply.message["tool_calls"], requests, ids, strict=True)
    ]
    answers = [
        {"role": "tool", "tool_call_id": call_id, "content": text} for call_id, text in zip(ids, results, strict=True)
    ]
    return [reply.message | {"tool_calls": calls}, *answers]
