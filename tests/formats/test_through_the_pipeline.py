"""`run` on foreign cases, with real NATS and a real command for an agent."""

import sys

from tests.formats.files import mock, write
from tests.support.command import alertbed

AGENT = """
import json, os
task = json.load(open(os.environ["AGENT_TASK_FILE"]))
print(task["model"], os.environ.get("GLAZE", "plain"), "again" if "Hello" in task["prompt"] else "new")
"""


async def test_questions_conversations_and_a_broken_case_each_get_their_outcome():
    write(".", {"agent.py": AGENT, "agent.yaml": f"commands:\n  runPrompt: {sys.executable} ./agent.py"})
    asking = "user_prompt: Which?\nassertions: [{outputContains: blue}]\n"
    large = {"big.txt": mock("dump", {}, "a long line of a log\n" * 100_000)}
    write("tree/blue", {"test_case.yaml": asking + "test_env_vars: {GLAZE: blue}"} | large)
    write("tree/plain", {"test_case.yaml": asking + "evaluation: {correctness: 0}"})
    write("tree/broken", {"test_case.yaml": "user_prompt: ["})
    write("tree", {"agenteval.yml": "tests:\n  chat: {steps: [Hello, Bye], expected_results: [polite]}"})

    finished = await alertbed(
        "run", "tree", "--investigator", "agent.yaml", "--json", env={"MODEL": "m1,m2", "ITERATIONS": "2"}
    )

    results = {result["case"]: result for result in finished.json["results"]}
    assert {case: result["outcome"] for case, result in results.items()} == {
        "blue": "passed", "broken": "setup_error", "chat": "ungraded", "plain": "failed",
    }  # fmt: skip
    assert (finished.status, len(finished.json["results"]), results["blue"]["evidence"]) == (2, 16, "mock")
    assert results["chat"]["conversation"][2:] == [["USER", "Bye"], ["AGENT", "m2 plain again"]]
