"""Finds the tool calls in a model's reply, in the API's own form or written out as text."""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from alertbed_core.model import Message
from alertbed_core.sections import find_json_object

_FUNCTION_TAG = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.S)
_PARAMETER_TAG = re.compile(r"<parameter=(\w+)>\s*(.*?)\s*</parameter>", re.S)
_JSON_CALL = re.compile(r'\{\s*"(?:name|tool|tool_name|arguments|parameters)"\s*:')
_PYTHON_CALL = re.compile(r"^\W*(\w+\(.*\))\W*$", re.M)


@dataclass(frozen=True)
class Request:
    name: str
    arguments: dict[str, Any] | str  # Text where they cannot be read.
    id: str = ""  # The provider's own.


def _arguments(given: Any) -> dict[str, Any] | str:
    if isinstance(given, dict):
        return given
    text = str(given or "").strip()
    if text in ("", "null"):
        return {}
    with suppress(ValueError, SyntaxError, RecursionError, TypeError):
        # Python's spelling, with single quotes. The round trip refuses what JSON cannot hold.
        found = find_json_object(text)
        if isinstance(found := json.loads(json.dumps(ast.literal_eval(text))) if found is None else found, dict):
            return found
    return text


def native_requests(message: Message) -> list[Request]:
    return [
        Request(call["function"].get("name") or "", _arguments(call["function"].get("arguments")), call.get("id") or "")
        for call in message.get("tool_calls") or []
    ]


def _as_tags(text: str) -> Iterator[Request]:
    for name, body in _FUNCTION_TAG.findall(text):
        yield Request(name, dict(_PARAMETER_TAG.findall(body)) or _arguments(body))


def _as_json(text: str) -> Iterator[Request]:
    end = 0
    for opening in _JSON_CALL.finditer(text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                call, end = json.JSONDecoder().raw_decode(text, opening.start())
                name = call.get("name") or call.get("tool") or call.get("tool_name")
                given = next((call[key] for key in ("arguments", "parameters", "args", "input") if key in call), None)
                yield Request(str(name), _arguments(given))


def _as_python(text: str) -> Iterator[Request]:
    for line in _PYTHON_CALL.findall(text):
        with suppress(ValueError, SyntaxError, TypeError):
            call = ast.parse(line, mode="eval").body
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
                given = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
                yield Request(call.func.id, _arguments(json.dumps(given)))


def written_requests(text: str, tools: Collection[str]) -> list[Request]:
    """Only a tool that exists counts, as anything else may be part of an answer."""
    for form in (_as_tags, _as_json, _as_python):
        if found := [request for request in form(text) if request.name in tools]:
            return found
    return []
