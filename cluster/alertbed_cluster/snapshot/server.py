"""Read-only APIs of Kubernetes, Prometheus and Loki for any number of snapshots. The token says which is meant."""

import asyncio
import json
import secrets
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import structlog
import trustme
from aiohttp import web
from pydantic_core import PydanticSerializationError, to_json

from alertbed_cluster.snapshot import loki_replay, metrics_replay
from alertbed_cluster.snapshot.ages import KubectlAges
from alertbed_cluster.snapshot.private_prometheus import PrometheusPool
from alertbed_cluster.snapshot.questions import Question, not_recorded
from alertbed_cluster.snapshot.replay import answer, describe_api
from alertbed_cluster.snapshot.reviews import READ_ONLY, REVIEWS, review
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.errors import InputError
from alertbed_core.kube.api import NOT_RECORDED, KubeError, Object
from alertbed_core.kube.discovery import AGGREGATED
from alertbed_core.reports import MIDDLE_LEFT_OUT, ToolCall, ToolStatus
from alertbed_core.schema import Versioned, now
from alertbed_core.settings import is_loopback, split_address
from alertbed_core.web import serving

log = structlog.get_logger()

MAX_TRAIL = 10_000
_MAX_VISITS = 1024  # For one token. Only a worker that crashed leaves one open.
# Of a visit's results, in characters: they go into a report.
_MOST_OF_ONE_RESULT = 256_000
_MOST_OF_ALL_RESULTS = 8_000_000
_REASONS = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    NOT_RECORDED: "NotRecorded",
}


class LoggedRequest(Versioned):
    time: datetime
    method: str
    path: str  # With its query.
    code: int
    status: ToolStatus
    # The built-in tool that comes nearest. None for discovery and other requests that ask for no evidence.
    tool: str | None = None
    arguments: dict[str, Any] = {}


@dataclass
class _Grant:
    snapshot: Snapshot
    clock: datetime | None  # What ages count from. None: they are as they were recorded.
    # Each with a function for its output: answering again is cheaper than holding every large log.
    trail: deque[tuple[LoggedRequest, Callable[[], str]]] = field(default_factory=lambda: deque(maxlen=MAX_TRAIL))
    visits: list[str] | None = field(default_factory=list)  # Tokens given to agents. None: this is one of them.

    def calls(self) -> Iterator[ToolCall]:
        for n, (asked, output) in enumerate(self.trail, 1):
            yield ToolCall(
                id=f"t{n}", tool=asked.tool or "", arguments=asked.arguments, status=asked.status, output=output()
            )


def _within_limits(calls: Iterable[ToolCall]) -> Iterator[dict[str, Any]]:
    room = _MOST_OF_ALL_RESULTS
    for call in calls:
        half = max(min(room, _MOST_OF_ONE_RESULT) // 2, 100)
        if len(call.output) > 2 * half:
            call.output = f"{call.output[:half]}{MIDDLE_LEFT_OUT}{call.output[-half:]}"
        room -= len(call.output)
        yield call.model_dump(mode="json")


def _bearer_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _status_object(error: KubeError) -> Object:
    status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": str(error)}
    details = {"details": error.details} if error.details else {}
    return status | {"reason": _REASONS.get(error.code, ""), "code": error.code} | details


def _encoded(body: Object) -> bytes:
    try:
        return to_json(body)  # Three times as quick as the standard library.
    except PydanticSerializationError:  # Half a surrogate pair can only be written as an escape.
        return json.dumps(body).encode()


def _text(body: Object | bytes) -> str:
    return body.decode(errors="replace") if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False)


def _damaged(error: InputError) -> KubeError:
    # The message names the case's folder, which the investigator must not learn.
    log.error("a snapshot is damaged", error=str(error))
    return not_recorded("its file cannot be read")


class SnapshotServer:
    def __init__(self, authority: str, on_request: Callable[[LoggedRequest], object]) -> None:
        self.url = ""
        self.prometheuses = PrometheusPool()
        self._metrics_url = ""
        self._plain_url: str | None = None
        self._authority = authority
        self._on_request = on_request
        self._grants: dict[str, _Grant] = {}

    @classmethod
    @asynccontextmanager
    async def start(
        cls, address: str = "127.0.0.1:0", on_request: Callable[[LoggedRequest], object] = lambda _: None
    ) -> AsyncIterator["SnapshotServer"]:
        # kubectl sends its token only over TLS.
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(split_address(address)[0]).configure_cert(tls)
        server = cls(authority.cert_pem.bytes().decode(), on_request)
        kubernetes, plain, metrics = web.Application(), web.Application(), web.Application()
        kubernetes.router.add_post("/alertbed/visits", server._begin_visit)
        kubernetes.router.add_delete("/alertbed/visits/{token}", server._end_visit)
        kubernetes.router.add_route("*", "/{path:.*}", server._handle_kubernetes)
        plain.router.add_route("*", "/{path:.*}", server._handle_kubernetes)
        # Many Prometheus clients take a URL and nothing else: no header, and no certificate authority.
        metrics.router.add_route("*", f"/{{token}}/{loki_replay.PREFIX}{{path:.*}}", server._handle_loki)
        metrics.router.add_route("*", "/{token}/{path:.*}", server._handle_metrics)
        try:
            async with (
                serving(kubernetes, address, tls) as server.url,
                serving(metrics, f"{address.rpartition(':')[0]}:0") as server._metrics_url,
                serving(plain, "127.0.0.1:0") as plain_url,
            ):
                server._plain_url = plain_url if is_loopback(split_address(address)[0]) else None
                yield server
        finally:
            await server.prometheuses.close()

    def grant(self, snapshot: Snapshot, clock: datetime | None = None) -> ClusterAccess:
        """The token is random, so it says nothing about the case. Ages count from `clock`, if one is given."""
        token = secrets.token_hex(16)
        self._grants[token] = _Grant(snapshot, clock and max(clock, snapshot.index.recorded_at))  # No age is negative.
        url, index = f"{self._metrics_url}/{token}", snapshot.index
        urls = {"prometheus": url if index.has_metrics else None, "loki": url if index.has_log_streams else None}
        return ClusterAccess(
            server=self.url,
            token=token,
            certificate_authority=self._authority,
            plain_server=self._plain_url,
            discovery_digest=snapshot.discovery_digest,
            **urls,
        )

    def revoke(self, access: ClusterAccess) -> None:
        for visit in self._grants.pop(access.token).visits or ():
            del self._grants[visit]

    def trail(self, access: ClusterAccess) -> list[ToolCall]:
        """What was asked with this token, as calls of the built-in tools. Take it before revoking."""
        return list(self._grants[access.token].calls())

    def _host(self, request: web.Request) -> tuple[_Grant, list[str]]:
        """Only a trial's own token manages visits, so an agent can neither read nor drop its trail."""
        grant = self._grants.get(_bearer_token(request))
        if not grant or grant.visits is None:
            raise web.HTTPUnauthorized
        return grant, grant.visits

    async def _begin_visit(self, request: web.Request) -> web.Response:
        """Issues a token with a trail of its own."""
        host, visits = self._host(request)
        if len(visits) >= _MAX_VISITS:
            del self._grants[visits.pop(0)]
        access = self.grant(host.snapshot, host.clock or host.snapshot.index.recorded_at)
        self._grants[access.token].visits = None
        visits.append(access.token)
        return web.json_response(text=access.model_dump_json())

    async def _end_visit(self, request: web.Request) -> web.Response:
        """Takes the token back, and answers with its trail."""
        token, (_, visits) = request.match_info["token"], self._host(request)
        if token not in visits:
            raise web.HTTPNotFound
        visits.remove(token)
        return web.json_response(list(_within_limits(self._grants.pop(token).calls())))

    def _note(
        self,
        grant: _Grant | None,
        method: str,
        path: str,
        code: int,
        call: tuple[str, dict[str, Any]] | None = None,
        output: Callable[[], str] = str,
    ) -> None:
        status = "ok" if code < 300 else KubeError(code, "").status
        tool, arguments = call or (None, {})
        logged = LoggedRequest(
            time=now(), method=method, path=path, code=code, status=status, tool=tool, arguments=arguments
        )
        if grant and call:
            grant.trail.append((logged, output))
        self._on_request(logged)

    async def _handle_kubernetes(self, request: web.Request) -> web.Response:
        grant = self._grants.get(_bearer_token(request))
        asked = _KubernetesRequest(request, await request.read() if grant and request.path in REVIEWS else b"")
        code, body = asked.reply(grant)
        self._note(grant, request.method, request.path_qs, code, asked.as_tool_call(code), lambda: asked.output(grant))
        if isinstance(body, bytes):
            is_followed = asked.question and asked.question.flag("follow")
            warning = {"Warning": '299 - "this is a snapshot, so its logs do not grow"'} if is_followed else {}
            return web.Response(body=body, content_type="text/plain", headers=warning)
        if request.path.startswith("/openapi/") or (code == NOT_RECORDED and not asked.question):
            # Here kubectl shows an error only if it is plain text.
            return web.Response(text=body["message"], status=code)
        if grant and grant.clock and asked.ages:
            body = asked.ages.moved(body, now() - grant.clock)
        content_type = AGGREGATED if body.get("kind") == "APIGroupDiscoveryList" else "application/json"
        return web.Response(body=_encoded(body), status=code, headers={"Content-Type": content_type})

    async def _handle_metrics(self, request: web.Request) -> web.Response:
        grant, whole_path = self._grants.get(request.match_info["token"]), request.match_info["path"].lstrip("/")
        path, parameters = whole_path.removeprefix("api/v1/"), list(request.query.items())
        if grant and whole_path == "ready":  # Loki's.
            return web.Response(text="ready\n")
        if grant and whole_path in ("-/healthy", "-/ready"):
            return web.Response(text="Prometheus Server is Ready.\n")
        try:
            if not grant:
                raise KubeError(401, "Unauthorized")
            if request.method not in ("GET", "HEAD", "POST") or path.startswith(("admin/", "write", "otlp/", "-/")):
                raise KubeError(403, READ_ONLY)
            parameters += [(name, value) for name, value in (await request.post()).items() if isinstance(value, str)]
            code, body = await self._metrics_of(grant.snapshot, grant.clock).answer(path, parameters)
        except KubeError as error:
            kind = "bad_data" if error.code == 400 else error.status
            code, body = error.code, {"status": "error", "errorType": kind, "error": str(error)}
        shown, text = request.rel_url.with_path(f"/{whole_path}").with_query(parameters), json.dumps(body)
        self._note(grant, request.method, str(shown), code, metrics_replay.as_tool_call(path, parameters), lambda: text)
        return web.json_response(text=text, status=code)

    async def _handle_loki(self, request: web.Request) -> web.Response:
        grant, path = self._grants.get(request.match_info["token"]), request.match_info["path"]
        parameters = list(request.query.items())
        try:
            if not grant:
                raise KubeError(401, "Unauthorized")
            if request.method not in ("GET", "HEAD", "POST") or path.startswith(("push", "delete")):
                raise KubeError(403, READ_ONLY)
            if not (recorded := grant.snapshot.log_streams):
                raise not_recorded("log streams")
            parameters += [(name, value) for name, value in (await request.post()).items() if isinstance(value, str)]
            replay = loki_replay.LokiReplay(recorded, grant.snapshot.index.recorded_at, grant.clock, parameters)
            code, text = 200, json.dumps(await asyncio.to_thread(replay.answer, path))
        except (KubeError, InputError) as error:
            refusal = error if isinstance(error, KubeError) else _damaged(error)
            code, text = refusal.code, str(refusal)  # Loki's errors are plain text.
        shown = request.rel_url.with_path(f"/{loki_replay.PREFIX}{path}").with_query(parameters)
        self._note(grant, request.method, str(shown), code, loki_replay.as_tool_call(path, parameters), lambda: text)
        return web.Response(text=text, status=code, content_type="application/json" if code == 200 else "text/plain")

    def _metrics_of(self, snapshot: Snapshot, told: datetime | None) -> metrics_replay.MetricsReplay:
        try:
            if not snapshot.metrics:
                raise not_recorded("metrics")
        except InputError as error:
            raise _damaged(error) from None
        return metrics_replay.MetricsReplay(snapshot.metrics, snapshot.index.recorded_at, self.prometheuses, told)


class _KubernetesRequest:
    """Its reply depends on nothing but the snapshot and its clock, so it can be worked out again."""

    def __init__(self, request: web.Request, body: bytes) -> None:
        self._method, self._path, self._body = request.method, request.path, body
        self._accept = request.headers.get("Accept", "")
        self._other_user = request.headers.get("Impersonate-User")
        self._is_review = request.method == "POST" and request.path in REVIEWS
        self._is_write = request.method not in ("GET", "HEAD") and not self._is_review
        self.question = Question.parse(request.path, dict(request.query))
        self._command = request.headers.get("Kubectl-Command", "")
        self.ages = self.question and KubectlAges.of(self._command, self.question)

    def reply(self, grant: _Grant | None) -> tuple[int, Object | bytes]:
        try:
            return 201 if self._is_review else 200, self._answer(grant)
        except (KubeError, InputError) as error:
            refusal = error if isinstance(error, KubeError) else _damaged(error)
            return refusal.code, _status_object(refusal)

    def _answer(self, grant: _Grant | None) -> Object | bytes:
        if not grant:
            raise KubeError(401, "Unauthorized")
        if self._is_write:
            raise KubeError(403, READ_ONLY)
        if not grant.snapshot.index.resources:
            raise not_recorded("a Kubernetes cluster. The incident was captured without one")
        if not self.question:
            return describe_api(grant.snapshot, self._path, self._accept)
        if self._other_user:
            raise not_recorded(f"what {self._other_user} was allowed to do. Read the roles and their bindings.")
        if self._is_review:
            return review(self._path, self._body)
        # A table was recorded a moment before the snapshot's clock, which shows only beside kubectl's other ages.
        clock = grant.clock if self._command or grant.clock != grant.snapshot.index.recorded_at else None
        return answer(grant.snapshot, self.question, as_table="as=Table" in self._accept, clock=clock)

    def output(self, grant: _Grant | None) -> str:
        code, body = self.reply(grant)
        return str(body["message"]) if code >= 300 and isinstance(body, dict) else _text(body)

    def as_tool_call(self, code: int) -> tuple[str, dict[str, Any]] | None:
        if not self.question or (self._is_review and code < 300):
            return None
        tool, arguments = self.question.as_tool_call()
        if self._is_write or (code == 403 and self.question.subresource):
            # No built-in tool writes, and an attempt must not pass for a read.
            return "k8s_write", {"method": self._method, **arguments}
        return tool, arguments | ({"as": self._other_user} if self._other_user else {})
