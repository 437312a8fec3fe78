"""Builds the shop's images as one archive that containerd, kind and k3d can import. No registry is needed."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

from alertbed_cluster.lab.image_archive import Image, add_entry, write_archive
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


def _shop_layer(busybox: Path) -> bytes:
    applets = subprocess.run([busybox, "--list"], capture_output=True, text=True, check=True).stdout.split()
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        for folder in ("app", "bin", "etc"):
            add_entry(archive, folder, type=tarfile.DIRTYPE)
        for folder in ("data", "run", "tmp", "var", "var/lib", "var/lib/nginx", "var/run", "var/run/postgresql"):
            add_entry(archive, folder, type=tarfile.DIRTYPE, mode=0o1777)
        for folder in ("lib", "lib64"):
            add_entry(archive, folder, type=tarfile.SYMTYPE, linkname=f"usr/{folder}")
        users = "".join(f"{n}:x:{i}:{i}::/tmp:/bin/sh\n" for n, i in _ACCOUNTS.items())
        add_entry(archive, "etc/passwd", users.encode())
        add_entry(archive, "etc/group", "".join(f"{n}:x:{i}:\n" for n, i in _ACCOUNTS.items()).encode())
        add_entry(archive, "bin/busybox", busybox.read_bytes())
        for applet in sorted(set(applets) - {"busybox"}):
            add_entry(archive, f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
        for program in sorted((SHOP / "programs").glob("*.[ps][yh]")):
            add_entry(archive, f"app/{program.name.removesuffix('.sh')}", program.read_bytes())
    return layer.getvalue()


def write_images(path: Path, busybox: Path, debian_layer: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="alertbed-") as folder:
        shop_layer = Path(folder, "shop.tar")
        shop_layer.write_bytes(_shop_layer(busybox))
        images = [
            Image(
                f"{REGISTRY}/{name}",
                [shop_layer] if name in _BUSYBOX_IMAGES else [shop_layer, debian_layer],
                {"Env": ["PATH=/bin:/usr/bin:/usr/sbin"], "Entrypoint": entrypoint},
            )
            for name, entrypoint in (_BUSYBOX_IMAGES | _DEBIAN_IMAGES).items()
        ]
        write_archive(path, images)
