"""A report as paragraphs of sentences, without the evidence that was pasted into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from alertbed_core.sections import markdown_blocks
from alertbed_grader.own_words import prose

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_LOG_LINE = re.compile(
    r"""\W{0,2}(?:
        \d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d | \d\d:\d\d:\d\d[.,]\d | [A-Z][a-z]{2}\s+\d+\s\d\d:\d\d:\d\d
      | [IWEF]\d{4}\s\d\d: | (?:\d\d:\d\d:\d\d\s+)?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|CRITICAL|PANIC)\b
      | (?:Warning|Normal)\s+[A-Z]\w+\s | (?:level|ts|time|msg)= | (?<=\{")\w+": | (?<=\$\s)\w
    )""",
    re.X,
)
_INTRODUCED_LOG = re.compile(r": (?:WARN(?:ING)?|ERROR|FATAL|PANIC)\b.*|\blevel=\w+ \w+=.*")
_SINGLE_QUOTED = re.compile(r"(?<!\w)['\u2018](?:[^'\u2019\s]+ ){4,}[^'\u2019\s]+['\u2019](?!\w)")
_BOLD_TITLE = re.compile(r"(\*\*|__)([^*_.]{1,60})\1:?")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!approx\.)(?<=[.!?]) ")


@dataclass
class Paragraph:
    """A list belongs to the paragraph that introduces it."""

    title: str
    sentences: list[str] = field(default_factory=list)
    items: list[list[str]] = field(default_factory=list)


def _as_sentence(line: str) -> str:
    return f"{': '.join(cell.strip() for cell in line.strip('| ').split('|'))}." if line.startswith("|") else line


def _sentences(text: str) -> list[str]:
    lines = [_as_sentence(line) for line in map(str.strip, text.splitlines()) if not _LOG_LINE.match(line)]
    own = _SINGLE_QUOTED.sub(" ", prose(" ".join(_INTRODUCED_LOG.sub(".", line) for line in lines)))
    flat = " ".join(re.sub(r"[`*]", "", _LINK.sub(r"\1", own)).replace("\u2019", "'").split())
    found = [sentence for sentence in _SENTENCE_END.split(flat) if re.search(r"\w", sentence)]
    return [sentence if sentence[-1] in ".!?:" else f"{sentence}." for sentence in found]


def _texts(report: str) -> Iterator[tuple[str, str]]:
    """Each piece of text outside code blocks and block quotes, after its role: title, item or paragraph."""
    depth = {"blockquote": 0, "list_item": 0, "heading": 0}
    for block in markdown_blocks(_COMMENT.sub(" ", report.removeprefix("\ufeff"))):
        if (container := block.type.rpartition("_")[0]) in depth:
            depth[container] += block.nesting
        if block.type != "inline" or depth["blockquote"]:
            continue
        first, _, rest = block.content.partition("\n")
        if depth["heading"]:
            yield "title", block.content
        elif depth["list_item"]:
            yield "item", block.content
        elif bold := _BOLD_TITLE.fullmatch(first.strip()):
            yield from (("title", bold[2]), ("paragraph", rest))
        else:
            yield "paragraph", block.content


def paragraphs(report: str) -> list[Paragraph]:
    found = [Paragraph("")]
    for role, text in _texts(report):
        if role == "title":
            # A long title is a headline, which may be the conclusion itself.
            found.append(Paragraph(text, _sentences(text) if len(text.split()) > 5 else []))
        elif role == "item":
            found[-1].items.append(_sentences(text))
        else:
            found.append(Paragraph(found[-1].title, _sentences(text)))
    return [paragraph for paragraph in found if paragraph.sentences or paragraph.items]
