import os
from pathlib import Path

import pytest

from alertbed_core.errors import InputError
from alertbed_core.problem import Request
from alertbed_investigator.investigation import InvestigationError
from tests.support.alerts import problem

MODULE = """
import os, time

async def recalls(task):
    print("thinking")
    return {"text": f"{task.question} {task.history[0]['content']} {os.listdir()}", "usage": {"cost": 0.5}}

def breaks(task):
    raise RuntimeError("no luck")

def hangs(task):
    print(os.getpid())
    time.sleep(600)

def takes_two(alert, tools): ...
"""


@pytest.fixture(autouse=True)
def _module():
    Path("mine.py").write_text(MODULE)


async def test_an_async_callable_gets_the_request_in_an_empty_folder(attempt):
    request = Request(question="And now?", history=[{"role": "user", "content": "Before."}])

    report = await attempt("python:mine.recalls", asked=problem(request=request, contract={}))

    assert (report.sections, report.usage.cost) == ({"Answer": "And now? Before. []"}, 0.5)
    assert report.output.startswith("thinking\n")


async def test_an_exception_is_kept_with_its_traceback(attempt):
    with pytest.raises(InvestigationError, match="RuntimeError: no luck") as raised:
        await attempt("python:mine.breaks")

    assert "in breaks" in raised.value.report.output


async def test_a_blocked_callable_is_stopped(attempt):
    for seconds in (2, 8, 32):  # Until even a busy machine has started it in time.
        if (report := await attempt("python:mine.hangs", timeout=seconds)).output:
            break

    assert report.stop_reason == "out_of_budget"
    with pytest.raises(ProcessLookupError):
        os.kill(int(report.output), 0)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mine", "name a module and a function"),
        ("mina.recalls", "No module named 'mina'"),
        ("mine.takes_two", "one argument"),
    ],
)
async def test_a_callable_that_cannot_be_used_stops_the_start(attempt, name, cause):
    with pytest.raises(InputError, match=cause):
        await attempt(f"python:{name}")
