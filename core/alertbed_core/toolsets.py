"""How toolsets are written down."""

from typing import Any

from alertbed_core.schema import Authored


class Transformer(Authored):
    """Shortens a tool's output before a model sees it: `llm_summarize` or `compact_logs`."""

    name: str
    config: dict[str, Any] = {}
