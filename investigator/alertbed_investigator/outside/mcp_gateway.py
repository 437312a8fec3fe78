"""Brings an agent's MCP sessions into this process, where they can be answered and recorded.

The agent gets a config of ordinary stdio servers, each of which is only a relay. So it learns neither the real
servers' commands nor their keys.
"""

import asyncio
import json
import secrets
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alertbed_core.errors import explain
from alertbed_core.redaction import redact_text
from alertbed_investigator.outside import relay
from alertbed_investigator.outside.agent import MAX_ANSWER_BYTES

SECONDS_TO_FINISH = 30  # For a server whose client has sent its last message.


@dataclass(frozen=True)
class Connection:
    """One client's side of a stdio session: a JSON-RPC message on each line."""

    lines: AsyncIterator[bytes]
    send: Callable[[bytes], object]


def messages_in(line: bytes | bytearray) -> Iterator[dict[str, Any]]:
    with suppress(ValueError, RecursionError):
        # Through text again, as JSON can spell half a character, which could not be stored.
        found = json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))
        yield from (message for message in (found if isinstance(found, list) else [found]) if isinstance(message, dict))


Handler = Callable[[Connection], Awaitable[None]]


@asynccontextmanager
async def mcp_gateway(
    handlers: Mapping[str, Handler], folder: Path, warnings: list[str]
) -> AsyncIterator[dict[str, Any]]:
    """Yields the config for the agent."""
    names = {secrets.token_hex(16): name for name in handlers}
    sessions: set[asyncio.Task[None]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def send(data: bytes) -> None:
            if not writer.is_closing():
                writer.write(data)

        name = None
        try:
            if name := names.get((await reader.readline()).decode(errors="replace").strip()):
                await handlers[name](Connection(reader, send))
        except* ConnectionError:
            pass  # The agent has gone.
        except* Exception as error:
            if name:
                warnings.append(redact_text(f"the MCP server {name} failed: {explain(error)}"))
        finally:
            writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        sessions.add(session := asyncio.create_task(serve(reader, writer), name="mcp-session"))
        session.add_done_callback(sessions.discard)

    listener = await asyncio.start_server(accept, "127.0.0.1", 0, limit=MAX_ANSWER_BYTES)
    try:
        # A copy, and the interpreter behind the virtual environment: our own paths lead to the bundled cases.
        command = [str(Path(sys.executable).resolve()), "-I", "-S", str(shutil.copy(relay.__file__, folder))]
        servers = {}
        for number, (secret, name) in enumerate(names.items()):
            ticket = folder / f"mcp-{number}"
            ticket.write_text(f"{listener.sockets[0].getsockname()[1]} {secret}")
            servers[name] = {"command": command[0], "args": [*command[1:], str(ticket)], "env": {}}
        yield {"mcpServers": servers}
    finally:
        listener.close()
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)
