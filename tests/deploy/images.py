"""Images for the lab, built without Docker: a program and what `ldd` lists is an image.

The bed's has the Dockerfile's user, variables and entry point. Its Python is the one that runs the tests, since the
installed dependencies were compiled for that one.
"""

import re
import subprocess
import sys
import sysconfig
import tarfile
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from alertbed_cluster.lab.image_archive import Image, add_entry, write_archive
from alertbed_cluster.lab.plan import REGISTRY
from alertbed_core.files import read_toml
from tests.deploy.files import Dockerfile, debian
from tests.support.paths import ROOT

BED_IMAGE = {"repository": f"{REGISTRY}/alertbed", "tag": "test"}
NATS_IMAGE = {"repository": f"{REGISTRY}/nats", "tag": "test"}

_VENV = Path("/opt/alertbed")
_PYTHON = Path(sys._base_executable).resolve()
_SITE = Path(sysconfig.get_path("purelib", "venv", {"base": _VENV}))
_UNUSED_IN_PYTHON = re.compile(r"(site|dist)-packages|test|idlelib|tkinter|ensurepip|lib2to3|config-.*")
_COMMAND = f"#!{_VENV}/bin/python\nfrom alertbed.cli import main\nmain()\n"


def _dependencies(left_out):
    found, waiting = {}, [Requirement("alertbed")]
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name not in left_out and (name not in found or wanted.extras):
            found[name] = distribution(name)
            waiting += [
                need
                for need in map(Requirement, found[name].requires or [])
                if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in {"", *wanted.extras})
            ]
    return found.values()


def _tree(source, place):
    files = [source] if source.is_file() else [path for path in source.rglob("*") if path.is_file()]
    return {place / path.relative_to(source): path for path in files if ".opt-" not in path.name}


def _with_libraries(files):
    linked = [source for source in files.values() if ".so" in source.suffixes or "bin" in source.parent.name]
    listed = subprocess.run(["ldd", *linked], capture_output=True, text=True, check=False).stdout
    libraries = [Path(path) for path in re.findall(r"(/\S+) \(0x", listed)]
    # Wheels bring some libraries of their own, which are among the files already.
    return files | {path: path for path in libraries if not path.is_relative_to(sysconfig.get_path("platlib"))}


def _bed_files(left_out):
    files = {_PYTHON: _PYTHON}
    for part in Path(sysconfig.get_path("stdlib")).iterdir():
        if not _UNUSED_IN_PYTHON.fullmatch(part.name):
            files |= _tree(part, part)
    for installed in _dependencies(left_out):
        # Of our own editable install, only the metadata: its .pth file points into the checkout.
        kept = [file for file in installed.files if file.parts[0] != ".." and file.suffix != ".pth"]
        files |= {_SITE / file: file.locate() for file in kept if file.locate().is_file()}
    for package in read_toml(ROOT / "pyproject.toml")["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        files |= _tree(ROOT / package, _SITE / Path(package).name)
    return files


def _add_files(layer, files):
    for place, source in _with_libraries(files).items():
        # The time stays, or Python would not trust its compiled files.
        add_entry(layer, str(place).removeprefix("/"), source.read_bytes(), mtime=int(source.stat().st_mtime))


def write_images(folder, left_out=("litellm",)):
    """The archive's path. The model client is most of the real image's size, and `rules` does not load it."""
    with tarfile.open(folder / "bed.tar", "w") as layer:
        _add_files(layer, _bed_files(left_out))
        venv = _VENV.relative_to("/")
        add_entry(layer, f"{venv}/pyvenv.cfg", f"home = {_PYTHON.parent}\n".encode())
        add_entry(layer, f"{venv}/bin/python", type=tarfile.SYMTYPE, linkname=str(_PYTHON))
        add_entry(layer, f"{venv}/bin/alertbed", _COMMAND.encode())
    with tarfile.open(folder / "nats.tar", "w") as layer:
        _add_files(layer, {Path("/nats-server"): debian("nats-server", "nats-server")})
    images = [
        Image("{repository}:{tag}".format(**BED_IMAGE), [folder / "bed.tar"], Dockerfile.read().config),
        Image("{repository}:{tag}".format(**NATS_IMAGE), [folder / "nats.tar"], {"Entrypoint": ["/nats-server"]}),
    ]
    write_archive(folder / "images.tar", images)
    return folder / "images.tar"
