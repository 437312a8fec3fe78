"""Grading as the commands and the service do it: with the settings' judge, and then the case's hook."""

from collections.abc import Sequence

from alertbed_core.contract import Contract
from alertbed_core.reports import Report
from alertbed_core.settings import Settings
from alertbed_core.verdicts import Check, Verdict
from alertbed_grader.grading import AnswerKey, grade
from alertbed_grader.hooks.session import hook_session
from alertbed_grader.judges.choice import load_judge
from alertbed_grader.verification import settled


class Grader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._judge = load_judge(settings)

    async def before_hook(self, report: Report, key: AnswerKey, contract: Contract) -> Verdict:
        """For a trial, whose sender runs the hook around it."""
        return await grade(report, key, contract, self._settings, self._judge)

    async def grade(
        self,
        report: Report,
        key: AnswerKey,
        contract: Contract,
        asked: str = "",
        *,
        turns: Sequence[tuple[str, str]] = (),
        verified: Sequence[Check] = (),
    ) -> Verdict:
        """`verified` holds what the trial saw of a cluster that is gone by now."""
        verdict = settled(await self.before_hook(report, key, contract), verified)
        async with hook_session(key, self._settings.hook_timeout) as hook:
            return await hook.after(verdict, report, asked, turns)
