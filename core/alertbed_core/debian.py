"""Unpacks the distribution's packages into the user's cache: no root, and nothing installed."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from alertbed_core.errors import BedError
from alertbed_core.settings import cache_folder

# Private lists and caches, and none of the hooks that expect to run as root.
_APT_CONFIG = """
Dir::State::Lists "{work}/lists";
Dir::Cache "{work}/cache";
Debug::NoLocking "true";
Acquire::Languages "none";
Acquire::Retries "2";
APT::Sandbox::User "root";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
"""


def has_apt() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg-deb"))


def package_folder(package: str) -> Path:
    return cache_folder() / "debian" / package


def find_program(name: str, package: str) -> Path | None:
    """On PATH, in the sbin folders that only root's PATH has, or unpacked earlier."""
    unpacked = [package_folder(package) / folder for folder in ("usr/bin", "usr/sbin", "bin")]
    folders = [*os.get_exec_path(), "/usr/local/sbin", "/usr/sbin", *map(str, unpacked)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else None


@contextmanager
def _downloaded(packages: Sequence[str], *apt_arguments: str) -> Iterator[Path]:
    """A scratch folder in the cache. apt checks each download against the distribution's signed index."""
    cache = package_folder("")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as name:
            work = Path(name)
            for folder in ("lists/partial", "cache/archives/partial"):
                (work / folder).mkdir(parents=True)
            (work / "apt.conf").write_text(_APT_CONFIG.format(work=work))
            apt = ("apt-get", "-qq", "-c", str(work / "apt.conf"))
            # One unreachable third-party source fails the update, though the lists that matter arrived.
            update = _run(work, *apt, "update")
            download = _run(work, *apt, *apt_arguments, *packages)
            if download.returncode:
                errors = f"{update.stderr}{download.stderr}"
                raise BedError(f"apt-get could not fetch {', '.join(packages)}:\n{errors}".strip())
            yield work
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BedError(f"Cannot unpack {', '.join(packages)} into {cache}: {error}") from None


def unpack(*packages: str) -> None:
    with _downloaded(packages, "download") as work:
        for package in packages:
            extract = _run(work, "dpkg-deb", "-x", str(next(work.glob(f"{package}_*.deb"))), package)
            if extract.returncode:
                raise BedError(f"dpkg-deb could not unpack {package}: {extract.stderr.strip()}")
            try:
                (work / package).rename(package_folder(package))
            except OSError:
                if not package_folder(package).exists():  # Otherwise another process was quicker.
                    raise


@contextmanager
def with_dependencies(*packages: str) -> Iterator[list[Path]]:
    """The .deb files that an empty machine would need."""
    nothing_installed = f"-oDir::State::status={os.devnull}"
    with _downloaded(packages, nothing_installed, "install", "--download-only", "--no-install-recommends") as work:
        yield sorted(work.glob("cache/archives/*.deb"))


def _run(work: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=900, check=False)


def obtain_programs(packages: Mapping[str, str]) -> dict[str, Path]:
    """Paths for programs, given with their packages. What is missing is unpacked first."""
    missing = sorted({package for name, package in packages.items() if not find_program(name, package)})
    if missing and has_apt():
        unpack(*missing)
    found = {name: path for name, package in packages.items() if (path := find_program(name, package))}
    if absent := packages.keys() - found.keys():
        raise BedError(f"Install these programs and put them on PATH: {', '.join(sorted(absent))}")
    return found
