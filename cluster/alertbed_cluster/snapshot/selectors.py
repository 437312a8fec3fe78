"""Label and field selectors, as the Kubernetes API evaluates them."""

import re
from collections.abc import Callable

from alertbed_core.kube.api import KubeError, Object, dig

Predicate = Callable[[Object], bool]

_NAME = r"[\w./-]+"
_LABEL_TERM = re.compile(
    rf"(?P<absent>!)?\s*(?P<key>{_NAME})"
    r"(?:\s*(?P<operator>==|=|!=)\s*(?P<value>[\w.-]*)|\s+(?P<set>in|notin)\s*\((?P<values>[^()]*)\)"
    r"|\s*(?P<order>[<>])\s*(?P<bound>\d{1,18}))?"
)
_FIELD_TERM = re.compile(rf"({_NAME})(==|=|!=)(.*)")

# The API refuses any other field, and so does a snapshot.
_SELECTABLE = {
    "CertificateSigningRequest": {"spec.signerName"},
    "Event": {
        *(f"involvedObject.{name}" for name in ("apiVersion", "fieldPath", "kind", "name", "namespace", "uid")),
        *("involvedObject.resourceVersion", "reason", "reportingComponent", "source", "type"),
    },
    "Job": {"status.successful"},
    "Namespace": {"status.phase"},
    "Node": {"spec.unschedulable"},
    "Pod": {
        *(f"spec.{name}" for name in ("hostNetwork", "nodeName", "restartPolicy", "schedulerName")),
        *("spec.serviceAccountName", "status.nominatedNodeName", "status.phase", "status.podIP"),
    },
    "ReplicaSet": {"status.replicas"},
    "ReplicationController": {"status.replicas"},
    "ResourceSlice": {"spec.driver", "spec.nodeName"},
    "Secret": {"type"},
    "Service": {"spec.clusterIP", "spec.type"},
}
_FIELD_PATHS = {"source": "source.component", "status.successful": "status.succeeded"}
_FIELD_DEFAULTS = {
    "spec.hostNetwork": "false",
    "spec.unschedulable": "false",
    "status.replicas": "0",
    "status.successful": "0",
}


def _compares(value: str, order: str, bound: int) -> bool:
    return value.isdecimal() and (int(value) > bound if order == ">" else int(value) < bound)


def _label_term(term: str) -> Predicate:
    found = _LABEL_TERM.fullmatch(term.strip())
    if not found:
        raise KubeError(400, f"unable to parse requirement: {term.strip()!r}")
    key = found["key"]
    if found["order"]:
        return lambda obj: _compares(dig(obj, "metadata.labels", {}).get(key, ""), found["order"], int(found["bound"]))
    if not (found["operator"] or found["set"]):
        return lambda obj: (key in dig(obj, "metadata.labels", {})) != bool(found["absent"])
    wanted = {value.strip() for value in (found["value"] or found["values"] or "").split(",")}
    negated = (found["operator"] or found["set"]) in ("!=", "notin")
    return lambda obj: (dig(obj, "metadata.labels", {}).get(key) in wanted) != negated


def _field_term(kind: str, term: str) -> Predicate:
    found = _FIELD_TERM.fullmatch(term.strip())
    if not found:
        raise KubeError(400, f"invalid selector: {term!r}")
    field, operator, wanted = found.groups()
    if field not in {"metadata.name", "metadata.namespace", *_SELECTABLE.get(kind, ())}:
        raise KubeError(400, f"field label not supported: {field}")

    def holds(obj: Object) -> bool:
        value = dig(obj, _FIELD_PATHS.get(field, field), _FIELD_DEFAULTS.get(field, ""))
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return (text == wanted) != (operator == "!=")

    return holds


def selector(kind: str, labels: str, fields: str) -> Predicate:
    terms = [_label_term(term) for term in re.split(r",(?![^(]*\))", labels) if term.strip()]
    terms += [_field_term(kind, term) for term in fields.split(",") if term.strip()]
    return lambda obj: all(term(obj) for term in terms)


def pinned_fields(fields: str) -> dict[str, str]:
    """The fields to which a selector allows only one value."""
    terms = (_FIELD_TERM.fullmatch(term.strip()) for term in fields.split(","))
    return {term[1]: term[3] for term in terms if term and term[2] != "!="}
