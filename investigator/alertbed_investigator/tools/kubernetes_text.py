"""Kubernetes objects as short text, without the fields that are alike in every object."""

from collections.abc import Sequence
from typing import Any

from alertbed_core.kube.api import Object, Table, dig, ref
from alertbed_core.redaction import redact
from alertbed_investigator.tools.yaml_text import yaml_text

_BOOKKEEPING = {
    "allocatedResources",
    "containerID",
    "hostIPs",
    "imageID",
    "lastHeartbeatTime",
    "lastProbeTime",
    "lastUpdateTime",
    "managedFields",
    "podIPs",
    "resourceVersion",
    "uid",
}
_DEFAULTS = {
    "blockOwnerDeletion": True,
    "dnsPolicy": "ClusterFirst",
    "enableServiceLinks": True,
    "preemptionPolicy": "PreemptLowerPriority",
    "priority": 0,
    "protocol": "TCP",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_USERS_OWN = {"annotations", "data", "labels", "matchLabels", "selector"}


def _is_injected(item: Any) -> bool:
    """The token volume and the two tolerations that Kubernetes gives every pod."""
    return str(dig(item, "name")).startswith("kube-api-access-") or (
        dig(item, "tolerationSeconds") == 300 and str(dig(item, "key")).startswith("node.kubernetes.io/")
    )


def _trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return [_trimmed(item) for item in value if not _is_injected(item)]
    if not isinstance(value, dict):
        return value
    kept = {
        key: item if key in _USERS_OWN else _trimmed(item)
        for key, item in value.items()
        if key not in _BOOKKEEPING and item is not None and _DEFAULTS.get(key) != item
    }
    return {key: item for key, item in kept.items() if item != [] or value[key] == []}


def object_text(obj: Object, part: str = "") -> str:
    trimmed = _trimmed(redact(obj))
    if obj["kind"] == "Node":
        dig(trimmed, "status", {}).pop("images", None)
    if part:
        trimmed = {part: dig(trimmed, part.strip("."))}
    return yaml_text(trimmed)


def columns_text(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[" ".join(str("<none>" if cell is None else cell).split()) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=False)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def table_text(table: Table, *, with_namespace: bool) -> str:
    # Wide columns mostly repeat the spec, but a pod's node and a Service's selector are worth having.
    shown = [i for i, c in enumerate(table.columns) if not c.get("priority") or c["name"] in ("Node", "Selector")]
    rows = [["NAMESPACE", *(table.columns[i]["name"].upper() for i in shown)]]
    rows += [[ref(row.object).namespace, *(row.cells[i] for i in shown)] for row in table.rows]
    return columns_text(rows if with_namespace else [row[1:] for row in rows])


def event_time(event: Object) -> str:
    times = ("series.lastObservedTime", "lastTimestamp", "eventTime", "metadata.creationTimestamp")
    return next((str(time)[:19] + "Z" for path in times if (time := dig(event, path))), "")


def events_text(events: list[Object]) -> str:
    lines = [
        f"{event_time(event)} {event.get('type')} {event.get('reason')} "
        f"{dig(event, 'involvedObject.kind')}/{dig(event, 'involvedObject.name')} "
        f"x{dig(event, 'series.count') or dig(event, 'count', 1)}: {' '.join(dig(event, 'message', '').split())}"
        for event in events
    ]
    return "\n".join(lines) or "No events."
