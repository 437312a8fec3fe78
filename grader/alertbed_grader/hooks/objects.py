"""What a hook is handed."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


class Hook:
    """Define `pre_evaluate(test, trace)`, `post_evaluate(test, test_result, trace)` or both.

    Each may take `self` or not, and be sync or async. Subclassing this is optional.
    """


@dataclass
class Test:
    __test__ = False  # Not one for pytest to collect.

    name: str
    expected_results: list[str]
    steps: list[str] = field(default_factory=list)
    initial_prompt: str | None = None
    max_turns: int = 1
    hook: str | None = None


class Conversation(list[tuple[str, str]]):
    """For each turn: ("USER", the question or the incident), then ("AGENT", the answer or the report)."""

    @property
    def messages(self) -> list[tuple[str, str]]:
        return self

    @property
    def turns(self) -> int:
        return len(self) // 2


class TestResult:
    """Set `passed` (or `success`), `result` or `reasoning` to override the verdict."""

    __test__ = False

    def __init__(
        self, test_name: str, result: str, reasoning: str, conversation: Conversation, report: dict[str, Any]
    ) -> None:
        self.test_name = test_name
        self.result = result
        self.reasoning = reasoning
        self.conversation = conversation
        self.report = report
        self._was_passed = result == "passed"
        self.decision: bool | None = None  # What the hook set, if it did.

    @property
    def passed(self) -> bool:
        return self._was_passed if self.decision is None else self.decision

    @passed.setter
    def passed(self, value: bool) -> None:
        self.decision = bool(value)

    success = passed


@dataclass
class Trace:
    test_name: str
    trace_dir: str = ""
    start_time: datetime = field(default_factory=lambda: datetime.now(UTC))
    end_time: datetime | None = None
    steps: list[dict[str, Any]] = field(default_factory=list)

    def add_step(self, step_name: str | None = None, **fields: Any) -> None:
        self.steps.append({"timestamp": datetime.now(UTC), "step_name": step_name, **fields})
