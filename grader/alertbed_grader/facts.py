"""Whether a text states a fact, and whether it stands by it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from alertbed_grader.denials import is_denied

_MARKUP = r"[\s*`\\]*"
_SPACE = r"""[\s*`\\:="'-]*"""  # "replicas 0" is also written replicas: 0, and "out of memory" with hyphens.
_QUANTITY = re.compile(r"\d ?[a-zA-Z]{1,2}$")
_PLAIN_WORD = re.compile(r"(?:^| )[a-z]{3,}$")


def _start(fact: str) -> str:
    if fact[0].isdigit():  # A number may follow a letter, as in v2.4.1.
        return r"(?<!\d)(?<!\d\.)"
    return r"(?<![^\W_])(?<![^\W_]_)" if fact[0].isalpha() else ""


def _end(fact: str) -> str:
    """A hyphenated name must not go on."""
    goes_on = rf"(?![{'_-' if '-' in fact else '_'}]?[^\W_])" if fact[-1].isalnum() else ""
    return r"(?!\.\d)" + goes_on if fact[-1].isdigit() else goes_on


def _stem_and_endings(fact: str) -> tuple[str, str]:
    """A plural, a verb's ending or the B of MiB leaves a word the same."""
    if _PLAIN_WORD.search(fact):
        return (fact[:-1], "(?:e[sd]?|ing)") if fact.endswith("e") else (fact, "(?:e?s|ed|ing)?")
    if _QUANTITY.search(fact):
        return fact, "b?"  # 10m is not 10ms.
    return fact, "" if fact[-1].isdigit() else "[sb]?"


@lru_cache(maxsize=4)  # One text is searched for many facts.
def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.upper().casefold())


def _mentions(text: str, fact: str) -> Iterator[re.Match[str]]:
    fact = " ".join(_normal(fact).split())
    stem, endings = _stem_and_endings(fact)
    # Most spellings are absent, and compiling one takes longer than all of this search.
    if _letters(stem) in _letters(text):
        spelled = _SPACE.join(_MARKUP.join(map(re.escape, word)) for word in stem.split())
        yield from re.finditer(_start(fact) + spelled + endings + _end(fact), text, re.I)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def states(text: str, fact: str) -> bool:
    """Regardless of case and spacing, but whole: 24Mi is not in 1024Mi or 24 minutes, nor 500 in 500m."""
    return any(_mentions(_normal(text), fact))


def affirms(text: str, fact: str) -> bool:
    """It states the fact more often than it denies that the fact matters."""
    text = _normal(text)
    denied = [is_denied(text, *mention.span()) for mention in _mentions(text, fact)]
    return denied.count(False) > denied.count(True)
