"""Splits text into JSON objects, however they are laid out, and finds its feet again after a broken one.

Lists outside any object are opened and never held whole, so memory follows the largest object, not the file.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

MAX_CHARACTERS = 64 << 20

_MAX_OPEN_LISTS = 8
_SMALL = 64 << 10
_LONGEST_TOKEN = 16  # An error this near the end of what was read may only be a word that is cut in two.
# Files that were joined keep their byte order marks and end-of-file marks.
_CONTENT = re.compile(r"[^ \t\n,\ufeff\x1a\x1e]")
_AFTER_AN_ITEM = re.compile(r"\s*[,\]]")
_SPREAD_OVER_LINES = re.compile(r"\{[ \t]*\n")
_DECODER = json.JSONDecoder()
_SLIPS = {
    "\xa0": "Replace the non-breaking space with an ordinary one",
    "'": "Use double quotes",
    "\u201c": "Use straight quotes",
    "/": "Remove the comment",
    "#": "Remove the comment",
    "`": "Remove the Markdown fence",
}


@dataclass(frozen=True)
class Value:
    line: int
    data: Any
    characters: int


@dataclass(frozen=True)
class EndOfList:
    pass


@dataclass(frozen=True)
class Flaw:
    line: int
    cause: str


class _NotJsonError(Exception):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class JsonStream:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text = ""
        self._at = 0
        self._column = 0
        self._open_lists: list[int] = []  # The line of each.
        self._may_have_skipped_a_bracket = False
        self.line = 1

    @property
    def is_in_a_list(self) -> bool:
        return bool(self._open_lists)

    def __iter__(self) -> Iterator[Value | EndOfList | Flaw]:
        while self._skip_to(_CONTENT):
            character = self._text[self._at]
            if character == "[" and len(self._open_lists) < _MAX_OPEN_LISTS:
                self._open_lists.append(self.line)
                self._advance(self._at + 1)
            elif character == "]" and self._open_lists:
                self._open_lists.pop()
                self._advance(self._at + 1)
                yield EndOfList()
            else:
                try:
                    yield self._value()
                except _NotJsonError as error:
                    yield self._skip_past(error)
        if self._open_lists and not self._may_have_skipped_a_bracket:
            yield Flaw(self._open_lists[-1], "the list that begins here is never closed, so its end may be missing")

    def _read(self, at_least: int = 1) -> bool:
        """Adds to the text, and drops what has been passed. False at the end."""
        parts, size = [self._text[self._at :]], 0
        for piece in self._pieces:
            parts.append(piece)
            if (size := size + len(piece)) >= at_least:
                break
        self._text, self._at = "".join(parts), 0
        return size > 0

    def _advance(self, to: int) -> None:
        if breaks := self._text.count("\n", self._at, to):
            self.line += breaks
            self._column = to - self._text.rindex("\n", self._at, to) - 1
        else:
            self._column += to - self._at
        self._at = to

    def _skip_to(self, pattern: re.Pattern[str], longest: int = 1) -> bool:
        while not (found := pattern.search(self._text, self._at)):
            self._advance(max(self._at, len(self._text) - longest + 1))
            if not self._read():
                self._advance(len(self._text))
                return False
        self._advance(found.start())
        return True

    def _value(self) -> Value:
        data, end = self._decode()
        # Prose can begin like a number or a string.
        if not (isinstance(data, dict) or (self._open_lists and _AFTER_AN_ITEM.match(self._text, end))):
            raise _NotJsonError("expected a JSON object or list", self.line)
        value = Value(self.line, data, end - self._at)
        self._advance(end)
        return value

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                data, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                offset = error.pos - self._at
                is_near_the_end = len(self._text) - error.pos < _LONGEST_TOKEN
                if not ((is_near_the_end or error.msg.startswith("Unterminated")) and self._read_more()):
                    raise self._explain(error.msg, self._at + offset) from None
            except RecursionError:
                raise _NotJsonError("nested too deeply", self.line) from None
            except ValueError:
                raise _NotJsonError("a number is too long", self.line) from None
            else:
                length = end - self._at
                if isinstance(data, dict) or len(self._text) - end > _LONGEST_TOKEN or not self._read_more():
                    return data, self._at + length

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_CHARACTERS:
            raise _NotJsonError(f"this object is larger than {MAX_CHARACTERS >> 20} MB", self.line)
        # Doubling keeps a large object from being parsed over and over.
        return self._read(min(held, MAX_CHARACTERS - held + 1) if held > _SMALL else 1)

    def _explain(self, message: str, at: int) -> _NotJsonError:
        line = self.line + self._text.count("\n", self._at, at)
        met = self._text[at : at + 1]
        if met in ("", "\n") or message.startswith("Unterminated"):
            return _NotJsonError("not valid JSON: it ends early", line)
        fix = _SLIPS.get(met)
        if met in "]}" and self._text[max(self._at, at - 200) : at].rstrip().endswith(","):
            fix = "Remove the comma before the closing bracket"
        return _NotJsonError(f"not valid JSON: {message.removesuffix(' at')}" + (f". {fix}" if fix else ""), line)

    def _skip_past(self, error: _NotJsonError) -> Flaw:
        """Leaves out the rest of the line, or all the lines of a pretty-printed object."""
        first, indent = self.line, min(self._column, 200)
        while self._open_lists and self._open_lists[-1] == first:
            self._open_lists.pop()
        if _SPREAD_OVER_LINES.match(self._text, self._at):
            self._may_have_skipped_a_bracket = bool(self._open_lists)
            self._skip_to(re.compile(rf"\n[ \t]{{0,{indent}}}[^\s}}\],]"), longest=indent + 2)
        else:
            self._skip_to(re.compile(r"\n"))
        skipped = f". Lines {first} to {self.line} are left out" if self.line > first else ""
        if error.line > self.line:  # The parser ran on into what follows, which is not at fault.
            return Flaw(first, f"not valid JSON: it ends early{skipped}")
        return Flaw(error.line, f"{error}{skipped}")
