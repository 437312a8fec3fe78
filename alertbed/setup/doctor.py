"""Tries each thing that the settings name, and says how to mend what does not work."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Literal

import aiohttp

from alertbed.cases.loading import load_cases
from alertbed.services.damage.cross_check import cross_check
from alertbed.services.private_nats import DataFolder, visit
from alertbed.setup.permissions import reads_secrets, refused_reads
from alertbed.text import counted
from alertbed_core.bus.health import risk_to_replicas, try_to_store
from alertbed_core.bus.link import TROUBLE
from alertbed_core.disks import shortage
from alertbed_core.errors import AlertbedError, explain
from alertbed_core.kube.api import KubeError
from alertbed_core.kube.client import KubeClient
from alertbed_core.model import Model, ModelUnavailableError, RequestRefusedError
from alertbed_core.redaction import redact_text
from alertbed_core.reports import Usage
from alertbed_core.schema import Data
from alertbed_core.servers import live_prometheus
from alertbed_core.settings import Settings
from alertbed_grader.judges.choice import check_judge, judge_kind, load_judge
from alertbed_grader.judges.judge import Judge, JudgeError
from alertbed_investigator.choice import BUILT_IN, check_investigator, outside_agent

_SECONDS = 150  # Beyond a model's own time limit, and enough to fetch nats-server.


class Finding(Data):
    check: str = ""
    status: Literal["ok", "warning", "failed", "not set"]
    found: str
    fix: str = ""


async def _cases(settings: Settings, _: str) -> AsyncIterator[Finding]:
    corpus = load_cases(settings)
    for broken in corpus.broken:
        yield Finding(status="failed", found=broken.error, fix="Mend the file, and check it with `alertbed lint`.")
    if corpus.cases:
        yield Finding(status="ok", found=f"{len(corpus.cases)} can be read")


async def _nats(settings: Settings, _: str) -> AsyncIterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="alertbed-") as scratch:
        async with visit(settings.model_copy(update={"data": Path(scratch)}), create=True) as bus:
            version, risk = bus.client.connected_server_version, await risk_to_replicas(bus)
    whose = "your server" if settings.nats else "a private server"
    yield Finding(status="ok", found=f"{whose}, {version.major}.{version.minor}.{version.patch}, with JetStream")
    if risk:
        yield Finding(status="warning", found=risk, fix="Upgrade to a current NATS.")


async def _store(settings: Settings, _: str) -> AsyncIterator[Finding]:
    if not (settings.nats or DataFolder(settings.data).marker.exists()):
        return
    if not settings.nats and (short := shortage(DataFolder(settings.data).nats)):
        yield Finding(status="failed", found=short, fix="Make room there, or shorten `retention`.")
    async with visit(settings) as bus:
        try:
            await try_to_store(bus)
        except TROUBLE as error:
            fix = "Make room on its disk, and restart it."
            yield Finding(status="failed", found=f"NATS cannot store: {explain(error)}", fix=fix)
            return
        reading, losses = await cross_check(bus, settings)
    for loss in losses:
        yield Finding(status="failed", found=str(loss), fix="`alertbed ledger --repair` redoes what it can.")
    if not losses:
        yield Finding(status="ok", found=f"its streams agree, with {counted(reading.ledger.alerts, 'alert')}")


async def _investigator(settings: Settings, _: str) -> AsyncIterator[Finding]:
    check_investigator(settings)
    name = redact_text(settings.investigator_name)
    yield Finding(status="ok", found=name if name in BUILT_IN else f"{name} ({await outside_agent(settings).check()})")


async def _answer_of(name: str, settings: Settings) -> Finding:
    model = Model(name, settings)
    try:
        await model.complete([{"role": "user", "content": "Reply with the one word: ready"}], Usage())
    except (ModelUnavailableError, RequestRefusedError) as error:
        fix = "Check the network, --api-base and the provider's status, and try again."
        return Finding(status="failed", found=f"{name} did not answer: {error}", fix=fix)
    if not model.price:
        fix = "To have costs shown and capped, give its price under [prices] in alertbed.toml."
        return Finding(status="warning", found=f"{name} answers, but its price is unknown", fix=fix)
    return Finding(status="ok", found=f"{name} answers")


async def _model(settings: Settings, _: str) -> AsyncIterator[Finding]:
    if not settings.model:
        yield Finding(status="not set", found="none", fix="To try one, add --model openai/gpt-4.1 or the like.")
    for name in settings.model.split(",") if settings.model else ():
        yield await _answer_of(name.strip(), settings)


async def _judge(settings: Settings, _: str) -> AsyncIterator[Finding]:
    check_judge(settings)
    kind = judge_kind(settings.judge)
    if kind == "none":
        yield Finding(status="not set", found="none, so prose is not checked", fix="To check it, add --judge.")
    elif kind == "builtin":
        yield Finding(status="ok", found="builtin, which reads a diagnosis out of prose, but not expected_output")
    elif kind == "local":
        yield Finding(status="ok", found="the local judge is installed")
    elif isinstance(judge := load_judge(settings), Judge):
        try:
            await judge.rule("The disk is full.", ["The disk is full"])
        except JudgeError as error:
            fix = "Check judge_api_base and the judge's key." if kind == "litellm" else "Mend its `rule`."
            yield Finding(status="failed", found=str(error), fix=fix)
        else:
            yield Finding(status="ok", found=f"{settings.judge} answers")
    else:
        yield Finding(status="ok", found=f"{settings.judge} loads")


async def _cluster(settings: Settings, namespace: str) -> AsyncIterator[Finding]:
    if not settings.kubeconfig:
        yield Finding(status="not set", found="none", fix="For live alerts, name one with --kubeconfig.")
        return
    async with await KubeClient.from_kubeconfig(settings.kubeconfig, settings.context) as client:
        try:
            version = (await client.read_json("/version")).get("gitVersion")
            refused, sees_secrets = await refused_reads(client, namespace), await reads_secrets(client, namespace)
        except KubeError as error:
            fix = f"Make this work first: kubectl --kubeconfig {settings.kubeconfig} get pods"
            yield Finding(status="failed", found=str(error), fix=fix)
            return
    where = f"in {namespace}" if namespace else "in all namespaces"
    if refused:
        fix = "Grant get and list on them, as the chart in deploy/ does. If it is for one namespace, add --namespace."
        status: Literal["failed", "warning"] = "failed" if "pods" in refused else "warning"
        yield Finding(status=status, found=f"may not read {', '.join(refused)} {where}", fix=fix)
    else:
        yield Finding(status="ok", found=f"Kubernetes {version}, readable {where}")
    if sees_secrets:
        fix = "Our tools never show their values, but an agent's own might. Prefer an account like the chart's."
        yield Finding(status="warning", found="this account may read Secrets", fix=fix)


async def _prometheus(settings: Settings, _: str) -> AsyncIterator[Finding]:
    if not (prometheus := live_prometheus(settings)):
        yield Finding(status="not set", found="none", fix="For live metrics, name one with --prometheus.")
        return
    try:
        url = f"{prometheus.url}/api/v1/query?query=1"
        async with aiohttp.request("GET", url, headers=prometheus.headers, raise_for_status=True) as response:
            await response.json()
    except aiohttp.ClientError as error:
        fix = "Give its base URL, like http://prometheus:9090, with any user and password in it."
        yield Finding(status="failed", found=redact_text(explain(error)), fix=fix)
    else:
        yield Finding(status="ok", found="it answers queries")


_CHECKS: dict[str, Callable[[Settings, str], AsyncIterator[Finding]]] = {
    "cases": _cases,
    "NATS": _nats,
    "store": _store,
    "investigator": _investigator,
    "model": _model,
    "judge": _judge,
    "cluster": _cluster,
    "Prometheus": _prometheus,
}


async def examine(settings: Settings, namespace: str) -> list[Finding]:
    """One failure does not hide the others."""
    findings: list[Finding] = []
    for name, check in _CHECKS.items():
        try:
            async with asyncio.timeout(_SECONDS):
                found = [finding async for finding in check(settings, namespace)]
        except AlertbedError as error:  # Our errors carry their own remedy.
            found = [Finding(status="failed", found=str(error))]
        except TimeoutError:
            found = [Finding(status="failed", found=f"no answer in {_SECONDS} s", fix="Check its address.")]
        findings += [finding.model_copy(update={"check": name}) for finding in found]
    return findings
