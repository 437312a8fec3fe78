"""Turns the `judge` setting into a judge."""

from importlib.util import find_spec
from pathlib import Path

from alertbed_core.errors import InputError
from alertbed_core.settings import Settings
from alertbed_grader.judges.judge import Judge
from alertbed_grader.judges.llm import LlmJudge
from alertbed_grader.judges.local.entailment import DEFAULT_MODEL, EntailmentModel
from alertbed_grader.judges.local.judge import LocalJudge

_LOCAL_NEEDS = ("torch", "transformers")


def _is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"


def check_judge(settings: Settings) -> None:
    """Finds the mistakes that show without loading anything."""
    name = settings.judge
    if not name.strip():
        raise InputError("--judge is blank. Give none, local or a litellm model, like openai/gpt-4.1.")
    if name.lower() in ("none", "local") and name != name.lower():
        raise InputError(f"--judge {name}: did you mean {name.lower()!r}?")
    if not _is_local(name):
        return
    model = name.partition(":")[2]
    if name == "local:":
        raise InputError("--judge local: needs a Hugging Face model or a folder after the colon, or no colon.")
    if model.startswith((".", "/", "~")) and not Path(model).expanduser().is_dir():
        raise InputError(f"--judge {name}: {model} is not a folder.")
    if missing := [package for package in _LOCAL_NEEDS if not find_spec(package)]:
        fix = "Install the extra, from a clone of alertbed: pip install '.[local-judge]'"
        raise InputError(f"--judge {name} needs {' and '.join(missing)}. {fix}")


def load_judge(settings: Settings) -> Judge | None:
    """Blocks for seconds, and for as long as a download takes when a local model is first used."""
    check_judge(settings)
    if settings.judge == "none":
        return None
    if _is_local(settings.judge):
        return LocalJudge(settings.judge, EntailmentModel(settings.judge.partition(":")[2] or DEFAULT_MODEL))
    return LlmJudge(settings)
