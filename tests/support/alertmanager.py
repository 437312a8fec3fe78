"""A real Alertmanager."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from alertbed_core.processes import child_process
from tests.support.paths import program
from tests.support.ports import free_port, listening

QUICK = {"group_wait": "100ms", "group_interval": "300ms", "repeat_interval": "1s"}


@dataclass
class Alertmanager:
    url: str

    @property
    def api(self):
        return f"{self.url}/api/v2/alerts"

    async def send(self, labels, starts, ends=None):
        """As Prometheus would."""
        alert = {"labels": labels, "startsAt": starts.isoformat(), **({"endsAt": ends.isoformat()} if ends else {})}
        async with aiohttp.ClientSession(raise_for_status=True) as http:
            await http.post(self.api, json=[alert])

    async def firing(self):
        async with aiohttp.ClientSession(raise_for_status=True) as http, http.get(self.api) as response:
            return await response.json()


def alertmanager(folder, *webhooks):
    """One that sends everything to these webhooks, without delay."""
    route = {"receiver": "bed", "group_by": ["namespace"], **QUICK}
    return alertmanager_with(folder, {"route": route, "receivers": [{"name": "bed", "webhook_configs": webhooks}]})


@asynccontextmanager
async def alertmanager_with(folder, config):
    (folder / "alertmanager.yml").write_text(json.dumps(config))
    port = free_port()
    flags = ("--config.file=alertmanager.yml", "--storage.path=am", "--cluster.listen-address=", "--log.level=warn")
    binary = program("prometheus-alertmanager", "alertmanager")
    async with child_process(binary, *flags, f"--web.listen-address=127.0.0.1:{port}", cwd=folder):
        await listening(port)
        yield Alertmanager(f"http://127.0.0.1:{port}")
