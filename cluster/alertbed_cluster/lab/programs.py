"""Finds the lab's programs, and obtains the missing ones from Debian and conda-forge."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from alertbed_core.debian import find_program, obtain_programs, package_folder, unpack
from alertbed_core.errors import BedError, InputError
from alertbed_core.settings import cache_folder

# These need their libraries and modules in place, so unpacking them is not enough.
_SYSTEM = {"ip": "iproute2", "iptables": "iptables", "nsenter": "util-linux", "unshare": "util-linux"}
# Unpacked rather than installed, as installing would start each as a service of the machine.
_DEBIAN = {
    "containerd": "containerd",
    "ctr": "containerd",
    "docker-registry": "docker-registry",
    "etcd": "etcd-server",
    "prometheus": "prometheus",
    "prometheus-alertmanager": "prometheus-alertmanager",
    "runc": "runc",
}
_CONDA_PACKAGES = (
    "kubernetes-server=1.34",
    "kubernetes-node=1.34",
    "kubernetes-client=1.34",
    "cni-plugins",
    "coredns",
)
_CONDA_PROGRAMS = (
    "coredns", "kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler", "kubectl", "kubelet",
)  # fmt: skip


def check_machine() -> None:
    if sys.platform != "linux" or os.geteuid() != 0:
        raise InputError("The lab needs Linux and root, as it runs a real kubelet.")


def kubernetes_folder() -> Path:
    return cache_folder() / "kubernetes"


@contextmanager
def fetching_alone() -> Iterator[None]:
    """Labs that start together would each fetch everything, into the same folders."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with (cache_folder() / "lab.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def lab_programs() -> dict[str, Path]:
    system = {name: path for name, package in _SYSTEM.items() if (path := find_program(name, package))}
    if missing := sorted({package for name, package in _SYSTEM.items() if name not in system}):
        raise BedError(f"The lab needs these packages: apt-get install {' '.join(missing)}")
    kubernetes = from_conda_forge(kubernetes_folder(), _CONDA_PACKAGES, _CONDA_PROGRAMS)
    return {**system, **kubernetes, **obtain_programs(_DEBIAN), "busybox": static_busybox()}


def static_busybox() -> Path:
    """The machine's own may be linked to libraries that the images do not have."""
    if not package_folder("busybox-static").exists():
        unpack("busybox-static")
    return next(package_folder("busybox-static").glob("**/bin/busybox"))


def helm() -> Path:
    with fetching_alone():
        return from_conda_forge(cache_folder() / "helm", ["kubernetes-helm=4"], ["helm"])["helm"]


def from_conda_forge(folder: Path, packages: Sequence[str], names: Sequence[str]) -> dict[str, Path]:
    """If a program is missing, the folder is made anew. So what a running lab does not need gets its own."""
    programs = {name: folder / "bin" / name for name in names}
    if all(path.exists() for path in programs.values()):
        return programs
    wanted = ", ".join(packages)
    installer = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not installer:
        raise BedError(f"The lab takes {wanted} from conda-forge. Install micromamba, mamba or conda first.")
    shutil.rmtree(folder, ignore_errors=True)
    command = [installer, "create", "-qy", "-p", str(folder), "--override-channels", "-c", "conda-forge"]
    result = subprocess.run([*command, *packages], capture_output=True, text=True, check=False)
    if result.returncode:
        raise BedError(f"{installer} could not install {wanted}:\n{result.stdout}{result.stderr}".strip())
    return programs
