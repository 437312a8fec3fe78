"""What stands between a Service and the pods that should answer for it."""

import re

from alertbed_core.kube.api import Object, dig, label_selector, ref
from alertbed_core.workloads import ObjectRef
from alertbed_investigator.rules.evidence import Evidence, Finding, cite, is_healthy, pairs
from alertbed_investigator.rules.probes import port_number


async def service_named_in(evidence: Evidence, namespace: str, line: str) -> Object | None:
    """The Service that an error message names, by its host name or its address."""
    qualified = re.search(r"[\w-]+\.([\w-]+)\.svc\b", line)
    listing = await evidence.ask("k8s_list", kind="Service", namespace=qualified[1] if qualified else namespace)
    mentions = [
        (mention.start(), index)
        for index, service in enumerate(listing.data or [])
        for word in (ref(service).name, dig(service, "spec.clusterIP"))
        if word and word != "None"
        for mention in re.finditer(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", line)
    ]
    # A line tends to start with who is speaking, and to end with whom it could not reach.
    return listing.data[max(mentions)[1]] if mentions else None


async def pods_behind(evidence: Evidence, service: Object) -> list[Object] | None:
    """None where that cannot be told."""
    if not (selector := dig(service, "spec.selector")):
        return None
    labels = label_selector(selector.items())
    pods: list[Object] | None = (
        await evidence.ask("k8s_list", kind="Pod", namespace=ref(service).namespace, label_selector=labels)
    ).data
    return pods


async def why_service_fails(evidence: Evidence, service: Object, pods: list[Object]) -> Finding | None:
    """Faults of the Service itself, or of a backend that has no pods at all."""
    target = ref(service)
    spec = await evidence.about("k8s_get", target)
    if not pods:
        return await _scaled_to_zero(evidence, service) or Finding(
            "service_misconfigured",
            target,
            f"The Service {target.name} selects {pairs(service['spec']['selector'])}, which fits no pod.",
            {"fix_service": "Make the selector fit the labels of the pods that should serve it."},
            cite(spec, *(f"{name}: {value}" for name, value in service["spec"]["selector"].items())),
            confidence=0.8,
        )
    containers = pods[0]["spec"]["containers"]
    declared = sorted({port["containerPort"] for container in containers for port in dig(container, "ports", [])})
    targets = [port["targetPort"] for port in dig(service, "spec.ports", [])]
    if (
        any(map(is_healthy, pods))
        and declared
        and targets
        and all(port_number(t, containers) not in declared for t in targets)
    ):
        return Finding(
            "service_misconfigured",
            target,
            f"The Service {target.name} sends traffic to port {targets[0]}, but its pods listen on port {declared[0]}.",
            {"fix_service": "Set targetPort to the port of the pods."},
            cite(spec, "targetPort:"),
            confidence=0.8,
        )
    return None


async def _scaled_to_zero(evidence: Evidence, service: Object) -> Finding | None:
    for kind in ("Deployment", "StatefulSet"):
        listing = await evidence.ask("k8s_list", kind=kind, namespace=ref(service).namespace)
        for workload in listing.data or []:
            selected = service["spec"]["selector"].items() <= dig(workload, "spec.template.metadata.labels", {}).items()
            if selected and dig(workload, "spec.replicas") == 0:
                backend: ObjectRef = ref(workload)
                return Finding(
                    "dependency_unavailable",
                    backend,
                    f"The {kind} {backend.name} is scaled to 0 replicas, so nothing answers for its Service.",
                    {"restore_dependency": f"Scale {backend.name} up again."},
                    cite(listing, f"{backend.name} "),
                )
    return None


async def why_traffic_is_dropped(evidence: Evidence, namespace: str, pods: list[Object]) -> Finding | None:
    listing = await evidence.ask("k8s_list", kind="NetworkPolicy", namespace=namespace)
    for policy in listing.data or []:
        selector = dig(policy, "spec.podSelector.matchLabels", {}).items()
        if any(selector <= dig(pod, "metadata.labels", {}).items() for pod in pods):
            return Finding(
                "network_blocked",
                ref(policy),
                f"Connections to ready pods time out, and the NetworkPolicy {ref(policy).name} covers them.",
                {"fix_network": "Allow this traffic in the policy."},
                cite(listing, ref(policy).name),
                confidence=0.6,
            )
    return None
