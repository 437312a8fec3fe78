"""The process that a hook runs in, so that one that hangs or exits can be left behind.

It reads one JSON request a line, and answers each with one line.
"""

import asyncio
import importlib
import inspect
import json
import os
import sys
import traceback
from typing import Any

from alertbed_grader.hooks.objects import Conversation, Test, TestResult, Trace


class _Host:
    def __init__(self, test: Test) -> None:
        module, _, name = (test.hook or "").rpartition(".")
        loaded = importlib.import_module(module)
        # agent-evaluation's guide names its class without the suffix that the class has.
        self._class: Any = getattr(loaded, name, None) or getattr(loaded, f"{name}Hook", None)
        if self._class is None:
            raise AttributeError(f"the module {module} has no class {name}")
        if not any(hasattr(self._class, method) for method in ("pre_evaluate", "post_evaluate")):
            raise TypeError(f"{name} has neither pre_evaluate nor post_evaluate")
        self._instance: Any = None
        self._runner = asyncio.Runner()
        self.test = test
        self.trace = Trace(test.name)

    def call(self, name: str, *arguments: Any) -> None:
        if not (function := getattr(self._class, name, None)):
            return
        parameters = inspect.signature(function).parameters
        if next(iter(parameters), "") == "self" or len(parameters) > len(arguments):
            self._instance = self._instance or self._class()
            function = getattr(self._instance, name)
        if inspect.iscoroutine(returned := function(*arguments)):
            self._runner.run(returned)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if "result" not in request:
            self.call("pre_evaluate", self.test, self.trace)
            return {}
        conversation = Conversation(tuple(message) for message in request["conversation"])
        result = TestResult(self.test.name, request["result"], request["reasoning"], conversation, request["report"])
        self.call("post_evaluate", self.test, result, self.trace)
        if result.decision is None and result.result in {"passed", "failed"} - {request["result"]}:
            result.passed = result.result == "passed"
        return {
            "passed": result.decision,
            "result": str(result.result),
            "reasoning": str(result.reasoning),
            "trace": self.trace.steps,
        }


def _main() -> None:
    # The pipes are ours: a hook may print, or start programs that read.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:0] = sys.argv[1:]
    host = None
    for line in requests:
        request = json.loads(line)
        try:
            host = host or _Host(Test(**request["test"]))
            answer = json.dumps(host.answer(request), default=str)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            is_users = frame.filename != __file__ and not frame.filename.startswith("<")
            where = f" at {frame.filename}:{frame.lineno}" if is_users else ""
            answer = json.dumps({"error": f"{type(error).__name__}{where}: {error}"})
        print(answer, file=answers)


if __name__ == "__main__":
    _main()
