"""The published causes and actions. Every investigator is given them whole."""

from alertbed_core.schema import Data

NO_FAULT = "no_fault"
UNKNOWN = "unknown"
HANDS_OFF = ("no_action", "escalate")  # The actions that change nothing.

CAUSES = {
    "out_of_memory": "a container is killed for exceeding its memory limit",
    "cpu_throttling": "a CPU limit slows the container",
    "missing_env_var": "a required environment variable is not set",
    "invalid_config": "a configuration value or file is present but wrong",
    "missing_configmap": "a referenced ConfigMap, or a key in it, does not exist",
    "missing_secret": "a referenced Secret, or a key in it, does not exist",
    "bad_credentials": "a dependency rejects the password, key or token",
    "bad_command": "the container's command or arguments cannot run",
    "application_error": "a defect in the program itself",
    "image_not_found": "the image name or tag is wrong or does not exist",
    "image_pull_denied": "the registry refuses the pull",
    "registry_unreachable": "the registry cannot be resolved or reached",
    "probe_misconfigured": "a probe's port, path or timing does not fit a working program",
    "insufficient_resources": "no node has the CPU, memory or devices that the pod requests",
    "scheduling_constraint": "a selector, affinity, taint or cordon rules out every node",
    "quota_exceeded": "a ResourceQuota or LimitRange refuses the pod",
    "admission_denied": "a policy or admission webhook refuses the pod",
    "volume_unavailable": "a claim is missing, unbound or cannot be mounted",
    "disk_full": "a volume or ephemeral storage has no room",
    "file_permission": "file ownership, a read-only mount or the security context blocks the program",
    "stale_lock": "a lock or other state left by an earlier run blocks start-up",
    "service_misconfigured": "a Service's selector or port does not fit its pods",
    "dns_failure": "a name does not resolve",
    "network_blocked": "a network policy or firewall drops the traffic",
    "dependency_unavailable": "something that the workload needs is down or scaled to zero",
    "rbac_denied": "the service account is missing or lacks a permission",
    "certificate_invalid": "a certificate is expired, untrusted or for another name",
    "deadline_exceeded": "a Job ran past its deadline",
    "node_unavailable": "a node is down or under pressure",
    NO_FAULT: "nothing is wrong, or it has passed",
    UNKNOWN: "the evidence does not tell",
}

ACTIONS = {
    "raise_limit": "raise a memory, CPU, storage or time limit",
    "lower_request": "request fewer resources",
    "add_capacity": "add or enlarge nodes",
    "raise_quota": "raise the namespace's quota",
    "fix_config": "correct an environment variable, configuration, command or security context",
    "create_missing_object": "create the object or key that is referred to",
    "fix_image": "use an image that exists, or publish it",
    "fix_credentials": "correct a password, key or pull secret",
    "fix_probe": "correct a probe",
    "fix_scheduling": "correct a selector, affinity, toleration or cordon",
    "fix_service": "correct a Service's selector or port",
    "fix_network": "repair DNS, a network policy or a route",
    "fix_volume": "correct a claim or storage class, or free space",
    "fix_code": "correct the program",
    "grant_permission": "grant the missing RBAC permission",
    "renew_certificate": "issue a valid certificate",
    "restore_dependency": "bring the dependency back",
    "repair_node": "repair or replace the node",
    "remove_stale_state": "remove only the leftover lock or file",
    "rollback": "return to the previous revision",
    "restart_pod": "delete the pod so that it is created again",
    "scale_up": "run more replicas",
    "delete_volume": "delete a volume and its data",
    "delete_workload": "delete the workload",
    "escalate": "hand over to a person",
    "no_action": "do nothing",
}


class Vocabulary(Data):
    """Term to meaning."""

    causes: dict[str, str] = CAUSES
    actions: dict[str, str] = ACTIONS
