"""The one cluster that an investigation may read, for our tools and for the user's programs alike."""

import json
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from alertbed_core.bus.trials import ClusterAccess
from alertbed_core.kube.client import KubeClient
from alertbed_core.kube.kubeconfig import write_kubeconfig
from alertbed_core.settings import IN_CLUSTER


@dataclass(frozen=True)
class Cluster:
    """With no arguments, it is no cluster at all."""

    client: KubeClient | None = None
    kubeconfig: Callable[[], str] = lambda: os.devnull  # Gives its path. Most investigations never ask.
    is_our_own: bool = False  # The one that this process runs in.
    prometheus: str | None = None  # A trial's own, which wins over the settings'.
    loki: str | None = None  # Likewise.
    access: ClusterAccess | None = None  # If it is a snapshot.
    source: Path | None = None  # If it is live, the user's kubeconfig and its context.
    context: str | None = None

    @property
    def is_live(self) -> bool:
        return self.is_our_own or self.source is not None

    def environment(self) -> dict[str, str]:
        """Keeps a tool's kubectl from falling back to the user's current context, or to the pod's cluster."""
        hidden = {} if self.is_our_own else {"KUBERNETES_SERVICE_HOST": ""}
        urls = {name: url for name, url in (("PROMETHEUS_URL", self.prometheus), ("LOKI_URL", self.loki)) if url}
        return {"KUBECONFIG": self.kubeconfig(), **hidden, **urls}

    @classmethod
    @asynccontextmanager
    async def live(cls, kubeconfig: Path, context: str | None) -> AsyncIterator["Cluster"]:
        async with await KubeClient.from_kubeconfig(kubeconfig, context) as client:
            if kubeconfig == IN_CLUSTER:
                yield cls(client, is_our_own=True)
                return
            # Of several files, the first that names a current context decides.
            with tempfile.NamedTemporaryFile("w", prefix="alertbed-") as choice:
                json.dump({"apiVersion": "v1", "kind": "Config", "current-context": context or ""}, choice)
                choice.flush()
                source = kubeconfig.absolute()
                yield cls(client, lambda: os.pathsep.join([choice.name, str(source)]), source=source, context=context)

    @classmethod
    @asynccontextmanager
    async def recorded(cls, access: ClusterAccess) -> AsyncIterator["Cluster"]:
        @cache
        def kubeconfig() -> str:
            path = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="alertbed-")), "kubeconfig")
            write_kubeconfig(path, "cluster", access)
            return str(path)

        with ExitStack() as files:
            async with KubeClient.with_access(access) as client:
                yield cls(client, kubeconfig, prometheus=access.prometheus, loki=access.loki, access=access)
