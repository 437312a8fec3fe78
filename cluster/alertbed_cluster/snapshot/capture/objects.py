"""Reads the objects of a scope, and notes exactly how far each kind was read."""

from collections.abc import Callable, Collection, Sequence

from alertbed_cluster.snapshot.capture.scope import Scope
from alertbed_cluster.snapshot.store import Contents, Slice
from alertbed_core.kube.api import KubeError, Object, Resource, Table, dig, label_selector
from alertbed_core.kube.client import PAGE_SIZE, KubeClient
from alertbed_core.tasks import map_bounded

MAX_OBJECTS = 10_000  # Of one kind, in one namespace.
MAX_NODES = 100
_AT_ONCE = 8

_CLUSTER_ROLES = "clusterroles.rbac.authorization.k8s.io"
_CLUSTER_BINDINGS = "clusterrolebindings.rbac.authorization.k8s.io"
_ROLE_BINDINGS = "rolebindings.rbac.authorization.k8s.io"
# Alike in every cluster and seldom evidence, or another view of what is recorded anyway.
_LEFT_OUT = {
    "apiservices.apiregistration.k8s.io",
    "componentstatuses",
    "events.events.k8s.io",
    "flowschemas.flowcontrol.apiserver.k8s.io",
    "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io",
}
# These belong to no namespace, and bear on all of them.
_SHARED = {
    "csidrivers.storage.k8s.io",
    "ingressclasses.networking.k8s.io",
    "mutatingwebhookconfigurations.admissionregistration.k8s.io",
    "priorityclasses.scheduling.k8s.io",
    "runtimeclasses.node.k8s.io",
    "storageclasses.storage.k8s.io",
    "validatingadmissionpolicies.admissionregistration.k8s.io",
    "validatingadmissionpolicybindings.admissionregistration.k8s.io",
    "validatingwebhookconfigurations.admissionregistration.k8s.io",
}


def _name(obj: Object) -> str:
    return str(obj["metadata"]["name"])


class _Reader:
    def __init__(self, client: KubeClient, contents: Contents, gaps: list[str]) -> None:
        self._client = client
        self._contents = contents
        self._gaps = gaps
        self._resources = {r.name: r for r in contents.index.resources if r.name not in _LEFT_OUT}
        self._slices: dict[str, list[Slice]] = {}
        self._reasons = dict.fromkeys(_LEFT_OUT, "this kind is left out of snapshots")

    def _objects(self, name: str) -> list[Object]:
        return self._contents.tables.get(name, Table()).objects

    async def read_all(self) -> None:
        await map_bounded(lambda name: self._read(name, {}), self._resources, _AT_ONCE)

    async def read_scope(self, namespaces: Sequence[str], scope: Scope) -> None:
        kinds = [name for name, resource in self._resources.items() if resource.namespaced]
        reads = [(name, {"metadata.namespace": namespace}) for name in kinds for namespace in namespaces]
        reads += [(name, {}) for name in sorted(_SHARED)]
        reads += [("pods", {"spec.nodeName": node}) for node in scope.nodes]
        await map_bounded(lambda read: self._read(*read), reads, _AT_ONCE)
        await self._read_named("namespaces", namespaces)
        for namespace in sorted({*namespaces} - {_name(found) for found in self._objects("namespaces")}):
            if any(part in self._slices.get("namespaces", []) for part in ({}, {"metadata.name": namespace})):
                self._gaps.insert(0, f"the namespace {namespace} does not exist. Is this the right cluster?")
        await self._read_nodes(scope.nodes)
        await self._read_volumes(scope.volumes)
        await self._read_roles(namespaces)

    async def _read_nodes(self, named: Sequence[str]) -> None:
        hosts = [dig(pod, "spec.nodeName", "") for pod in self._objects("pods")]
        wanted = [node for node in dict.fromkeys([*named, *hosts]) if node]
        if len(wanted) > MAX_NODES:
            self._gaps.append(f"nodes: only {MAX_NODES} of the {len(wanted)} in use are kept")
        # Why a pod has no node is a question about every node.
        await self._read_named("nodes", wanted[:MAX_NODES], lambda _: "" in hosts)
        nodes = [_name(node) for node in self._objects("nodes")]
        for name in ("csinodes.storage.k8s.io", "nodes.metrics.k8s.io"):
            await self._read_named(name, nodes)
        leases = [{"metadata.namespace": "kube-node-lease", "metadata.name": node} for node in nodes]
        await map_bounded(lambda part: self._read("leases.coordination.k8s.io", part), leases, _AT_ONCE)
        await self._read_events("Node", nodes)

    async def _read_volumes(self, named: Sequence[str]) -> None:
        bound = [dig(claim, "spec.volumeName", "") for claim in self._objects("persistentvolumeclaims")]
        volumes = {*named, *bound} - {""}
        await self._read_named(
            "persistentvolumes", volumes, lambda volume: "" in bound and dig(volume, "status.phase") == "Available"
        )
        await self._read_named(
            "volumeattachments.storage.k8s.io",
            (),
            lambda found: dig(found, "spec.source.persistentVolumeName") in volumes,
        )
        await self._read_events("PersistentVolume", sorted(volumes))

    async def _read_roles(self, namespaces: Sequence[str]) -> None:
        def binds_ours(binding: Object) -> bool:
            return any(subject.get("namespace") in namespaces for subject in dig(binding, "subjects", []))

        await self._read_named(_CLUSTER_BINDINGS, (), binds_ours)
        roles = [binding["roleRef"] for name in (_CLUSTER_BINDINGS, _ROLE_BINDINGS) for binding in self._objects(name)]
        await self._read_named(_CLUSTER_ROLES, {role["name"] for role in roles if role["kind"] == "ClusterRole"})

    async def _read_events(self, kind: str, names: Sequence[str]) -> None:
        parts = [{"involvedObject.kind": kind, "involvedObject.name": name} for name in names]
        await map_bounded(lambda part: self._read("events", part), parts, _AT_ONCE)

    async def _read(self, name: str, part: Slice) -> None:
        if name not in self._resources:
            return None
        namespace = part.get("metadata.namespace", "")
        fields = label_selector(pair for pair in part.items() if pair[0] != "metadata.namespace")
        try:
            if "metadata.name" in part:
                table = await self._client.table_of_one(name, namespace, part["metadata.name"])
            else:
                table = await self._client.table(name, namespace, fields=fields, limit=MAX_OBJECTS)
        except KubeError as error:
            if error.code == 404 and "metadata.name" in part:
                return self._keep(name, Table(), [part])
            # An extension server may hang by itself. If the core does, there is no cluster to record.
            if error.code == 401 or (error.code == 0 and not self._resources[name].group):
                raise
            return self._miss(name, part, "forbidden" if error.code == 403 else str(error))
        if table.truncated:
            return self._miss(name, part, f"there are more than {MAX_OBJECTS:,}")
        return self._keep(name, table, [part])

    async def _read_named(
        self, name: str, names: Collection[str], also: Callable[[Object], bool] = lambda _: False
    ) -> None:
        """Of a kind without namespaces, only some. Where those are all that there are, it is recorded whole."""
        if name not in self._resources:
            return
        try:
            table = await self._client.table(name, limit=4 * PAGE_SIZE)
        except KubeError as error:
            if not names:
                self._miss(name, {}, "forbidden" if error.code == 403 else str(error))
            table = Table(truncated=True)
        kept = [row for row in table.rows if _name(row.object) in names or also(row.object)]
        found = {_name(row.object) for row in kept}
        is_whole = len(kept) == len(table.rows) and not table.truncated
        known = found if table.truncated else {*found, *names}
        parts: list[Slice] = [{}] if is_whole else [{"metadata.name": one} for one in sorted(known)]
        self._keep(name, Table(columns=table.columns, rows=kept), parts)
        await map_bounded(lambda one: self._read(name, {"metadata.name": one}), sorted({*names} - known), _AT_ONCE)

    def _keep(self, name: str, table: Table, parts: list[Slice]) -> None:
        self._slices.setdefault(name, []).extend(parts)
        if table.rows:
            columns = [{key: column[key] for key in column if key != "description"} for column in table.columns]
            self._contents.tables.setdefault(name, Table(columns=columns)).rows += table.rows
        for obj in table.objects:
            obj["metadata"].pop("managedFields", None)

    def _miss(self, name: str, part: Slice, reason: str) -> None:
        self._reasons[name] = "the recorder was not allowed to read them" if reason == "forbidden" else reason
        where = f" with {label_selector(part.items())}" if part else ""
        gap = f"{name}{where}: {reason}".replace("with metadata.namespace=", "in ").replace(
            "with metadata.name=", "named "
        )
        self._gaps.insert(0 if name == "pods" else len(self._gaps), gap)  # What matters most is shown first.

    def fit(self, budget: int) -> int:
        """Drops the largest kinds until the rest fit, pods last. Returns their size."""
        sizes = {name: len(table.model_dump_json()) for name, table in self._contents.tables.items()}
        while sum(sizes.values()) > budget:
            largest = max(sizes, key=lambda name: (name != "pods", sizes[name]))
            self._miss(largest, {}, f"their {sizes.pop(largest):,} bytes exceed the size limit")
            del self._contents.tables[largest], self._slices[largest]
        return sum(sizes.values())

    def note_extents(self) -> None:
        for resource in self._contents.index.resources:
            self._note_extent(resource)

    def _note_extent(self, resource: Resource) -> None:
        index, name = self._contents.index, resource.name
        parts = sorted(self._slices.get(name, []), key=lambda part: list(part.items()))
        if not parts:
            index.not_recorded[name] = self._reasons.get(name, "they are outside its scope")
            return
        if parts != index.extent(resource):
            index.slices[name] = parts
        if table := self._contents.tables.get(name):
            # Slices overlap, and arrive in any order. The API lists objects in the order of their keys.
            by_key = {f"{dig(row.object, 'metadata.namespace', '')}/{_name(row.object)}": row for row in table.rows}
            table.rows = [by_key[key] for key in sorted(by_key)]
        else:
            index.empty.append(name)


async def read_objects(
    client: KubeClient, scope: Scope, contents: Contents, gaps: list[str]
) -> tuple[int, list[Object]]:
    """Returns the size of those kept, which leaves a quarter of the limit for logs, and all that were read."""
    reader, namespaces = _Reader(client, contents, gaps), contents.index.namespaces
    await (reader.read_all() if namespaces is None else reader.read_scope(namespaces, scope))
    read = [obj for table in contents.tables.values() for obj in table.objects]
    used = reader.fit(scope.max_bytes * 3 // 4)
    reader.note_extents()
    return used, read
