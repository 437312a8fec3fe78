"""A case's own scripts. tests/lab has them against a cluster."""

from pathlib import Path

from alertbed_cluster.seeding.faults import seeded
from alertbed_cluster.seeding.recipe import Recipe
from alertbed_cluster.seeding.target import Target
from tests.support.waiting import eventually, is_running


async def test_what_before_test_leaves_running_lasts_until_after_test_has_ended():
    recipe = Recipe(before_test="sleep 600 & echo $! > pid", after_test="ps -o state= $(cat pid) > state")

    async with seeded(Target(Path("kubeconfig"), Path("kubectl")), Path(), recipe):
        helper = int(Path("pid").read_text())

    assert Path("state").read_text().strip() in ("R", "S")
    await eventually(lambda: not is_running(helper))
