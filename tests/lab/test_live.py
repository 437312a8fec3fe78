"""The whole live way, on a real Kubernetes."""

import shutil

import pytest

from alertbed_cluster.lab.faults import kubectl, seeded
from tests.support.command import alertbed, bed_up, run_program, snapshot_served
from tests.support.paths import CASES

pytestmark = [pytest.mark.lab, pytest.mark.timeout(900)]


async def test_a_seeded_fault_comes_out_as_a_passing_verdict(lab, bed_address):
    async with (
        bed_up("--listen", bed_address, "--kubeconfig", lab.kubeconfig) as bed,
        seeded(lab, CASES / "cart-memory-limit/manifest.yaml", "shop"),
    ):
        filed = await bed.next_verdict()
        pod = await kubectl(lab, "get", "pods", "-n", "shop", "-l", "app=cart", "-o", "jsonpath={..metadata.name}")
        report = (await alertbed("ledger", filed["incident"], "--json")).json["report"]

    assert (filed["verdict"]["case"], filed["verdict"]["outcome"]) == ("cart-memory-limit", "passed")
    assert pod in [call["arguments"].get("name") for call in report["transcript"]]


async def test_a_fresh_recording_replays_for_us_and_for_kubectl(lab, case_copy, tmp_path):
    folder = case_copy(source="search-bad-image")
    shutil.rmtree(folder / "snapshot")
    (folder / "alert.json").unlink()

    recorded = await alertbed("lab", "record", folder, "--data", lab.folder.parent)
    assert recorded.status == 0, recorded.err
    assert "shop" not in await kubectl(lab, "get", "namespaces")

    assert (await alertbed("run", folder, "--json")).json["counts"]["passed"] == 1
    async with snapshot_served(folder, tmp_path / "kubeconfig") as kubeconfig:
        command = (lab.programs["kubectl"], "--kubeconfig", kubeconfig, "--cache-dir", tmp_path, "-n", "shop")
        assert "not found" in (await run_program(*command, "describe", "pods", "-l", "app=search")).out
        assert "read-only" in (await run_program(*command, "delete", "deployment", "search")).err
