"""Toolsets that users write in Python."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, overload

from alertbed_core.alerts import digest
from alertbed_core.errors import InputError, explain
from alertbed_core.toolsets import ToolsetSpec, Transformer, merge_transformers
from alertbed_investigator.tools.tool import Tool

F = TypeVar("F", bound=Callable[..., Any])


class Toolset:
    """Functions that an investigator may call. `instructions` go into the model's system prompt."""

    def __init__(self, *, instructions: str = "", transformers: Sequence[Transformer] = ()) -> None:
        self.instructions = instructions
        self.tools: list[Tool] = []
        self._transformers = transformers

    @overload
    def tool(self, function: F) -> F: ...
    @overload
    def tool(self, *, transformers: Sequence[Transformer]) -> Callable[[F], F]: ...
    def tool(self, function: F | None = None, *, transformers: Sequence[Transformer] = ()) -> F | Callable[[F], F]:
        """A decorator. The function's name, docstring and annotations are what the model is told."""

        def add(added: F) -> F:
            self.tools.append(Tool.of(added, merge_transformers(self._transformers, transformers)))
            return added

        return add(function) if function else add


def _import(source: str, folder: Path) -> ModuleType:
    if not source.endswith(".py"):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        return importlib.import_module(source)
    name = f"toolset_{digest(str(folder / source))}"
    if (
        name not in sys.modules
        and (spec := importlib.util.spec_from_file_location(name, folder / source))
        and spec.loader
    ):
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def load_python_toolset(name: str, spec: ToolsetSpec) -> Toolset:
    source, _, attribute = (spec.python or "").rpartition(":")
    if not source:
        raise InputError(f"toolset {name}: write `python` as FILE.py:NAME or MODULE:NAME, not {spec.python!r}")
    try:
        found = getattr(_import(source, spec.folder), attribute)
        toolset = found(spec.config) if callable(found) else found
    except Exception as error:
        raise InputError(f"toolset {name}: cannot load {spec.python}: {explain(error)}") from None
    if not isinstance(toolset, Toolset):
        raise InputError(f"toolset {name}: {spec.python} is neither a Toolset nor a function that returns one")
    return toolset
