"""Live mode: each trial seeds its case's fault in a real cluster, and waits for the real alert."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from pathlib import Path

from alertbed.cases import Case
from alertbed.recordings import Recording
from alertbed_cluster.lab.control import running_lab
from alertbed_cluster.seeding.alerts import alerting
from alertbed_cluster.seeding.faults import seeded
from alertbed_cluster.seeding.target import Target
from alertbed_core.errors import InputError
from alertbed_core.schema import now
from alertbed_receiver.bodies import parse_body

_LAB_CONTEXT = "lab"


def choose_cluster(kubeconfig: Path | None, context: str | None, data: Path) -> tuple[Path | None, str]:
    """The kubeconfig and context to seed. Only flags count: the settings may well name production."""
    if context:
        return kubeconfig, context
    if not kubeconfig and (lab := running_lab(data / "lab")):
        return lab.kubeconfig, _LAB_CONTEXT
    raise InputError(
        "--live breaks things in a cluster, so it never uses the current context. Name one with --context"
        + ("." if kubeconfig else f", or start the lab with `alertbed lab up`. None is running in {data / 'lab'}.")
    )


@contextmanager
def _inherited(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@asynccontextmanager
async def live_cluster(kubeconfig: Path | None, context: str) -> AsyncIterator[Target]:
    """Whatever is started inside the block, be it a script, a hook or an agent, knows of no other cluster."""
    async with AsyncExitStack() as opened:
        lab = running_lab(kubeconfig.parent) if kubeconfig and context == _LAB_CONTEXT else None
        if lab and kubeconfig and kubeconfig.resolve() == lab.kubeconfig:
            target = Target.of_lab(lab)
        else:
            target = await opened.enter_async_context(Target.of_context(kubeconfig, context))
        opened.enter_context(_inherited(target.environment()))
        yield target


def why_not_live(case: Case, target: Target) -> str:
    if not case.file.seeds_anything(case.folder):
        return "it has no fault to seed"
    return "it works only in the lab" if case.file.needs_lab and not target.lab else ""


@asynccontextmanager
async def live_recording(target: Target, case: Case) -> AsyncIterator[Recording]:
    """A case with no `match` names no alert to wait for, so its saved one is sent."""
    if not case.file.match:
        saved = Recording.read(case, live=True, prefer_cassette=False)
        async with seeded(target, case.folder, case.file):
            yield saved
        return
    async with alerting(target, case.folder, case.file) as found:
        fresh = Recording.read(case, live=True, prefer_cassette=False, body=parse_body(found.body.decode(), now()))
        yield replace(fresh, prometheus=found.prometheus)
