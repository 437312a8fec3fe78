import pytest
from aiohttp import web

from alertbed_core.web import serving


@pytest.fixture
async def sites():
    """Two loopback sites, and the paths that the second was asked for."""
    asked = []

    async def elsewhere(request):
        asked.append(request.path)
        return web.Response(text="private")

    async def wiki(request):
        if target := request.query.get("to"):
            raise web.HTTPFound(target)
        return web.Response(text="<script>x()</script><h1>Cart</h1><p>Raise the limit.</p>", content_type="text/html")

    apps = [web.Application(), web.Application()]
    for app, handler in zip(apps, (wiki, elsewhere), strict=True):
        app.router.add_get("/{path:.*}", handler)
    async with serving(apps[0]) as allowed, serving(apps[1]) as other:
        yield allowed, other, asked


async def test_the_built_in_catalog_is_listed_and_can_be_read(open_toolbox):
    toolbox = await open_toolbox()
    assert "restarting-container (A container keeps restarting)" in toolbox.instructions[0]
    assert "OOMKilled" in (await toolbox.call("fetch_runbook", {"runbook": "restarting-container"})).output
    assert (await toolbox.call("fetch_runbook", {"runbook": "../../runbooks.py"})).status == "not_found"


async def test_only_allowed_hosts_are_asked_even_through_a_redirect(open_toolbox, sites):
    allowed, other, asked = sites
    host = allowed.removeprefix("http://")
    toolbox = await open_toolbox(runbook_hosts=[host])
    urls = [
        f"{allowed}/?to=/cart",
        other,
        f"{allowed}/?to={other}",
        other.replace("//", f"//{host}@"),
        f"file://{host}/etc/hosts",
    ]

    calls = [await toolbox.call("fetch_runbook", {"runbook": url}) for url in urls]

    assert calls[0].output == "Cart\nRaise the limit."
    assert ([call.status for call in calls[1:]], asked) == (["forbidden"] * 4, [])


async def test_by_default_no_host_is_allowed(open_toolbox, sites):
    assert (await (await open_toolbox()).call("fetch_runbook", {"runbook": sites[1]})).status == "forbidden"
    assert sites[2] == []
