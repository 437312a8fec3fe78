"""Answers Kubernetes API reads from a snapshot. What was not recorded is never "not found"."""

import base64
from dataclasses import replace
from datetime import datetime

from alertbed_cluster.snapshot.ages import cells_at
from alertbed_cluster.snapshot.log_replay import replay_log
from alertbed_cluster.snapshot.questions import Question, no_such_path, not_recorded
from alertbed_cluster.snapshot.reviews import INTERACTIVE, READ_ONLY
from alertbed_cluster.snapshot.selectors import pinned_fields, selector
from alertbed_cluster.snapshot.store import Slice, Snapshot
from alertbed_core.kube.api import KubeError, Object, Resource, Row, dig
from alertbed_core.kube.discovery import group_of, to_aggregated
from alertbed_core.redaction import REDACTED

_NEW_EVENTS = "events.k8s.io"
# That group shows the same events as the core one, under these names.
_NEW_EVENT_FIELDS = {
    "count": "deprecatedCount",
    "firstTimestamp": "deprecatedFirstTimestamp",
    "involvedObject": "regarding",
    "lastTimestamp": "deprecatedLastTimestamp",
    "message": "note",
    "reportingComponent": "reportingController",
    "source": "deprecatedSource",
}
_ENCODED_FIELDS = {"Secret": "data", "ConfigMap": "binaryData"}
_SLICES_NAMED = 10


def describe_api(snapshot: Snapshot, path: str, accept: str) -> Object:
    """Discovery and the version, which are no evidence."""
    listings = snapshot.discovery
    core = [listing for listing in listings if not group_of(listing)]
    named = [listing for listing in listings if group_of(listing)]
    match path.strip("/").split("/"):
        case ["version"]:
            return snapshot.index.server_version
        case [("api" | "apis") as root] if "v=v2;as=APIGroupDiscoveryList" in accept:
            return to_aggregated(core if root == "api" else named)
        case ["api"]:
            return {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}
        case ["apis"]:
            groups = [_group(named, name) for name in dict.fromkeys(map(group_of, named))]
            return {"kind": "APIGroupList", "apiVersion": "v1", "groups": groups}
        case ["apis", group]:
            return {"kind": "APIGroup", "apiVersion": "v1", **_group(named, group)}
        case ["api" | "apis", *version]:
            for listing in listings:
                if listing["groupVersion"] == "/".join(version):
                    return {"kind": "APIResourceList", "apiVersion": "v1", **listing}
            raise no_such_path()
    raise not_recorded(path)


def _group(listings: list[Object], name: str) -> Object:
    found = [listing["groupVersion"] for listing in listings if group_of(listing) == name]
    if not found:
        raise no_such_path()
    versions = [{"groupVersion": version, "version": version.rpartition("/")[2]} for version in found]
    return {"name": name, "versions": versions, "preferredVersion": versions[0]}


def answer(snapshot: Snapshot, question: Question, *, as_table: bool, clock: datetime | None = None) -> Object | bytes:
    """Ages count from `clock`. Without one, they are as they were recorded."""
    return _Answer(snapshot, question, as_table, clock).whole()


class _Answer:
    def __init__(self, snapshot: Snapshot, question: Question, as_table: bool, clock: datetime | None) -> None:
        self._clock = clock
        self._snapshot = snapshot
        self._as_table = as_table
        self._api_version = f"{question.group}/{question.version}".removeprefix("/")
        if (question.group, question.version, question.plural) == (_NEW_EVENTS, "v1", "events"):
            fields = question.text("fieldSelector")
            for old, new in _NEW_EVENT_FIELDS.items():
                fields = ",".join(t.replace(new, old, 1) if t.startswith(new) else t for t in fields.split(","))
            question = replace(question, group="", query={**question.query, "fieldSelector": fields})
        self._question = question
        self._resource = self._find_resource()

    def _find_resource(self) -> Resource:
        asked = self._question
        resource = self._snapshot.resources.get(asked.resource)
        if resource and resource.version == asked.version:
            if (asked.namespace and not resource.namespaced) or (
                asked.name and resource.namespaced > bool(asked.namespace)
            ):
                raise no_such_path()
            return resource
        for listing in self._snapshot.discovery:
            if listing["groupVersion"] == self._api_version and asked.plural in [
                e["name"] for e in listing["resources"]
            ]:
                other = f"; ask for {resource.version}" if resource else ""
                raise not_recorded(f"{asked.resource} in version {asked.version}{other}")
        raise no_such_path()

    def whole(self) -> Object | bytes:
        asked = self._question
        if asked.subresource in INTERACTIVE:
            raise KubeError(403, READ_ONLY)
        if asked.flag("watch"):
            raise not_recorded("changes over time, so there is nothing to watch")
        if not asked.name:
            return self._list()
        row = self._named()
        if asked.subresource == "log" and self._resource.name == "pods":
            return replay_log(self._snapshot, row.object, asked, self._clock or self._snapshot.index.recorded_at)
        if asked.subresource not in ("", "status"):
            raise not_recorded(f"{asked.resource}/{asked.subresource}")
        return self._table([row], {}) if self._as_table else self._shown(row.object)

    def _rows(self, pinned: Slice) -> list[Row]:
        """Those of the namespace, provided that every object with these field values is recorded."""
        index, resource, namespace = self._snapshot.index, self._resource, self._question.namespace
        if resource.name in index.not_recorded:
            raise not_recorded(f"{resource.name} ({index.not_recorded[resource.name]})")
        pinned = pinned | ({"metadata.namespace": namespace} if namespace else {})
        extent = index.extent(resource)
        if not any(part.items() <= pinned.items() for part in extent):
            asked = _describe(pinned) or ("in all namespaces" if resource.namespaced else "as a whole")
            held = [_describe(part) for part in extent[:_SLICES_NAMED]] + ["more"] * (len(extent) > _SLICES_NAMED)
            raise not_recorded(f"{resource.name} {asked}. It holds only those {'; '.join(held)}")
        rows = self._snapshot.table(resource).rows
        return [row for row in rows if not namespace or dig(row.object, "metadata.namespace") == namespace]

    def _named(self) -> Row:
        asked = self._question
        try:
            rows = self._rows({"metadata.name": asked.name})
        except KubeError:
            # It may be there as one of a slice, like the pods of a node.
            if self._resource.name in self._snapshot.index.not_recorded:
                raise
            if found := self._pick(self._snapshot.table(self._resource).rows):
                return found
            raise
        if found := self._pick(rows):
            return found
        details = {"name": asked.name, "group": asked.group, "kind": asked.plural}
        raise KubeError(404, f'{self._resource.name} "{asked.name}" not found', details)

    def _pick(self, rows: list[Row]) -> Row | None:
        wanted = (self._question.namespace, self._question.name)
        return next(
            (r for r in rows if (dig(r.object, "metadata.namespace", ""), r.object["metadata"]["name"]) == wanted), None
        )

    def _list(self) -> Object:
        asked = self._question
        selects = selector(self._resource.kind, asked.text("labelSelector"), asked.text("fieldSelector"))
        rows = [row for row in self._rows(pinned_fields(asked.text("fieldSelector"))) if selects(row.object)]
        start = asked.number("continue") or 0
        end = start + (asked.number("limit") or len(rows))
        versions = (str(dig(row.object, "metadata.resourceVersion", "")) for row in rows)
        metadata: Object = {"resourceVersion": max(versions, key=lambda text: (len(text), text), default="") or "1"}
        if end < len(rows):
            metadata |= {"continue": str(end), "remainingItemCount": len(rows) - end}
        if self._as_table:
            return self._table(rows[start:end], metadata)
        items = [self._shown(row.object) for row in rows[start:end]]
        return {
            "kind": f"{self._resource.kind}List",
            "apiVersion": self._api_version,
            "metadata": metadata,
            "items": items,
        }

    def _table(self, rows: list[Row], metadata: Object) -> Object:
        def included(obj: Object) -> Object | None:
            match self._question.text("includeObject"):
                case "Object":
                    return self._shown(obj)
                case "None":
                    return None
            return {"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": obj["metadata"]}

        def cells(row: Row) -> list[object]:
            return cells_at(self._clock, columns, row) if self._clock else row.cells

        columns = self._snapshot.table(self._resource).columns
        return {
            "kind": "Table",
            "apiVersion": "meta.k8s.io/v1",
            "metadata": metadata,
            "columnDefinitions": [{"description": "", **column} for column in columns],
            "rows": [{"cells": cells(row), "object": included(row.object)} for row in rows],
        }

    def _shown(self, obj: Object) -> Object:
        if self._api_version != self._resource.api_version:
            return {_NEW_EVENT_FIELDS.get(key, key): obj[key] for key in obj} | {"apiVersion": self._api_version}
        if self._resource.group or (field := _ENCODED_FIELDS.get(self._resource.kind, "")) not in obj:
            return obj
        # Typed clients refuse a whole object over one value that is not base64.
        hidden = base64.b64encode(REDACTED.encode()).decode()
        return obj | {field: {key: hidden if value == REDACTED else value for key, value in obj[field].items()}}


def _describe(part: Slice) -> str:
    words = {"metadata.namespace": "in namespace ", "metadata.name": "named "}
    return " ".join(f"{words.get(field, f'with {field}=')}{value}" for field, value in part.items())
