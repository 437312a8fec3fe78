"""The snapshot folder. docs/snapshots.md describes its format."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import from_json

from alertbed_cluster.snapshot.log_streams import LogStreams
from alertbed_cluster.snapshot.series import Metrics
from alertbed_core.alerts import digest
from alertbed_core.errors import InputError
from alertbed_core.files import decode, in_file, parse_json, read_stored, read_text, validate
from alertbed_core.kube.api import Object, Resource, Table
from alertbed_core.schema import Data, Versioned

M = TypeVar("M", bound=BaseModel)
# Field values, like {"spec.nodeName": "node-1"}. Every object that had them is recorded.
Slice = dict[str, str]

INDEX_FILE = "snapshot.json"
_DISCOVERY_FILE = "discovery.json"
_METRICS_FILE = "metrics.json"
_LOG_STREAMS_FILE = "log-streams.json"
_COMPRESS_ABOVE = 8 << 10


class LogRefusal(Data):
    """What the cluster answered instead of a log."""

    code: int
    message: str


class Index(Versioned):
    recorded_at: datetime
    recorded_by: str
    server_version: Object = {}
    namespaces: list[str] | None = None  # None: all of them.
    not_recorded: dict[str, str] = {}  # Resource name to the reason.
    slices: dict[str, list[Slice]] = {}  # For resources whose extent is not simply `namespaces`.
    empty: list[str] = []  # Resources that were recorded, and had no objects.
    log_refusals: dict[str, LogRefusal] = {}
    logs_cut_short: list[str] = []
    logs_not_recorded: dict[str, str] = {}  # Log name to the reason.
    has_metrics: bool = False
    has_log_streams: bool = False
    resources: list[Resource] = []  # Empty: no cluster is recorded.

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if not (self.resources or self.has_metrics):
            raise ValueError("resources: a snapshot without metrics must list at least one kind")
        return self

    def extent(self, resource: Resource) -> list[Slice]:
        """What is recorded of a resource. An empty slice stands for all of it."""
        if resource.name in self.not_recorded:
            return []
        if resource.name in self.slices:
            return self.slices[resource.name]
        if resource.namespaced and self.namespaces is not None:
            return [{"metadata.namespace": namespace} for namespace in self.namespaces]
        return [{}]


class _Discovery(Data):
    listings: list[Object]


class _RowOutline(Data):
    cells: list[Any]
    object: Data  # Any object. Its fields are skipped, which is quicker than reading them.


class _TableOutline(Data):
    columns: list[Data] = []
    rows: list[_RowOutline] = []
    truncated: bool = False


def log_name(namespace: str, pod: str, container: str, previous: bool) -> str:
    parts = [quote(part, safe="") for part in (namespace, pod, container)]
    return "_".join(parts) + (".previous" if previous else "")


def _table_file(folder: Path, resource: str) -> Path:
    return folder / f"objects/{quote(resource, safe='')}.json"


def _log_file(folder: Path, name: str) -> Path:
    # Many .gitignore files hold *.log. A file's name has at most 255 bytes, and a pod's alone may have 253.
    short = name if len(name) <= 240 else f"{name[:230]}-{zlib.crc32(name.encode()):08x}"
    return folder / "logs" / f"{short}.txt"


def _compressed(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")


def _exists(path: Path) -> bool:
    return path.is_file() or _compressed(path).is_file()


def _stored_as(path: Path) -> Path:
    return path if path.is_file() or not (compressed := _compressed(path)).is_file() else compressed


def _bytes_of(path: Path) -> bytes:
    stored = _stored_as(path)
    try:
        return stored.read_bytes() if stored == path else gzip.decompress(stored.read_bytes())
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"cannot be decompressed: {error}"
        raise InputError(f"{stored}: {cause}") from None


def _read(path: Path) -> str:
    return read_text(path) if _stored_as(path) == path else decode(_bytes_of(path))


def _load(model: type[M], path: Path) -> M:
    with suppress(ValueError):  # This parser shares equal strings, which are most of a table. The other tells more.
        return model.model_validate(from_json(_bytes_of(path)))
    return validate(model, parse_json(_read(path), _stored_as(path)), in_file(_stored_as(path)))


class Snapshot:
    """Reads each file when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tables: dict[str, Table] = {}

    @cached_property
    def index(self) -> Index:
        return read_stored(Index, self._folder / INDEX_FILE)

    @cached_property
    def resources(self) -> dict[str, Resource]:
        return {resource.name: resource for resource in self.index.resources}

    @cached_property
    def discovery(self) -> list[Object]:
        """An APIResourceList for each group version."""
        if _exists(path := self._folder / _DISCOVERY_FILE):
            return _load(_Discovery, path).listings
        listings: dict[str, list[Object]] = {}
        for resource in self.index.resources:
            names = {"name": resource.plural, "singularName": resource.kind.lower(), "kind": resource.kind}
            aliases = {"shortNames": resource.short_names, "categories": resource.categories}
            entry = {**names, **aliases, "namespaced": resource.namespaced, "verbs": ["get", "list"]}
            listings.setdefault(resource.api_version, []).append(entry)
        return [{"groupVersion": version, "resources": entries} for version, entries in listings.items()]

    @cached_property
    def discovery_digest(self) -> str:
        return digest(self.discovery)

    @cached_property
    def metrics(self) -> Metrics | None:
        return _load(Metrics, self._folder / _METRICS_FILE) if self.index.has_metrics else None

    @cached_property
    def log_streams(self) -> LogStreams | None:
        return _load(LogStreams, self._folder / _LOG_STREAMS_FILE) if self.index.has_log_streams else None

    def check(self) -> None:
        """Raises if a file is missing or damaged, which would otherwise be held against an investigator."""
        _ = self.discovery
        # These are not kept, as a run checks all its cases before the first trial.
        if self.index.has_metrics:
            _load(Metrics, self._folder / _METRICS_FILE)
        if self.index.has_log_streams:
            _load(LogStreams, self._folder / _LOG_STREAMS_FILE)
        for name, resource in self.resources.items():
            if name not in self.index.not_recorded and name not in self.index.empty:
                try:
                    _TableOutline.model_validate_json(_bytes_of(_table_file(self._folder, name)))
                except ValidationError:
                    self.table(resource)  # Its error names the place and the cause.

    def unload(self) -> None:
        """Frees the objects that were read. They are read again if they are asked for."""
        self._tables.clear()

    def table(self, resource: Resource) -> Table:
        if (table := self._tables.get(resource.name)) is None:
            table = (
                Table() if resource.name in self.index.empty else _load(Table, _table_file(self._folder, resource.name))
            )
            self._tables[resource.name] = table
        return table

    def log(self, name: str) -> str | None:
        """With a timestamp before each line. None where it was not recorded."""
        path = _log_file(self._folder, name)
        return _read(path) if _exists(path) else None

    def objects(self) -> Iterator[Object]:
        """Every object of every kind, events included."""
        for resource in self.index.resources:
            if resource.name not in self.index.not_recorded:
                yield from self.table(resource).objects

    def logs(self) -> Iterator[tuple[str, str]]:
        """Every log's name and text."""
        for path in sorted((self._folder / "logs").glob("*.txt*")):
            plain = path.with_name(path.name.removesuffix(".gz"))
            yield plain.stem, _read(plain)


@dataclass
class Contents:
    """A snapshot that is not written yet."""

    index: Index
    discovery: list[Object]
    tables: dict[str, Table] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)
    metrics: Metrics | None = None
    log_streams: LogStreams | None = None

    def write(self, folder: Path) -> None:
        for name in ("objects", "logs"):
            (folder / name).mkdir(parents=True)
        for name, table in self.tables.items():
            _write(_table_file(folder, name), _as_lines(table.model_dump(exclude={"truncated"})))
        for name, text in self.logs.items():
            # A bare carriage return would read back as the start of a line that has no timestamp.
            _write(_log_file(folder, name), text.replace("\r", ""))
        _write(folder / _DISCOVERY_FILE, _as_lines({"listings": self.discovery}))
        if self.metrics:
            _write(folder / _METRICS_FILE, _as_lines(self.metrics.model_dump(mode="json")))
        if self.log_streams:
            _write(folder / _LOG_STREAMS_FILE, _as_lines(self.log_streams.model_dump()))
        index = {"format": self.index.format} | self.index.model_dump(mode="json", exclude_defaults=True)
        (folder / INDEX_FILE).write_text(_as_lines(index), encoding="utf-8")


def _write(path: Path, text: str) -> None:
    data = text.encode(errors="replace")
    if len(data) > _COMPRESS_ABOVE:
        _compressed(path).write_bytes(gzip.compress(data, mtime=0))
    else:
        path.write_bytes(data)


def _as_lines(data: Object) -> str:
    """One list item on each line: small, and still readable in a diff."""

    def lines(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in value) + "\n]"
        return json.dumps(value)

    body = ",\n".join(f"{json.dumps(key)}: {lines(value)}" for key, value in data.items())
    return f"{{\n{body}\n}}\n"
