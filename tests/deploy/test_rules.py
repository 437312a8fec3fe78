"""The bed's own alert rules."""

import re
from pathlib import Path

import aiohttp
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.files import DEPLOY, check, debian
from tests.support.alerts import recorded_body

FILE = DEPLOY / "rules.yaml"
SCENARIOS = Path(__file__).with_name("rule_scenarios.yaml")
RULES = yaml.safe_load(FILE.read_text())["groups"][0]["rules"]
ADDED_BY_PROMETHEUS = {"job", "namespace"}


def test_promtool_accepts_them_and_each_fires_only_for_its_fault():
    promtool = debian("promtool", "prometheus")
    assert f"{len(RULES)} rules found" in check(promtool, "check", "rules", FILE)
    check(promtool, "test", "rules", SCENARIOS)
    assert {rule["alert"] for rule in RULES} == set(re.findall(r'alertname="(\w+)"', SCENARIOS.read_text()))


async def test_the_services_export_every_metric_and_label_that_a_rule_names(pipeline):
    await pipeline.start("receiver", "investigator", "grader")
    await pipeline.send(recorded_body())
    await pipeline.ledger(lambda ledger: ledger.verdicts)
    exported = {}
    async with aiohttp.ClientSession() as http:
        for url in pipeline.urls.values():
            async with http.get(f"{url}/metrics") as response:
                for family in text_string_to_metric_families(await response.text()):
                    exported |= {sample.name: set(sample.labels) for sample in family.samples}

    for rule in RULES:
        metrics = set(re.findall(r"alertbed_\w+", rule["expr"]))
        assert metrics <= exported.keys(), rule["alert"]
        grouped_by = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", rule["expr"])))
        labels = {*grouped_by, *re.findall(r"{(\w+)[=!]", rule["expr"])} - ADDED_BY_PROMETHEUS
        assert all(labels <= exported[metric] for metric in metrics), rule["alert"]
