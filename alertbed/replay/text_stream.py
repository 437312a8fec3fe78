"""The text of a file or of standard input, piece by piece, however it was compressed and encoded."""

import codecs
import gzip
import io
import json
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

STANDARD_INPUT = Path("-")

_PIECE = 64 << 10
_GZIP_MARK = b"\x1f\x8b"
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, as a pipe cannot seek."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def read(self, size: int = -1) -> bytes:
        return self._head.read(size) or self._rest.read1(size)


def _as_windows_1252(found: re.Match[str]) -> str:
    return found[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")


def read_pieces(path: Path) -> Iterator[str]:
    """Every line ends in a plain line feed. A pipe's text comes as soon as it is written."""
    is_piped = path == STANDARD_INPUT
    with open(sys.stdin.fileno() if is_piped else path, "rb", closefd=not is_piped) as file:
        stream: io.BufferedIOBase = file
        if (head := stream.read(4)).startswith(_GZIP_MARK):
            stream = gzip.GzipFile(fileobj=_Rewound(head, file), mode="rb")
            head = stream.read(4)
        encoding = json.detect_encoding(head)
        is_utf8 = encoding.startswith("utf-8")
        characters = codecs.getincrementaldecoder(encoding)("surrogateescape" if is_utf8 else "replace")
        lines = io.IncrementalNewlineDecoder(characters, translate=True)
        for raw in chain([head], iter(lambda: stream.read1(_PIECE), b""), [b""]):
            if text := lines.decode(raw, final=not raw):
                yield text if text.isascii() else _NOT_UTF8.sub(_as_windows_1252, text)
