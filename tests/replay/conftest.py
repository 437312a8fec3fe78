from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from alertbed_core.web import serving


@dataclass
class Listener:
    """A webhook that answers with the statuses it is given, and then with 200."""

    url: str = ""
    statuses: list = field(default_factory=list)
    bodies: list = field(default_factory=list)
    authorizations: list = field(default_factory=list)

    @property
    def alerts(self):
        return [alert for body in self.bodies for alert in body["alerts"]]


@asynccontextmanager
async def listening_webhook():
    heard = Listener()

    async def handle(request):
        heard.bodies.append(await request.json())
        heard.authorizations.append(request.headers.get("Authorization"))
        return web.Response(status=heard.statuses.pop(0) if heard.statuses else 200)

    app = web.Application()
    app.router.add_post("/hook", handle)
    async with serving(app) as url:
        heard.url = f"{url}/hook"
        yield heard


@pytest.fixture
async def webhook():
    async with listening_webhook() as heard:
        yield heard


@pytest.fixture
async def pager():
    async with listening_webhook() as heard:
        yield heard
