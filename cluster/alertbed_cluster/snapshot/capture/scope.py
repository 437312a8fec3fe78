"""How much of a cluster a capture takes."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """Namespaces, with the nodes, volumes and roles that they use."""

    namespaces: Sequence[str] | None = None  # None: the whole cluster.
    nodes: Sequence[str] = ()  # Besides those that the namespaces' pods run on.
    volumes: Sequence[str] = ()  # Besides those that the namespaces' claims are bound to.
    queries: Sequence[str] = ()  # PromQL whose answers are kept, besides that of active alerts.
    max_bytes: int = 64 << 20  # Of objects and logs, before compression.
    needs_metrics: bool = True  # Otherwise a Prometheus that fails is only a gap.
