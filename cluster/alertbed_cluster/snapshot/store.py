"""The snapshot folder. docs/cases.md describes its format."""

import json
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from pydantic import Field

from alertbed_core.files import read_stored, read_text
from alertbed_core.kube.api import Object, Resource, Table
from alertbed_core.schema import Data, Versioned

INDEX_FILE = "snapshot.json"


class LogRefusal(Data):
    """What the cluster answered instead of a log."""

    code: int
    message: str


class Index(Versioned):
    recorded_at: datetime
    recorded_by: str
    server_version: Object
    namespaces: list[str] | None = None  # None: all of them.
    not_recorded: dict[str, str] = {}  # Resource name to the reason.
    empty: list[str] = []  # Resources that were recorded, and had no objects.
    log_refusals: dict[str, LogRefusal] = {}
    logs_cut_short: list[str] = []
    resources: list[Resource] = Field(min_length=1)


def log_name(namespace: str, pod: str, container: str, previous: bool) -> str:
    parts = [quote(part, safe="") for part in (namespace, pod, container)]
    return "_".join(parts) + (".previous" if previous else "")


def _table_file(folder: Path, resource: Resource) -> Path:
    return folder / "objects" / f"{quote(resource.name, safe='')}.json"


def _log_file(folder: Path, name: str) -> Path:
    return folder / "logs" / f"{name}.txt"  # Many .gitignore files hold *.log.


class Snapshot:
    """Reads each file when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tables: dict[str, Table] = {}

    @cached_property
    def index(self) -> Index:
        return read_stored(Index, self._folder / INDEX_FILE)

    def check(self) -> None:
        """Raises if a file is missing or damaged, which would otherwise be held against an investigator."""
        for resource in self.index.resources:
            if resource.name not in self.index.not_recorded:
                self.table(resource)

    def table(self, resource: Resource) -> Table:
        if resource.name not in self._tables:
            path = _table_file(self._folder, resource)
            empty = resource.name in self.index.empty
            self._tables[resource.name] = Table() if empty else read_stored(Table, path)
        return self._tables[resource.name]

    def log(self, name: str) -> str | None:
        """With a timestamp before each line. None where it was not recorded."""
        path = _log_file(self._folder, name)
        return read_text(path) if path.is_file() else None


def write_snapshot(folder: Path, index: Index, tables: dict[str, Table], logs: dict[str, str]) -> None:
    for name in ("objects", "logs"):
        (folder / name).mkdir(parents=True)
    for resource in index.resources:
        if table := tables.get(resource.name):
            _write_json(_table_file(folder, resource), table.model_dump(exclude={"truncated"}))
    for name, text in logs.items():
        # A bare carriage return would read back as the start of a line that has no timestamp.
        _log_file(folder, name).write_text(text.replace("\r", ""), encoding="utf-8")
    _write_json(folder / INDEX_FILE, index.model_dump(mode="json"))


def _write_json(path: Path, data: Object) -> None:
    """One list item on each line: small, and still readable in a diff."""

    def lines(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in value) + "\n]"
        return json.dumps(value)

    body = ",\n".join(f"{json.dumps(key)}: {lines(value)}" for key, value in data.items())
    path.write_text(f"{{\n{body}\n}}\n", encoding="utf-8")
