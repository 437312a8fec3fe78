"""Everything that is stored in NATS, in the order in which an alert meets it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from alertbed_core.alerts import Alert
from alertbed_core.cassettes import Tape
from alertbed_core.contract import Contract
from alertbed_core.problem import Incident
from alertbed_core.reports import Report, Usage
from alertbed_core.schema import Data, Versioned, now
from alertbed_core.verdicts import Verdict
from alertbed_core.workloads import Subject


class Delivery(Versioned):
    """A webhook body, as it arrived."""

    id: str
    received_at: datetime
    body: str


class Rejection(Data):
    position: int
    reason: str
    alert: str  # As JSON.


class Receipt(Versioned):
    """What a delivery held, by alert id. It is written once all of that is filed."""

    delivery: str
    received_at: datetime
    firing: list[str] = []
    resolved: list[str] = []
    ignored: list[str] = []  # Also listed as firing or resolved.
    rejected: list[Rejection] = []


class FiledAlert(Versioned):
    """Created once, so that an alert belongs to one incident for good."""

    incident: str
    alert: Alert


class OpenIncident(Versioned):
    """The incident that a grouping key's new alerts join."""

    incident: str


class IncidentState(Versioned):
    """An incident while it gathers alerts. It changes only by compare-and-set."""

    id: str
    group: str
    subject: Subject
    trial: str | None = None
    due_at: datetime
    updated_at: datetime = Field(default_factory=now)
    # These two go by the alerts' own times, so that a faster replay finds the same incidents.
    began_at: datetime
    last_resolved_at: datetime | None = None
    # "resolved_early" is an alert that resolved before the investigation began.
    members: dict[str, Literal["firing", "resolved", "resolved_early"]] = {}
    # Rises when a worker finds nothing firing, so that a later alert gets a ticket of its own.
    round: int = 0
    started_at: datetime | None = None
    attempts: int = 0
    last_error: str = ""
    spent: Usage = Field(default_factory=Usage)  # By attempts that gave no report.

    @property
    def is_firing(self) -> bool:
        return "firing" in self.members.values()


class Ticket(Versioned):
    """Asks a worker to investigate an incident."""

    incident: str
    round: int

    @property
    def key(self) -> str:
        return f"{self.incident}-{self.round}"


class DeadLetter(Versioned):
    incident: str
    reason: str


class FiledReport(Versioned):
    incident: Incident
    trial: str | None = None
    contract: Contract
    report: Report
    tape: Tape | None = None  # When the trial asked for a recording.
    filed_at: datetime = Field(default_factory=now)


class FiledVerdict(Versioned):
    incident: str
    title: str
    trial: str | None = None  # Set only on the one verdict that decides a trial.
    verdict: Verdict
    filed_at: datetime = Field(default_factory=now)


class Spending(Versioned):
    """What all workers have paid for models lately."""

    dollars_by_minute: dict[int, float] = {}  # Minutes since 1970.


class ArmedCases(Versioned):
    """Cases chosen among their twins, the latest first."""

    folders: list[str] = []  # As `arm` saw them. The grader may have them mounted elsewhere.
