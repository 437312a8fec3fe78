"""Builds the shop's images as one archive that containerd, kind and k3d can import. No registry is needed."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile
from pathlib import Path

from alertbed_cluster.lab.plan import REGISTRY

SHOP = Path(__file__).with_name("shop")
STAGE = SHOP / "stage"
PAUSE_IMAGE = f"{REGISTRY}/pause:1"

# Only these exist, so any other tag really is not found.
_BUSYBOX_IMAGES = {
    "pause:1": ["sleep", "2147483647"],
    "shop/cart:1.8.2": ["/app/cart"],
    "shop/catalog:2.0.5": ["/app/catalog"],
    "shop/checkout:3.1.0": ["/app/checkout"],
    "shop/frontend:5.12.1": ["/app/frontend"],
    "shop/recommender:0.9.3": ["/app/recommender"],
    "shop/search:2.4.0": ["/app/search"],
}
_DEBIAN_IMAGES = {
    "library/nginx:stable": ["nginx", "-g", "daemon off;"],
    "library/postgres:stable": ["/app/postgres"],
    "library/redis:stable": ["redis-server"],
    "shop/orders:4.2.0": ["python3", "-u", "/app/orders.py"],
    "shop/orders:4.3.0": ["python3", "-u", "/app/orders_next.py"],
    "shop/reports:1.4.0": ["python3", "-u", "/app/reports.py"],
    "shop/synthetics:0.6.1": ["python3", "-u", "/app/synthetics.py"],
}
_ACCOUNTS = {"root": 0, "www-data": 33, "postgres": 999, "nobody": 65534}


def _add(archive: tarfile.TarFile, name: str, content: bytes = b"", **attributes: object) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    archive.addfile(entry, io.BytesIO(content))


def _shop_layer(busybox: Path) -> bytes:
    applets = subprocess.run([busybox, "--list"], capture_output=True, text=True, check=True).stdout.split()
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        for folder in ("app", "bin", "etc"):
            _add(archive, folder, type=tarfile.DIRTYPE)
        for folder in ("data", "run", "tmp", "var", "var/lib", "var/lib/nginx", "var/run", "var/run/postgresql"):
            _add(archive, folder, type=tarfile.DIRTYPE, mode=0o1777)
        for folder in ("lib", "lib64"):
            _add(archive, folder, type=tarfile.SYMTYPE, linkname=f"usr/{folder}")
        _add(archive, "etc/passwd", "".join(f"{n}:x:{i}:{i}::/tmp:/bin/sh\n" for n, i in _ACCOUNTS.items()).encode())
        _add(archive, "etc/group", "".join(f"{n}:x:{i}:\n" for n, i in _ACCOUNTS.items()).encode())
        _add(archive, "bin/busybox", busybox.read_bytes())
        for applet in sorted(set(applets) - {"busybox"}):
            _add(archive, f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
        for program in sorted((SHOP / "programs").glob("*.[ps][yh]")):
            _add(archive, f"app/{program.name.removesuffix('.sh')}", program.read_bytes())
    return layer.getvalue()


def _config(entrypoint: list[str], layer_digests: list[str]) -> bytes:
    machine = platform.machine()
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
        "os": "linux",
        "config": {"Env": ["PATH=/bin:/usr/bin:/usr/sbin"], "Entrypoint": entrypoint},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in layer_digests]},
    }
    return json.dumps(config).encode()


def write_images(path: Path, busybox: Path, debian_layer: Path) -> None:
    shop_layer = _shop_layer(busybox)
    with debian_layer.open("rb") as file:
        digests = {
            "shop.tar": hashlib.sha256(shop_layer).hexdigest(),
            "debian.tar": hashlib.file_digest(file, "sha256").hexdigest(),
        }
    manifest = []
    with tarfile.open(path, "w") as archive:
        _add(archive, "shop.tar", shop_layer)
        archive.add(debian_layer, "debian.tar")
        for number, (image, entrypoint) in enumerate((_BUSYBOX_IMAGES | _DEBIAN_IMAGES).items()):
            layers = ["shop.tar"] if image in _BUSYBOX_IMAGES else list(digests)
            _add(archive, f"{number}.json", _config(entrypoint, [digests[layer] for layer in layers]))
            manifest.append({"Config": f"{number}.json", "RepoTags": [f"{REGISTRY}/{image}"], "Layers": layers})
        _add(archive, "manifest.json", json.dumps(manifest).encode())
