"""Runs one Python callable on one task, in a process of its own. Its orders come on standard input."""

import asyncio
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from alertbed_investigator.outside.messages import Task


def _load(module: str, name: str, folder: str) -> Callable[[Task], Any]:
    sys.path.insert(0, folder)
    found = getattr(importlib.import_module(module), name)
    if not callable(found):
        raise TypeError(f"{name} is a {type(found).__name__}, which cannot be called")
    try:
        inspect.signature(found).bind("task")
    except TypeError:
        raise TypeError(f"{name} has to take one argument, the task") from None
    return found  # type: ignore[no-any-return]


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


def _run(orders: dict[str, str]) -> None:
    function = _load(orders["module"], orders["name"], orders["folder"])
    if "task" not in orders:  # It was only to be checked.
        return
    result = function(Task.model_validate_json(Path(orders["task"]).read_bytes()))
    result = asyncio.run(_awaited(result)) if inspect.isawaitable(result) else result
    result = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
    if not isinstance(result, str | dict):
        result = {"error": f"it returned {type(result).__name__}, where text, a dict or an Answer is expected"}
    said = result if isinstance(result, str) else json.dumps(result, default=_as_json)
    Path(orders["answer"]).write_bytes(said.encode(errors="replace"))


def _as_json(value: Any) -> Any:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)


if __name__ == "__main__":
    status = 0
    try:
        _run(json.load(sys.stdin))
    except Exception:
        traceback.print_exc()
        status = 1
    os._exit(status)  # The agent may have left threads running.
