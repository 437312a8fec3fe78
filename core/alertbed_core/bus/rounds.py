"""An incident keeps one report and one verdict: the first that is stored for its latest round."""

from typing import TypeVar

from alertbed_core.bus.messages import FiledReport, FiledVerdict
from alertbed_core.bus.stream import Stream

M = TypeVar("M", FiledReport, FiledVerdict)


async def store_latest_round(stream: Stream[M], incident: str, new: M) -> bool:
    """Whether this is the one that is kept."""
    if await stream.create(incident, new):  # Nearly every one is its incident's first, and so needs no read.
        return True
    return await stream.update(incident, lambda old: old if old and old.round >= new.round else new) is new
