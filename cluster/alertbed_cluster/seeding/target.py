"""The one cluster that faults may be seeded in. It is always named, and never the current context."""

import os
import shutil
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from alertbed_cluster.lab.plan import Plan
from alertbed_cluster.lab.programs import kubernetes_folder
from alertbed_core.errors import InputError
from alertbed_core.processes import child_process


class SeedingError(InputError):
    """The fault did not appear, or could not be removed."""


@dataclass(frozen=True)
class Target:
    kubeconfig: Path  # It holds this cluster's context and no other.
    program: Path
    lab: Plan | None = None
    # For work on one case: its fault is there already, or is to stay.
    skip_setup: bool = False
    skip_cleanup: bool = False
    variables: dict[str, str] = field(default_factory=dict)  # A case's own.

    @classmethod
    def of_lab(cls, plan: Plan) -> "Target":
        return cls(plan.kubeconfig, plan.programs["kubectl"], plan)

    @classmethod
    @asynccontextmanager
    async def of_context(cls, kubeconfig: Path | None, context: str) -> AsyncIterator["Target"]:
        """With no file, the context is looked up where kubectl would look."""
        program = shutil.which("kubectl") or shutil.which("kubectl", path=kubernetes_folder() / "bin")
        if not program:
            raise InputError("Seeding a fault needs kubectl on PATH.")
        source = [f"--kubeconfig={kubeconfig}"] if kubeconfig else []
        alone = await _kubectl(
            Path(program), *source, f"--context={context}", "config", "view", "--minify", "--flatten"
        )
        with tempfile.TemporaryDirectory(prefix="alertbed-") as folder:
            Path(folder, "kubeconfig").write_text(alone)
            target = cls(Path(folder, "kubeconfig"), Path(program))
            await target.kubectl("get", "--raw=/version", "--request-timeout=15s")
            yield target

    def environment(self) -> dict[str, str]:
        """For scripts, hooks and agents: this cluster, and a kubectl to reach it with."""
        path = os.pathsep.join([*os.get_exec_path(os.environ | self.variables), str(self.program.parent)])
        return self.variables | {"KUBECONFIG": str(self.kubeconfig), "KUBERNETES_SERVICE_HOST": "", "PATH": path}

    async def kubectl(self, *arguments: str | Path) -> str:
        private = (f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.kubeconfig.parent}/kubectl")
        return await _kubectl(self.program, *arguments, flags=private)


async def _kubectl(program: Path, *arguments: str | Path, flags: tuple[str, ...] = ()) -> str:
    async with child_process(program, *flags, *arguments, stdout=PIPE, stderr=PIPE) as process:
        output, errors = await process.communicate()
    if process.returncode:
        raise InputError(f"kubectl {' '.join(map(str, arguments))} failed:\n{errors.decode(errors='replace').strip()}")
    return output.decode(errors="replace")
