"""Reads just enough of a shell script to say where its slots stand: in which quotes, in which word of which command."""

import re
from dataclasses import dataclass, field

SLOT = re.compile("[\ue000-\uf8ff]")  # Each slot is one character of Unicode's private area.
HEREDOC = re.compile(r"""(?P<opening><<-?) *(?P<quote>['"\\]?)(?P<end>[A-Za-z_][\w-]*)['"]?""")
_VARIABLE = re.compile(r"\{?(\w+)")


@dataclass
class Command:
    words: list[str] = field(default_factory=lambda: [""])  # Without their quotes.
    piped_to: "Command | None" = None


@dataclass(frozen=True)
class Place:
    slot: str
    # "" or a quote mark; "<<" in a here-document; "!" where nothing is expanded, or the result is read again.
    quote: str
    command: Command
    word: int | None  # None: it goes to standard input.
    within: tuple[tuple[Command, int], ...] = ()  # The words that take in this command's output.


@dataclass
class _Level:
    closer: str = ""
    quote: str = ""
    is_arithmetic: bool = False
    command: Command = field(default_factory=Command)

    @property
    def word(self) -> int:
        return len(self.command.words) - 1


def heredoc_end(script: str, start: int, word: str) -> tuple[int, int]:
    end = re.compile(rf"^\t*{word}$", re.M).search(script, start)
    return end.span() if end else (len(script), len(script))


class Scan:
    def __init__(self, script: str) -> None:
        self.places: list[Place] = []
        self.expansions: list[tuple[str, Command, int]] = []  # Each variable, and the word that it is expanded in.
        self._script, self._at = script, 0
        self._levels = [_Level()]
        self.commands = [self._levels[0].command]
        self._heredocs: list[tuple[re.Match[str], Command]] = []
        while self._at < len(script):
            self._at += 1
            self._read(script[self._at - 1], self._levels[-1])
        self.unclosed = self._levels[-1].quote or self._levels[-1].closer

    def _place(self, slot: str, quote: str, command: Command, word: int | None) -> None:
        within = tuple((level.command, level.word) for level in self._levels[:-1])
        quote = "!" if any(level.is_arithmetic for level in self._levels) else quote
        self.places.append(Place(slot, quote, command, word, within))

    def _read(self, char: str, level: _Level) -> None:
        following, words = self._script[self._at : self._at + 1], level.command.words
        if char == "$" and level.quote != "'" and (variable := _VARIABLE.match(self._script, self._at)):
            self.expansions.append((variable[1], level.command, level.word))
        if SLOT.match(char):
            self._place(char, level.quote, level.command, level.word)
            words[-1] += char
        elif char == level.quote:
            level.quote = ""
        elif level.quote == "'":
            words[-1] += char
        elif char == "\\":
            self._at += 1
            if SLOT.match(following):
                self._place(following, "!", level.command, level.word)
            elif following != "\n":
                words[-1] += char + following if level.quote and following not in '$`"\\' else following
        elif char == level.closer and (char == "`" or not level.quote):
            self._levels.pop()
        elif char == "`" or (char == "(" and (not level.quote or words[-1].endswith("$"))):
            self._levels.append(_Level("`" if char == "`" else ")", is_arithmetic=char + following == "(("))
            self.commands.append(self._levels[-1].command)
        elif level.quote:
            words[-1] += char
        else:
            self._read_bare(char, level)

    def _read_bare(self, char: str, level: _Level) -> None:
        script, words = self._script, level.command.words
        before = script[max(0, self._at - 2) : self._at - 1]
        if char in "'\"":
            level.quote = char
        elif char == "#" and not words[-1]:
            self._at = (script + "\n").index("\n", self._at)
        elif before != "<" and (heredoc := HEREDOC.match(script, self._at - 1)):
            self._heredocs.append((heredoc, level.command))
            self._at = heredoc.end()
        elif char in ";|\n" or (char == "&" and before not in ("<", ">")):
            if char == "\n":
                self._read_heredocs()
            if any(words):
                following = Command()
                level.command.piped_to = following if char == "|" and script[self._at :][:1] != "|" else None
                level.command = following
                self.commands.append(following)
        elif not char.isspace():
            words[-1] += char
        elif words[-1]:
            words.append("")

    def _read_heredocs(self) -> None:
        for heredoc, command in self._heredocs:
            body_end, end = heredoc_end(self._script, self._at, heredoc["end"])
            for slot in SLOT.findall(self._script, self._at, body_end):
                self._place(slot, "!" if heredoc["quote"] else "<<", command, None)
            self._at = end + 1
        self._heredocs.clear()
