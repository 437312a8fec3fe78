"""What a report says itself. Pasting the evidence is not the same as understanding it."""

import re
import unicodedata

from alertbed_core.reports import Report
from alertbed_core.sections import markdown_blocks

# A name or a value in quotes or backticks is still the writer's; a sentence is not.
_WORDS_IN_A_QUOTE = 5
_COPIED_RUN = 6
_PUNCTUATION = "\"'`*_.,;:()[]“”‘’"  # noqa: RUF001
_QUOTED = re.compile(r'`[^`\n]+`|"[^"\n]+"|“[^”\n]+”')


def _flat(text: str) -> str:
    return " ".join(text.split())


def _prose_lines(markdown: str) -> list[str]:
    lines, quote_depth = [], 0
    for block in markdown_blocks(markdown):
        quote_depth += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        if block.type == "inline" and not quote_depth:
            lines += block.content.splitlines()
    return lines


def prose(markdown: str, evidence: str = "") -> str:
    """The text without code blocks, block quotes, quoted sentences and lines copied from the evidence.

    The evidence comes with its spacing already flattened, since it can be megabytes long.
    """
    lines = [line for line in _prose_lines(markdown) if _flat(line.strip('`"')) not in evidence or " " not in line]
    return _QUOTED.sub(
        lambda quoted: quoted[0] if len(quoted[0].split()) < _WORDS_IN_A_QUOTE else " ", "\n".join(lines)
    )


def _bare(words: list[str]) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in words]


def own_words(report: Report) -> str:
    """Also without any long run of words from a tool's result, however it is dressed."""
    evidence = _flat("\n".join(call.output for call in report.transcript))
    words = "\n".join(prose(body, evidence) for body in report.sections.values()).split()
    bare, read = _bare(words), f" {' '.join(_bare(evidence.split()))} "
    starts = [at for at in range(len(bare) - _COPIED_RUN + 1) if f" {' '.join(bare[at : at + _COPIED_RUN])} " in read]
    copied = {at + offset for at in starts for offset in range(_COPIED_RUN)}
    return " ".join("|" if at in copied else word for at, word in enumerate(words))


def states(text: str, fact: str) -> bool:
    """Regardless of case and spacing, but whole: 24Mi is not in 1024Mi or 24 minutes, nor 500 in 500m."""
    text, fact = (unicodedata.normalize("NFKC", part).strip() for part in (text, fact))
    spelled = r"[\s*`\\]*".join(map(re.escape, "".join(fact.split())))
    # A number may follow a letter, as in v2.4.1.
    before = r"(?<!\d)(?<!\d\.)" if fact[0].isdigit() else r"(?<![^\W_])(?<![^\W_]_)" if fact[0].isalpha() else ""
    # A plural, or the B of MiB, leaves a word the same. A hyphenated name must not go on.
    after = r"(?!\.\d)" if fact[-1].isdigit() else "[sb]?"
    after += rf"(?![{'_-' if '-' in fact else '_'}]?[^\W_])" if fact[-1].isalnum() else ""
    return re.search(before + spelled + after, text, re.I) is not None
