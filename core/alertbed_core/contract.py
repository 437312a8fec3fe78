"""The section contract: which sections a report must have, may have and must not have."""

from typing import Any, Literal

from pydantic import model_validator

from alertbed_core.schema import Authored, Text


class SectionRule(Authored):
    instruction: str = ""
    presence: Literal["required", "optional", "prohibited"] = "required"

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        if isinstance(data, bool):
            return {"presence": "required" if data else "prohibited"}
        return {"instruction": data} if isinstance(data, str) or data is None else data


Contract = dict[Text, SectionRule]  # Empty: a plain answer to a question.

DEFAULT_INSTRUCTIONS = {
    "Summary": "What is wrong and what it affects, in one or two sentences.",
    "Root Cause Analysis": "Why it happens, in your own words, with the exact names and values involved.",
    "Evidence": "What you read that shows it, quoted.",
    "Recommended Actions": "What the person on call should do, most useful first.",
}


def default_contract() -> Contract:
    return {title: SectionRule(instruction=text) for title, text in DEFAULT_INSTRUCTIONS.items()}
