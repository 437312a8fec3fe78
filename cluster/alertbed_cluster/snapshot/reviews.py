"""Answers `kubectl auth`. These requests are POSTs, though they change nothing."""

import json

from alertbed_cluster.snapshot.protobuf import read_delimited
from alertbed_core.kube.api import KubeError, Object, dig

READ_ONLY = "a snapshot is read-only"
INTERACTIVE = ("attach", "exec", "portforward")

_VERBS = ["get", "list"]
_ACCESS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_RULES = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
_IDENTITY = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEWS = (_ACCESS, _RULES, _IDENTITY)


def _asked(body: bytes) -> tuple[str, str]:
    """The verb and the subresource. kubectl sends Protocol Buffers, and most libraries JSON."""
    if not body.startswith(b"k8s\0"):
        spec = dig(json.loads(body), "spec", {})
        attributes = dig(spec, "resourceAttributes") or dig(spec, "nonResourceAttributes")
        return dig(attributes, "verb", ""), dig(attributes, "subresource", "")
    # The envelope's second field is the review, and the review's second is its spec.
    spec = read_delimited(read_delimited(read_delimited(body[4:])[2])[2])
    fields = read_delimited(spec.get(1) or spec[2])
    return fields.get(2, b"").decode(), fields.get(6, b"").decode()


def review(path: str, body: bytes) -> Object:
    status: Object
    if path == _IDENTITY:
        kind, status = "SelfSubjectReview", {"userInfo": {"username": "reader", "groups": ["system:authenticated"]}}
    elif path == _RULES:
        rules = [{"verbs": _VERBS, "apiGroups": ["*"], "resources": ["*"]}]
        kind, status = "SelfSubjectRulesReview", {"resourceRules": rules, "nonResourceRules": [], "incomplete": False}
    else:
        try:
            verb, subresource = _asked(body)
        except (ValueError, KeyError, RecursionError):
            raise KubeError(400, "the body is not a SelfSubjectAccessReview") from None
        allowed = verb in _VERBS and subresource not in INTERACTIVE
        kind, status = "SelfSubjectAccessReview", {"allowed": allowed, "reason": "" if allowed else READ_ONLY}
    return {"kind": kind, "apiVersion": "/".join(path.split("/")[2:4]), "metadata": {}, "spec": {}, "status": status}
