"""A real Alertmanager."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from alertbed_core.processes import child_process
from tests.support.paths import program
from tests.support.ports import free_port, listening


@dataclass
class Alertmanager:
    url: str

    async def send(self, labels, starts, ends=None):
        """As Prometheus would."""
        alert = {"labels": labels, "startsAt": starts.isoformat(), **({"endsAt": ends.isoformat()} if ends else {})}
        async with aiohttp.ClientSession(raise_for_status=True) as http:
            await http.post(f"{self.url}/api/v2/alerts", json=[alert])


@asynccontextmanager
async def alertmanager(folder, *webhooks):
    timing = {"group_wait": "100ms", "group_interval": "300ms", "repeat_interval": "1s"}
    config = {
        "route": {"receiver": "bed", "group_by": ["namespace"], **timing},
        "receivers": [{"name": "bed", "webhook_configs": webhooks}],
    }
    (folder / "alertmanager.yml").write_text(json.dumps(config))
    port = free_port()
    flags = ("--config.file=alertmanager.yml", "--storage.path=am", "--cluster.listen-address=", "--log.level=warn")
    binary = program("prometheus-alertmanager", "alertmanager")
    async with child_process(binary, *flags, f"--web.listen-address=127.0.0.1:{port}", cwd=folder):
        await listening(port)
        yield Alertmanager(f"http://127.0.0.1:{port}")
