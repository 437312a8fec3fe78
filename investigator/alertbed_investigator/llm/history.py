"""Earlier turns as plain text. Servers refuse a history with unknown keys, or with a tool call that has no result."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from alertbed_investigator.llm.briefing import untrusted
from alertbed_investigator.tools.compaction import cap

_LONGEST_TURN = 16_000
_SHORTEST_TURN = 200


@dataclass
class Turn:
    role: str  # user or assistant
    text: str


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return "" if content is None else content if isinstance(content, str) else json.dumps(content, default=str)


def _turn(message: dict[str, Any]) -> Turn:
    role, text = message.get("role"), cap(_text(message.get("content")).strip(), _LONGEST_TURN)
    if role == "assistant":
        calls = message.get("tool_calls")
        asked = [call.get("function", call) for call in calls if isinstance(call, dict)] if calls else []
        return Turn("assistant", "\n".join([text, *(f"(I called: {_text(call)})" for call in asked)]).strip())
    if role in ("tool", "function"):
        return Turn("user", untrusted(text, "earlier result"))
    if role in ("system", "developer") and text:
        return Turn("user", f"Instructions from earlier, whose time and tools may be out of date:\n{text}")
    return Turn("user", text)


def earlier_turns(history: Iterable[dict[str, Any]], max_bytes: int) -> list[Turn]:
    """The latest that fit, with the roles alternating."""
    turns: list[Turn] = []
    for turn in reversed([turn for turn in map(_turn, history) if turn.text]):
        if max_bytes < _SHORTEST_TURN:
            break
        turn.text = cap(turn.text, max_bytes)
        max_bytes -= len(turn.text.encode(errors="replace"))
        if turns and turns[0].role == turn.role:
            turns[0].text = f"{turn.text}\n\n{turns[0].text}"
        else:
            turns.insert(0, turn)
    return turns


def as_messages(turns: list[Turn], last: str) -> list[dict[str, Any]]:
    """Some models insist that a conversation begins with the user, and that the roles alternate."""
    messages = [{"role": turn.role, "content": turn.text} for turn in turns]
    if turns and turns[-1].role == "user":
        last = f"{messages.pop()['content']}\n\n{last}"
    opening = [{"role": "user", "content": "(We spoke before.)"}] if turns and turns[0].role == "assistant" else []
    return [*opening, *messages, {"role": "user", "content": last}]
