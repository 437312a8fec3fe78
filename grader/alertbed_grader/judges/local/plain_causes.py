"""The published causes in short sentences. Their definitions list alternatives, which an entailment model misreads."""

from alertbed_core.vocabulary import CAUSES

PLAIN_CAUSES = {
    "out_of_memory": ["Something is killed for using too much memory."],
    "cpu_throttling": ["The CPU is throttled."],
    "missing_env_var": ["An environment variable is missing."],
    "invalid_config": ["A configuration value is wrong.", "A configuration file is invalid."],
    "missing_configmap": ["A ConfigMap is missing.", "A key is missing from a ConfigMap."],
    "missing_secret": ["A Secret is missing.", "A key is missing from a Secret."],
    "bad_credentials": ["The credentials are rejected.", "The password is wrong."],
    "bad_command": ["The command cannot be run.", "The command's arguments are wrong."],
    "application_error": ["The code has a bug."],
    "image_not_found": ["The image does not exist.", "The tag does not exist.", "The image name is wrong."],
    "image_pull_denied": ["The registry denies access."],
    "registry_unreachable": ["The registry cannot be reached."],
    "probe_misconfigured": ["A probe is misconfigured.", "A probe checks the wrong port or path."],
    "insufficient_resources": ["No node has enough resources.", "More is requested than any node has."],
    "scheduling_constraint": ["No node matches the selector or affinity.", "A taint or cordon prevents scheduling."],
    "quota_exceeded": ["A quota is exceeded.", "A LimitRange refuses the pod."],
    "admission_denied": ["An admission webhook denies the pod.", "A policy denies the pod."],
    "volume_unavailable": ["A volume claim is missing or unbound.", "A volume cannot be mounted."],
    "disk_full": ["The storage is full."],
    "file_permission": ["Permission to a file or directory is denied.", "The file system is read-only."],
    "stale_lock": ["A stale lock is in the way."],
    "service_misconfigured": ["A Service's selector is wrong.", "A Service's port is wrong."],
    "dns_failure": ["A DNS lookup fails."],
    "network_blocked": ["A network policy blocks traffic.", "A firewall blocks traffic."],
    "dependency_unavailable": ["A service that another one needs is down.", "A dependency has no replicas."],
    "rbac_denied": ["A service account lacks a permission.", "A service account does not exist."],
    "certificate_invalid": ["A certificate has expired.", "A certificate is not valid."],
    "deadline_exceeded": ["A job exceeded its time limit."],
    "node_unavailable": ["A node is down.", "A node is under pressure."],
    "no_fault": ["Nothing is wrong now."],
}


def plain_causes(statement: str) -> list[str]:
    """For a statement that is, or ends with, a cause's definition."""
    said = statement.casefold().rstrip(". ")
    return next((plain for term, plain in PLAIN_CAUSES.items() if said.endswith(CAUSES[term].casefold())), [])
