"""A user's own class as a judge. It runs in the grader's process."""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alertbed_core.errors import InputError, explain
from alertbed_core.settings import Settings
from alertbed_core.tasks import call_users_function
from alertbed_core.verdicts import Reading
from alertbed_core.vocabulary import Vocabulary
from alertbed_grader.judges.answers import reading_of
from alertbed_grader.judges.judge import AnyJudge, JudgeError, Ruling
from alertbed_grader.prose.objects import Inventory
from alertbed_grader.section_checks import excerpt


class _Own:
    def __init__(self, instance: object, settings: Settings) -> None:
        self.name, self._instance, self._timeout = settings.judge, instance, settings.timeout.total_seconds()

    async def _call(self, method: str, *arguments: object, **options: object) -> Any:
        function = getattr(self._instance, method)
        taken = {name: value for name, value in options.items() if name in inspect.signature(function).parameters}
        try:
            async with asyncio.timeout(self._timeout):
                answer = await call_users_function(function, *arguments, **taken)
                return await answer if inspect.isawaitable(answer) else answer
        except TimeoutError:
            raise JudgeError(f"{self.name}: {method} gave no answer within {self._timeout:g} s") from None
        except (Exception, SystemExit) as error:
            raise JudgeError(f"{self.name}: {method} failed: {explain(error)}") from error


class _Ruling(_Own):
    async def rule(self, report: str, statements: Sequence[str], *, loose: bool = False) -> list[Ruling]:
        answers = await self._call("rule", report, list(statements), loose=loose)
        if not isinstance(answers, list | tuple) or len(answers) != len(statements):
            raise JudgeError(f"{self.name}: rule must return a list of {len(statements)}, not {excerpt(repr(answers))}")
        return [self._ruling(answer, statement) for answer, statement in zip(answers, statements, strict=True)]

    def _ruling(self, answer: object, statement: str) -> Ruling:
        match answer:
            case Ruling():
                return answer
            case bool():
                return Ruling(answer, f"expected {excerpt(statement)}; the judge says {'yes' if answer else 'no'}")
            case (bool(holds), str(found)):
                return Ruling(holds, f"expected {excerpt(statement)}; the judge found {excerpt(found, 300)}")
        raise JudgeError(f"{self.name}: a ruling is True, False or (True, 'why'), not {excerpt(repr(answer))}")


class _Reading(_Own):
    async def read(self, report: str, vocabulary: Vocabulary, inventory: Inventory) -> Reading:
        answer = await self._call("read", report, causes=dict(vocabulary.causes), actions=dict(vocabulary.actions))
        return (
            Reading(unclear=f"{self.name} cannot tell") if answer is None else reading_of(answer, vocabulary, inventory)
        )


class _Both(_Ruling, _Reading):
    pass


def load_python_judge(settings: Settings) -> AnyJudge:
    module, _, name = settings.judge.removeprefix("python:").rpartition(".")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        instance = getattr(importlib.import_module(module), name)()
    except (Exception, SystemExit) as error:
        fix = "Name a class that takes no arguments, in a module in this folder or on PYTHONPATH."
        raise InputError(f"--judge {settings.judge}: {explain(error)}\n{fix}") from None
    rules, reads = (callable(getattr(instance, method, None)) for method in ("rule", "read"))
    if not (rules or reads):
        raise InputError(f"--judge {settings.judge}: {name} needs a method `read`, a method `rule`, or both.")
    return (_Both if rules and reads else _Ruling if rules else _Reading)(instance, settings)
