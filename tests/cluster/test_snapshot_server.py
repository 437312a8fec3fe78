import ssl

import aiohttp
import pytest

from alertbed_cluster.snapshot.store import Snapshot
from alertbed_core.errors import InputError
from alertbed_core.kube.api import KubeError
from alertbed_core.kube.kubeconfig import write_kubeconfig
from tests.support.evidence import client_for
from tests.support.paths import CASES, ZOO


async def test_it_needs_its_token_and_refuses_writes(snapshots):
    access = snapshots.grant(Snapshot(ZOO / "snapshot"))
    tls, url = ssl.create_default_context(cadata=access.certificate_authority), f"{access.server}/api/v1/namespaces/zoo"
    signed = {"Authorization": f"Bearer {access.token}"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls)) as http:
        statuses = [
            (await http.request(verb, url, headers=signed)).status for verb in ("GET", "DELETE", "PATCH", "POST")
        ]
        statuses.append((await http.get(url)).status)
    assert statuses == [200, 403, 403, 403, 401]


async def test_each_token_sees_its_own_cluster(snapshots):
    async with client_for(snapshots, ZOO) as zoo, client_for(snapshots, CASES / "cart-memory-limit") as shop:
        assert (await zoo.table("pods", "shop")).rows == []
        assert len((await shop.table("pods", "shop")).rows) == 6


@pytest.mark.parametrize(
    ("labels", "fields", "names"),
    [
        ("app in (cart, search)", "", ["cart", "search"]),
        ("app,app notin (cart,search,catalog),app!=checkout,!other", "", ["frontend", "recommender"]),
        ("", "metadata.name=cart", ["cart"]),
        ("other", "", []),
    ],
)
async def test_selectors(snapshots, labels, fields, names):
    async with client_for(snapshots, CASES / "cart-memory-limit") as client:
        table = await client.table("deployments", "shop", labels, fields)
    assert [obj["metadata"]["name"] for obj in table.objects] == names


async def test_a_field_that_the_real_api_refuses_is_refused(snapshots):
    async with client_for(snapshots, ZOO) as client:
        with pytest.raises(KubeError, match="field label not supported"):
            await client.table("pods", fields="spec.priority=0")


async def test_log_options_count_back_from_the_recording(snapshots):
    async with client_for(snapshots, CASES / "frontend-probe-port") as client:
        name = (await client.table("pods", "shop", "app=frontend")).objects[0]["metadata"]["name"]
        whole = (await client.logs("shop", name, "")).splitlines()
        assert (await client.logs("shop", name, "", tailLines=2)).splitlines() == whole[-2:]
        recent = (await client.logs("shop", name, "", sinceSeconds=25)).splitlines()
    assert recent in (whole[-2:], whole[-3:])  # The program logs every ten seconds.


def test_the_planted_secrets_are_nowhere_in_the_recording():
    planted = "planted-in-a"
    assert (ZOO / "manifest.yaml").read_text().count(planted) == 3
    recorded = "".join(path.read_text() for path in (ZOO / "snapshot").rglob("*.*"))
    assert planted not in recorded
    assert "cGxhbnRlZC1pbi1h" not in recorded
    assert "using [redacted]" in recorded


def test_a_users_own_kubeconfig_is_never_replaced(tmp_path, snapshots):
    (tmp_path / "config").write_text("kind: Config")
    with pytest.raises(InputError, match="not replaced"):
        write_kubeconfig(tmp_path / "config", "snapshot", snapshots.grant(Snapshot(ZOO / "snapshot")))
    assert (tmp_path / "config").read_text() == "kind: Config"
