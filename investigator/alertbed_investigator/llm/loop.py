"""Ask, run the tools, repeat. When a limit is near, conclude from notes instead of giving up."""

from collections.abc import Callable
from contextlib import suppress

from alertbed_core.errors import RetryLaterError
from alertbed_core.model import (
    ATTEMPTS,
    BYTES_PER_TOKEN,
    ContextOverflowError,
    Message,
    Model,
    ModelUnavailableError,
    Reply,
    ReplyCutOffError,
    RequestRefusedError,
    UnusableReplyError,
    estimate_tokens,
)
from alertbed_core.problem import Problem
from alertbed_core.reports import Report, StopReason, ToolCall
from alertbed_core.sections import PLAIN_ANSWER
from alertbed_core.settings import Settings
from alertbed_investigator.llm.answers import FinalReply, read_answer, response_format
from alertbed_investigator.llm.asking import Asker, Features, tool_schemas
from alertbed_investigator.llm.briefing import read_first_evidence
from alertbed_investigator.llm.budget import Budget, RunBudgetSpentError, Wallet, check_priced
from alertbed_investigator.llm.conversation import Conversation
from alertbed_investigator.llm.requests import native_requests
from alertbed_investigator.llm.shortening import Shortener
from alertbed_investigator.llm.templates import Prompts
from alertbed_investigator.llm.waiting import OutageTooLongError, Waiter
from alertbed_investigator.llm.written_calls import written_requests
from alertbed_investigator.tools.compaction import cap
from alertbed_investigator.tools.tool import Tool
from alertbed_investigator.tools.toolbox import Toolbox

_NOTES_BYTES = (12_000, 4_000, 1_000)  # Each is tried in turn, while the request is too long.
_IDLE_STEPS = 2
_LONGEST_REPLY_TO_REPAIR = 40_000


class LlmInvestigator:
    def __init__(self, settings: Settings, wallet: Wallet | None = None) -> None:
        self.settings = settings
        self.prompts = Prompts(settings.prompts)
        self.model = Model(settings.model or "", settings)
        self.shortener = Shortener(settings, self.prompts)
        self.wallet = wallet or Wallet(settings)
        check_priced(self.model, settings)

    async def __call__(self, problem: Problem, toolbox: Toolbox) -> Report:
        return await _Investigation(self, problem, toolbox).run()


class _Investigation:
    def __init__(self, shared: LlmInvestigator, problem: Problem, toolbox: Toolbox) -> None:
        self._shared = shared
        self._model = shared.model
        self._problem = problem
        self._toolbox = toolbox
        self._talk = Conversation(problem, toolbox, shared.prompts)
        conclusion_tokens = estimate_tokens(self._talk.conclusion("", 0)) + _NOTES_BYTES[0] // BYTES_PER_TOKEN
        self._budget = Budget(shared.settings, self._model, shared.wallet, toolbox, conclusion_tokens)
        self._asker = Asker(self._model, shared.settings, toolbox)
        self._waiter = Waiter(self._model, shared.settings.max_outage, toolbox)
        self._ending: FinalReply | str | None = None  # The model's own answer, or why it must be stopped.
        self._idle_steps = 0
        self._used_schema = False
        self._was_cut_off = False

    async def run(self) -> Report:
        try:
            return await self._investigate_in_time()
        except RunBudgetSpentError as spent:
            return self._report("out_of_budget", str(spent))
        except OutageTooLongError as outage:
            return self._report("error", str(outage))
        except UnusableReplyError as flaw:
            return self._report("error", f"{self._model.name} gave no report, as {flaw}")
        except RequestRefusedError as refusal:
            stop: StopReason = "out_of_budget" if isinstance(refusal, ContextOverflowError) else "error"
            return self._report(stop, f"{self._model.name} refused the request: {refusal}")

    async def _investigate_in_time(self) -> Report:
        wallet, budget = self._shared.wallet, self._budget
        with suppress(TimeoutError):
            async with self._toolbox.stopwatch.limit(budget.last_moment):
                await wallet.admit(2 * budget.conclusion_dollars)
                with wallet.holding(budget.conclusion_dollars):
                    answer, cut_short = await self._waiter.persist(self._find_answer)
                    answer = await self._repaired(answer)
                    return self._report_of(answer, "cut_short" if cut_short else "concluded", cut_short)
        if not (self._waiter.failures and self._model.availability.down_for):
            return self._report("out_of_budget", "the time ran out before a conclusion")
        await self._waiter.check_outage(reason := f"{self._model.name} is unavailable")
        raise self._waiter.back_to_the_queue(reason)

    async def _find_answer(self) -> tuple[FinalReply, str]:
        """The answer, and why it was cut short, if it was. After an outage this goes on from where it was."""
        try:
            return await self._explore_and_conclude()
        except ModelUnavailableError as outage:
            if outage.is_busy or self._ending or not self._budget.steps or self._waiter.failures < ATTEMPTS:
                raise
        # Some servers fail on one conversation only. If this is an outage, a request from notes fails too.
        from_notes = await self._conclude(reason := "the model's server fails on this conversation")
        with suppress(ModelUnavailableError):  # Or the outage has just ended.
            return await self._explore_and_conclude()
        return from_notes, reason

    async def _explore_and_conclude(self) -> tuple[FinalReply, str]:
        ending = self._ending = self._ending or await self._explore_within_limits()
        return (ending, "") if isinstance(ending, FinalReply) else (await self._conclude(ending), ending)

    async def _explore_within_limits(self) -> FinalReply | str:
        try:
            async with self._toolbox.stopwatch.limit(self._budget.time_to_conclude):
                return await self._explore()
        except TimeoutError:
            return "the time is nearly up"
        except ContextOverflowError:
            return "the conversation no longer fits the model's context"
        except ReplyCutOffError as cut_off:
            return str(cut_off)

    async def _explore(self) -> FinalReply | str:
        if not self._talk.has_begun:
            if not self._problem.request.question:
                await read_first_evidence(self._problem.incident, self._toolbox)
            await self._talk.begin(self._shorten)
        tools = list(self._toolbox.tools.values())
        while self._idle_steps < _IDLE_STEPS:
            size = estimate_tokens([self._talk.messages(Features(False, True)), tool_schemas(tools)])
            if limit := self._budget.limit_reached(size):
                return f"{limit} is reached"
            with self._shared.wallet.holding(self._budget.dollars_for(size)):
                reply = await self._ask(self._talk.messages, tools)
            requests = native_requests(reply.message)
            if not requests:
                answer = self._read(reply)
                requests = [] if answer.is_a_report else written_requests(answer.text, self._toolbox.tools)
                if not requests:
                    return answer
            if not (allowed := self._budget.tool_calls_left):
                return "max_tool_calls is reached"
            asked_anything_new = await self._talk.answer_requests(reply, requests, allowed, self._shorten)
            self._idle_steps = 0 if asked_anything_new else self._idle_steps + 1
        return "the same tool calls were made again and again"

    async def _conclude(self, reason: str, then: tuple[Message, ...] = ()) -> FinalReply:
        async def attempt(notes_bytes: int) -> FinalReply:
            return self._read(await self._ask(lambda _: [*self._talk.conclusion(reason, notes_bytes), *then], []))

        for notes_bytes in _NOTES_BYTES[:-1]:
            with suppress(ContextOverflowError):
                return await attempt(notes_bytes)
        return await attempt(_NOTES_BYTES[-1])

    async def _repaired(self, answer: FinalReply) -> FinalReply:
        """One more try, and then the better of the two."""
        if not answer.flaws or not self._budget.allows_repair():
            return answer
        complaint = (
            {"role": "assistant", "content": cap(answer.text, _LONGEST_REPLY_TO_REPAIR) or "(nothing)"},
            {
                "role": "user",
                "content": self._shared.prompts.render("repair", flaws=answer.flaws, contract=self._problem.contract),
            },
        )
        try:
            async with self._toolbox.stopwatch.limit(self._budget.last_moment - 0.01):
                second = await self._waiter.persist(lambda: self._conclude("you have read enough", complaint))
        except (OutageTooLongError, RetryLaterError, RequestRefusedError, TimeoutError):
            if not answer.is_a_report:
                raise
            return answer
        return min(second, answer, key=lambda found: (not found.text, not found.is_a_report, len(found.flaws)))

    async def _ask(self, messages: Callable[[Features], list[Message]], tools: list[Tool]) -> Reply:
        schema = response_format(self._problem)
        try:
            async with self._waiter.turn():
                reply, features = await self._asker.ask(messages, tools, schema)
        except UnusableReplyError:
            await self._budget.settle()
            raise
        self._budget.steps += 1
        self._was_cut_off |= reply.is_cut_off
        self._used_schema = features.schema
        self._talk.replies.append(reply.text)
        await self._budget.settle()
        return reply

    async def _shorten(self, call: ToolCall) -> str:
        may_spend = not self._budget.limit_reached(0)
        return await self._shared.shortener.shorten(call, self._toolbox, may_spend=may_spend)

    def _read(self, reply: Reply) -> FinalReply:
        return read_answer(reply.answer, self._problem, self._talk.calls)

    def _report_of(self, answer: FinalReply, stop: StopReason, detail: str) -> Report:
        is_plain = not self._problem.contract and not written_requests(answer.text, self._toolbox.tools)
        if self._was_cut_off and not (answer.is_a_report or is_plain):
            return self._report("error", f"{self._model.name} gave no report, as {self._model.cut_off_notice}")
        if not answer.text or (stop == "cut_short" and not (answer.is_a_report or is_plain)):
            nothing = f"{detail}, and the model gave no conclusion" if detail else "the model's replies were empty"
            return self._report("out_of_budget" if detail else "error", nothing)
        report = self._report(stop, detail)
        # A reply without any section is kept for the reader, and fails for its shape.
        report.sections, report.diagnosis = answer.sections or {PLAIN_ANSWER: answer.text}, answer.diagnosis
        return report

    def _report(self, stop: StopReason, detail: str) -> Report:
        self._toolbox.warnings += self._model.warnings
        if self._was_cut_off:
            self._toolbox.warnings.append(f"{self._model.name}: {self._model.cut_off_notice}")
        return Report(
            stop_reason=stop,
            stop_detail=detail,
            model=self._model.name,
            prompts_hash=self._shared.prompts.hash,
            output_mode="json_schema" if self._used_schema else "prompt",
            replies=self._talk.replies,
        )
