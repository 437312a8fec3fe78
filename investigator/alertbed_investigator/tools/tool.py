"""A tool: a name, a description and a schema for a model, and a function to run."""

import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from alertbed_core.files import cause_of, dotted
from alertbed_core.reports import ToolStatus
from alertbed_core.tasks import call_users_function
from alertbed_core.toolsets import Transformer, TransformerConfig

# For output in which lines that look alike are not repeats, such as YAML.
UNFOLDED = (Transformer(name="compact_logs", config=TransformerConfig(enabled=False)),)


class ToolError(Exception):
    """The tool has no answer. The message is shown to the investigator, which carries on."""

    def __init__(self, message: str, status: ToolStatus = "error") -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Output:
    text: str
    data: Any = None  # The same facts as JSON, for investigators that are programs.
    # The rest is what a case's proof is checked against. Only built-in tools fill it in.
    values: Sequence[float] = ()  # Of every sample in a PromQL result.
    is_empty: bool = False  # The tool looked, and found nothing.
    is_partial: bool = False  # Something was left out, or could not be read.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema
    run: Callable[[dict[str, Any]], Awaitable[Output]]
    transformers: Sequence[Transformer] = ()
    read_only: bool = False  # We vouch for it.

    @classmethod
    def of(cls, function: Callable[..., Any], transformers: Sequence[Transformer] = ()) -> "Tool":
        """From a function's name, docstring and annotations. It may be sync or async."""
        description, model, schema = _signature(getattr(function, "__func__", function), inspect.ismethod(function))

        async def run(arguments: dict[str, Any]) -> Output:
            try:
                # Models write null for "not given".
                checked = dict(model.model_validate({k: v for k, v in arguments.items() if v is not None}))
            except ValidationError as invalid:
                causes = "; ".join(f"{dotted(error['loc'])}: {cause_of(error)}" for error in invalid.errors())
                raise ToolError(f"{causes}. The parameters are: {', '.join(model.model_fields)}") from None
            if inspect.iscoroutinefunction(function):
                result = await function(**checked)
            else:
                result = await call_users_function(function, **checked)
            if isinstance(result, Output):
                return result
            return Output(result if isinstance(result, str) else json.dumps(result, default=str))

        return cls(function.__name__, description, schema, run, transformers)


@cache
def _signature(function: Callable[..., Any], is_method: bool) -> tuple[str, type[BaseModel], dict[str, Any]]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints.get(name, str), ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in list(inspect.signature(function).parameters.items())[is_method:]
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    model = create_model(function.__name__, __config__=config, **fields)
    schema = model.model_json_schema()
    # Every request to a model repeats the schema, so leave out what tells it nothing.
    del schema["title"], schema["additionalProperties"]
    for parameter in schema["properties"].values():
        parameter.pop("title", None)
        if not parameter.get("default"):
            parameter.pop("default", None)
    return " ".join((inspect.getdoc(function) or "").split()), model, schema
