"""The lines of an export. docs/replay.md describes them.

Each says what it is and which format it is in, so that exports can be joined, filtered and cut at any line.
"""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, NonNegativeInt

from alertbed_core.schema import Data
from alertbed_core.verdicts import Outcome

FORMAT = 1

# These become the names of folders.
_Name = Annotated[str, Field(pattern=r"^[0-9a-z]{1,64}$")]


class Line(Data):
    format: Literal[1] = 1


class BodyLine(Line):
    kind: Literal["body"] = "body"
    received_at: AwareDatetime
    # It changed an incident whose investigation had begun, so a faster replay must not let it overtake that.
    after_investigation: bool = False
    body: Any


class IncidentLine(Line):
    kind: Literal["incident"] = "incident"
    id: _Name
    began_at: AwareDatetime
    alerts: list[dict[str, Any]] = Field(min_length=1)
    snapshot: _Name | None = None
    case: str | None = None
    outcome: Outcome | None = None


class FileLine(Line):
    """A piece of one of a snapshot's files."""

    kind: Literal["file"] = "file"
    snapshot: _Name
    path: str
    offset: NonNegativeInt
    base64: str


KINDS: dict[str, type[BodyLine | IncidentLine | FileLine]] = {
    "body": BodyLine,
    "incident": IncidentLine,
    "file": FileLine,
}
