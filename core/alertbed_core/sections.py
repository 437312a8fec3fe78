"""Finds a report's sections in Markdown or JSON, as models and people really write them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from alertbed_core.contract import DEFAULT_INSTRUCTIONS

Sections = dict[str, str]

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*(?:[.):]|\s)|[ivx]+[.)]\s|[a-z][.)]\s)")
_BOLD_LINE = re.compile(r"(?:\d+[.)]\s+)?(\*\*|__)(?P<title>(?:(?!\1).){1,80})\1:?\s*(?P<rest>.*)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BOLD_LEVEL = 7
_PLACEHOLDERS = {"", "na", "none", "null", "notapplicable"}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def title_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing, emphasis, numbering or punctuation."""
    plain = re.sub(r"[*_`]", "", title.casefold())
    return _letters(_NUMBERING.sub("", plain)) or _letters(plain) or title.strip()


def has_content(body: str) -> bool:
    return _letters(body) not in _PLACEHOLDERS


def find_section(sections: Mapping[str, str], title: str) -> str | None:
    """The section's text, or None where it is absent or only says "N/A"."""
    key = title_key(title)
    bodies = [body for name, body in sections.items() if title_key(name) == key and has_content(body)]
    return "\n\n".join(bodies) or None


def markdown_blocks(text: str) -> list[Token]:
    return _BLOCKS.parse(text)


def to_markdown(sections: Mapping[str, str]) -> str:
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())


def sections_from_json(data: Mapping[str, Any]) -> Sections:
    return {str(title): _as_markdown(body) for title, body in data.items()}


def _as_markdown(value: Any) -> str:
    if isinstance(value, list):
        return "\n\n".join(text for item in value if has_content(text := _as_markdown(item)))
    if isinstance(value, dict):
        return "\n\n".join(f"{key}: {text}" for key, item in value.items() if (text := _as_markdown(item)))
    return "" if value is None or value is False else str(value).strip()


def find_json_object(text: str) -> dict[str, Any] | None:
    """The object that a text is, or that it wraps: in a fence, in prose or in a JSON string."""
    text = text.strip()
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    else:
        if isinstance(whole, str):
            return find_json_object(whole)
        return whole if isinstance(whole, dict) else None
    fences = [block.content for block in markdown_blocks(text) if block.type == "fence"]
    for candidate in (*fences, text):
        try:
            found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(candidate, candidate.index("{"))[0]
        except (ValueError, RecursionError):
            continue
        return found
    return None


@dataclass(frozen=True)
class _Heading:
    title: str
    level: int
    first_line: int
    body_line: int
    rest: str = ""  # What follows a bold title on its own line.


def _headings(lines: list[str], blocks: list[Token], known: set[str]) -> Iterator[_Heading]:
    for block, inline in pairwise(blocks):
        if block.map is None:
            continue
        start, end = block.map
        if block.type == "heading_open" and block.level == 0:
            title = inline.content.rpartition("\n")[2].strip()
            if block.markup.startswith("#"):
                yield _Heading(title, len(block.markup), start, end)
                continue
            # A sentence above a line of dashes is followed by a rule, not underlined.
            if len(title) <= 80 and not title.endswith(".") and has_content(title):
                yield _Heading(title, int(block.tag[1]), end - 2, end)
                continue
        if block.type in ("paragraph_open", "heading_open"):
            for number in range(start, end):
                bold = _BOLD_LINE.fullmatch(lines[number].rstrip())
                if bold and (not bold["rest"] or title_key(bold["title"]) in known):
                    yield _Heading(bold["title"], _BOLD_LEVEL, number, number + 1, bold["rest"])


def _section_headings(headings: list[_Heading], lines: list[str], known: set[str]) -> list[_Heading]:
    """Drops the document's own title and the subheadings."""
    if len(headings) > 1 and title_key(headings[0].title) not in known:
        first, *others = headings
        if all(other.level > first.level for other in others):
            return _section_headings(others, lines, known)
    chosen: list[_Heading] = []
    for heading in headings:
        if chosen:
            parent = chosen[-1]
            if heading.level > parent.level:
                continue
            # Bold lines have no levels, but one that opens a section's body is a subheading.
            opens_body = not (parent.rest or "".join(lines[parent.body_line : heading.first_line]).strip())
            if heading.level == _BOLD_LEVEL and opens_body and title_key(heading.title) not in known:
                continue
        chosen.append(heading)
    return chosen


def parse_markdown(text: str, titles: Iterable[str] = ()) -> Sections:
    """Splits Markdown at its headings. `titles` are those expected, which settles doubtful lines."""
    titles = list(titles)
    known = {title_key(title) for title in (*titles, *DEFAULT_INSTRUCTIONS)}
    # Reports are pasted from web pages, and piped from terminals.
    text = _COLOUR.sub("", text.removeprefix("\ufeff")).replace("\xa0", " ")
    lines = re.split(r"\r\n?|\n", text)
    blocks = markdown_blocks("\n".join(lines))
    headings = _section_headings(list(_headings(lines, blocks, known)), lines, known)
    if not headings:
        wrapped = [b.content for b in blocks if b.type == "fence" and b.info.strip() in ("", "md", "markdown")]
        return parse_markdown(wrapped[0], titles) if wrapped else {}
    sections: Sections = {}
    ends = [heading.first_line for heading in headings[1:]] + [len(lines)]
    for heading, end in zip(headings, ends, strict=True):
        title = heading.title.strip("*_: \t")
        body = "\n".join([heading.rest, *lines[heading.body_line : end]]).strip("\n").rstrip()
        sections[title] = f"{sections[title]}\n\n{body}".strip() if title in sections else body
    return sections
