"""Gets one reply out of a model: waits out short outages, and does without features that it lacks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from alertbed_core.model import ContextOverflowError, Message, Model, Reply, RequestRefusedError
from alertbed_core.reports import Usage
from alertbed_core.settings import Settings
from alertbed_investigator.tools.tool import Tool

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 30  # A longer one is better spent in the queue, where it holds no worker.


@dataclass(frozen=True)
class Features:
    schema: bool
    native_tools: bool


def tool_schemas(tools: list[Tool]) -> list[dict[str, Any]]:
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in tools
    ]


class Asker:
    """Remembers, for all investigations, what the model turned out not to support."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self._takes_schema = settings.structured_output != "never"
        self._takes_tools = True
        # Many local servers hold every reply to the schema, so that no tool could be called.
        self._takes_both = settings.structured_output == "always" or model.known_to_follow_schemas

    async def ask(
        self,
        messages: Callable[[Features], list[Message]],
        tools: list[Tool],
        schema: dict[str, Any] | None,
        usage: Usage,
    ) -> tuple[Reply, Features]:
        native = bool(tools) and self._takes_tools
        wanted = Features(bool(schema) and self._takes_schema and (not tools or (native and self._takes_both)), native)
        choices = list(dict.fromkeys([wanted, Features(False, native), Features(False, False)]))
        while True:
            features = choices.pop(0)
            options: dict[str, Any] = {"response_format": schema} if features.schema else {}
            if features.native_tools:
                options["tools"] = tool_schemas(tools)
            try:
                reply = await self.model.complete_patiently(
                    messages(features), usage, first_wait=_FIRST_WAIT, longest_wait=_LONGEST_WAIT, **options
                )
            except RequestRefusedError as refusal:
                if not choices or isinstance(refusal, ContextOverflowError):
                    raise
                continue
            # Only success without a feature shows that the feature was the trouble.
            if wanted.schema and not features.schema:
                self._takes_both, self._takes_schema = False, bool(tools)
            if wanted.native_tools and not features.native_tools:
                self._takes_tools = False
            return reply, features
