"""What an agent starts as its MCP server: it joins standard input and output to the bed's gateway.

It is copied out of the package and run by a bare Python, so it imports only the standard library.
"""

import os
import socket
import sys
import threading
from contextlib import suppress


def connect(ticket_file: str) -> socket.socket:
    with open(ticket_file) as ticket:  # noqa: PTH123 - pathlib would double the time to start
        port, secret = ticket.read().split()
    gateway = socket.create_connection(("127.0.0.1", int(port)))
    gateway.sendall(f"{secret}\n".encode())
    return gateway


def _send(gateway: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, 1 << 16):
            gateway.sendall(data)
        gateway.shutdown(socket.SHUT_WR)


def _relay(gateway: socket.socket) -> None:
    threading.Thread(target=_send, args=(gateway,), daemon=True).start()
    with suppress(OSError):
        while data := gateway.recv(1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _relay(connect(sys.argv[1]))
