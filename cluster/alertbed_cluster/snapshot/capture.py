"""Records a cluster as a snapshot. Secret values are taken out before anything is written."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path

from alertbed_cluster.snapshot.store import Index, LogRefusal, log_name, write_snapshot
from alertbed_core.kube.api import KubeError, Object, Resource, Row, Table, containers, dig
from alertbed_core.kube.client import KubeClient
from alertbed_core.redaction import REDACTED, is_secret_name, redact, redact_text
from alertbed_core.schema import now
from alertbed_core.tasks import map_bounded

MAX_LOG_LINES = 20_000
_SHORTEST_SECRET = 6

# Large, alike in every cluster, and seldom evidence.
_LEFT_OUT = {
    "apiservices.apiregistration.k8s.io",
    "clusterrolebindings.rbac.authorization.k8s.io",
    "clusterroles.rbac.authorization.k8s.io",
    "componentstatuses",
    "events.events.k8s.io",
    "flowschemas.flowcontrol.apiserver.k8s.io",
    "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io",
}


class _Capture:
    def __init__(self, client: KubeClient, index: Index) -> None:
        self._client = client
        self.index = index
        self.tables: dict[str, Table] = {}
        self.logs: dict[str, str] = {}

    async def read_objects(self, resource: Resource) -> None:
        if resource.name in _LEFT_OUT:
            self.index.not_recorded[resource.name] = "this kind is left out of snapshots"
            return
        try:
            table = await self._client.table(resource.name)
        except KubeError as error:
            if error.code == 0:
                raise
            self.index.not_recorded[resource.name] = str(error)
            return
        if table.rows:
            self.tables[resource.name] = table
        else:
            self.index.empty.append(resource.name)

    async def read_logs(self, pod: Object) -> None:
        namespace, pod_name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        for container in containers(pod["spec"]):
            for previous in (False, True):
                name = log_name(namespace, pod_name, container["name"], previous)
                try:
                    self.logs[name] = await self._client.logs(
                        namespace, pod_name, container["name"],
                        previous=previous, timestamps=True, tailLines=MAX_LOG_LINES,
                    )  # fmt: skip
                except KubeError as error:
                    if error.code == 400:  # The cluster's own word that there is no such log.
                        self.index.log_refusals[name] = LogRefusal(code=error.code, message=str(error))
                    continue
                if self.logs[name].count("\n") >= MAX_LOG_LINES:
                    self.index.logs_cut_short.append(name)

    def remove_secrets(self) -> None:
        values = sorted(set(_secret_values(self.tables.get("secrets", Table()))), key=len, reverse=True)
        known = re.compile("|".join(map(re.escape, values)) or "(?!)")
        self.logs = {name: redact_text(known.sub(REDACTED, text)) for name, text in self.logs.items()}
        for table in self.tables.values():
            for row in table.rows:
                row.object["metadata"].pop("managedFields", None)
            table.rows = [Row(cells=redact(row.cells), object=redact(row.object)) for row in table.rows]


def _secret_values(secrets: Table) -> Iterator[str]:
    """A program may print one of these where no pattern would know it. Host and user names stay."""
    for secret in secrets.objects:
        for key, encoded in dig(secret, "data", {}).items():
            value = base64.b64decode(encoded).decode(errors="replace").strip()
            if is_secret_name(key) and len(value) >= _SHORTEST_SECRET:
                yield from (value, encoded)


async def capture(client: KubeClient, folder: Path, recorded_by: str) -> None:
    resources = await client.resources()
    version = await client.read_json("/version")
    index = Index(recorded_at=now(), recorded_by=recorded_by, server_version=version, resources=resources)
    recording = _Capture(client, index)
    await map_bounded(recording.read_objects, resources, 8)
    await map_bounded(recording.read_logs, recording.tables.get("pods", Table()).objects, 8)
    recording.remove_secrets()
    index.empty.sort()
    write_snapshot(folder, index, recording.tables, recording.logs)
