"""What every judge offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Ruling:
    holds: bool
    reason: str  # Shows expected beside found.


class JudgeError(Exception):
    """The judge failed, or its reply cannot be read. That says nothing about the report."""


class Judge(Protocol):
    name: str

    async def rule(self, report: str, statements: Sequence[str], *, loose: bool = False) -> list[Ruling]:
        """One ruling for each statement, in order.

        `report` is a whole report as Markdown, or a bare conclusion. `loose` asks for reasonable agreement
        rather than every detail.
        """
        ...
