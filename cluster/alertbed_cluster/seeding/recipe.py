"""The keys of a case that say how its fault is made."""

from datetime import timedelta
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from alertbed_core.matchers import Matchers
from alertbed_core.schema import Authored, Duration

MANIFEST_FILE = "manifest.yaml"


class Recipe(Authored):
    """docs/live.md describes these."""

    match: Matchers | None = None
    stage: Literal["shop"] | None = None
    before_test: str | None = None
    after_alert: str | None = None
    after_test: str | None = None
    setup_timeout: Duration = Field(default=timedelta(minutes=5), gt=timedelta(0))
    cascade: PositiveInt = 1
    stop_kubelet: bool = False
    lab_only: bool = False

    def seeds_anything(self, folder: Path) -> bool:
        return bool(self.stage or self.before_test or self.stop_kubelet or (folder / MANIFEST_FILE).exists())

    @property
    def needs_lab(self) -> bool:
        return self.lab_only or self.stop_kubelet
