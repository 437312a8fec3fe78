import asyncio
from datetime import timedelta

import pytest

from alertbed_core.bus.connection import connect
from alertbed_core.bus.consumer import Consumer
from alertbed_core.bus.messages import ArmedCases, Ticket
from alertbed_core.errors import BedError
from alertbed_core.settings import Settings
from tests.support.waiting import eventually


async def test_only_the_first_create_is_kept(bus):
    written = await asyncio.gather(*(bus.armed.create("k", ArmedCases(folders=[str(n)])) for n in range(20)))
    assert (await bus.armed.get("k")).folders == [str(written.index(True))]
    assert written.count(True) == 1


async def test_racing_updates_all_land(bus):
    def adding(name):
        return lambda found: ArmedCases(folders=[*(found.folders if found else []), name])

    await asyncio.gather(*(bus.armed.update("k", adding(str(n))) for n in range(20)))
    assert len(set((await bus.armed.get("k")).folders)) == 20


@pytest.mark.parametrize("size", [(1 << 20) - 4200, (1 << 20) - 40, 3 << 20])
async def test_values_around_the_message_limit_round_trip(bus, size):
    """A body just under the limit, plus a header, would close the connection for good."""
    value = ArmedCases(folders=["x" * size])
    assert await bus.armed.create("k", value)
    assert await bus.armed.get("k") == value
    assert [stored.value async for stored in bus.armed.scan()] == [value]


async def test_a_scan_sees_each_key_once(bus):
    for number in [*range(100), 5]:
        await bus.armed.append(f"k{number}", ArmedCases())
    assert len([stored async for stored in bus.armed.scan()]) == len(await bus.armed.keys()) == 100


async def test_long_work_is_not_handed_to_another_copy(bus):
    handled, stop, release = [], asyncio.Event(), asyncio.Event()

    async def handle(ticket):
        handled.append(ticket)
        await release.wait()

    acks = await bus.client.subscribe("$JS.ACK.>")
    copies = [Consumer(bus.tickets, "w", handle, concurrency=2, ack_wait=timedelta(seconds=1)) for _ in range(2)]
    running = asyncio.gather(*(copy.run(stop) for copy in copies))
    await bus.tickets.create("t", Ticket(incident="i", round=0))
    await eventually(lambda: acks.pending_msgs >= 7)  # Signs of life for over twice the time allowed.
    release.set()
    stop.set()
    await running

    assert len(handled) == 1


async def test_someone_elses_stream_is_left_alone(nats, bus):
    await bus.verdicts.js.delete_stream("VERDICTS")
    await bus.verdicts.js.add_stream(name="VERDICTS", subjects=["court.>"])
    with pytest.raises(BedError, match="already has a stream named VERDICTS"):
        async with connect(nats[0], Settings(), apply_limits=True):
            pass


async def test_a_cancellation_is_never_lost_among_replies(bus):
    """Whichever turn of the loop it comes in. A lost one would keep a service from stopping."""

    async def ask_for_ever():
        while True:
            await bus.armed.has("k")

    for turns in range(300):
        asking = asyncio.create_task(ask_for_ever())
        for _ in range(turns % 40):
            await asyncio.sleep(0)
        asking.cancel()
        await asyncio.wait([asking], timeout=20)
        assert asking.cancelled()
