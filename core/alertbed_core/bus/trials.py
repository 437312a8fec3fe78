"""The two halves of a trial, which its sender stores before it sends the alert."""

from datetime import datetime

from pydantic import Field

from alertbed_core.cassettes import Tape
from alertbed_core.contract import Contract
from alertbed_core.mocks import Mocks
from alertbed_core.problem import Request
from alertbed_core.schema import Data, Versioned
from alertbed_core.toolsets import Runbook


class ClusterAccess(Data):
    server: str
    token: str = Field(repr=False)
    certificate_authority: str  # PEM
    prometheus: str | None = Field(default=None, repr=False)  # A snapshot's metrics. The URL holds the token.
    loki: str | None = Field(default=None, repr=False)  # Its log streams, likewise.
    # The same API without TLS, for our own client on loopback: a handshake costs more than a trial's requests.
    plain_server: str | None = None
    discovery_digest: str | None = None  # Equal for snapshots that list the same kinds, so a worker asks only once.


class TrialBrief(Versioned):
    """The worker's half of a trial."""

    cluster: ClusterAccess | None = None
    clock: datetime
    request: Request = Field(default_factory=Request)
    contract: Contract
    investigator: str
    model: str | None = None
    live: bool = False  # Read the cluster that the worker was started with.
    prometheus: str | None = Field(default=None, repr=False)  # Wins over the settings' and the snapshot's.
    tape: Tape | None = None
    mocks: Mocks | None = None
    record: bool = False
    runbooks: list[Runbook] | None = None  # None: the built-in ones.
    # The key of a TrialSetup that the worker was started with, so that no message can make it run a command.
    toolsets: str | None = None


class TrialCase(Versioned):
    """The grader's half of a trial."""

    case: str
    alert: str  # The alert whose incident is graded.
