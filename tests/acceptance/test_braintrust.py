"""The real SDK, against a scripted service."""

import gzip
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from alertbed_core.web import serving
from tests.support.command import alertbed


@asynccontextmanager
async def scripted_braintrust(refused=None):
    """Yields the variables that lead the SDK to it, and what it was sent, by path."""
    sent = {}

    async def handle(request):
        raw = await request.read()
        body = json.loads(gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw or b"{}")
        sent.setdefault(request.path, []).append(body)
        if request.path == refused:
            return web.Response(status=403, text="not for you")
        url = f"http://{request.host}"
        answers = {
            "/api/apikey/login": {"org_info": [{"id": "o1", "name": "org", "api_url": url, "proxy_url": url}]},
            "/v1/project": {"id": "p1", "name": body.get("name")},
            "/v1/experiment": {"id": "e1", "project_id": "p1", "name": body.get("name")},
        }
        return web.json_response(answers.get(request.path, {}))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with serving(app) as url:
        yield {"BRAINTRUST_API_KEY": "scripted", "BRAINTRUST_APP_URL": url, "BRAINTRUST_NUM_RETRIES": "0"}, sent


async def test_a_run_becomes_an_experiment_only_when_asked():
    async with scripted_braintrust() as (variables, sent):
        await alertbed("run", "cart-memory-limit", env=variables)
        assert sent == {}
        cases = ("cart-memory-limit", "cart-huge-log")
        finished = await alertbed("run", *cases, "--braintrust", "--label", "nightly", env=variables)

    rows = [row for batch in sent["/logs3"] for row in batch["rows"]]
    assert "Logged to Braintrust as alertbed/nightly" in finished.err
    assert {row["input"]["case"]: row["scores"]["correctness"] for row in rows} == dict(zip(cases, (1, 0), strict=True))
    assert not sent["/v1/experiment"][0].get("repo_info")


@pytest.mark.parametrize("refused", ["/api/apikey/login", "/logs3"])
async def test_its_failure_is_told_and_fails_no_run(refused):
    async with scripted_braintrust(refused) as (variables, sent):
        finished = await alertbed("run", "cart-memory-limit", "--braintrust", "--json", env=variables)

    assert (finished.status, finished.json["counts"]["passed"]) == (0, 1)
    assert "Not logged to Braintrust" in finished.err
    assert refused in sent
