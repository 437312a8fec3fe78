"""How toolsets are written down: HolmesGPT's format, extended. docs/tools.md describes it."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from alertbed_core.files import YamlFile
from alertbed_core.schema import Authored, Data, Duration, OneOrMore, Text

BUILT_IN = ("kubernetes/core", "kubernetes/logs", "prometheus/metrics", "loki/logs", "runbook")

_OF_A_REQUEST = re.compile(r"\{\{\s*request_context\b")
_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*}}")

ToolName = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]


class TransformerConfig(Authored):
    """None leaves a key to the level above."""

    enabled: bool | None = None
    input_threshold: NonNegativeInt | None = None
    prompt: str | None = None
    fast_model: str | None = None
    api_key: str | None = Field(default=None, repr=False)


class Transformer(Authored):
    """Shortens a tool's output before a model sees it: `llm_summarize` or `compact_logs`."""

    name: str
    config: TransformerConfig = TransformerConfig()


def merge_transformers(*levels: Sequence[Transformer]) -> list[Transformer]:
    """From the most general to the most specific, which wins key by key."""
    merged: dict[str, Transformer] = {}
    for transformer in chain(*levels):
        if general := merged.get(transformer.name):
            config = general.config.model_copy(update=transformer.config.model_dump(exclude_none=True))
            merged[transformer.name] = Transformer(name=transformer.name, config=config)
        else:
            merged[transformer.name] = transformer
    return list(merged.values())


class Parameter(Authored):
    description: str = ""
    type: str | list[str] = "string"
    required: bool = True
    enum: list[Any] | None = None
    items: dict[str, Any] | None = None
    properties: dict[str, Any] | None = None


class CommandTool(Authored):
    name: ToolName
    description: str
    command: str | None = None
    script: str | None = None
    parameters: dict[str, Parameter] = {}
    transformers: list[Transformer] = []
    additional_instructions: str | None = None
    user_description: str | None = None
    icon_url: str = ""

    @model_validator(mode="after")
    def _check_runnable(self) -> Self:
        if not (self.command or self.script):
            raise ValueError("a tool needs a command or a script")
        return self


class Prerequisite(Authored):
    enabled: bool = True
    disabled_reason: str = ""
    env: OneOrMore[str] = []
    command: str | None = None
    expected_output: str = ""


class McpServer(Authored):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = Field(default={}, repr=False)
    url: str | None = None
    headers: dict[str, str] = Field(default={}, repr=False)
    additional_headers: dict[str, str] = Field(default={}, repr=False)
    extra_headers: dict[str, str] = Field(default={}, repr=False)
    mode: Literal["stdio", "streamable-http", "sse"] | None = None
    # Accepted for HolmesGPT's sake. `unsupported` tells of those that would have mattered.
    verify_ssl: bool = True
    oauth: dict[str, Any] | None = Field(default=None, repr=False)
    icon_url: str = ""
    health_check_tool: str = ""

    def _all_headers(self) -> dict[str, str]:
        return self.headers | self.additional_headers | self.extra_headers

    def headers_to_send(self) -> dict[str, str]:
        return {name: value for name, value in self._all_headers().items() if not _OF_A_REQUEST.search(value)}

    def unsupported(self) -> Iterator[str]:
        if not self.verify_ssl:
            yield "`verify_ssl: false` has no effect: its certificate is checked"
        if self.oauth:
            yield "`oauth` has no effect: give it a token in `headers`"
        for name in sorted(self._all_headers().keys() - self.headers_to_send().keys()):
            yield f"the header {name} is not sent, as there is no request to take it from"

    @model_validator(mode="after")
    def _check_reachable(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url")
        return self


class ToolsetSpec(Authored):
    """With none of `tools`, `python` and `mcp`, it only switches or configures a toolset that exists."""

    enabled: bool = True
    config: dict[str, Any] = Field(default={}, repr=False)
    tools: list[CommandTool] = []
    python: str | None = None
    mcp: McpServer | None = None
    transformers: list[Transformer] = []
    tool_transformers: dict[str, list[Transformer]] = {}
    prerequisites: list[Prerequisite] = []
    llm_instructions: str = ""
    additional_instructions: str | None = None
    timeout: Duration = timedelta(seconds=60)
    # Patterns of tools that HolmesGPT runs only once a person or a skill has allowed them. We leave those out.
    approval_required_tools: OneOrMore[str] = []
    restricted_tools: OneOrMore[str] = []
    folder: Path = Field(default_factory=Path.cwd)
    # These say something to people, and nothing to us.
    description: str = ""
    tags: list[str] = []
    docs_url: str = ""
    icon_url: str = ""
    installation_instructions: str = ""
    is_default: bool = False
    experimental: bool = False
    name: str = ""
    type: str = ""
    subtype: str = ""
    meta: dict[str, Any] = {}
    expose_remotely: bool = False
    status_refresh_interval_seconds: int | None = None

    @property
    def is_definition(self) -> bool:
        return bool(self.tools or self.python or self.mcp)

    def needs_approval(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in (*self.approval_required_tools, *self.restricted_tools))

    def adjusted_by(self, later: "ToolsetSpec") -> "ToolsetSpec":
        if later.is_definition:
            return later
        changes = {
            "enabled": later.enabled,
            "config": self.config | later.config,
            "transformers": merge_transformers(self.transformers, later.transformers),
            "tool_transformers": self.tool_transformers | later.tool_transformers,
        }
        # Told by its value, since a worker gets its toolsets with every key written out.
        given = [key for key in _REPLACED if getattr(later, key) != ToolsetSpec.model_fields[key].default]
        changes |= {key: getattr(later, key) for key in given}
        if later.prerequisites and not self.is_definition:
            changes["folder"] = later.folder  # Its prerequisites run there.
        return self.model_copy(update=changes)

    def with_variables(self) -> "ToolsetSpec":
        """With each `{{ env.NAME }}` filled in. A KeyError names one that is not set."""
        return ToolsetSpec.model_validate(_with_variables(self.model_dump()))


_REPLACED = (
    "timeout",
    "llm_instructions",
    "prerequisites",
    "additional_instructions",
    "approval_required_tools",
    "restricted_tools",
)


def _with_variables(value: Any) -> Any:
    if isinstance(value, str):
        return _VARIABLE.sub(lambda found: os.environ[found[1]], value)
    if isinstance(value, dict):
        return {key: _with_variables(item) for key, item in value.items()}
    return [_with_variables(item) for item in value] if isinstance(value, list) else value


Toolsets = dict[str, ToolsetSpec]


def _with_server_gathered(data: Any) -> Any:
    """Under `mcp_servers`, the server's keys stand in `config` or beside it."""
    if not isinstance(data, dict):
        return data
    config = data.get("config")
    server = {key: value for key, value in data.items() if key in McpServer.model_fields}
    others = {key: value for key, value in data.items() if key not in (*server, "config")}
    return others | {"mcp": (config if isinstance(config, dict) else {}) | server}


def _as_toolset(data: Any) -> Any:
    is_server = isinstance(data, dict) and data.get("type") == "mcp" and "mcp" not in data
    return _with_server_gathered(data) if is_server else {} if data is None else data


class _ToolsetFile(Authored):
    format: Literal[1] = 1
    toolsets: dict[str, Annotated[ToolsetSpec, BeforeValidator(_as_toolset)]] = {}
    mcp_servers: dict[str, Annotated[ToolsetSpec, BeforeValidator(_with_server_gathered)]] = {}


def read_toolsets(path: Path) -> Toolsets:
    file = YamlFile.read(path).load(_ToolsetFile)
    for spec in file.toolsets.values():
        if spec.python and ".py:" in spec.python:
            spec.python = str(path.absolute().parent / spec.python)
    toolsets = file.toolsets | file.mcp_servers
    if "skills" in toolsets and not toolsets["skills"].is_definition:  # HolmesGPT's newer name for it.
        toolsets["runbook"] = toolsets.pop("skills")
    return toolsets


def layered(*layers: Toolsets) -> Toolsets:
    merged: Toolsets = {}
    for layer in layers:
        for name, spec in layer.items():
            merged[name] = merged[name].adjusted_by(spec) if name in merged else spec
    return merged


class Runbook(Data):
    id: Text
    description: str
    text: str
