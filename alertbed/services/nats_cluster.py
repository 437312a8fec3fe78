"""Several NATS nodes on loopback, set up as a deployment would be: with passwords and TLS, for clients and routes."""

import asyncio
import secrets
import socket
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import trustme

from alertbed.services.factory import copy_name
from alertbed.services.nats_binary import nats_server_binary
from alertbed.services.nats_links import NodeLinks
from alertbed.services.nats_server import NATS, START_SECONDS, NatsServer
from alertbed.services.supervisor import Supervisor
from alertbed_core.bus.connection import connect
from alertbed_core.errors import BedError
from alertbed_core.settings import Settings

_MAX_REPLICAS = 5  # NATS's own limit.


def process_of_node(node: str) -> str:
    """The name of the process that NATS knows by this name."""
    return copy_name(NATS, int(node.removeprefix("node-")))


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _issue_certificates(folder: Path) -> dict[str, str]:
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    files = {"ca_file": authority.cert_pem, "cert_file": certificate.cert_chain_pems[0]}
    for name, contents in (files | {"key_file": certificate.private_key_pem}).items():
        contents.write_to_path(folder / f"{name}.pem")
    return {name: str(folder / f"{name}.pem") for name in (*files, "key_file")}


async def _elected(settings: Settings) -> None:
    """JetStream refuses everything until the nodes have chosen a leader."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            async with connect(settings.nats or "", settings):
                return
        except BedError:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.5)


async def _routing(index: int, ports: list[int], password: str, links: NodeLinks | None) -> dict[str, Any]:
    routing: dict[str, Any] = {"listen": f"127.0.0.1:{ports[index]}"}
    if links:
        routing["advertise"] = f"127.0.0.1:{await links.dead_end()}"
        others = {copy_name(NATS, other): port for other, port in enumerate(ports) if other != index}
        ports = [await links.relay(copy_name(NATS, index), name, port) for name, port in others.items()]
    return routing | {"routes": [f"nats-route://route:{password}@127.0.0.1:{port}" for port in ports]}


@asynccontextmanager
async def nats_cluster(
    settings: Settings, nodes: int, supervisor: Supervisor, links: NodeLinks | None = None, disk: Path | None = None
) -> AsyncIterator[Settings]:
    """Yields the settings that reach it. Its data lasts only as long as it does. The first node's is on `disk`."""
    binary = await asyncio.to_thread(nats_server_binary, settings)
    client, peer = ({"user": user, "password": f"p{secrets.token_hex(16)}"} for user in ("alertbed", "route"))
    ports = _free_ports(nodes)
    with tempfile.TemporaryDirectory(prefix="alertbed-nats-") as name:
        files = _issue_certificates(Path(name))
        # The defaults allow a handshake two seconds, which a busy machine can miss.
        tls, patience, servers = files | {"timeout": 10}, {"timeout": 15}, []
        for index in range(nodes):
            cluster = {"name": "alertbed"} | await _routing(index, ports, peer["password"], links)
            config = {
                "server_name": f"node-{index}",
                "tls": tls,
                "authorization": client | patience,
                "cluster": cluster | {"tls": tls, "authorization": peer | patience},
            }
            (folder := Path(disk if disk and not index else name, f"node-{index}")).mkdir()
            servers.append(NatsServer(copy_name(NATS, index), binary, folder, config))
        async with supervisor.supervising(*servers):
            url = ",".join(f"tls://alertbed:{client['password']}@127.0.0.1:{server.port}" for server in servers)
            access = {"nats": url, "nats_ca": Path(files["ca_file"]), "replicas": min(nodes, _MAX_REPLICAS)}
            settings = settings.model_copy(update=access)
            await _elected(settings)
            yield settings
