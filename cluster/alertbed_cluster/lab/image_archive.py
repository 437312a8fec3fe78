"""Writes container images as `docker save` does, which needs neither Docker nor a registry."""

import hashlib
import io
import json
import platform
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Image:
    name: str
    layers: Sequence[Path]  # Plain tar files, the lowest first.
    config: Mapping[str, object]  # With the keys of the OCI image configuration: Entrypoint, Env, User.


def add_entry(archive: tarfile.TarFile, name: str, content: bytes = b"", **attributes: object) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    archive.addfile(entry, io.BytesIO(content))


def _digest(layer: Path) -> str:
    with layer.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _description(image: Image, digests: Sequence[str]) -> bytes:
    machine = platform.machine()
    description = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
        "os": "linux",
        "config": image.config,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
    }
    return json.dumps(description).encode()


def write_archive(path: Path, images: Sequence[Image]) -> None:
    """A layer that several images share is stored once."""
    digests = {layer: _digest(layer) for layer in dict.fromkeys(layer for image in images for layer in image.layers)}
    manifest = []
    with tarfile.open(path, "w") as archive:
        for layer, digest in digests.items():
            archive.add(layer, f"{digest}.tar")
        for number, image in enumerate(images):
            own = [digests[layer] for layer in image.layers]
            add_entry(archive, f"{number}.json", _description(image, own))
            layers = [f"{digest}.tar" for digest in own]
            manifest.append({"Config": f"{number}.json", "RepoTags": [image.name], "Layers": layers})
        add_entry(archive, "manifest.json", json.dumps(manifest).encode())
