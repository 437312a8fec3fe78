"""The few kube-state-metrics series that the standard alerts need, under their usual names and labels."""

from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Metric, generate_latest

from alertbed_core.kube.api import Object, dig

Sample = tuple[str, dict[str, str], float]


def _conditions(obj: Object) -> Iterator[tuple[dict[str, str], bool]]:
    for condition in dig(obj, "status.conditions", []):
        for status in ("true", "false", "unknown"):
            yield {"condition": condition["type"], "status": status}, condition["status"].lower() == status


def _pod(pod: Object) -> Iterator[Sample]:
    uid = {"uid": pod["metadata"]["uid"]}
    for phase in ("Pending", "Running", "Succeeded", "Failed", "Unknown"):
        yield "kube_pod_status_phase", uid | {"phase": phase}, dig(pod, "status.phase") == phase
    for prefix, field in (("container", "containerStatuses"), ("init_container", "initContainerStatuses")):
        for status in dig(pod, f"status.{field}", []):
            labels = uid | {"container": status["name"]}
            yield f"kube_pod_{prefix}_status_ready", labels, status["ready"]
            yield f"kube_pod_{prefix}_status_restarts_total", labels, status["restartCount"]
            if reason := dig(status, "state.waiting.reason"):
                yield f"kube_pod_{prefix}_status_waiting_reason", labels | {"reason": reason}, 1
            if reason := dig(status, "lastState.terminated.reason"):
                yield f"kube_pod_{prefix}_status_last_terminated_reason", labels | {"reason": reason}, 1


def _deployment(deployment: Object) -> Iterator[Sample]:
    yield "kube_deployment_spec_replicas", {}, dig(deployment, "spec.replicas", 0)
    yield "kube_deployment_status_replicas_available", {}, dig(deployment, "status.availableReplicas", 0)
    yield "kube_deployment_status_replicas_updated", {}, dig(deployment, "status.updatedReplicas", 0)
    for labels, value in _conditions(deployment):
        yield "kube_deployment_status_condition", labels, value


def _stateful_set(stateful_set: Object) -> Iterator[Sample]:
    yield "kube_statefulset_replicas", {}, dig(stateful_set, "spec.replicas", 0)
    yield "kube_statefulset_status_replicas_ready", {}, dig(stateful_set, "status.readyReplicas", 0)


def _job(job: Object) -> Iterator[Sample]:
    for condition in dig(job, "status.conditions", []):
        if condition["type"] == "Failed":
            yield "kube_job_failed", {"condition": condition["status"].lower()}, 1


def _node(node: Object) -> Iterator[Sample]:
    yield "kube_node_spec_unschedulable", {}, dig(node, "spec.unschedulable", False)
    for labels, value in _conditions(node):
        yield "kube_node_status_condition", labels, value


# Resource, the label that holds an object's name, and its series.
_SOURCES: dict[str, tuple[str, Callable[[Object], Iterator[Sample]]]] = {
    "pods": ("pod", _pod),
    "deployments": ("deployment", _deployment),
    "statefulsets": ("statefulset", _stateful_set),
    "jobs": ("job_name", _job),
    "nodes": ("node", _node),
}
RESOURCES = tuple(_SOURCES)


class _Scrape:
    def __init__(self) -> None:
        self._metrics: dict[str, Metric] = {}

    def add(self, name: str, labels: dict[str, str], value: float) -> None:
        self._metrics.setdefault(name, Metric(name, name, "gauge")).add_sample(name, labels, float(value))

    def collect(self) -> list[Metric]:
        return list(self._metrics.values())


def object_metrics(objects: Mapping[str, list[Object]]) -> bytes:
    """From the objects of each of RESOURCES, in Prometheus's text format."""
    scrape = _Scrape()
    for resource, (name_label, samples) in _SOURCES.items():
        for obj in objects[resource]:
            identity = {"namespace": dig(obj, "metadata.namespace", ""), name_label: obj["metadata"]["name"]}
            for name, labels, value in samples(obj):
                scrape.add(name, identity | labels, value)
    registry = CollectorRegistry()
    registry.register(scrape)
    return generate_latest(registry)
