"""What a report says itself. Pasting the evidence is not the same as understanding it."""

import re
from collections.abc import Callable, Iterable, Iterator

from alertbed_core.reports import Report
from alertbed_core.sections import markdown_blocks

# A name or a value in quotes or backticks is still the writer's; a sentence is not.
_WORDS_IN_A_QUOTE = 5
_COPIED_RUN = 6
_PUNCTUATION = "\"'`*_.,;:()[]“”‘’"  # noqa: RUF001
_QUOTED = re.compile(r'`[^`\n]+`|"[^"\n]+"|“[^“”\n]+”')
_WORD_OR_MARK = re.compile(r"\w+|\S")
# The words of a whole megabyte would outgrow the processor's cache, so evidence is split a part at a time.
_PART = re.compile(r".{1,8000}\S*", re.S)

Run = tuple[str, ...]


def _prose_lines(markdown: str) -> list[str]:
    lines, quote_depth = [], 0
    for block in markdown_blocks(markdown):
        quote_depth += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        if block.type == "inline" and not quote_depth:
            lines += block.content.splitlines()
    return lines


def _without_quotes(lines: Iterable[str]) -> str:
    return _QUOTED.sub(
        lambda quoted: quoted[0] if len(quoted[0].split()) < _WORDS_IN_A_QUOTE else " ", "\n".join(lines)
    )


def prose(markdown: str) -> str:
    """The text without code blocks, block quotes and quoted sentences."""
    return _without_quotes(_prose_lines(markdown))


def _runs(words: list[str], length: int) -> Iterator[Run]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _found_in(evidence: str, split: Callable[[str], list[str]], runs: set[Run]) -> set[Run]:
    """One pass over the evidence for each length of run, however many runs there are."""
    found, words, lengths = set[Run](), list[str](), set(map(len, runs))
    for part in _PART.finditer(evidence):
        words = words[-_COPIED_RUN:] + split(part[0])
        for length in lengths:
            found |= runs.intersection(_runs(words, length))
    return found


def _without_copied_lines(lines: list[str], evidence: str) -> list[str]:
    """A line is copied if every stretch of it is. A single word is never a copy."""
    pieces = {line: _WORD_OR_MARK.findall(line.strip('`"')) for line in lines if " " in line}
    stretches = {line: set(_runs(parts, min(len(parts), _COPIED_RUN))) for line, parts in pieces.items()}
    found = _found_in(evidence, _WORD_OR_MARK.findall, set().union(*stretches.values()))
    copied = {line for line, runs in stretches.items() if runs <= found}
    return [line for line in lines if line not in copied]


def _bare_words(text: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in text.split()]


def _without_copied_runs(text: str, evidence: str) -> str:
    runs = list(_runs(_bare_words(text), _COPIED_RUN))
    found = _found_in(evidence, _bare_words, set(runs))
    copied = {start + offset for start, run in enumerate(runs) if run in found for offset in range(_COPIED_RUN)}
    words = re.findall(r"(\S+)(\s*)", text)
    return "".join(("|" if at in copied else word) + space for at, (word, space) in enumerate(words))


def own_words(report: Report) -> str:
    """The report's prose, without any line or long run of words from a tool's result, however it is dressed."""
    evidence = "\n".join(call.output for call in report.transcript)
    lines = [line for body in report.sections.values() for line in _prose_lines(body)]
    return _without_copied_runs(_without_quotes(_without_copied_lines(lines, evidence)), evidence)
