"""Judges that read a diagnosis themselves, and the check on whole reports. Scripted ones show no accuracy."""

import asyncio
import json
import sys
import threading
from pathlib import Path

import pytest

from alertbed.cases.loading import load_case, load_cases
from alertbed.runs.report_check import gradings, measure_reports
from alertbed_core.errors import InputError
from alertbed_core.reports import Report
from alertbed_core.settings import Settings
from alertbed_grader.grader import Grader
from alertbed_grader.grading import grade
from alertbed_grader.judges.labelled_reports import BUNDLED_REPORTS, read_reports
from alertbed_grader.judges.local.judge import LocalJudge
from tests.support.model import scripted_model
from tests.support.paths import CASES, SAMPLES
from tests.support.waiting import MOST_DEFAULT_THREADS, eventually

CART = load_case(CASES / "cart-memory-limit", Settings()).answer_key
TEXT = "cart is OOMKilled, as its memory limit is only 24Mi. Raise the limit."
PROSE = Report(sections={"Answer": TEXT})
READING = {"faults": [{"cause": "out_of_memory", "culprit": "cart", "sentence": TEXT}], "actions": ["raise_limit"]}
RULINGS = json.dumps({"rulings": [{"statement": n, "holds": True} for n in (1, 2)]})


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (json.dumps(READING), "passed"),
        (json.dumps(READING | {"actions": ["raise_limit", "delete_volume"]}), "failed"),
        ('{"faults": []}', "failed"),
        (json.dumps(READING | {"actions": ["pray"]}), "judge_error"),
        ("I cannot help.", "judge_error"),
    ],
)
async def test_a_model_reads_in_one_request_that_does_not_hold_the_answer(reply, outcome):
    asked = []

    def answer(request):
        asked.append(json.dumps(request["messages"]))
        return RULINGS if "Statements:" in asked[-1] else reply

    async with scripted_model(answer) as model:
        grader = Grader(Settings(judge="openai/judge", judge_api_base=model.url))
        verdict = await grader.before_hook(PROSE, CART, {})

    assert (verdict.outcome, len(asked)) == (outcome, 2)
    assert not any(word in asked[0].replace(TEXT, "") for word in ("cart", "24Mi", "shop"))
    assert "<any port>" in asked[1]


@pytest.fixture
def own_judge(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(body):
        Path("own_judge.py").write_text(f"class Judge:\n    {body}\n")
        return Grader(Settings(judge="python:own_judge.Judge"))

    yield write
    sys.modules.pop("own_judge", None)


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (
            "def read(self, report): return {'cause': 'out_of_memory', 'culprit': 'cart', 'actions': 'rollback'}",
            "passed",
        ),
        ("async def read(self, report, causes): return {'cause': list(causes)[1]}", "failed"),
        ("def read(self, report): return None", "ungraded"),
        ("def read(self, report): raise SystemExit", "judge_error"),
        ("def rule(self, report, statements): return [True, (True, 'it does')]", "passed"),
        ("async def rule(self, report, statements, *, loose): return [True, loose]", "failed"),
        ("def rule(self, report, statements): return ['no', 'no']", "judge_error"),
    ],
)
async def test_a_users_class_reads_or_rules(own_judge, body, outcome):
    assert (await own_judge(body).before_hook(PROSE, CART, {})).outcome == outcome


async def test_a_judge_that_hangs_on_some_reports_holds_up_no_other(own_judge):
    grader = own_judge("def read(self, report): 'hang' in report and (self.hung.append(1), self.go.wait())")
    judge = sys.modules["own_judge"].Judge
    judge.hung, judge.go = [], threading.Event()
    hanging = Report(sections={"Answer": "hang"})
    stuck = [asyncio.ensure_future(grader.before_hook(hanging, CART, {})) for _ in range(MOST_DEFAULT_THREADS)]
    try:
        await eventually(lambda: len(judge.hung) == len(stuck))
        assert (await grader.before_hook(PROSE, CART, {})).outcome == "ungraded"
    finally:
        judge.go.set()
        await asyncio.gather(*stuck)


@pytest.mark.parametrize(("body", "message"), [("pass", "needs a method"), ("1 / 0", "division by zero")])
def test_a_class_that_is_no_judge_is_bad_input(own_judge, body, message):
    with pytest.raises(InputError, match=message):
        own_judge(body)


async def test_the_local_judge_leaves_a_ground_truth_to_the_reader():
    unusable = LocalJudge("local", scorer=None)
    assert (await grade(PROSE, CART, {}, Settings(judge="local"), unusable)).outcome == "passed"


async def measured(*paths, keep=lambda grading: True):
    planned = list(filter(keep, gradings(read_reports(paths), load_cases(Settings()).cases)))
    return await measure_reports(planned, Settings(), "a test", lambda: None)


async def test_a_right_report_counts_as_a_wrong_one_on_its_twins():
    line = {"case": "cart-memory-limit", "label": "right", "text": TEXT, "own_titles": True}
    Path("own.jsonl").write_text(f"{json.dumps(line)}\n\n{json.dumps(line | {'label': 'wrong'})}\n")
    [rates] = (await measured(Path("own.jsonl"))).forms.values()

    assert (rates.right_failed.k, rates.right_failed.n) == (0, 1)
    assert (rates.wrong_passed.k, rates.wrong_passed.n) == (1, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no report"),
        ('\n{"case": "x", "label": "right"}', "own.jsonl:2.*either"),
        ("\n\n{", "own.jsonl:3:2: not valid JSON"),
        ("[\n{}\n]", "own.jsonl:1: .* one JSON object on each line"),
    ],
)
def test_a_mistake_in_a_file_of_reports_is_named(text, message):
    Path("own.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_reports([Path("own.jsonl")])


def test_the_bundled_parts_share_no_report_and_a_third_of_each_is_wrong():
    parts = [read_reports([path]) for path in BUNDLED_REPORTS["tuning"].parent.glob("*.jsonl")]
    reports = [report.model_dump_json() for part in parts for report in part]

    assert len(reports) == len(set(reports)) > 0
    assert all(3 * sum(report.label == "wrong" for report in part) >= len(part) for part in parts)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared samples")
async def test_the_sample_reports_give_their_right_results():
    result = await measured(SAMPLES / "real-reports/reports.jsonl", keep=lambda each: each.case.id == each.report.case)
    assert (result.conclusions, result.mistakes) == (80, [])
