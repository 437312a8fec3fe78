"""What a request to the Kubernetes API asks for, and the two ways of refusing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from alertbed_core.kube.api import NOT_RECORDED, KubeError


def not_recorded(what: str) -> KubeError:
    return KubeError(NOT_RECORDED, f"not recorded in this snapshot: {what}")


def no_such_path() -> KubeError:
    return KubeError(404, "the server could not find the requested resource")


@dataclass(frozen=True)
class Question:
    """A request about objects, as opposed to one about the API itself."""

    group: str
    version: str
    plural: str
    namespace: str
    name: str
    subresource: str
    query: Mapping[str, str]

    @classmethod
    def parse(cls, path: str, query: Mapping[str, str]) -> Self | None:
        match path.strip("/").split("/"):
            case ["api", version, *rest] if rest:
                group = ""
            case ["apis", group, version, *rest] if rest:
                pass
            case _:
                return None
        if rest[0] == "watch" and len(rest) > 1:  # The older spelling.
            rest, query = rest[1:], {**query, "watch": "true"}
        namespace = ""
        if rest[0] == "namespaces" and len(rest) > 2 and rest[2] not in ("status", "finalize"):
            namespace, rest = rest[1], rest[2:]
        return cls(group, version, rest[0], namespace, "".join(rest[1:2]), "/".join(rest[2:]), query)

    @property
    def resource(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def text(self, option: str) -> str:
        return self.query.get(option, "")

    def flag(self, option: str) -> bool:
        return self.text(option).lower() in ("true", "1")

    def number(self, option: str) -> int | None:
        if not (text := self.text(option)):
            return None
        if not text.isdecimal() or len(text) > 19:
            raise KubeError(400, f"{option} must be a whole number, not {text!r}")
        return int(text)

    def as_tool_call(self) -> tuple[str, dict[str, Any]]:
        """The built-in tool, and its arguments, that come nearest."""
        place = {"kind": self.resource, "namespace": self.namespace}
        selectors = {"label_selector": self.text("labelSelector"), "field_selector": self.text("fieldSelector")}
        fields = dict(term.partition("=")[::2] for term in self.text("fieldSelector").replace("==", "=").split(","))
        arguments: dict[str, Any]
        if self.subresource == "log":
            tail = int(self.text("tailLines")[:19]) if self.text("tailLines").isdecimal() else 0
            tool, arguments = "k8s_logs", {"namespace": self.namespace, "pod": self.name}
            arguments |= {"container": self.text("container"), "previous": self.flag("previous"), "tail_lines": tail}
        elif self.name:
            tool, arguments = "k8s_get", {**place, "name": self.name, "part": self.subresource}
        elif self.plural == "events":
            tool, arguments = "k8s_events", {"namespace": self.namespace, "kind": fields.get("involvedObject.kind")}
            arguments |= {"name": fields.get("involvedObject.name"), "warnings_only": fields.get("type") == "Warning"}
        else:
            tool, arguments = "k8s_list", place | selectors
        return tool, {name: value for name, value in arguments.items() if value}
