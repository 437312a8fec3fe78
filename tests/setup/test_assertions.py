import asyncio
import json
from pathlib import Path
from unittest import SkipTest

import pytest

from alertbed.testing import Findings, investigate, investigate_alert
from alertbed_core.errors import InputError
from tests.support.paths import CASES

TEXT = "## Summary\nThe disk is **full**.\n\n## Root Cause\nLogs.\n\n## Links\nN/A"


def test_plain_markdown_is_asserted_on():
    report = Findings(TEXT).assert_section("summary:", "disk is full").assert_no_section("Links")
    assert (list(report.sections), report.cause, report.tools) == (["Summary", "Root Cause"], None, [])


def test_bold_titles_part_the_text_alike_whichever_is_asked_for():
    report = Findings("**Impact**\n\n**Next Steps**\nRestart it.\n\n**External Links**\nN/A\n\n**Owner**\nteam-a")
    report.assert_no_section("Impact").assert_no_section("External Links").assert_section("Next Steps", "restart")


LABELS = {"alertname": "CartIsDown", "namespace": "shop", "deployment": "cart", "code": 500}


@pytest.mark.parametrize("given", [LABELS, {"labels": LABELS, "annotations": {}}, [{"labels": LABELS}]])
def test_an_alert_is_taken_in_any_shape(given):
    investigate_alert(given, snapshot="cart-memory-limit").assert_cause("out_of_memory")


def test_a_failure_shows_the_sections_the_nearest_title_and_the_text():
    with pytest.raises(AssertionError) as raised:
        Findings(TEXT + "\x1b[2J").assert_section("Root Causes")
    for part in ("nearest is 'Root Cause'", "Sections found: Summary, Root Cause", "The disk is **full**."):
        assert part in str(raised.value)
    assert "\x1b" not in str(raised.value)


@pytest.fixture(scope="module")
def cart():
    return investigate("cart-memory-limit", investigator="rules")


def test_a_case_is_investigated(cart):
    cart.assert_passed().assert_cause("disk_full", "out_of_memory").assert_culprit("deploy/shop/cart")
    cart.assert_tool_used("k8s_describe", kind="Pod").assert_tool_not_used("kubectl_delete")
    assert cart.culprit == "Deployment/shop/cart"


@pytest.mark.parametrize(
    ("method", "arguments", "keywords", "said"),
    [
        ("assert_section", ["Summary", "DNS"], {}, "expected it to hold 'DNS'"),
        ("assert_no_section", ["Summary"], {}, "prohibited; found"),
        ("assert_cause", ["disk_full"], {}, "expected disk_full; found out_of_memory"),
        ("assert_culprit", ["Deployment/shop/search"], {}, "blamed Deployment/shop/cart"),
        ("assert_tool_used", ["k8s_top"], {}, "it used k8s_"),
        ("assert_tool_used", ["k8s_describe"], {"kind": "Node"}, "it was called with"),
        ("assert_tool_not_used", ["k8s_describe"], {}, "expected no call"),
    ],
)
def test_each_assertion_can_fail(cart, method, arguments, keywords, said):
    with pytest.raises(AssertionError, match=said):
        getattr(cart, method)(*arguments, **keywords)


def test_an_assertion_that_could_not_fail_is_refused(cart):
    with pytest.raises(ValueError, match="Did you mean 'out_of_memory'"):
        cart.assert_cause("out_of_memroy")
    with pytest.raises(ValueError, match="checks nothing"):
        cart.assert_section("Summary", "")
    with pytest.raises(ValueError, match="holds no tool calls"):
        Findings(TEXT).assert_tool_not_used("kubectl_delete")
    with pytest.raises(ValueError, match="only the investigation of a case"):
        Findings(TEXT).assert_passed()


def test_a_case_that_fails_is_skipped_or_has_no_report_says_so(case_copy):
    with pytest.raises(AssertionError, match="expected bad_command"):
        investigate(case_copy("wrong", "ground_truth: {cause: bad_command}")).assert_passed()
    with pytest.raises(SkipTest, match="not today"):
        investigate(case_copy("skipped", "{expected_output: x, skip: true, skip_reason: not today}"))
    (case_copy("damaged") / "alert.json").write_text("{")
    with pytest.raises(AssertionError, match="no report to check"):
        investigate("cases/damaged")


async def test_an_alert_is_taken_as_labels_a_body_or_a_file():
    file = CASES / "cart-memory-limit/alert.json"
    labels = {"alertname": "CartIsDown", "namespace": "shop", "deployment": "cart"}
    for alert in (labels, json.loads(file.read_text()), file):
        assert (await asyncio.to_thread(investigate_alert, alert, snapshot=file.parent)).cause == "out_of_memory"
    assert (await asyncio.to_thread(investigate_alert, labels)).cause == "unknown"

    Path("mine.json").write_text("{")
    with pytest.raises(InputError, match=r"mine\.json"):
        investigate_alert(Path("mine.json"))
