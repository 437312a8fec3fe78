import textwrap
from datetime import timedelta
from pathlib import Path

import pytest

from alertbed_core.reports import Report
from alertbed_core.verdicts import Verdict
from alertbed_grader.expectations import Expectations
from alertbed_grader.grading import AnswerKey
from alertbed_grader.hooks.session import hook_session
from tests.support.command import alertbed
from tests.support.model import SECTIONS


def write_hook(folder, body):
    source = (
        f"import os, threading\nfrom alertbed.hooks import Hook\nclass MyHook(Hook):\n{textwrap.indent(body, '  ')}\n"
    )
    (folder / "my_hook.py").write_text(source)


async def around(body, outcome="failed", seconds=60):
    write_hook(Path(), body)
    key = AnswerKey("case", Expectations(expected_output="prose", hook="my_hook.MyHook"))
    async with hook_session(key, timedelta(seconds=seconds)) as hook:
        given = Verdict(case="case", outcome=outcome, reason="why")
        return await hook.before() or await hook.after(given, Report(sections=SECTIONS), "the alert")


@pytest.mark.parametrize(
    "head",
    [
        "def post_evaluate(test, test_result, trace):",
        "def post_evaluate(self, test, test_result, trace):",
        "async def post_evaluate(test, test_result, trace):",
        "async def post_evaluate(self, test, test_result, trace):",
        "@staticmethod\ndef post_evaluate(test, test_result, trace):",
        "@classmethod\ndef post_evaluate(cls, test, test_result, trace):",
    ],
)
async def test_an_override_keeps_the_original_on_record(head):
    verdict = await around(
        f"{head}\n  print('noise')\n  test_result.passed = True\n  test_result.reasoning = test.expected_results[0]"
    )
    assert (verdict.outcome, verdict.reason) == ("passed", "prose")
    assert (verdict.override.original_outcome, verdict.override.original_reason) == ("failed", "why")


async def test_both_halves_share_the_instance_and_the_trace():
    verdict = await around(
        "def pre_evaluate(self, test, trace):\n  self.rows = 3\n  trace.add_step('seeded', rows=3)\n"
        "def post_evaluate(self, test, test_result, trace):\n"
        "  test_result.success = 'cart' not in test_result.conversation.messages[-1][1]\n"
        "  test_result.result = f'{self.rows} rows'",
        outcome="passed",
    )
    assert (verdict.outcome, verdict.reason, verdict.trace[0]["step_name"]) == ("failed", "3 rows", "seeded")


async def test_a_hook_that_only_looks_changes_nothing():
    verdict = await around("def post_evaluate(test, test_result, trace):\n  assert not test_result.passed", "abstained")
    assert (verdict.outcome, verdict.override) == ("abstained", None)


@pytest.mark.parametrize(
    ("body", "seconds", "outcome", "words"),
    [
        ("def pre_evaluate(test, trace):\n  1 / 0", 60, "setup_error", "my_hook.py:5: division by zero"),
        ("def pre_evaluate(test, trace):\n  threading.Event().wait()", 1, "setup_error", "did not end within 1 s"),
        ("def post_evaluate(test, test_result, trace):\n  os._exit(1)", 60, "judge_error", "its process ended"),
        ("def post_evalute(test, test_result, trace):\n  pass", 60, "setup_error", "has neither"),
    ],
)
async def test_a_broken_hook_is_an_error_of_its_own(body, seconds, outcome, words):
    verdict = await around(body, "passed", seconds)
    assert verdict.outcome == outcome
    assert words in verdict.reason


async def test_in_a_run_each_case_has_its_own_hook_and_pays_for_it_alone(case_copy):
    text = "ground_truth: {cause: bad_command}\nhook: my_hook.MyHook"
    write_hook(
        case_copy("forgiving", text), "def post_evaluate(test, test_result, trace):\n  test_result.passed = True"
    )
    write_hook(case_copy("raising", text), "def pre_evaluate(test, trace):\n  raise OSError('no database')")
    finished = await alertbed("run", "cases", "--json")
    assert (finished.status, [result["outcome"] for result in finished.json["results"]]) == (
        1,
        ["passed", "setup_error"],
    )


@pytest.mark.parametrize(("line", "outcome"), [("result = 'failed'", "failed"), ("passed = ['truthy']", "passed")])
async def test_other_ways_to_say_it(line, outcome):
    assert (
        await around(f"def post_evaluate(test, test_result, trace):\n  test_result.{line}", "passed")
    ).outcome == outcome
