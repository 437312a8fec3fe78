"""Whether a failing probe is at fault, rather than the program that it probes."""

import re

from alertbed_core.kube.api import Object, dig
from alertbed_core.reports import ToolCall
from alertbed_core.workloads import ObjectRef
from alertbed_investigator.rules.evidence import Described, Finding, cite

_LISTENING = re.compile(r"(?:listen|serving|running on|started on|bound to).{0,60}?(?::|port[ =:]+)(\d{2,5})\b", re.I)


def port_number(port: int | str, containers: list[Object]) -> int | None:
    named = {p.get("name"): p["containerPort"] for container in containers for p in dig(container, "ports", [])}
    return port if isinstance(port, int) else named.get(port)


def why_probe_fails(pod: Described, workload: ObjectRef, container: Object, log: ToolCall) -> Finding | None:
    for kind in ("Startup", "Liveness", "Readiness"):
        probe = container.get(f"{kind.lower()}Probe")
        failure = pod.warning("Unhealthy", f"^{kind} probe")
        if probe and failure and (fault := _fault(kind, probe, failure, container, log.output)):
            listening = _LISTENING.search(log.output)
            return Finding(
                "probe_misconfigured",
                workload,
                f"The {kind.lower()} probe of container {container['name']} {fault}.",
                {
                    "fix_probe": "Make the probe fit the program.",
                    "rollback": "Or roll back to the previous revision.",
                },
                pod.cite(failure) + cite(log, listening[0] if listening else ""),
                confidence=0.8,
            )
    return None


def _fault(kind: str, probe: Object, failure: str, container: Object, log: str) -> str | None:
    if "statuscode: 404" in failure:
        return f"asks for the path {dig(probe, 'httpGet.path')}, which the program does not serve"
    if re.search("executable file not found|no such file", failure) and "exec" in probe:
        return f"runs {' '.join(probe['exec']['command'])}, which is not in the image"
    target = dig(probe, "httpGet.port") or dig(probe, "tcpSocket.port") or dig(probe, "grpc.port")
    if not target or not re.search("connection refused|errored", failure):
        return None
    # What the program says outweighs what the manifest declares.
    served = {int(port) for port in _LISTENING.findall(log)}
    ports = served or {port["containerPort"] for port in dig(container, "ports", [])}
    if ports and port_number(target, [container]) not in ports:
        return f"checks port {target}, but the program listens on port {', '.join(map(str, sorted(ports)))}"
    if kind != "Readiness" and not served:
        patience = dig(probe, "initialDelaySeconds", 0) + probe["periodSeconds"] * probe["failureThreshold"]
        return f"gives up after about {patience} s and restarts the program before it has begun to listen"
    return None
