"""Alert, log and model text stays text wherever it is shown."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Spells out what a terminal would obey, or what XML forbids."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def one_line(text: object, limit: int = 300) -> str:
    """For a place where a line break would let the text pass for something that we wrote."""
    flat = printable(" ".join(str(text).split()))
    return flat if len(flat) <= limit else f"{flat[: limit - 1]}…"
