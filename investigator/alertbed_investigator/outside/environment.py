"""The variables that a user's program gets: the user's own, less any that lead to the answer or to another cluster."""

import os
import re
from collections.abc import Mapping

from alertbed_core.settings import ENV_PREFIX

# Our settings name the cases and the NATS that holds them. These can name a case's folder too.
_WITHHELD = ("PWD", "OLDPWD", "_", "PYTEST_CURRENT_TEST")
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?}")
_OWN_CLUSTER = re.compile(r"--kubeconfig[ =](?![\"']?\$\{?KUBECONFIG)|/\.kube\b|\bKUBECONFIG=(?![\"']?\$\{?KUBECONFIG)")
_MOUNTED = re.compile(r"\$\{?KUBECONFIG}?[\"']?:(/[\w./-]+)")  # The trial's, at its path in a container.


def expand(text: str, variables: Mapping[str, str]) -> str:
    """`${NAME}` and `${NAME:-default}`, as in a shell."""
    return _REFERENCE.sub(lambda found: variables.get(found[1]) or found[2] or "", text)


def environment(own: Mapping[str, str], fixed: Mapping[str, str], owner: str, warnings: list[str]) -> dict[str, str]:
    """`own` comes from the user's file, and cannot replace what is `fixed`."""
    inherited = {k: v for k, v in os.environ.items() if k not in _WITHHELD and not k.startswith(ENV_PREFIX)}
    known = {**os.environ, **fixed}
    # Programs take an empty key for a wrong one, so a reference to nothing sets nothing.
    chosen = {name: text for name, value in own.items() if (text := expand(value, known)) or not value}
    for name in chosen.keys() & fixed.keys():
        warning = f"{name} in the env of {owner} is ignored: it reads only the cluster of the trial"
        if chosen[name] != fixed[name] and warning not in warnings:
            warnings.append(warning)
    return inherited | chosen | dict(fixed)


def doubts_about(command: str, owner: str) -> list[str]:
    command = re.sub(r"(?:^|\s)#.*", "", command)
    for mounted in _MOUNTED.findall(command):
        command = command.replace(mounted, "$KUBECONFIG")
    if not _OWN_CLUSTER.search(command):
        return []
    return [f"{owner} names a kubeconfig of its own, so it may read another cluster than the trial's. Use $KUBECONFIG."]
