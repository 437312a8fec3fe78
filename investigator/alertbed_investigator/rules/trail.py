"""Follows a fault from a workload to its pods, to their containers, and on to what those depend on."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import replace

from alertbed_core.kube.api import Object, container_statuses, containers, dig, ref
from alertbed_core.reports import ToolCall
from alertbed_core.workloads import ObjectRef
from alertbed_investigator.rules import placement, services, startup, wording
from alertbed_investigator.rules.evidence import Described, Evidence, Finding, cite, condition, is_healthy
from alertbed_investigator.rules.probes import why_probe_fails
from alertbed_investigator.rules.symptoms import UNREACHABLE, last_symptom

_PODS_READ = 3
_RESTART_PAUSES = (1, 2, 4)  # Seconds.
_WORKLOADS_FOLLOWED = 5
_REFUSALS = [
    (
        r"quota|(?:maximum|minimum) \S+ usage",
        "quota_exceeded",
        "raise_quota",
        "Raise the quota, or ask for less.",
    ),
    (r"service ?account.*not found", "rbac_denied", "create_missing_object", "Create the service account."),
    (
        r"admission|violates|denied",
        "admission_denied",
        "fix_config",
        "Make the pod's spec satisfy the policy.",
    ),
]


async def pods_of(evidence: Evidence, workload: Object) -> list[Object]:
    """The newest first."""
    if workload["kind"] == "Pod":
        return [workload]
    children = (await evidence.about("k8s_children", ref(workload))).data or []
    pods = [child for child in children if child["kind"] == "Pod"]
    return sorted(pods, key=lambda pod: dig(pod, "metadata.creationTimestamp", ""), reverse=True)


async def follow_workload(evidence: Evidence, workload: Object) -> Finding | None:
    target = ref(workload)
    if target in evidence.followed or len(evidence.followed) >= _WORKLOADS_FOLLOWED:
        return None
    evidence.followed.add(target)
    for pod in [pod for pod in await pods_of(evidence, workload) if not is_healthy(pod)][:_PODS_READ]:
        if finding := await follow_pod(evidence, ref(pod), target):
            return finding
    return await _why_controller_fails(evidence, workload)


async def _why_controller_fails(evidence: Evidence, workload: Object) -> Finding | None:
    target = ref(workload)
    children = (await evidence.about("k8s_children", target)).data or []
    controllers = [child for child in children if child["kind"] == "Job"][-1:] or [workload]
    controller = await evidence.describe(ref(controllers[0]))
    if not controller:
        return None
    if condition(controller.object, "Failed").get("reason") == "DeadlineExceeded":
        seconds = dig(controller.object, "spec.activeDeadlineSeconds")
        return Finding(
            "deadline_exceeded",
            target,
            f"The Job was stopped because it ran longer than its activeDeadlineSeconds of {seconds}.",
            {"raise_limit": "Allow it more time, or find out what slows it."},
            controller.cite("DeadlineExceeded"),
        )
    refusal = dig(condition(controller.object, "ReplicaFailure"), "message", "")
    if not refusal and not is_available(controller.object):  # An event outlives the fault.
        refusal = controller.warning("FailedCreate")
    for pattern, cause, action, advice in _REFUSALS:
        if re.search(pattern, refusal):
            reason = refusal.rpartition("is forbidden: ")[2]
            explanation = f"The API server refuses to create the pods of {target.name}: {wording.of_refusal(reason)}"
            return Finding(cause, target, explanation, {action: advice}, controller.cite(reason))
    return None


def is_available(workload: Object) -> bool:
    match workload["kind"]:
        case "Deployment" | "StatefulSet" | "ReplicaSet":
            return bool(dig(workload, "status.readyReplicas", 0) >= dig(workload, "spec.replicas", 1))
        case "DaemonSet":
            return bool(dig(workload, "status.numberReady", 0) >= dig(workload, "status.desiredNumberScheduled", 1))
        case "Job":
            return condition(workload, "Complete").get("status") == "True"
    return workload["kind"] == "Pod" and is_healthy(workload)


async def follow_pod(evidence: Evidence, target: ObjectRef, workload: ObjectRef) -> Finding | None:
    pod = await evidence.describe(target)
    if not pod:
        return None
    if finding := await placement.why_unscheduled(evidence, pod, workload) or placement.why_evicted(pod, workload):
        return finding
    specs = {container["name"]: container for container in containers(pod.object["spec"])}
    for status in container_statuses(pod.object):
        is_fine = status["ready"] or dig(status, "state.terminated.exitCode") == 0
        if not is_fine and (finding := await _follow_container(evidence, pod, workload, specs[status["name"]], status)):
            return finding
    node = dig(pod.object, "spec.nodeName")
    return await placement.why_node_fails(evidence, ObjectRef("Node", "", node)) if node else None


def why_killed(pod: Described, workload: ObjectRef, container: Object, status: Object) -> Finding | None:
    if "OOMKilled" not in (
        dig(status, "state.terminated.reason"),
        dig(status, "lastState.terminated.reason"),
    ):
        return None
    limit = dig(container, "resources.limits.memory")
    over = f"its memory limit of {limit}" if limit else "the memory that its node has left"
    return Finding(
        "out_of_memory",
        workload,
        f"Container {container['name']} is OOMKilled: it needs more than {over}.",
        {"raise_limit": "Raise the memory limit above what the program needs, or find out why it needs so much."},
        pod.cite("reason: OOMKilled", f"memory: {limit}"),
    )


async def _follow_container(
    evidence: Evidence, pod: Described, workload: ObjectRef, container: Object, status: Object
) -> Finding | None:
    if finding := startup.why_not_started(pod, workload, container, status) or why_killed(
        pod, workload, container, status
    ):
        return finding
    if dig(status, "state.waiting.reason") in ("ContainerCreating", "PodInitializing"):
        return startup.why_unmounted(pod, workload)
    async for log in _logs(evidence, ref(pod.object), status):
        if finding := await follow_log(evidence, log, pod, workload, container):
            return finding
    return why_probe_fails(pod, workload, container, await read_log(evidence, ref(pod.object), container["name"]))


async def _logs(evidence: Evidence, pod: ObjectRef, status: Object) -> AsyncIterator[ToolCall]:
    """A container that has only just restarted has not yet said what is wrong, and its last log may be gone."""
    pauses = _RESTART_PAUSES if evidence.toolbox.cluster.is_live else ()  # A recording does not change.
    for pause in (*pauses, 0):
        yield (current := await read_log(evidence, pod, status["name"]))
        if not status["restartCount"]:
            return
        yield (previous := await read_log(evidence, pod, status["name"], previous=True))
        if previous.status != "not_found" or not pause:
            return
        await asyncio.sleep(pause)
        evidence.forget(current, previous)


async def read_log(evidence: Evidence, pod: ObjectRef, container: str, previous: bool = False) -> ToolCall:
    return await evidence.ask(
        "k8s_logs",
        namespace=pod.namespace,
        pod=pod.name,
        container=container,
        previous=previous,
        tail_lines=200,
    )


async def follow_log(
    evidence: Evidence, log: ToolCall, pod: Described, workload: ObjectRef, container: Object
) -> Finding | None:
    symptom = last_symptom(log.output) if log.status == "ok" else None
    if not symptom:
        return None
    meaning, citations = symptom.meaning, cite(log, symptom.line)
    who = f"Container {container['name']} of {workload.name}"
    if meaning is UNREACHABLE and (behind := await _follow_connection(evidence, workload, symptom.line)):
        explanation = f"{who} {meaning.says}. {behind.explanation}"
        return replace(behind, explanation=explanation, citations=citations + behind.citations)
    return Finding(
        meaning.cause,
        workload,
        f"{who} {wording.of_symptom(symptom, pod.object, container)}",
        {meaning.action: meaning.advice},
        citations,
        0.7,
    )


async def _follow_connection(evidence: Evidence, client: ObjectRef, line: str) -> Finding | None:
    service = await services.service_named_in(evidence, client.namespace, line)
    return await follow_service(evidence, service, timed_out="time" in line.lower()) if service else None


async def follow_service(evidence: Evidence, service: Object, *, timed_out: bool = False) -> Finding | None:
    pods = await services.pods_behind(evidence, service)
    if pods is None:
        return None
    if finding := await services.why_service_fails(evidence, service, pods):
        return finding
    if any(map(is_healthy, pods)):
        return await services.why_traffic_is_dropped(evidence, ref(service).namespace, pods) if timed_out else None
    backend = await evidence.top_owner(ref(pods[0]))
    return await follow_workload(evidence, backend) if backend else None
