"""Stands in front of the model's server, so that chaos can break the endpoint and leave the server alone."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from yarl import URL

from alertbed_core.tasks import first_of
from alertbed_core.web import serving

FAULTS = {"drops connections": None, "answers 503": 503, "answers 429": 429}
# These describe one connection, or the body as it was before aiohttp decoded it.
_NOT_PASSED_ON = ("host", "connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding")


def _passed_on(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in (*_NOT_PASSED_ON, "accept-encoding")}


class ModelRelay:
    def __init__(self, server: URL, http: aiohttp.ClientSession) -> None:
        self.api_base = ""
        self.in_flight = 0
        self._server = server
        self._http = http
        self._broken = asyncio.Event()
        self._status: int | None = None

    @classmethod
    @asynccontextmanager
    async def start(cls, api_base: str) -> AsyncIterator["ModelRelay"]:
        server, app = URL(api_base), web.Application(client_max_size=1 << 28)
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=3600)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout, trust_env=True) as http:
            relay = cls(server.with_path("").with_query(None), http)
            app.router.add_route("*", "/{path:.*}", relay._handle)
            async with serving(app) as url:
                relay.api_base = f"{url}{server.raw_path_qs}".rstrip("/")
                yield relay

    async def break_for(self, seconds: float, fault: str) -> None:
        """Requests in flight fail too."""
        self._status = FAULTS[fault]
        self._broken.set()
        try:
            await asyncio.sleep(seconds)
        finally:
            self._broken.clear()

    async def _handle(self, request: web.Request) -> web.Response:
        body = await request.read()
        self.in_flight += 1
        try:
            reply = None if self._broken.is_set() else await first_of(self._forward(request, body), self._break())
        except (aiohttp.ClientError, TimeoutError) as error:
            return web.json_response({"error": {"message": f"the model's server failed: {error}"}}, status=502)
        finally:
            self.in_flight -= 1
        if reply is not None:
            return reply
        if self._status is None and request.transport:
            request.transport.abort()
        refusal = {"error": {"message": "the soak has broken this endpoint"}}
        return web.json_response(refusal, status=self._status or 503, headers={"Retry-After": "1"})

    async def _break(self) -> web.Response | None:
        await self._broken.wait()
        return None

    async def _forward(self, request: web.Request, body: bytes) -> web.Response | None:
        url = self._server.with_path(request.rel_url.raw_path, encoded=True).with_query(request.query)
        headers = _passed_on(request.headers)
        async with self._http.request(request.method, url, data=body, headers=headers, allow_redirects=False) as reply:
            return web.Response(status=reply.status, body=await reply.read(), headers=_passed_on(reply.headers))
