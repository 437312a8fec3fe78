"""A real MCP server, on stdio or on the port that it is given."""

import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("queues", log_level="ERROR")


@server.tool()
def depth(queue: str) -> str:
    """How many messages wait."""
    return f"{queue} holds 12 messages; token=hunter22; kubeconfig {os.environ.get('KUBECONFIG')}"


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
