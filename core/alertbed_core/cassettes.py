"""A cassette: the tools that a run had, and what they answered. It holds nothing that a model said."""

import json
from datetime import datetime
from typing import Any

from pydantic import Field

from alertbed_core.reports import ToolCall, ToolOffer
from alertbed_core.schema import Data, Versioned, now
from alertbed_core.workloads import canonical_kind


class Tape(Data):
    """The part of a cassette that an investigator's worker gets."""

    tools: list[ToolOffer]
    instructions: list[str] = []
    calls: list[ToolCall]


class Cassette(Versioned):
    recorded_at: datetime = Field(default_factory=now)
    clock: datetime
    origin: str
    investigator: str
    model: str | None = None
    prompts_hash: str | None = None
    tape: Tape


def question(tool: str, arguments: dict[str, Any]) -> str:
    """Equal for calls that ask the same: an empty argument is no argument, and `po` is `Pod`."""
    given = {name: value for name, value in arguments.items() if value not in (None, "", [], {}) and value is not False}
    if tool.startswith("k8s_") and isinstance(given.get("kind"), str):
        given["kind"] = canonical_kind(given["kind"]).lower()
    spelled = {
        name: value if isinstance(value, str) else json.dumps(value, sort_keys=True) for name, value in given.items()
    }
    return json.dumps([tool, spelled], sort_keys=True)
