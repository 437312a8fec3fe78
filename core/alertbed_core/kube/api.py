"""The parts of the Kubernetes API that clients and the snapshot server agree on."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from alertbed_core.reports import ToolStatus
from alertbed_core.schema import Data
from alertbed_core.workloads import ObjectRef

Object = dict[str, Any]

TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
# Not 404: what was not recorded may well have existed.
NOT_RECORDED = 501


class KubeError(Exception):
    """The server's refusal. A code of 0 means that it did not answer."""

    def __init__(self, code: int, message: str, details: Object | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details

    @property
    def status(self) -> ToolStatus:
        statuses: dict[int, ToolStatus] = {403: "forbidden", 404: "not_found", NOT_RECORDED: "not_recorded"}
        return statuses.get(self.code, "unavailable" if self.code in (0, 401, 429) or self.code >= 500 else "error")


def _segment(name: str) -> str:
    # Names come from alerts and models, and must not be able to reach another path.
    if name in (".", "..") or re.search(r"[/%\s]", name):
        raise KubeError(400, f"{name!r} is not a valid Kubernetes name")
    return quote(name, safe=":@")


class Resource(Data):
    """A kind of object, as discovery describes it."""

    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool
    short_names: list[str] = []
    categories: list[str] = []

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def name(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def spellings(self) -> list[str]:
        """What kubectl takes for it, in lower case and with no dot at the end."""
        groups = ("", self.group, f"{self.version}.{self.group}")
        names = (self.plural, self.kind.lower(), *self.short_names)
        return [f"{name}.{group}".removesuffix(".") for name in names for group in groups]

    def path(self, namespace: str = "", name: str = "") -> str:
        parts = ["apis" if self.group else "api", self.api_version]
        if namespace and self.namespaced:
            parts += ["namespaces", _segment(namespace)]
        parts += [self.plural, _segment(name)] if name else [self.plural]
        return "/" + "/".join(parts)


class Row(Data):
    cells: list[Any]
    object: Object


class Table(Data):
    """Objects, each with the line that `kubectl get` shows for it."""

    columns: list[Object] = []
    rows: list[Row] = []
    truncated: bool = False

    @property
    def objects(self) -> list[Object]:
        return [row.object for row in self.rows]


def dig(value: Any, path: str, default: Any = None) -> Any:
    """The value at a dotted path, or the default where any step is missing or null."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value


def ref(obj: Object) -> ObjectRef:
    return ObjectRef(obj["kind"], dig(obj, "metadata.namespace", ""), obj["metadata"]["name"])


def container_statuses(pod: Object) -> list[Object]:
    return [*dig(pod, "status.initContainerStatuses", []), *dig(pod, "status.containerStatuses", [])]


def containers(pod_spec: Object) -> list[Object]:
    return [*dig(pod_spec, "initContainers", []), *dig(pod_spec, "containers", [])]


def label_selector(labels: Iterable[tuple[str, str]]) -> str:
    return ",".join(f"{name}={value}" for name, value in labels)
