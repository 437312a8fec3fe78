"""Reads the mock files of every generation: with a result line, with a header alone, or with only a file name."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from alertbed.cases.formats.holmes.known_tools import KNOWN_TOOLS, TOOL_PREFIXES, KnownTool, toolset_of
from alertbed_core.errors import InputError
from alertbed_core.files import in_file, parse_json, read_text, validate
from alertbed_core.mocks import WILDCARD, Mock, squeezed
from alertbed_core.reports import ToolOffer, ToolStatus
from alertbed_core.schema import Data, Versioned
from alertbed_core.toolsets import Toolsets

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_RESULT_KEYS = {"status", "error", "return_code", "data", "url", "invocation", "params", "icon_url"}


class Extras(Versioned):
    """What our own recordings add to the header."""

    offer: ToolOffer
    status: ToolStatus
    data: Any = None


class Header(Data):
    toolset_name: str | None = None
    tool_name: str
    match_params: dict[str, Any] | None = None
    params: dict[str, Any] | None = None  # A slip for match_params.
    alertbed: Extras | None = None


class _Result(Data):
    status: Literal["success", "error", "no_data", "approval_required"] = "success"
    error: str | None = None
    data: Any = None
    params: dict[str, Any] | None = None


@dataclass
class MockFile:
    path: Path
    mock: Mock
    has_header: bool = True
    offer: ToolOffer | None = None
    called_with: dict[str, Any] = field(default_factory=dict)


def toolsets_by_tool(toolsets: Toolsets) -> dict[str, str]:
    return {tool.name: name for name, spec in toolsets.items() for tool in spec.tools}


def _split_result(path: Path, text: str) -> tuple[_Result, str]:
    """In the oldest files the body begins at once, and its first line may well be a JSON log."""
    line, _, body = text.partition("\n")
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        if re.match(r'\{\s*"schema_version"\s*:\s*"robusta', line):
            parse_json(line, path, first_line=2)
        return _Result(), text
    if not isinstance(found, dict) or "status" not in found:
        return _Result(), text
    if str(found.get("schema_version")).startswith("robusta"):
        return validate(_Result, found, in_file(f"{path}:2")), body
    # Prometheus answers with a status and data too, but then nothing follows.
    is_result = found.keys() <= _RESULT_KEYS | {"schema_version"} and (body.strip() or found.get("data") is None)
    if is_result and found["status"] in ("success", "error", "no_data", "approval_required"):
        return validate(_Result, found, in_file(f"{path}:2")), body
    return _Result(), text


def _with_header(path: Path, line: str, rest: str) -> MockFile:
    header = validate(Header, parse_json(line, path), in_file(f"{path}:1"))
    result, body = _split_result(path, rest)
    if not body and result.data is not None:
        body = result.data if isinstance(result.data, str) else json.dumps(result.data)
    failed, extras = result.status in ("error", "approval_required"), header.alertbed
    output = "\n".join(filter(None, (result.error, body))) if failed or not body else body
    mock = Mock(
        toolset=header.toolset_name or toolset_of(header.tool_name),
        tool=header.tool_name,
        arguments=(header.match_params if "match_params" in header.model_fields_set else header.params) or {},
        takes_more=not extras,  # Or a pod's log would also answer for its previous one.
        status=extras.status if extras else "error" if failed else "ok",
        output=output or ("The tool failed." if failed else "The tool found nothing."),
        data=extras.data if extras else None,
    )
    return MockFile(path, mock, offer=extras.offer if extras else None, called_with=result.params or {})


def _by_name(path: Path, text: str, toolsets: dict[str, str]) -> MockFile | None:
    named = [tool for tool in (*KNOWN_TOOLS, *toolsets) if f"{path.stem}_".startswith(f"{tool}_")]
    if not named and not (path.stem.startswith(TOOL_PREFIXES) and re.fullmatch(r"[\w-]{1,64}", path.stem, re.A)):
        return None
    tool = max(named, key=len, default=path.stem)
    words = [word for word in re.sub(r"_\d$", "", path.stem.removeprefix(tool)).split("_") if squeezed(word)]
    mock = Mock(toolset=toolsets.get(tool) or toolset_of(tool), tool=tool, words=words, output=text)
    return MockFile(path, mock, has_header=False)


def read_mock_files(folder: Path, toolsets: Toolsets, apart_from: Collection[str] = ()) -> list[MockFile]:
    found: list[MockFile] = []
    unheaded: dict[Path, str] = {}
    for path in sorted(folder.glob("[!.]*.txt")):
        if not path.is_file() or path.name in {Path(name).name for name in apart_from}:
            continue
        text = read_text(path)
        line, _, rest = text.lstrip("\n").partition("\n")
        if not (line.lstrip().startswith("{") and '"tool_name"' in line):
            unheaded[path] = text
        elif rest.strip():
            found.append(_with_header(path, line, rest))
    known = {file.mock.tool: file.mock.toolset for file in found} | toolsets_by_tool(toolsets)
    found += filter(None, (_by_name(path, text, known) for path, text in unheaded.items() if text.strip()))
    files_for = Counter(file.mock.tool for file in found)
    for mock in (file.mock for file in found if files_for[file.mock.tool] == 1):
        # With nothing to tell apart, a word like "crashing" is a remark, and no call would ever hold it.
        mock.words = [word for word in mock.words if squeezed(word) in squeezed(mock.output)]
    if clash := next((f for f in found if not re.fullmatch(r"[\w.-]{1,64}", f.mock.tool, re.A)), None):
        raise InputError(f"{clash.path}:1: tool_name: {clash.mock.tool!r} is not a name that a model can call")
    return found


def _schema_of(values: Iterable[Any]) -> dict[str, Any]:
    kinds = Counter(_JSON_TYPES.get(type(value), "string") for value in values if value not in (None, WILDCARD))
    kind = kinds.most_common(1)[0][0] if kinds else "string"
    return {"type": kind} | ({"items": {}} if kind == "array" else {})


def _inferred_offer(tool: str, files: list[MockFile]) -> ToolOffer:
    """The values stay out of it: they would show the way."""
    known = KNOWN_TOOLS.get(tool, KnownTool(""))
    calls = [file.called_with | file.mock.arguments for file in files]
    names = [name for call in calls for name in call]
    if not names or not all(file.has_header for file in files):
        names += known.parameters.split() or (["query"] if any(file.mock.words for file in files) else [])
    properties = {name: _schema_of(call.get(name) for call in calls) for name in names}
    required = [name for name in properties if all(f.mock.arguments.get(name) not in (None, WILDCARD) for f in files)]
    description = known.description or f"{tool.replace('_', ' ').capitalize()}."
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolOffer(name=tool, description=description, parameters=schema)


def offers(files: list[MockFile]) -> list[ToolOffer]:
    recorded = {file.mock.tool: file.offer for file in files if file.offer}
    return [
        recorded.get(tool) or _inferred_offer(tool, [file for file in files if file.mock.tool == tool])
        for tool in dict.fromkeys(file.mock.tool for file in files)
    ]
