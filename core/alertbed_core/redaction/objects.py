"""Takes secrets out of JSON values, and knows where Kubernetes objects keep them."""

from functools import lru_cache
from typing import Any

from alertbed_core.redaction.assignments import is_secret_setting
from alertbed_core.redaction.names import Holds, holds
from alertbed_core.redaction.text import REDACTED, SHORT, redact_text, secrets_in
from alertbed_core.redaction.values import is_stand_in

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def redact(value: Any) -> Any:
    """A copy of any JSON value without its secrets."""
    if isinstance(value, dict):
        return _redact_fields(value)
    if isinstance(value, str):
        return redact_text(value)
    return _redact_list(value) if isinstance(value, list) else value


def _is_flag(item: Any) -> bool:
    return isinstance(item, str) and item.startswith("-") and "=" not in item and len(item) < 80


def _redact_list(items: list[Any], program: str = "") -> list[Any]:
    """A list may be a command's arguments, of which one is a secret only because of those before it."""
    clean = [redact(item) for item in items]
    for position, item in enumerate(items):
        if isinstance(item, str) and (_is_flag(item) or (position and _is_flag(items[position - 1]))):
            program = program or str(items[0])[-80:]
            flag = items[position - 1] if not _is_flag(item) else ""
            clean[position] = _redact_argument(f"{program} {flag}".rstrip(), clean[position])
    return clean


def _redact_argument(before: str, argument: str) -> str:
    """From the start of its secret to its end, as no space or quote ends an argument."""
    starts = (start - len(before) - 1 for start, _ in secrets_in(f"{before} {argument}"))
    start = next((start for start in starts if start >= 0), None)
    return argument if start is None else argument[:start] + REDACTED


def _redact_fields(parent: dict[str, Any]) -> dict[str, Any]:
    clean = dict(parent)
    for key, value in parent.items():
        if isinstance(value, str):
            name = str(parent.get("name", "") if key == "value" else key)
            clean[key] = (_redact_short if len(name) + len(value) <= SHORT else _redact_named)(name, value)
        elif isinstance(value, dict):
            is_secret = key in ("data", "stringData") and parent.get("kind") == "Secret"
            # That a value is empty gives nothing away, and can be the fault.
            clean[key] = {name: one and REDACTED for name, one in value.items()} if is_secret else _redact_fields(value)
        elif isinstance(value, list):
            command = parent.get("command") if key == "args" else None
            clean[key] = _redact_list(value, str(command[0])[-80:] if command and isinstance(command, list) else "")
    return clean


def _redact_named(name: str, value: str) -> str:
    return REDACTED if value and (name == _LAST_APPLIED or is_secret_field(name, value)) else redact_text(value)


_redact_short = lru_cache(maxsize=4096)(_redact_named)


def is_secret_field(name: str, value: str) -> bool:
    """Stricter than in text, since a field holds no sentence, and a URL under such a name may be a webhook's."""
    match holds(name):
        case None:
            return False
        case Holds.UNSURE:
            return name != "key" and is_secret_setting(name, value)
        case Holds.RELATED if "://" in value:
            return False
    return " " in value or "://" in value or not is_stand_in(value)
