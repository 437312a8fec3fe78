"""Chooses the passages that the model reads, as a report can be far longer than its window.

Shared words only decide what is read. They never decide that a statement holds.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from textwrap import wrap

_MOST_CHARACTERS = 600  # Well inside the window: these models learnt on short premises.
_DIGEST_SENTENCES = 4
_SEQUEL_SENTENCES = 2
_FILLER = re.compile(r"(?:the|an?|is|are|was|were|be|been|has|have|had|its?|of|to|in|on|at|by|for|and|that|this|s)")


def stems(text: str) -> set[str]:
    words = (word for word in re.findall(r"\w+", text.casefold()) if not _FILLER.fullmatch(word))
    return {re.sub(r"(?:ing|ed|es|s|e)$", "", word)[:6] if word.isalpha() else word for word in words}


def _runs(sentences: list[str]) -> Iterator[str]:
    """Neighbouring sentences, as many as fit. Runs overlap by one, so that no pair is always parted."""
    run: list[str] = []
    for sentence in sentences:
        if run and len(" ".join([*run, sentence])) > _MOST_CHARACTERS:
            yield " ".join(run)
            run = run[-1:] if len(run) > 1 else []
        run.append(sentence)
    if run:
        yield " ".join(run)


class Passages:
    def __init__(self, paragraphs: list[list[str]]) -> None:
        cut = [
            [part for each in group for part in wrap(each, _MOST_CHARACTERS, break_on_hyphens=False)]
            for group in paragraphs
        ]
        self._sentences = list(dict.fromkeys(sentence for group in cut for sentence in group))
        self._runs = list(dict.fromkeys(run for group in cut for run in _runs(group)))
        self._stems = {text: stems(text) for text in (*self._sentences, *self._runs)}
        counts = Counter(stem for sentence in self._sentences for stem in self._stems[sentence])
        self._weights = {stem: math.log(1 + len(self._sentences) / count) for stem, count in counts.items()}

    def _weight(self, text: str, wanted: set[str]) -> float:
        return sum(self._weights[stem] for stem in sorted(self._stems[text] & wanted))

    def _nearest(self, texts: list[str], wanted: set[str], count: int) -> list[str]:
        return sorted(texts, key=lambda text: -self._weight(text, wanted))[:count]

    def _digest(self, wanted: set[str]) -> str:
        """The few sentences that together cover most of a statement, wherever they stand."""
        if len(whole := " ".join(self._sentences)) <= _MOST_CHARACTERS:
            return whole
        chosen: list[str] = []
        uncovered = set(wanted)
        for _ in range(_DIGEST_SENTENCES):
            left = [sentence for sentence in self._sentences if sentence not in chosen]
            if not any(self._stems[sentence] & uncovered for sentence in left):
                uncovered = set(wanted)
            chosen += self._nearest(left, uncovered, 1)
            uncovered -= self._stems[chosen[-1]]
        return " ".join(sentence for sentence in self._sentences if sentence in chosen)

    def about(self, statement: str) -> list[str]:
        """The widest first."""
        wanted = stems(statement)
        sentences = self._nearest(self._sentences, wanted, 2)
        found = [self._digest(wanted), *self._nearest(self._runs, wanted, 2), *sentences]
        return list(dict.fromkeys(found))

    def with_sequel(self, passage: str) -> str:
        """The passage and the sentences after it, which is where a writer would take it back."""
        ends = [index for index, sentence in enumerate(self._sentences) if passage.endswith(sentence)]
        return " ".join([passage, *self._sentences[ends[-1] + 1 :][:_SEQUEL_SENTENCES]])
