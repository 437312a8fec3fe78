"""Everything that a case can show an investigator, read once for all the checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from alertbed.cases.case import ALERT_FILE, CASSETTE_FILE, Case
from alertbed.cases.formats.holmes.investigations import REQUEST_FILE
from alertbed.cases.recordings import Recording, cassette_of, mock_files_of, snapshot_of
from alertbed.cases.telltales import Telltales
from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.alerts import Alert
from alertbed_core.files import KeyPath, YamlFile, dotted
from alertbed_core.kube.api import Object, Resource, dig
from alertbed_core.mocks import Mock
from alertbed_core.reports import ToolCall
from alertbed_core.settings import Settings
from alertbed_core.workloads import ObjectRef

SNAPSHOT_FOLDER = "snapshot"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# Events, and definitions that list every possible trouble by design.
NOT_AUTHORED = ("Event", "CustomResourceDefinition", "APIService")

Keys = tuple[str | int, ...]

_TIMESTAMP = re.compile(r"^\d{4}-\S+Z ", re.M)
# Any short number can be found in one of these, by chance.
_BOOKKEEPING = re.compile(r"uid|resourceVersion|\w*(?:Time|Timestamp|ID|At)")


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Each scalar of a JSON value as text, with the keys that lead to it."""
    waiting = [(keys, value)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [((*keys, key), item) for key, item in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [((*keys, at), value[at]) for at in reversed(range(len(value)))]
        elif value is not None:
            yield keys, str(value)


@dataclass
class Recorded:
    """One object of the snapshot."""

    resource: Resource
    body: Object
    cells: list[Any]

    @cached_property
    def ref(self) -> ObjectRef:
        metadata = dig(self.body, "metadata", {})
        return ObjectRef(self.resource.kind, metadata.get("namespace", ""), metadata.get("name", ""))

    @cached_property
    def leaves(self) -> list[tuple[Keys, str]]:
        return list(leaves(self.body))

    def place(self, keys: KeyPath = ()) -> str:
        return f"{self.ref} {dotted(keys)}".strip()


class Passage(NamedTuple):
    file: str
    place: str
    text: str


@dataclass
class Evidence:
    case: Case
    settings: Settings
    telltales: Telltales
    recording: Recording | None = None  # None: the case has no alert.
    snapshot: Snapshot | None = None
    objects: list[Recorded] = field(default_factory=list)
    recorded_kinds: set[str] = field(default_factory=set)
    logs: list[Passage] = field(default_factory=list)
    metric_names: list[str] = field(default_factory=list)
    metric_labels: list[dict[str, str]] = field(default_factory=list)
    answers: list[tuple[ToolCall | Mock, Passage]] = field(default_factory=list)  # Of a cassette, and mock files.
    has_recording: bool = False

    def read(self) -> None:
        """Raises what `run` would. What was read by then stays."""
        if (self.case.folder / ALERT_FILE).exists() or not self.case.file.match:
            self.recording = Recording.read(self.case, live=True, prefer_cassette=False)
        if cassette := cassette_of(self.case):
            file, calls = self.path(CASSETTE_FILE), enumerate(cassette.tape.calls)
            self.answers = [(call, Passage(file, f"tape.calls[{at}].output", call.output)) for at, call in calls]
        if snapshot := snapshot_of(self.case):
            snapshot.check()
            self._read_snapshot(snapshot)
            self.snapshot = snapshot
        self.answers += [(one.mock, Passage(str(one.path), "", one.mock.output)) for one in mock_files_of(self.case)]
        self.has_recording = bool(snapshot or cassette or self.answers)

    def _read_snapshot(self, snapshot: Snapshot) -> None:
        for resource in snapshot.index.resources:
            if resource.name not in snapshot.index.not_recorded:
                self.recorded_kinds.add(resource.kind.lower())
                self.objects += [Recorded(resource, row.object, row.cells) for row in snapshot.table(resource).rows]
        # What somebody wrote comes before what was derived from it, as a finding shows the first place.
        self.objects.sort(key=lambda found: (found.ref.kind == "Event", "ownerReferences" in found.body["metadata"]))
        folder = self.path(SNAPSHOT_FOLDER)
        self.logs = [Passage(folder, f"log {name}", _TIMESTAMP.sub("", text)) for name, text in snapshot.logs()]
        for stream in snapshot.log_streams.streams if snapshot.log_streams else ():
            text = "\n".join([*stream.labels.values(), *(line for _, line in stream.lines)])
            self.logs.append(Passage(folder, f"log stream {stream.labels}", text))
        if metrics := snapshot.metrics:
            self.metric_names, self.metric_labels = metrics.names, metrics.label_sets

    def path(self, name: str | Path) -> str:
        return str(self.case.folder / name)

    def key_place(self, *keys: str | int) -> tuple[str, str]:
        """The file and line, and the key, of something in the case's file."""
        place = YamlFile.read(self.case.path).place(keys)
        return place.removesuffix(f": {dotted(keys)}"), dotted(keys)

    @cached_property
    def shown_alerts(self) -> list[tuple[int, Alert]]:
        """Those of the graded incident, each with its position. A cascade's others go to other investigations."""
        if not self.recording or self.case.request.question:
            return []
        shown = {alert.id for alert in self.recording.graded_incident(self.settings).alerts}
        return [(at, alert) for at, alert in enumerate(self.recording.body.alerts) if alert.id in shown]

    def alert_place(self, at: int, *keys: str) -> tuple[str, str]:
        if self.case.alert:  # It was made of the request.
            return self.path(REQUEST_FILE), ""
        return self.path(ALERT_FILE), dotted(["alerts", at, *keys])

    @property
    def outputs(self) -> list[Passage]:
        return [output for _, output in self.answers]

    @cached_property
    def passages(self) -> list[Passage]:
        """All that was recorded, as text."""
        folder = self.path(SNAPSHOT_FOLDER)
        objects = [Passage(folder, found.place(), _as_text(found)) for found in self.objects]
        alerts = [
            Passage(*self.alert_place(at), "\n".join([*a.labels.values(), *a.annotations.values()]))
            for at, a in self.shown_alerts
        ]
        values = {value for labels in self.metric_labels for value in labels.values()}
        metrics = Passage(folder, "metrics", " ;\n".join([*self.metric_names, *values]))
        return [*objects, *alerts, *self.logs, *self.outputs, metrics]


def _as_text(found: Recorded) -> str:
    fields = (f"{keys[-1]}: {text}" for keys, text in found.leaves if not _BOOKKEEPING.fullmatch(str(keys[-1])))
    branches = {str(key) for keys, _ in found.leaves for key in keys if isinstance(key, str)}
    return " ;\n".join([*fields, *branches, *map(str, found.cells)])
