"""Turns the `investigator` setting into an investigator."""

from alertbed_core.errors import InputError
from alertbed_core.problem import Problem
from alertbed_core.reports import Report
from alertbed_core.schema import suggestion
from alertbed_core.settings import Settings
from alertbed_investigator.investigation import Investigator
from alertbed_investigator.llm.budget import Wallet
from alertbed_investigator.llm.loop import LlmInvestigator
from alertbed_investigator.rules.investigator import investigate_by_rules
from alertbed_investigator.tools.toolbox import Toolbox


def check_investigator(settings: Settings) -> None:
    """Cheap enough to call before anything is started."""
    name = settings.investigator_name
    if name not in ("rules", "llm"):
        raise InputError(f"--investigator: there is none called {name!r}. {suggestion(name, ['rules', 'llm'])}")
    if name == "llm" and not settings.model:
        raise InputError("--investigator llm needs a model. Add one, like --model openai/gpt-4.1.")


async def _by_rules(problem: Problem, toolbox: Toolbox) -> Report:
    if problem.request.question:
        detail = "rules investigates alerts, and cannot answer a question. Set --model, or name another --investigator."
        return Report(stop_reason="error", stop_detail=detail)
    return await investigate_by_rules(problem, toolbox)


def load_investigator(settings: Settings, wallet: Wallet | None = None) -> Investigator:
    check_investigator(settings)
    return LlmInvestigator(settings, wallet) if settings.investigator_name == "llm" else _by_rules
