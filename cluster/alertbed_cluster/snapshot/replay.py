"""Answers Kubernetes API reads from a snapshot. What was not recorded is never "not found"."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from alertbed_cluster.snapshot.selectors import selector
from alertbed_cluster.snapshot.store import Snapshot, log_name
from alertbed_core.kube.api import NOT_RECORDED, KubeError, Object, Resource, Row, containers, dig

Query = Mapping[str, str]

_NO_SUCH_PATH = "the server could not find the requested resource"


def _not_recorded(what: str) -> KubeError:
    return KubeError(NOT_RECORDED, f"not recorded in this snapshot: {what}")


def _number(query: Query, name: str) -> int | None:
    if not query.get(name):
        return None
    if not query[name].isdecimal():
        raise KubeError(400, f"{name} must be a whole number, not {query[name]!r}")
    return int(query[name])


def _is_set(query: Query, name: str) -> bool:
    return query.get(name, "").lower() in ("true", "1")


class Replay:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._index = snapshot.index

    def answer(self, path: str, query: Query, *, as_table: bool) -> Object | str:
        match path.strip("/").split("/"):
            case ["version"]:
                return self._index.server_version
            case ["api"]:
                return {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}
            case ["apis"]:
                groups = dict.fromkeys(resource.group for resource in self._index.resources if resource.group)
                return {
                    "kind": "APIGroupList",
                    "apiVersion": "v1",
                    "groups": [self._group(g) for g in groups],
                }
            case ["apis", group]:
                return {"kind": "APIGroup", "apiVersion": "v1", **self._group(group)}
            case ["api", version, *rest]:
                return self._in_group("", version, rest, query, as_table)
            case ["apis", group, version, *rest]:
                return self._in_group(group, version, rest, query, as_table)
        raise _not_recorded(path)

    def _group(self, group: str) -> Object:
        found = dict.fromkeys(resource.version for resource in self._index.resources if resource.group == group)
        if not found:
            raise KubeError(404, _NO_SUCH_PATH)
        versions = [{"groupVersion": f"{group}/{version}", "version": version} for version in found]
        return {"name": group, "versions": versions, "preferredVersion": versions[0]}

    def _in_group(self, group: str, version: str, rest: list[str], query: Query, as_table: bool) -> Object | str:
        in_group = [resource for resource in self._index.resources if resource.group == group]
        if not rest:
            return _resource_list([resource for resource in in_group if resource.version == version])
        namespace = ""
        if rest[0] == "namespaces" and len(rest) > 2:
            namespace, rest = rest[1], rest[2:]
        resource = next((resource for resource in in_group if resource.plural == rest[0]), None)
        if resource is None or (namespace and not resource.namespaced):
            raise KubeError(404, _NO_SUCH_PATH)
        if resource.version != version:
            raise _not_recorded(f"{resource.name} in version {version}")
        match rest[1:]:
            case []:
                return self._list(resource, namespace, query, as_table)
            case [name] | [name, "status"]:
                row = self._find(resource, namespace, name)
                return self._table(resource, [row], {}) if as_table else row.object
            case [name, "log"] if resource.kind == "Pod":
                return self._log(self._find(resource, namespace, name).object, query)
        raise _not_recorded("/".join(rest))

    def _rows(self, resource: Resource, namespace: str) -> list[Row]:
        if resource.name in self._index.not_recorded:
            raise _not_recorded(f"{resource.name} ({self._index.not_recorded[resource.name]})")
        recorded = self._index.namespaces
        if resource.namespaced and recorded is not None and namespace not in recorded:
            asked = f"namespace {namespace}" if namespace else "all namespaces"
            raise _not_recorded(f"{resource.name} in {asked}; it holds only {', '.join(recorded)}")
        rows = self._snapshot.table(resource).rows
        return [row for row in rows if not namespace or dig(row.object, "metadata.namespace") == namespace]

    def _find(self, resource: Resource, namespace: str, name: str) -> Row:
        if resource.namespaced and not namespace:
            raise KubeError(404, _NO_SUCH_PATH)
        for row in self._rows(resource, namespace):
            if row.object["metadata"]["name"] == name:
                return row
        raise KubeError(404, f'{resource.name} "{name}" not found')

    def _list(self, resource: Resource, namespace: str, query: Query, as_table: bool) -> Object:
        if _is_set(query, "watch"):
            raise _not_recorded("changes over time")
        selects = selector(resource.kind, query.get("labelSelector", ""), query.get("fieldSelector", ""))
        rows = [row for row in self._rows(resource, namespace) if selects(row.object)]
        start = _number(query, "continue") or 0
        end = start + (_number(query, "limit") or len(rows))
        paging = {"continue": str(end), "remainingItemCount": len(rows) - end} if end < len(rows) else {}
        if as_table:
            return self._table(resource, rows[start:end], paging)
        items = [row.object for row in rows[start:end]]
        return {
            "kind": f"{resource.kind}List",
            "apiVersion": resource.api_version,
            "metadata": paging,
            "items": items,
        }

    def _table(self, resource: Resource, rows: list[Row], paging: Object) -> Object:
        return {
            "kind": "Table",
            "apiVersion": "meta.k8s.io/v1",
            "metadata": paging,
            "columnDefinitions": self._snapshot.table(resource).columns,
            "rows": [{"cells": row.cells, "object": row.object} for row in rows],
        }

    def _log(self, pod: Object, query: Query) -> str:
        container = _chosen_container(pod, query.get("container", ""))
        name = log_name(pod["metadata"]["namespace"], pod["metadata"]["name"], container, _is_set(query, "previous"))
        if refusal := self._index.log_refusals.get(name):
            raise KubeError(refusal.code, refusal.message)
        text = self._snapshot.log(name)
        if text is None:
            raise _not_recorded(f"the log of {container} in {pod['metadata']['name']}")
        lines = [_stamped(line) for line in text.removesuffix("\n").split("\n")] if text else []
        if (tail := _number(query, "tailLines")) is not None:
            lines = lines[max(len(lines) - tail, 0) :]
        if since := self._since(query):
            lines = [(stamp, line) for stamp, line in lines if not stamp or datetime.fromisoformat(stamp) >= since]
        stamps = _is_set(query, "timestamps")
        shown = "".join(f"{stamp} {line}\n" if stamps and stamp else f"{line}\n" for stamp, line in lines)
        return shown.encode()[: _number(query, "limitBytes")].decode(errors="ignore")

    def _since(self, query: Query) -> datetime | None:
        try:
            if seconds := _number(query, "sinceSeconds"):
                return self._index.recorded_at - timedelta(seconds=seconds)
            return datetime.fromisoformat(query["sinceTime"]).astimezone() if query.get("sinceTime") else None
        except (ValueError, OverflowError):
            raise KubeError(400, "sinceTime or sinceSeconds is out of range") from None


def _stamped(line: str) -> tuple[str, str]:
    """The timestamp and the text. The kubelet's own messages have no timestamp."""
    stamp, _, text = line.partition(" ")
    return (stamp, text) if stamp[:4].isdecimal() and stamp[10:11] == "T" else ("", line)


def _chosen_container(pod: Object, asked: str) -> str:
    name, main = pod["metadata"]["name"], [container["name"] for container in pod["spec"]["containers"]]
    if not asked and len(main) > 1:
        raise KubeError(400, f"a container name must be specified for pod {name}, choose one of: [{' '.join(main)}]")
    if asked and asked not in [container["name"] for container in containers(pod["spec"])]:
        raise KubeError(400, f"container {asked} is not valid for pod {name}")
    return asked or main[0]


def _resource_list(resources: list[Resource]) -> Object:
    if not resources:
        raise KubeError(404, _NO_SUCH_PATH)
    entries = [
        {
            "name": resource.plural,
            "singularName": resource.kind.lower(),
            "kind": resource.kind,
            "namespaced": resource.namespaced,
            "shortNames": resource.short_names,
            "categories": resource.categories,
            "verbs": ["get", "list"],
        }
        for resource in resources
    ]
    return {
        "kind": "APIResourceList",
        "apiVersion": "v1",
        "groupVersion": resources[0].api_version,
        "resources": entries,
    }
