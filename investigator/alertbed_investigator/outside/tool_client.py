"""Lets a Python callable use the tools that it is offered, without an MCP client of its own."""

import json
import os
from pathlib import Path
from typing import Any

from alertbed_investigator.outside.relay import connect

_GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "alertbed", "version": "1"}}


def call_tool(tool: str, /, **arguments: Any) -> str:
    """The text that a model would be shown, which for a failed call says why. It works only during a task."""
    servers = json.loads(Path(os.environ["AGENT_MCP_CONFIG"]).read_bytes())["mcpServers"]
    if len(servers) != 1:
        raise RuntimeError("call_tool needs exactly one MCP server. For several, give an MCP client $AGENT_MCP_CONFIG.")
    (server,) = servers.values()
    with connect(server["args"][-1]) as gateway, gateway.makefile("rb") as replies:

        def send(method: str, **fields: Any) -> None:
            gateway.sendall(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")

        def ask(method: str, params: dict[str, Any]) -> Any:
            send(method, id=method, params=params)
            for reply in (json.loads(line) for line in replies if line.startswith(b"{")):
                if reply.get("id") == method:
                    return reply.get("result") or {"content": [{"text": reply["error"]["message"]}]}
            raise ConnectionError("the MCP server ended the session")

        ask("initialize", _GREETING)
        send("notifications/initialized")
        result = ask("tools/call", {"name": tool, "arguments": arguments})
    return "\n".join(part["text"] for part in result["content"] if "text" in part)
