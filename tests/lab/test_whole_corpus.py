"""Opt-in, as it takes over an hour: make test-corpus."""

import pytest

from tests.support.command import alertbed

pytestmark = [pytest.mark.corpus, pytest.mark.timeout(3 * 3600)]


async def test_rules_gets_the_same_outcomes_live_and_on_replay(lab):
    replayed = (await alertbed("run", "--json")).json
    live = (await alertbed("run", "--live", "--data", lab.folder.parent, "--json")).json

    print(f"{live['counts']} in {live['seconds']:.0f} s")
    assert live["evidence"] == "live"
    assert {r["case"]: r["outcome"] for r in live["results"]} == {r["case"]: r["outcome"] for r in replayed["results"]}
