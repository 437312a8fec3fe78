"""Finds a report's sections in Markdown or JSON, as models and people really write them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from alertbed_core.contract import DEFAULT_INSTRUCTIONS

Sections = dict[str, str]

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*(?:[.):]|\s)|[ivx]+[.)]\s|[a-z][.)]\s)")
_BOLD_LINE = re.compile(r"(?:\d+[.)]\s+)?(\*\*|__)(?P<title>(?:(?!\1).){1,80})\1:?\s*(?P<rest>.*)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MOST_OBJECTS = 2000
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


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The object that a text is, or those that it wraps: in fences, in prose or in a JSON string."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(text, strict=False), str):
            yield from json_objects(whole)
            return
    end = 0
    for opening in islice(re.finditer(r'\{\s*["}]', text), _MOST_OBJECTS):
        if opening.start() >= end:
            try:
                found, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            except json.JSONDecodeError as broken:
                end = broken.pos  # What lies inside an object that is cut short is only a part of it.
            except RecursionError:
                return
            else:
                yield found


def find_json_object(text: str) -> dict[str, Any] | None:
    return next(json_objects(text), None)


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


def _section_level(headings: list[_Heading], known: set[str]) -> int:
    """That of the topmost expected title, or else the topmost below the document's own title."""
    first, *others = headings
    expected = [heading.level for heading in others if title_key(heading.title) in known]
    stands_alone = others and all(other.level > first.level for other in others)
    if title_key(first.title) in known and not (stands_alone and len(expected) > 1):
        return min([first.level, *expected])
    if expected:
        return min(expected)
    return _section_level(others, known) if stands_alone else min(heading.level for heading in headings)


def _section_headings(headings: list[_Heading], known: set[str]) -> list[_Heading]:
    """Drops the document's own title and the subheadings."""
    if not headings:
        return []
    level = _section_level(headings, known)
    # Bold lines have no levels, so among expected titles any other is a subheading.
    only_known = any(heading.level == _BOLD_LEVEL and title_key(heading.title) in known for heading in headings)
    chosen: list[_Heading] = []
    for heading in headings[headings[0].level < level :]:
        is_bold_aside = heading.level == _BOLD_LEVEL and only_known and title_key(heading.title) not in known
        if not chosen or not (heading.level > max(level, chosen[-1].level) or is_bold_aside):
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
    headings = _section_headings(list(_headings(lines, blocks, known)), known)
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
