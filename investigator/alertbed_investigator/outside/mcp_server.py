"""A toolbox as an MCP server, through the official SDK."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from alertbed_investigator.outside.mcp_gateway import SECONDS_TO_FINISH, Connection, messages_in
from alertbed_investigator.tools.compaction import cap, compact_log
from alertbed_investigator.tools.toolbox import Toolbox


class _AsFile:
    """The SDK's stdio transport reads and writes text files."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._unanswered: set[str] = set()
        self._written = asyncio.Event()

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._connection.lines:
            asked = [message for message in messages_in(line) if str(message.get("method")).startswith("tools/")]
            self._unanswered.update(repr(message["id"]) for message in asked if "id" in message)
            yield line.decode(errors="replace")
        # At the end of its input the SDK drops what is in hand, but a script sends everything before it reads.
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_FINISH):
                while self._unanswered:
                    self._written.clear()
                    await self._written.wait()

    async def write(self, text: str) -> None:
        self._connection.send(line := text.encode(errors="replace"))
        self._unanswered -= {repr(message.get("id")) for message in messages_in(line)}
        self._written.set()

    async def flush(self) -> None:
        """Nothing is held back."""


def _shortened(text: str, max_bytes: int) -> str:
    is_long_log = len(text.encode(errors="replace")) > max_bytes and "\n" in text.strip()
    return cap((compact_log(text, max_bytes) if is_long_log else "") or text, max_bytes)


async def serve_tools(
    toolbox: Toolbox, max_output: int, connection: Connection, before_call: Callable[[], object] = lambda: None
) -> None:
    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        offers = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema={"type": "object"} | tool.parameters,
                annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
            )
            for tool in toolbox.tools.values()
        ]
        return types.ListToolsResult(tools=offers)

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        before_call()
        call = await toolbox.call(asked.name, asked.arguments or {})
        text = await asyncio.to_thread(_shortened, call.output, max_output)
        call.shown, call.data = None if text == call.output else text, None
        text = text if call.status in ("ok", "error") else f"{call.status}: {text}"
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=call.status != "ok")

    server = Server(
        "alertbed",
        version=version("alertbed"),
        instructions="\n".join(toolbox.instructions) or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    file = cast(Any, _AsFile(connection))
    async with stdio_server(file, file) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
