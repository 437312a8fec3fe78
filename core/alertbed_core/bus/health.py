"""Whether NATS can store. After a failed write it may keep its connections, and never store again."""

from nats.js.errors import APIError

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.link import FullError, Link
from alertbed_core.bus.messages import Lease
from alertbed_core.tasks import all_of

_NO_SUCH_REVISION = 1 << 62
OLDEST_FOR_A_CLUSTER = (2, 14)


async def risk_to_replicas(bus: Bus) -> str | None:
    """An old node whose disk was full comes back without some messages, and is believed once it leads."""
    version = bus.client.connected_server_version
    if (version.major, version.minor) >= OLDEST_FOR_A_CLUSTER or await bus.reports.replicas() == 1:
        return None
    return f"A cluster of NATS {version.major}.{version.minor} may lose confirmed alerts after one node's disk was full"


async def try_to_store(bus: Bus) -> None:
    """One try, which changes no record. It raises one of TROUBLE, and the caller sets the deadline."""
    await all_of(*(_try_stream(bus.link, name) for name in bus.streams))
    await bus.leases.offer("probe", Lease())


async def _try_stream(link: Link, name: str) -> None:
    """On NATS 2.9 such a stream answers nothing. On 2.15 it answers reads, and gives its error to any deletion."""
    info = await link.try_api(f"STREAM.INFO.{name}")
    if info["config"]["num_replicas"] > 1:  # There even this deletion would be written to each node's log.
        return
    try:
        await link.try_api(f"STREAM.MSG.DELETE.{name}", seq=_NO_SUCH_REVISION, no_erase=True)
    except APIError as error:
        if f"/streams/{name}/" in (error.description or ""):  # It names a file.
            raise FullError(f"NATS has stopped writing to {name}: {error.description}") from None
