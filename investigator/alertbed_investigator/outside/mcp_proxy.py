"""Stands between an agent and one of the user's MCP servers. It changes nothing, and records each tool call."""

import asyncio
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from alertbed_core.errors import BedError, InputError
from alertbed_core.redaction import redact, redact_text
from alertbed_core.reports import ToolCall
from alertbed_core.tasks import first_of
from alertbed_core.toolsets import McpServer, ToolsetSpec
from alertbed_investigator.outside.agent import MAX_ANSWER_BYTES
from alertbed_investigator.outside.environment import doubts_about, environment, expand
from alertbed_investigator.outside.files import ServerEntry, read_mcp_servers
from alertbed_investigator.outside.mcp_gateway import SECONDS_TO_FINISH, Connection, messages_in
from alertbed_investigator.outside.programs import STDOUT, last_words, running
from alertbed_investigator.tools.toolbox import Toolbox

_STDERR_KEPT = 4000


def usable_servers(path: Path) -> dict[str, ServerEntry]:
    """An agent must not be blamed for a server that is not installed."""
    servers = read_mcp_servers(path)
    for name, server in servers.items():
        search = expand(server.env.get("PATH", "${PATH}"), os.environ)
        if server.command and not shutil.which(expand(server.command, os.environ), path=search):
            raise InputError(f"{path}: mcpServers.{name}.command: there is no program {server.command!r} to run")
    return servers


def doubts_about_server(name: str, server: ServerEntry) -> list[str]:
    return doubts_about(" ".join([server.command or "", *server.args]), f"the MCP server {name}")


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text_of(result: dict[str, Any]) -> str:
    content = result.get("content")
    parts = [_object(part) for part in content] if isinstance(content, list) else []
    texts = [part.get("text") or _object(part.get("resource")).get("text") or f"[{part.get('type')}]" for part in parts]
    return "\n".join(map(str, texts)) or json.dumps(result.get("structuredContent") or {})


class _Recorder:
    def __init__(self, calls: list[ToolCall]) -> None:
        self._calls = calls
        self._unanswered: dict[str, ToolCall] = {}
        self._line = bytearray()

    def hear_agent(self, line: bytes) -> None:
        for message in messages_in(line):
            if message.get("method") == "tools/call":
                asked = _object(message.get("params"))
                tool, arguments = str(asked.get("name")), redact(_object(asked.get("arguments")))
                self._calls.append(ToolCall(id="", tool=tool, arguments=arguments, status="error", output="no answer"))
                self._unanswered[repr(message.get("id"))] = self._calls[-1]

    def hear_server(self, data: bytes) -> None:
        *endings, rest = data.split(b"\n")
        for ending in endings:
            for message in messages_in(self._line + ending):
                # The server's own requests have ids too.
                if "method" not in message and (call := self._unanswered.pop(repr(message.get("id")), None)):
                    result, error = _object(message.get("result")), _object(message.get("error"))
                    call.output = redact_text(str(error.get("message")) if error else _text_of(result))
                    call.status = "error" if error or result.get("isError") else "ok"
            self._line.clear()
        if len(self._line) < MAX_ANSWER_BYTES:
            self._line += rest


async def _proxy_program(
    name: str, server: ServerEntry, cluster: Mapping[str, str], toolbox: Toolbox, connection: Connection
) -> None:
    owner, recorder, stderr = f"the MCP server {name}", _Recorder(toolbox.witnessed), bytearray()
    variables = environment(server.env, cluster, owner, toolbox.warnings)
    written = [server.command or "", *server.args]
    toolbox.warnings += [doubt for doubt in doubts_about_server(name, server) if doubt not in toolbox.warnings]

    def pass_back(fd: int, data: bytes) -> None:
        if fd == STDOUT:
            recorder.hear_server(data)
            connection.send(data)
        else:
            stderr[:] = (stderr + data)[-_STDERR_KEPT:]

    with TemporaryDirectory(prefix="alertbed-", ignore_cleanup_errors=True) as empty:
        command = [expand(word, variables) for word in written]
        async with running(command, server.cwd or Path(empty), variables, pass_back) as program:

            async def pass_on() -> int:
                async for line in connection.lines:
                    recorder.hear_agent(line)
                    program.stdin.write(line)
                program.stdin.close()
                await asyncio.sleep(SECONDS_TO_FINISH)
                return 0

            status = await first_of(program.exit_status(), pass_on())
    if status:
        raise BedError(f"it exited with status {status}{last_words(stderr)}")


async def _proxy_url(server: ServerEntry, toolbox: Toolbox, connection: Connection) -> None:
    # The SDK takes a second to import.
    from alertbed_investigator.outside.mcp_server import serve_tools
    from alertbed_investigator.tools.mcp_tools import mcp_tools

    remote = McpServer(
        url=expand(server.url or "", os.environ),
        headers={name: expand(value, os.environ) for name, value in server.headers.items()},
        mode="sse" if server.type == "sse" else None,
    )
    async with mcp_tools(remote, ToolsetSpec(), toolbox.cluster) as tools:
        theirs = Toolbox(tools)
        theirs.transcript = toolbox.witnessed
        await serve_tools(theirs, MAX_ANSWER_BYTES, connection)


async def proxy(
    name: str, server: ServerEntry, cluster: Mapping[str, str], toolbox: Toolbox, connection: Connection
) -> None:
    """`cluster` holds the variables that say which cluster the server may use."""
    if server.url:
        await _proxy_url(server, toolbox, connection)
    else:
        await _proxy_program(name, server, cluster, toolbox, connection)
