import asyncio
from datetime import timedelta

import pytest
import trustme
from nats.js.errors import APIError

from alertbed.services.nats_binary import nats_server_binary
from alertbed.services.nats_server import NatsServer
from alertbed_core.bus.connection import connect
from alertbed_core.bus.consumer import Consumer
from alertbed_core.bus.messages import ArmedCases, Ticket
from alertbed_core.errors import BedError, InputError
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
        await bus.armed.offer(f"k{number}", ArmedCases())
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


async def test_a_write_whose_answer_was_lost_counts_once(bus, monkeypatch):
    ask, lost = bus.link.ask, []

    async def lose_the_first_answer(subject, *arguments):
        answer = await ask(subject, *arguments)
        if subject.startswith(bus.armed.prefix) and not lost:
            lost.append(answer)
            raise TimeoutError
        return answer

    monkeypatch.setattr(bus.link, "ask", lose_the_first_answer)
    await bus.armed.update("k", lambda found: ArmedCases(folders=[*(found.folders if found else []), "once"]))
    assert (len(lost), (await bus.armed.get("k")).folders) == (1, ["once"])


@pytest.mark.parametrize("code", [10158, 10164])
async def test_a_write_that_is_still_being_replicated_does_not_count_as_the_keys_value(bus, monkeypatch, code):
    """A leader that has lost its followers or its disk answers so, and never stores that write."""
    ask, undecided = bus.link.ask, [APIError(code=400, err_code=code)]

    async def undecided_at_first(subject, *arguments):
        if subject.startswith(bus.armed.prefix) and undecided:
            raise undecided.pop()
        return await ask(subject, *arguments)

    monkeypatch.setattr(bus.link, "ask", undecided_at_first)
    assert await bus.armed.create("k", ArmedCases(folders=["kept"]))
    assert (undecided, (await bus.armed.get("k")).folders) == ([], ["kept"])


async def test_reading_ahead_skips_nothing_among_gaps(bus):
    for number in range(300):
        await bus.armed.offer(f"k{number}", ArmedCases())
    kept = [revision for revision in range(1, 301) if revision < 100 or revision % 7 in (0, 1)]
    for revision in set(range(1, 301)) - set(kept):
        await bus.armed.remove(revision)
    assert [stored.revision async for stored in bus.armed.peek()] == kept


async def test_work_that_nats_will_never_send_again_is_still_done(bus, monkeypatch):
    """The consumer claims to be past it, as after a kill that kept its state and lost the stream's."""
    handled, stop, api = [], asyncio.Event(), bus.link.api

    async def handle(ticket):
        handled.append(ticket.incident)

    async def past_the_first(path, **request):
        answer = await api(path, **request)
        return answer | {"delivered": {"stream_seq": 1}} if path.startswith("CONSUMER.INFO") else answer

    monkeypatch.setattr(bus.link, "api", past_the_first)
    monkeypatch.setattr(Consumer, "_share_of", lambda *_: 0)
    for name in ("stray", "waiting"):
        await bus.tickets.create(name, Ticket(incident=name, round=0))
    working = Consumer(bus.tickets, "w", handle, concurrency=1, ack_wait=timedelta(seconds=1))
    running = asyncio.create_task(working.run(stop))

    async def is_cleared():
        return await bus.tickets.keys() == {"waiting"}

    await eventually(is_cleared)
    stop.set()
    await running
    assert handled == ["stray"]


async def test_a_client_certificate_opens_a_server_that_demands_one(tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    files = {"ca": authority.cert_pem, "cert": certificate.cert_chain_pems[0], "key": certificate.private_key_pem}
    for name, contents in files.items():
        contents.write_to_path(tmp_path / name)
    tls = {f"{name}_file": name for name in files} | {"verify": True, "timeout": 30}
    server = NatsServer("NATS", nats_server_binary(Settings()), tmp_path, {"tls": tls})
    settings = Settings(nats_ca="ca", nats_certificate="cert", nats_key="key")
    async with server.running(), connect(f"tls://127.0.0.1:{server.port}", settings) as bus:
        assert await bus.armed.create("k", ArmedCases())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"replicas": 3}, "single server"),
        ({"nats_ca": "missing"}, "nats_ca: there is no file"),
        ({"nats_ca": "junk"}, "nats_ca: .*junk cannot be read as PEM"),
        ({"nats_certificate": "junk"}, "nats_certificate: .*junk with its key cannot be read"),
        ({"nats_credentials": "junk"}, "junk is no .creds file"),
    ],
)
async def test_a_wrong_setting_is_named(nats, tmp_path, settings, cause):
    (tmp_path / "junk").write_text("junk")
    with pytest.raises(InputError, match=cause):
        async with connect(nats[0], Settings(**settings)):
            pass
