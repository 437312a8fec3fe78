"""Reads the containers' logs. Where they do not all fit, the longest lose their oldest lines."""

from alertbed_cluster.snapshot.store import Contents, LogRefusal, log_name
from alertbed_core.kube.api import NOT_RECORDED, KubeError, Object, Table, containers, dig
from alertbed_core.kube.client import KubeClient
from alertbed_core.tasks import map_bounded

MAX_LOG_BYTES = 10 << 20  # Where the kubelet rotates a log, unless it is told otherwise.
_SHORTEST_LINE = 32  # A timestamp, a space and the line's end.


class _Reader:
    def __init__(self, client: KubeClient, contents: Contents, budget: int) -> None:
        self._client = client
        self._index = contents.index
        self._logs = contents.logs
        self._budget = budget
        self._allowance = min(MAX_LOG_BYTES, budget)  # For any one log. It only ever shrinks.
        self._sizes: dict[str, int] = {}
        self._silent_nodes: set[str] = set()
        self.cut: set[str] = set()

    async def read_pod(self, pod: Object) -> None:
        for container in (*containers(pod["spec"]), *dig(pod, "spec.ephemeralContainers", [])):
            for previous in (False, True):
                await self._read(pod, container["name"], previous)

    async def _read(self, pod: Object, container: str, previous: bool) -> None:
        place, node = (pod["metadata"]["namespace"], pod["metadata"]["name"], container), dig(pod, "spec.nodeName")
        name = log_name(*place, previous)
        lines = self._allowance // _SHORTEST_LINE + 1
        while node not in self._silent_nodes:
            try:
                text = await self._client.logs(*place, previous=previous, timestamps=True, tailLines=lines)
            except KubeError as error:
                if error.code == 413 and lines > 1:
                    lines = max(lines // 8, 1)
                    continue
                return self._refused(name, node, error)
            if text.count("\n") >= lines:
                self.cut.add(name)
            return self._keep(name, text)
        self._index.logs_not_recorded[name] = "its node did not answer"
        return None

    def _refused(self, name: str, node: str, error: KubeError) -> None:
        if error.code == 400 or (error.code >= 500 and error.code != NOT_RECORDED):
            # The cluster's own word that there is no such log, or that it cannot reach the node.
            self._index.log_refusals[name] = LogRefusal(code=error.code, message=str(error))
            return
        if error.code == 0:
            self._silent_nodes.add(node)  # Each further try would wait as long.
        self._index.logs_not_recorded[name] = "forbidden" if error.code == 403 else str(error)

    def _keep(self, name: str, text: str) -> None:
        self._logs[name], self._sizes[name] = text, len(text.encode())
        self._trim(name)
        while sum(self._sizes.values()) > self._budget:
            self._allowance = max(self._sizes.values()) * 9 // 10
            for other in self._sizes:
                self._trim(other)

    def _trim(self, name: str) -> None:
        if self._sizes[name] > self._allowance:
            tail = self._logs[name].encode()[-self._allowance - 1 :].partition(b"\n")[2]
            self._logs[name], self._sizes[name] = tail.decode(), len(tail)
            self.cut.add(name)


async def read_logs(client: KubeClient, contents: Contents, gaps: list[str], budget: int) -> None:
    index, reader = contents.index, _Reader(client, contents, budget)
    pods = [
        pod
        for pod in contents.tables.get("pods", Table()).objects
        if index.namespaces is None or pod["metadata"]["namespace"] in index.namespaces
    ]
    await map_bounded(reader.read_pod, pods, 8)
    index.logs_cut_short = sorted(reader.cut)
    index.log_refusals = dict(sorted(index.log_refusals.items()))
    gaps += [f"log {name}: its oldest lines exceed the size limit" for name in index.logs_cut_short]
    gaps += [f"log {name}: {reason}" for name, reason in index.logs_not_recorded.items()]
