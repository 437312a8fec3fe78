"""Writes a kubeconfig that holds one cluster and nothing else."""

import base64
import os
from pathlib import Path

import yaml

from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.errors import InputError

_FIRST_LINE = "# Written by alertbed.\n"


def write_kubeconfig(path: Path, name: str, access: ClusterAccess) -> None:
    """The file appears whole, so others can wait for it. A kubeconfig of the user's own is left alone."""
    authority = base64.b64encode(access.certificate_authority.encode()).decode()
    cluster = {"server": access.server, "certificate-authority-data": authority}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": access.token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        existing = path.read_text(errors="replace") if path.exists() else ""
        if existing and not existing.startswith(_FIRST_LINE):
            raise InputError(f"{path}: this file is not ours, so it is not replaced. Name a new one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(_FIRST_LINE + yaml.safe_dump(config))
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write the kubeconfig: {error.strerror}") from None
