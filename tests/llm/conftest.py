import pytest

from alertbed_core.settings import Settings
from alertbed_investigator.investigation import investigate
from alertbed_investigator.llm import asking
from alertbed_investigator.llm.loop import LlmInvestigator
from tests.support.alerts import problem
from tests.support.evidence import toolbox_for
from tests.support.model import scripted_model
from tests.support.paths import CASES


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(asking, "_FIRST_WAIT", 0.001)


@pytest.fixture
def play(snapshots):
    """Runs the real loop, through the real litellm, on a script. Gives the report and the scripted server."""

    async def run(*script, asked=None, tools=(), **changes):
        async with scripted_model(*script) as model, toolbox_for(snapshots, CASES / "cart-memory-limit") as toolbox:
            settings = Settings(**{"model": "openai/scripted", "api_base": model.url} | changes)
            toolbox.tools |= {tool.name: tool for tool in tools}
            return await investigate(LlmInvestigator(settings), asked or problem(), toolbox, settings.timeout), model

    return run
