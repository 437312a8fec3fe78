"""Other ways to put a statement. The model wants every word supported, even one that a reader takes for granted."""

import re

from alertbed_grader.judges.local.identifiers import mentions

_PREAMBLE = re.compile(
    r"^(?:(?:the )?(?:root )?(?:cause|problem|issue) is"
    r"|(?:(?:the )?(?:answer|report|response|output|analysis) )?(?:should |must )?"
    r"(?:mention|state|say|explain|identif[yi]e?|conclude|note)s?) that ",
    re.I,
)
_PLACE = re.compile(
    r"(?:there is a problem|(?:the )?(?:fault|problem|issue|root cause) (?:is|lies)) (?:in|with) (?P<name>\S+?)\.?",
    re.I,
)
_ROLES = r"(?:init|main|sidecar|new|old|other|same|first|second|whole)"
_NAME_AND_KIND = re.compile(
    rf"\b[Tt]he (?!{_ROLES} )(?P<name>[\w.-]+) (?:pods?|container|service(?! account)|[Dd]eployment|application|app)\b"
)
_IMPLIED = re.compile(r"\b(?:TLS (?=certificate)|Kubernetes |referenced |required )")


def as_sentence(text: str) -> str:
    text = _PREAMBLE.sub("", " ".join(text.split())).rstrip(".")
    return re.sub(r"^(?:an?|the|no|its?)\b(?= )", lambda word: word[0].capitalize(), text) + "."


def blamed(statement: str) -> str | None:
    """The name in a statement like "The fault is in cart"."""
    return place["name"] if (place := _PLACE.fullmatch(statement)) else None


def readings(statement: str, passage: str) -> list[str]:
    if name := blamed(statement):
        return [statement, f"{name} has a problem."]
    # Without its kind, a name looks like any other word, so the passage has to hold it.
    bare = _NAME_AND_KIND.sub(lambda named: named["name" if mentions(passage, named["name"]) else 0], statement)
    return list(dict.fromkeys([statement, _IMPLIED.sub("", bare)]))
