"""What the grader makes of a report."""

from enum import StrEnum
from typing import Any

from alertbed_core.schema import Data


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ABSTAINED = "abstained"
    OUT_OF_BUDGET = "out_of_budget"
    REPLAY_GAP = "replay_gap"
    INVESTIGATOR_ERROR = "investigator_error"
    JUDGE_ERROR = "judge_error"
    SETUP_ERROR = "setup_error"
    UNGRADED = "ungraded"
    SKIPPED = "skipped"


class Check(Data):
    name: str
    passed: bool | None  # None: it could not be checked.
    reason: str


class Override(Data):
    """What a hook changed: the verdict's outcome and reason before it ran."""

    hook: str
    original_outcome: Outcome
    original_reason: str


class Verdict(Data):
    case: str | None
    outcome: Outcome
    reason: str = ""
    checks: list[Check] = []
    confidently_wrong: bool = False
    override: Override | None = None
    trace: list[dict[str, Any]] = []  # The steps that a hook noted.
