"""Runs inside the lab's network, and relays to the API server what arrives on a socket from outside."""

import asyncio
import socket
import sys
from contextlib import closing, suppress


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()


async def _relay(outer_reader: asyncio.StreamReader, outer_writer: asyncio.StreamWriter) -> None:
    with closing(outer_writer), suppress(OSError):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", 6443)
        await asyncio.gather(_copy(outer_reader, inner_writer), _copy(inner_reader, outer_writer))


async def _serve(listener: socket.socket) -> None:
    await (await asyncio.start_server(_relay, sock=listener)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
