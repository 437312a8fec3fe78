"""Mocks: tool answers that each stand for every call with certain arguments. docs/formats.md has the rules."""

import json
import re
from collections.abc import Iterable
from typing import Any

from alertbed_core.reports import ToolOffer, ToolStatus
from alertbed_core.schema import Data
from alertbed_core.workloads import canonical_kind

WILDCARD = "*"
NEVER_MOCKED = ("runbook", "core_investigation")
_KIND_PARAMETERS = ("kind", "resource_type")


def _is_blank(value: Any) -> bool:
    return value is False or value in (None, "", [], {})


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _is_same(name: str, recorded: Any, given: Any) -> bool:
    if _is_blank(recorded):
        return _is_blank(given)
    if name in _KIND_PARAMETERS and isinstance(recorded, str) and isinstance(given, str):
        return canonical_kind(recorded).lower() == canonical_kind(given).lower()
    return bool(recorded == given) and isinstance(recorded, bool) == isinstance(given, bool)


class Mock(Data):
    toolset: str = ""
    tool: str
    arguments: dict[str, Any] = {}  # A call must have these.
    takes_more: bool = True
    words: list[str] = []  # Each must occur somewhere in a call's arguments.
    status: ToolStatus = "ok"
    output: str
    data: Any = None

    def fits(self, tool: str, arguments: dict[str, Any]) -> bool:
        given = {name: value for name, value in arguments.items() if not _is_blank(value)}
        spelled = squeezed(json.dumps({"namespace": "default"} | given, ensure_ascii=False))
        return (
            tool == self.tool
            and (self.takes_more or given.keys() <= self.arguments.keys())
            and all(value == WILDCARD or _is_same(key, value, given.get(key)) for key, value in self.arguments.items())
            and all(squeezed(word) in spelled for word in self.words)
        )

    def closeness(self, arguments: dict[str, Any]) -> tuple[int, int, int]:
        """How much it pins down, how much of that is spelled as in the call, and how long its words are."""
        pinned = {name: value for name, value in self.arguments.items() if value != WILDCARD}
        exact = sum(arguments.get(name) == value for name, value in pinned.items())
        return len(pinned) + len(self.words), exact, sum(map(len, self.words))


def best_mock(mocks: Iterable[Mock], tool: str, arguments: dict[str, Any]) -> Mock | None:
    """The most specific that fits, and of equals the first."""
    fitting = (mock for mock in mocks if mock.fits(tool, arguments))
    return max(fitting, key=lambda mock: mock.closeness(arguments), default=None)


class Mocks(Data):
    """What a trial answers from mocks. A toolset that is covered is never run."""

    tools: list[ToolOffer] = []
    answers: list[Mock] = []
    by_default: bool = True
    overrides: dict[str, bool] = {}

    def covers(self, toolset: str) -> bool:
        return toolset not in NEVER_MOCKED and self.overrides.get(toolset, self.by_default)
