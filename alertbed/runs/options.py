"""The choices that say how trials are run, whoever runs them."""

from dataclasses import dataclass
from pathlib import Path

from alertbed_core.errors import InputError


@dataclass(frozen=True)
class TrialOptions:
    live: bool = False
    # Only these name a cluster. The settings' own belongs to the bed that `up` runs.
    kubeconfig: Path | None = None
    context: str | None = None
    record: bool = False
    cassettes: bool = False
    generate_mocks: bool = False
    regenerate_all_mocks: bool = False
    skip_setup: bool = False
    skip_cleanup: bool = False

    def __post_init__(self) -> None:
        reads_cluster = self.live or self.kubeconfig
        if self.cassettes and (self.record or reads_cluster):
            raise InputError(
                "--cassettes replays what was recorded, so it does not go with --record or a live cluster."
            )
        if self.writes_mocks and not reads_cluster:
            raise InputError("Mocks are recorded from a cluster. Add --live (or RUN_LIVE=true), or --kubeconfig.")

    @property
    def writes_mocks(self) -> bool:
        return self.generate_mocks or self.regenerate_all_mocks

    @property
    def keeps_tapes(self) -> bool:
        return self.record or self.writes_mocks
