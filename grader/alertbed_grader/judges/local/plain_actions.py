"""The published actions as short orders, for the reason given in plain_causes."""

import re

from alertbed_core.vocabulary import ACTIONS

PLAIN_ACTIONS = {
    "raise_limit": ["Increase the limit.", "Allow more memory, CPU or time."],
    "lower_request": ["Lower the resource request."],
    "add_capacity": ["Add nodes.", "Use larger nodes."],
    "raise_quota": ["Increase the quota."],
    "fix_config": ["Correct the configuration.", "Set a variable.", "Correct the command."],
    "create_missing_object": ["Create something that is missing.", "Create a ConfigMap or Secret.", "Add the key."],
    "fix_image": ["Use another image or tag.", "Publish the image."],
    "fix_credentials": ["Update the credentials.", "Update the pull secret."],
    "fix_probe": ["Change the probe."],
    "fix_scheduling": ["Change the node selector or affinity.", "Add a toleration.", "Uncordon the node."],
    "fix_service": ["Change the Service's selector.", "Change the Service's port."],
    "fix_network": ["Repair DNS.", "Change the network policy.", "Allow the traffic."],
    "fix_volume": ["Correct the volume claim.", "Change the storage class.", "Free disk space."],
    "fix_code": ["Fix the code."],
    "grant_permission": ["Grant the permission."],
    "renew_certificate": ["Renew or replace the certificate."],
    "restore_dependency": ["Bring a service back up."],
    "repair_node": ["Repair the node.", "Replace the node."],
    "remove_stale_state": ["Remove the lock.", "Remove the leftover file."],
    "rollback": ["Roll back to the previous version."],
    "restart_pod": ["Restart the pod.", "Delete the pod."],
    "scale_up": ["Add replicas."],
    "delete_volume": ["Delete the volume.", "Delete the claim."],
    "delete_workload": ["Delete the Deployment.", "Delete the StatefulSet.", "Delete the workload."],
    "escalate": ["Contact a person or team."],
    "no_action": ["No action is needed."],
}


def plain_actions(statement: str) -> list[str]:
    """For a statement that recommends an action by its definition."""
    said = statement.casefold().rstrip(". ")
    advised = (term for term in PLAIN_ACTIONS if said.endswith(f"recommended to {ACTIONS[term]}".casefold()))
    return PLAIN_ACTIONS.get(next(advised, ""), [])


def could_be_meant(order: str, sentences: list[str]) -> bool:
    """To the model, deleting a pod is deleting its Deployment. So what is deleted must be named."""
    if not order.startswith("Delete "):
        return True
    kind = order.rstrip(".").rpartition(" ")[2]
    deletion = re.compile(rf"\b(?:delet|remov|destroy|wip|recreat)\w*(?: \S+){{0,3}} {kind}", re.I)
    return any(map(deletion.search, sentences))
