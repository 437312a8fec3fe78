"""Records a case: its alert as Alertmanager sent it, and the cluster at that moment."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from alertbed_cluster.seeding.alerts import alerting
from alertbed_cluster.seeding.recipe import Recipe
from alertbed_cluster.seeding.target import Target
from alertbed_cluster.snapshot.capture import capture


async def record(target: Target, folder: Path, recipe: Recipe) -> None:
    """Replaces the folder's alert.json and snapshot, and only once both are complete."""
    recorded_by = f"alertbed {version('alertbed')} lab record"
    async with alerting(target, folder, recipe) as found:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".recording-") as draft:
            snapshot = Path(draft, "snapshot")
            await capture(found.client, snapshot, recorded_by, prometheus=found.prometheus, since=found.since)
            shutil.rmtree(folder / "snapshot", ignore_errors=True)
            snapshot.rename(folder / "snapshot")
        (folder / "alert.json").write_bytes(found.body)
