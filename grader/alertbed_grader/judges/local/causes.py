"""Cause and effect in a sentence. Entailment models hardly notice when the two change places."""

import re
from dataclasses import dataclass

from alertbed_grader.judges.local.passages import stems

_EFFECT_FIRST = re.compile(
    r",? (?:because(?: of)?|due to|owing to|as a result of|(?:is |are |was |were )?caused by) |, (?:as|since) "
)
_CAUSE_FIRST = re.compile(
    r", (?:and )?so |,? (?:which |that )?(?:causes|caused|(?:is )?causing|leads to|led to|is why) "
)


@dataclass(frozen=True)
class Explanation:
    effect: str
    cause: str

    @property
    def cause_stands_alone(self) -> bool:
        return not re.search(r"\b(?:its?|they|their|them)\b", self.cause, re.I)


def explanation(sentence: str) -> Explanation | None:
    if len(parts := _EFFECT_FIRST.split(sentence, maxsplit=1)) == 2:
        return Explanation(effect=parts[0], cause=parts[1])
    if len(parts := _CAUSE_FIRST.split(sentence, maxsplit=1)) == 2:
        return Explanation(effect=parts[1], cause=parts[0])
    return None


def _share_moved(words: set[str], origin: str, destination: str) -> float:
    return len(words & (stems(destination) - stems(origin))) / max(1, len(words))


def reverses(sentence: str, statement: str) -> bool:
    """Whether the sentence gives the statement's effect as the cause, and its cause as the effect."""
    said, expected = explanation(sentence), explanation(statement)
    if not (said and expected):
        return False
    effect, cause = stems(expected.effect) - stems(expected.cause), stems(expected.cause) - stems(expected.effect)
    # The effect's subject often stays in front, with "it" in its place.
    return _share_moved(cause, said.cause, said.effect) > 0.5 and _share_moved(effect, said.effect, said.cause) > 0
