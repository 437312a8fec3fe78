"""The outgoing webhook, against a chat server of our own."""

from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from structlog.testing import capture_logs

from alertbed_core.errors import InputError
from alertbed_core.settings import load_settings
from alertbed_core.web import serving
from tests.pages.records import finish_incident
from tests.pages.serving import page_served
from tests.support.waiting import eventually


@asynccontextmanager
async def chat(status_for):
    """Yields its URL, the bodies that it took, and those that it refused."""
    taken, refused = [], []

    async def receive(request):
        sent = await request.json()
        status = status_for(sent)
        (taken if status == 200 else refused).append(sent)
        return web.Response(status=status, headers={"Location": "/hooks/secret-path"})

    app = web.Application()
    app.router.add_post("/hooks/secret-path", receive)
    async with serving(app) as url:
        yield f"{url}/hooks/secret-path", taken, refused


@pytest.mark.parametrize("refusal", [302, 404, 503])
async def test_reports_arrive_through_refusals_and_a_restart_but_not_history_or_a_soaks(bus, refusal):
    await finish_incident(bus, "history")
    status = refusal
    async with chat(lambda _: status) as (url, taken, refused):
        with capture_logs() as logged:
            async with page_served(bus, report_webhook=url):
                await finish_incident(bus, "refused", "failed", "wrong cause")
                await eventually(lambda: logged)
        await finish_incident(bus, "soaked", trial="0f")
        await finish_incident(bus, "meanwhile")
        status = 200
        async with page_served(bus, report_webhook=url):
            await eventually(lambda: len(taken) == 2)

    posted = {sent["alertbed"]["incident"]["id"]: sent for sent in taken}
    assert posted.keys() == {"refused", "meanwhile"}
    assert posted["refused"] == refused[0]
    assert posted["refused"]["alertbed"]["verdict"]["outcome"] == "failed"
    assert "Verdict: wrong cause" in posted["refused"]["text"]
    assert "secret-path" not in str(logged)


async def test_a_body_that_is_refused_holds_up_no_other(bus):
    def status_for(sent):
        return 400 if "unwelcome" in sent["text"] else 413 if "alertbed" in sent else 200

    async with chat(status_for) as (url, taken, _), page_served(bus, report_webhook=url):
        await finish_incident(bus, "unwelcome")
        await finish_incident(bus, "next")
        await eventually(lambda: taken)

    assert taken[0]["text"].startswith("alertbed: passed, incident next\n")


def test_a_mistake_in_the_url_does_not_show_it(monkeypatch):
    monkeypatch.setenv("ALERTBED_REPORT_WEBHOOK", "chat.example.com/hooks/secret-path")
    with pytest.raises(InputError, match="ALERTBED_REPORT_WEBHOOK: not an HTTP URL") as refused:
        load_settings()
    assert "secret-path" not in str(refused.value)
