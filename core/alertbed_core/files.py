"""Reading users' files as they really are saved, with errors that name the file, place and cause."""

import codecs
import json
import logging
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from io import BufferedIOBase, IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from yaml.composer import Composer

from alertbed_core.errors import InputError

M = TypeVar("M", bound=BaseModel)
KeyPath = Sequence[str | int]

_PLAIN_WORDS = {
    "missing": "this key is required",
    "model_type": "expected keys and values",
    "dict_type": "expected keys and values",
    "list_type": "expected a list",
    "string_type": "expected text. Put it in quotes if it holds a colon or brackets",
}
_SLIPS = {
    r"\A\s*\Z": "The file is empty, or ends early",
    r"^```": "Remove the Markdown fence",
    "\xa0": "Replace the non-breaking space with an ordinary one",
    r",\s*[]}]": "Remove the comma before the closing bracket",
    r"^\s*(//|/\*)": "Remove the comment",
    r"^ *\t+[^\s\"]": "Indent with spaces, not tabs",
}
_MOST_REPEATED_VALUES = 100_000
# A tab, a byte order mark, a tag, and a comment with no space after `|` or `>`.
_READ_OTHERWISE_BY_LIBYAML = re.compile(r"[\t\ufeff]|!(?<!\w!)(?!=)|[|>][-+\d]{0,2}#")
_PIECE_BYTES = 64 << 10
_LINE_WITH_BYTES_LEFT = re.compile("^.*[\udc80-\udcff].*", re.M)

logging.getLogger("bs4.dammit").disabled = True  # It reports an empty file as damaged.


def decode(raw: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with or without a byte order mark."""
    from bs4 import UnicodeDammit

    # The first that fits is taken. Latin-1 fits anything, so the library never goes on to guess by statistics.
    return UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), "cp1252", "latin-1"]).unicode_markup or ""


def decode_stream(stream: BufferedIOBase) -> Iterator[str]:
    """Text as it arrives, with plain line feeds. A stream cannot be judged whole, so `decode` gets it by the line."""
    encoding = json.detect_encoding(head := stream.read(4))
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape" if "utf-8" in encoding else "replace")
    lines = IncrementalNewlineDecoder(characters, translate=True)
    for raw in chain([head], iter(lambda: stream.read1(_PIECE_BYTES), b""), [b""]):
        text = lines.decode(raw, final=not raw)
        if not text.isascii():
            text = _LINE_WITH_BYTES_LEFT.sub(lambda line: decode(line[0].encode(errors="surrogateescape")), text)
        yield text


def read_text(path: Path) -> str:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _fix(text: str, line: int) -> str:
    """Parsers name the token that they met, which is seldom the cause."""
    near = "\n".join(text.split("\n")[max(0, line - 2) : line])
    return next((f". {fix}" for pattern, fix in _SLIPS.items() if re.search(pattern, near, re.M)), "")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}: not valid TOML: {error}{_fix(text, int(line[1])) if line else ''}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """`first_line` is where the text begins in its file."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{path}:{first_line + error.lineno - 1}:{error.colno}"
        raise InputError(f"{place}: not valid JSON: {error.msg}{_fix(text, error.lineno)}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def dotted(keys: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")


def cause_of(error: ErrorDetails) -> str:
    if error.get("ctx", {}).get("pattern") == r"\S":
        return "this must not be blank"
    return _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ")


def validate(model: type[M], data: Any, place: Callable[[KeyPath], str], context: Any = None) -> M:
    """Build a model, or raise one line for each mistake. `place` says where a key is written."""
    try:
        return model.model_validate(data, context=context)
    except RecursionError:
        raise InputError(f"{place(())}: nested too deeply") from None
    except ValidationError as invalid:
        lines = [f"{place(error['loc'])}: {cause_of(error)}" for error in invalid.errors()]
        raise InputError("\n".join(lines)) from None


def in_file(path: Path | str) -> Callable[[KeyPath], str]:
    return lambda keys: f"{path}: {dotted(keys)}" if keys else str(path)


def read_stored(model: type[M], path: Path) -> M:
    """A JSON file that alertbed wrote."""
    data = read_json(path)
    if isinstance(data, dict) and data.get("format", 1) != 1:
        raise InputError(f"{path}: format {data['format']} is newer than this alertbed reads. Upgrade it.")
    return validate(model, data, in_file(path))


class _Loader(yaml.SafeLoader):
    """Keeps what was typed: `1.10`, `0644`, `no` and dates stay text, and no key is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_faithfully(self, node: yaml.ScalarNode) -> Any:
        if node.value.lower() in ("true", "false"):
            return node.value.lower() == "true"
        for number in (int, float):
            with suppress(ValueError):
                if str(number(node.value)) == node.value:
                    return number(node.value)
        return node.value


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_faithfully)


if yaml.__with_libyaml__:

    class _QuickComposer(Composer, yaml.CSafeLoader):
        """libyaml's parser is several times as fast. Its composer is not used, as deep nesting crashes that."""

        def __init__(self, text: str) -> None:
            yaml.CSafeLoader.__init__(self, text)
            Composer.__init__(self)


def _compose(text: str) -> yaml.Node | None:
    """PyYAML's own parser has the last word on mistakes, which it explains better, and where the two disagree."""
    if yaml.__with_libyaml__ and not _READ_OTHERWISE_BY_LIBYAML.search(text):
        with suppress(yaml.YAMLError):
            return _QuickComposer(text).get_single_node()
    return yaml.SafeLoader(text).get_single_node()


def check_aliases(root: yaml.Node | None, path: Path) -> None:
    """A few lines of YAML aliases can stand for billions of values."""

    @cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(size(key) + size(value) for key, value in node.value)
        return 1 + sum(map(size, node.value)) if isinstance(node, yaml.SequenceNode) else 1

    if root and size(root) - size.cache_info().currsize > _MOST_REPEATED_VALUES:
        line = root.start_mark.line + 1
        raise InputError(f"{path}:{line}: this document's aliases repeat more than {_MOST_REPEATED_VALUES:,} values")


@dataclass(frozen=True)
class YamlFile:
    path: Path
    data: Any
    root: yaml.Node | None

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        text = read_text(path)
        try:
            check_aliases(root := _compose(text), path)
            return cls(path, _Loader("").construct_document(root) if root else {}, root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}:{line}: not valid YAML: {error.problem}{_fix(text, line)}") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None

    def place(self, keys: KeyPath) -> str:
        node, line = self.root, 0
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                entries = {str(name.value): (name, value) for name, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                entries = {str(index): (item, item) for index, item in enumerate(node.value)}
            else:
                break
            if str(key) not in entries:
                break
            name, node = entries[str(key)]
            line = name.start_mark.line
        return in_file(f"{self.path}:{line + 1}")(keys)

    def load(self, model: type[M], context: Any = None) -> M:
        return validate(model, self.data, self.place, context)
