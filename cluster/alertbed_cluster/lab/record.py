"""Records a case: seeds its fault, waits for Alertmanager's webhook, and captures the cluster."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import aiohttp
from aiohttp import web

from alertbed_cluster.lab.configuration import render
from alertbed_cluster.lab.faults import seeded
from alertbed_cluster.lab.plan import Plan
from alertbed_cluster.snapshot.capture import capture
from alertbed_core.alerts import Labels
from alertbed_core.errors import InputError
from alertbed_core.kube.client import KubeClient
from alertbed_core.matchers import matches
from alertbed_core.schema import now
from alertbed_core.tasks import until
from alertbed_core.web import serving


async def _route_alerts(plan: Plan) -> None:
    render(plan, "alertmanager.yaml")
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await session.post(f"{plan.alertmanager}/-/reload")


@asynccontextmanager
async def _webhooks(plan: Plan) -> AsyncIterator[asyncio.Queue[bytes]]:
    """Alertmanager sends to us, not to the bed, for the length of the block."""
    bodies: asyncio.Queue[bytes] = asyncio.Queue()

    async def receive(request: web.Request) -> web.Response:
        bodies.put_nowait(await request.read())
        return web.Response()

    app = web.Application()
    app.router.add_post("/", receive)
    async with serving(app) as url:
        try:
            await _route_alerts(plan.model_copy(update={"webhook": url}))
            yield bodies
        finally:
            await _route_alerts(plan)


async def _awaited_body(bodies: asyncio.Queue[bytes], match: Labels, seen: set[str]) -> bytes:
    since = now()  # An earlier recording's alerts may still be resolving.
    while True:
        body = await bodies.get()
        alerts = json.loads(body)["alerts"]
        fresh = [a for a in alerts if a["status"] == "firing" and datetime.fromisoformat(a["startsAt"]) > since]
        seen.update(json.dumps(alert["labels"]) for alert in fresh)
        if any(matches(match, alert["labels"]) for alert in fresh):
            return body


async def _until_quiet(plan: Plan) -> None:
    """Alertmanager sends whole groups, so an earlier fault's alerts would be in this one's body."""
    async with aiohttp.ClientSession(raise_for_status=True) as session:

        async def is_quiet() -> bool:
            return not await (await session.get(f"{plan.alertmanager}/api/v2/alerts")).json()

        await until(is_quiet, interval=1)


async def record(plan: Plan, folder: Path, match: Labels, stage: str | None, timeout: timedelta) -> None:
    """Replaces the folder's alert.json and snapshot, and only once both are complete."""
    seen: set[str] = set()
    with tempfile.TemporaryDirectory(dir=folder, prefix=".recording-") as draft:
        try:
            await asyncio.wait_for(_until_quiet(plan), timeout.total_seconds())
        except TimeoutError:
            raise InputError(f"Alerts are already firing in the lab; see {plan.alertmanager}/api/v2/alerts") from None
        async with _webhooks(plan) as bodies, seeded(plan, folder / "manifest.yaml", stage):
            try:
                body = await asyncio.wait_for(_awaited_body(bodies, match, seen), timeout.total_seconds())
            except TimeoutError:
                fired = "\n  ".join(sorted(seen)) or "none"
                raise InputError(f"{folder}: no alert fitted `match` in {timeout}. These fired:\n  {fired}") from None
            async with KubeClient.with_access(plan.access) as client:
                await capture(client, Path(draft, "snapshot"), f"alertbed {version('alertbed')} lab record")
        shutil.rmtree(folder / "snapshot", ignore_errors=True)
        Path(draft, "snapshot").rename(folder / "snapshot")
        (folder / "alert.json").write_bytes(body)
