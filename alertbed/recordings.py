"""What a case's folder holds for the investigator: the alert, the evidence and its tools."""

import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from alertbed.cases import Case
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.alerts import Alert
from alertbed_core.cassettes import Cassette
from alertbed_core.errors import InputError
from alertbed_core.files import parse_json, read_stored, read_text
from alertbed_core.matchers import matches
from alertbed_core.reports import ToolCall
from alertbed_core.schema import now
from alertbed_core.toolsets import Runbook, Toolsets, read_toolsets
from alertbed_receiver.bodies import Body, NotAlertsError, parse_body

CASSETTE_FILE = "cassette.json"


def snapshot_of(case: Case) -> Snapshot | None:
    return Snapshot(case.folder / "snapshot") if (case.folder / "snapshot").exists() else None


def cassette_of(case: Case) -> Cassette | None:
    path = case.folder / CASSETTE_FILE
    return read_stored(Cassette, path) if path.exists() else None


def toolsets_of(case: Case) -> Toolsets:
    path = case.folder / "toolsets.yaml"
    return read_toolsets(path) if path.exists() else {}


def save_cassette(case: Case, cassette: Cassette) -> None:
    draft = case.folder / f".{CASSETTE_FILE}.{os.getpid()}"
    try:
        draft.write_text(cassette.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(case.folder / CASSETTE_FILE)
    except OSError as error:
        raise InputError(f"{case.folder / CASSETTE_FILE}: {error.strerror}") from None


def save_trail(path: Path, calls: list[ToolCall]) -> None:
    try:
        path.write_text(json.dumps([call.model_dump(mode="json", exclude_none=True) for call in calls], indent=1))
    except OSError as error:
        raise InputError(f"{path}: cannot write the trail: {error.strerror}") from None


def parse_alerts(text: str, path: Path) -> Body:
    """Any form that the receiver takes, but with no alert set aside."""
    try:
        body = parse_body(json.dumps(parse_json(text, path)), now())
    except NotAlertsError as error:
        raise InputError(f"{path}: {error}") from None
    if body.rejected:
        raise InputError(f"{path}: {body.rejected[0].reason}")
    return body


def _read_body(path: Path) -> Body:
    body = parse_alerts(read_text(path), path)
    if not any(alert.status == "firing" for alert in body.alerts):
        raise InputError(f"{path}: no alert in it is firing, so nothing would be investigated")
    return body


def _runbooks(case: Case) -> list[Runbook] | None:
    if case.file.runbooks is None:
        return None
    return [
        Runbook(
            id=entry.id or Path(entry.file).name,
            description=entry.description,
            text=read_text(case.folder / entry.file),
        )
        for entry in case.file.runbooks.catalog
    ]


@dataclass(frozen=True)
class Recording:
    body: Body
    graded: Alert
    snapshot: Snapshot | None
    cassette: Cassette | None
    runbooks: list[Runbook] | None
    toolsets: Toolsets
    prometheus: str | None = None

    @property
    def clock(self) -> datetime:
        """On replay, "now" is the time of the recording."""
        if self.snapshot:
            return self.snapshot.index.recorded_at
        return self.cassette.clock if self.cassette else self.graded.starts_at

    @classmethod
    def read(cls, case: Case, *, live: bool, prefer_cassette: bool, body: Body | None = None) -> "Recording":
        """At most one of the snapshot and the cassette is set: the one to replay."""
        body = body or _read_body(case.folder / "alert.json")
        firing = [alert for alert in body.alerts if alert.status == "firing"]
        # Where one fault raises several incidents, `match` says which is graded.
        graded = next((alert for alert in firing if matches(case.file.match or {}, alert.labels)), firing[0])
        snapshot = None if live or prefer_cassette else snapshot_of(case)
        cassette = None if live or snapshot else cassette_of(case)
        if snapshot:
            snapshot.check()
        if prefer_cassette and not cassette:
            raise InputError(f"{case.folder}: there is no {CASSETTE_FILE}. Make one with `alertbed run --record`.")
        return cls(body, graded, snapshot, cassette, _runbooks(case), toolsets_of(case))
