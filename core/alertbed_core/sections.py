"""A report's sections: when two titles are the same, and sections to and from JSON and Markdown."""

import json
import re
import unicodedata
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

Sections = dict[str, str]

PLAIN_ANSWER = "Answer"  # The section of the text that stands under no title.

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*(?:[.):]|\s)|[ivx]+[.)]\s|[a-z][.)]\s)")
# An emoji as Slack spells it, and those that would count as a digit or a letter.
_EMOJI = re.compile(r"(?<!\w):[a-z\d_+-]{1,40}:|\d\ufe0f?\u20e3|\u2139")
_SUFFIX = re.compile(r"(?<=[^\s:]) ?[*_]{0,3} ?(?:(?<!\])\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|\{#[\w-]+\})\W*$")
_STEP = re.compile(r"^\W*(?:step|part|section) \d+\W", re.I)
_LONGEST_TITLE = 200
_MOST_OBJECTS = 2000
_PLACEHOLDERS = {"", "na", "none", "null", "notapplicable"}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=512)
def title_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing, emphasis, emoji, numbering or punctuation."""
    plain = re.sub(r"[*_`]", "", _EMOJI.sub("", title.casefold()))
    return _letters(_NUMBERING.sub("", plain)) or _letters(plain) or title.strip()


def is_among(title: str, keys: Container[str]) -> bool:
    """Whether it has one of the keys, as it is or without "Step 1:" before it and a suffix in brackets."""
    if title_key(title) in keys:
        return True
    bare = _STEP.sub("", _SUFFIX.sub("", title)) if len(title) <= _LONGEST_TITLE else title
    return bare != title and title_key(bare) in keys


def has_content(body: str) -> bool:
    return _letters(body) not in _PLACEHOLDERS


def find_section(sections: Mapping[str, str], *names: str) -> str | None:
    """The text under any of a section's names, or None where it is absent or only says "N/A"."""
    keys = set(map(title_key, names))
    bodies = [body for title, body in sections.items() if is_among(title, keys) and has_content(body)]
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
            except (RecursionError, ValueError):  # Too deep, or a number with too many digits.
                return
            else:
                yield found


def find_json_object(text: str) -> dict[str, Any] | None:
    return next(json_objects(text), None)
