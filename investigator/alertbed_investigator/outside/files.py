"""kubectl-mcp-server's agent and MCP files. docs/agents.md says which keys have an effect."""

import difflib
import json
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from alertbed_core.files import YamlFile, in_file, read_json, validate
from alertbed_core.schema import Authored, Duration, Text

# `MCP_DEBUG: true` means the word.
Word = Annotated[str, BeforeValidator(lambda v: "" if v is None else json.dumps(v) if isinstance(v, bool) else v)]
Variables = dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Word]


class _Foreign(Authored):
    """Other harnesses have keys of their own, so only a near miss of ours is a mistake."""

    @model_validator(mode="before")
    @classmethod
    def _drop_foreign_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        ours = [field.alias or name for name, field in cls.model_fields.items()]
        lacking = [key.lower() for key in ours if key not in data]

        def is_slip(key: str) -> bool:
            return bool(difflib.get_close_matches(key.lower(), lacking, cutoff=0.82))

        return {key: value for key, value in data.items() if key in ours or is_slip(str(key))}


class Commands(_Foreign):
    run_prompt: Text = Field(alias="runPrompt")
    arg_template_mcp_server: str = Field(default="{{ .File }}", alias="argTemplateMcpServer")


class AgentSettings(_Foreign):
    model: str | None = None
    timeout: Duration | None = None
    retry_on_error: bool | None = Field(default=None, alias="retryOnError")
    max_retries: NonNegativeInt = Field(default=1, alias="maxRetries")


class AgentFile(_Foreign):
    commands: Commands
    env: Variables = Field(default={}, repr=False)
    settings: AgentSettings = Field(default_factory=AgentSettings)


class ServerEntry(_Foreign):
    command: Text | None = None
    args: list[Word] = []
    env: Variables = Field(default={}, repr=False)
    cwd: Path | None = None
    url: Text | None = None
    type: str | None = None
    headers: dict[str, Word] = Field(default={}, repr=False)
    disabled: bool = False

    @model_validator(mode="after")
    def _check_reachable(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url")
        return self


class _McpFile(_Foreign):
    servers: dict[str, ServerEntry] = Field(alias="mcpServers")


def file_beside(word: str, folder: Path) -> str | None:
    """Programs run in an empty folder, so a script that is named from its file's folder needs its whole path."""
    if re.fullmatch(r"(?!/)[\w./-]{1,200}", word) and re.search(r"[./]", word) and (folder / word).is_file():
        return str(folder.absolute() / word)
    return None


def read_mcp_servers(path: Path) -> dict[str, ServerEntry]:
    """From YAML, or from the JSON that MCP clients keep."""
    if path.suffix.lower() == ".json":
        file = validate(_McpFile, read_json(path), in_file(path))
    else:
        file = YamlFile.read(path).load(_McpFile)
    folder = path.absolute().parent
    for server in file.servers.values():
        server.cwd = server.cwd and folder / server.cwd.expanduser()
        server.command = server.command and (file_beside(server.command, server.cwd or folder) or server.command)
        server.args = [file_beside(word, server.cwd or folder) or word for word in server.args]
    return {name: server for name, server in file.servers.items() if not server.disabled}
