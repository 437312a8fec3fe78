"""What a case's folder holds for the investigator: the alert, the evidence and its tools."""

import json
import os
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from alertbed.cases.case import ALERT_FILE, CASSETTE_FILE, Case
from alertbed.cases.formats.holmes.mock_files import MockFile, offers, read_mock_files
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.alerts import Alert
from alertbed_core.cassettes import Cassette
from alertbed_core.errors import InputError
from alertbed_core.files import parse_json, read_stored, read_text
from alertbed_core.matchers import matches
from alertbed_core.mocks import Mocks
from alertbed_core.problem import Incident
from alertbed_core.reports import ToolCall
from alertbed_core.schema import now
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Runbook, Toolsets, read_toolsets
from alertbed_receiver.bodies import Body, NotAlertsError, parse_body
from alertbed_receiver.placement import Folding

Evidence = Literal["snapshot", "cassette", "mock", "live", "no"]


def snapshot_of(case: Case) -> Snapshot | None:
    return Snapshot(case.folder / "snapshot") if (case.folder / "snapshot").exists() else None


def cassette_of(case: Case) -> Cassette | None:
    path = case.folder / CASSETTE_FILE
    return read_stored(Cassette, path) if path.exists() else None


def toolsets_of(case: Case) -> Toolsets:
    path = case.folder / case.toolsets_file
    return read_toolsets(path) if path.exists() else {}


def mock_files_of(case: Case) -> list[MockFile]:
    return read_mock_files(case.folder, toolsets_of(case), case.file.include_files) if case.has_own_folder else []


def has_recording(case: Case) -> bool:
    return any((case.folder / name).exists() for name in ("snapshot", CASSETTE_FILE)) or bool(mock_files_of(case))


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
    """Any form that the receiver takes, or one alert by itself, but with no alert set aside."""
    data = parse_json(text, path)
    is_one_alert = isinstance(data, dict) and "labels" in data and "alerts" not in data
    try:
        body = parse_body(json.dumps([data] if is_one_alert else data), now())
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
        return case.runbooks or None
    return case.runbooks + [
        Runbook(
            id=entry.id or Path(entry.file).name,
            description=entry.description,
            text=read_text(case.folder / entry.file),
        )
        for entry in case.file.runbooks.catalog
    ]


def _mocks(case: Case, files: list[MockFile], toolsets: Toolsets, *, by_default: bool) -> Mocks | None:
    policies = case.file.mock_overrides.items()
    overrides = {name: policy == "always_mock" for name, policy in policies if policy != "inherit"}
    if not (by_default or any(overrides.values())):
        return None
    mocks = Mocks(by_default=by_default, overrides=overrides)
    switched_off = {name for name, spec in toolsets.items() if not spec.enabled}
    used = [file for file in files if mocks.covers(file.mock.toolset) and file.mock.toolset not in switched_off]
    mocks.tools, mocks.answers = offers(used), [file.mock for file in used]
    return mocks


@dataclass(frozen=True)
class Recording:
    body: Body
    match: dict[str, str] | None = None
    snapshot: Snapshot | None = None
    cassette: Cassette | None = None
    runbooks: list[Runbook] | None = None
    toolsets: Toolsets = field(default_factory=dict)
    prometheus: str | None = None
    mocks: Mocks | None = None
    live: bool = False

    @cached_property
    def graded(self) -> Alert:
        """Where one fault raises several incidents, `match` says which is graded."""
        firing = [alert for alert in self.body.alerts if alert.status == "firing"]
        return next((alert for alert in firing if matches(self.match or {}, alert.labels)), firing[0])

    def graded_incident(self, settings: Settings, incident_id: str = "") -> Incident:
        """The graded alert, with those that the receiver files with it. Nobody would read a cascade's other reports."""
        placed = list(Folding(settings).place(self.body))
        graded = next(place for alert, place in placed if alert.id == self.graded.id)
        alerts = [alert for alert, place in placed if place.key == graded.key]
        return Incident(id=incident_id, subject=graded.subject, alerts=alerts)

    @property
    def evidence(self) -> Evidence:
        if self.live:
            return "live"
        return "snapshot" if self.snapshot else "cassette" if self.cassette else "mock" if self.mocks else "no"

    @property
    def clock(self) -> datetime:
        """On replay, "now" is the time of the recording."""
        if self.snapshot:
            return self.snapshot.index.recorded_at
        return self.cassette.clock if self.cassette else self.graded.starts_at

    @classmethod
    def read(cls, case: Case, *, live: bool, prefer_cassette: bool, awaits_alert: bool = False) -> "Recording":
        """It replays the first that the case has of a snapshot, a cassette and mocks, or mocks if it insists."""
        if awaits_alert or case.alert:
            body = Body("", [case.alert] if case.alert else [])
        else:
            body = _read_body(case.folder / ALERT_FILE)
        files, toolsets, insists = mock_files_of(case), toolsets_of(case), case.file.mock_policy == "always_mock"
        replays = not live and (prefer_cassette or not (files and insists))
        snapshot = snapshot_of(case) if replays and not prefer_cassette else None
        cassette = None if not replays or snapshot else cassette_of(case)
        if snapshot:
            snapshot.check()
        if prefer_cassette and not cassette:
            raise InputError(f"{case.folder}: there is no {CASSETTE_FILE}. Make one with `alertbed run --record`.")
        mocks = _mocks(case, files, toolsets, by_default=bool(files or insists) and not (live or snapshot or cassette))
        return cls(body, case.file.match, snapshot, cassette, _runbooks(case), toolsets, mocks=mocks, live=live)
