"""Real and awkward bodies from outside the project. These run in addition, where the samples are present."""

import pytest

from tests.support.paths import SAMPLES

pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not beside the checkout")


@pytest.mark.parametrize(
    ("name", "alerts", "resolved", "rejected", "incident_sizes"),
    [
        ("alertmanager-sequence.jsonl", 5, 1, 0, [1, 1, 3]),
        ("alertmanager-api-v2.json", 3, 0, 0, [3]),
        ("grafana.json", 1, 0, 0, [1]),
        ("vmalert.json", 1, 0, 0, [1]),
        ("awkward-times.json", 2, 0, 0, [2]),
        ("one-bad-alert.json", 2, 0, 1, [1, 1]),
    ],
)
async def test_each_sample_gives_its_documented_result(pipeline, name, alerts, resolved, rejected, incident_sizes):
    raw = (SAMPLES / "alerts" / name).read_bytes()
    await pipeline.start("receiver")
    await pipeline.send(*(raw.splitlines() if name.endswith("l") else [raw]))
    await pipeline.start("investigator", "grader")

    ledger = await pipeline.ledger(lambda found: found.verdicts == len(incident_sizes))
    assert (ledger.alerts, ledger.states["resolved"], ledger.rejected) == (alerts, resolved, rejected)
    assert ledger.states["reported"] == alerts - resolved
    assert sorted(line.alerts for line in ledger.incident_list) == incident_sizes
