"""Builds the shop's images as one archive that containerd can import. No registry is needed."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

from alertbed_cluster.lab.plan import REGISTRY

SHOP = Path(__file__).with_name("shop")
PAUSE_IMAGE = f"{REGISTRY}/pause:1"


def entrypoints() -> dict[str, list[str]]:
    """Only the images that the healthy shop runs exist, so any other tag really is not found."""
    used = re.finditer(rf"{re.escape(REGISTRY)}/shop/([\w-]+):[\w.]+", (SHOP / "shop.yaml").read_text())
    return {PAUSE_IMAGE: ["sleep", "2147483647"]} | {image[0]: [f"/app/{image[1]}"] for image in used}


def _add(archive: tarfile.TarFile, name: str, content: bytes = b"", **attributes: object) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    archive.addfile(entry, io.BytesIO(content))


def _layer(busybox: Path) -> bytes:
    applets = subprocess.run([busybox, "--list"], capture_output=True, text=True, check=True).stdout.split()
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        for folder in ("app", "bin", "etc"):
            _add(archive, folder, type=tarfile.DIRTYPE)
        _add(archive, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
        _add(archive, "bin/busybox", busybox.read_bytes())
        for applet in sorted(set(applets) - {"busybox"}):
            _add(archive, f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
        for script in sorted(SHOP.glob("*.sh")):
            _add(archive, f"app/{script.stem}", script.read_bytes())
    return layer.getvalue()


def write_images(path: Path, busybox: Path) -> None:
    layer = _layer(busybox)
    machine = platform.machine()
    manifest = []
    with tarfile.open(path, "w") as archive:
        _add(archive, "layer.tar", layer)
        for number, (image, entrypoint) in enumerate(entrypoints().items()):
            config = {
                "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
                "os": "linux",
                "config": {"Env": ["PATH=/bin"], "Entrypoint": entrypoint},
                "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
            }
            _add(archive, f"{number}.json", json.dumps(config).encode())
            manifest.append({"Config": f"{number}.json", "RepoTags": [image], "Layers": ["layer.tar"]})
        _add(archive, "manifest.json", json.dumps(manifest).encode())
