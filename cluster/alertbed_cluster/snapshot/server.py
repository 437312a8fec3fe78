"""One read-only Kubernetes API server for any number of snapshots. The token says which is meant."""

import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog
import trustme
from aiohttp import web

from alertbed_cluster.snapshot.replay import Replay
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.bus.messages import ClusterAccess
from alertbed_core.errors import InputError
from alertbed_core.kube.api import NOT_RECORDED, KubeError
from alertbed_core.settings import split_address
from alertbed_core.web import serving

log = structlog.get_logger()

_REASONS = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    NOT_RECORDED: "NotRecorded",
}


def _failure(code: int, message: str) -> web.Response:
    status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
    return web.json_response(status | {"message": message, "reason": _REASONS.get(code, ""), "code": code}, status=code)


class SnapshotServer:
    def __init__(self, authority: str) -> None:
        self.url = ""
        self._authority = authority
        self._replays: dict[str, Replay] = {}

    @classmethod
    @asynccontextmanager
    async def start(cls, address: str = "127.0.0.1:0") -> AsyncIterator["SnapshotServer"]:
        # kubectl sends its token only over TLS.
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(split_address(address)[0]).configure_cert(tls)
        server, app = cls(authority.cert_pem.bytes().decode()), web.Application()
        app.router.add_route("*", "/{path:.*}", server._handle)
        async with serving(app, address, tls) as server.url:
            yield server

    def grant(self, snapshot: Snapshot) -> ClusterAccess:
        """The token is random, so it says nothing about the case."""
        token = secrets.token_hex(16)
        self._replays[token] = Replay(snapshot)
        return ClusterAccess(server=self.url, token=token, certificate_authority=self._authority)

    def revoke(self, access: ClusterAccess) -> None:
        del self._replays[access.token]

    async def _handle(self, request: web.Request) -> web.Response:
        replay = self._replays.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if replay is None:
            return _failure(401, "Unauthorized")
        if request.method not in ("GET", "HEAD"):
            return _failure(403, "a snapshot is read-only")
        try:
            as_table = "as=Table" in request.headers.get("Accept", "")
            answer = replay.answer(request.path, request.query, as_table=as_table)
        except KubeError as error:
            return _failure(error.code, str(error))
        except InputError as error:
            # The message names the case's folder, which the investigator must not learn.
            log.error("a snapshot is damaged", error=str(error))
            return _failure(NOT_RECORDED, "not recorded in this snapshot: its file cannot be read")
        return web.Response(text=answer) if isinstance(answer, str) else web.json_response(answer)
