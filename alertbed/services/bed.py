"""Starts the three services, and NATS unless the user brings one, and keeps them running."""

from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn, get_args

from alertbed.services.factory import ServiceConfig, ServiceName
from alertbed.services.forks import CAN_FORK, forked
from alertbed.services.nats_links import NodeLinks
from alertbed.services.private_nats import DataFolder, private_nats
from alertbed.services.service_process import ServiceProcess, variables_without_the_cases
from alertbed.services.supervisor import Supervisor
from alertbed_core.bus.connection import Bus, connect
from alertbed_core.settings import Settings
from alertbed_core.trial_setup import TrialSetup
from alertbed_grader.judges.choice import check_judge
from alertbed_investigator.choice import check_investigator
from alertbed_receiver.auth import Gate


@dataclass(frozen=True)
class Bed:
    bus: Bus
    urls: dict[str, str]  # They hold through restarts.
    supervisor: Supervisor

    @property
    def webhook(self) -> str:
        return f"{self.urls['receiver']}/webhook"

    @property
    def processes(self) -> dict[str, Process]:
        """The latest process of each part."""
        return self.supervisor.processes

    async def breakdown(self) -> NoReturn:
        """Waits for a part to stop for good, and raises why."""
        await self.supervisor.breakdown()


@asynccontextmanager
async def start_bed(
    settings: Settings,
    setups: Sequence[TrialSetup] = (),
    *,
    copies: int = 1,
    nats_nodes: int = 1,
    links: NodeLinks | None = None,
    disk: Path | None = None,
    log: IO[bytes] | None = None,
    fork_services: bool = False,
) -> AsyncIterator[Bed]:
    """The services write to `log`, or else to our standard error. NATS, or a cluster's first node, stores on `disk`.

    `fork_services` makes the start cheaper. A bed that stays up does without, so that `ps` tells its services apart.
    """
    Gate(settings)  # These raise what a child would, before anything is started.
    check_investigator(settings)
    check_judge(settings)
    supervisor = Supervisor()
    async with AsyncExitStack() as stack:
        if not settings.nats and nats_nodes > 1:
            from alertbed.services.nats_cluster import nats_cluster  # Its certificates take a slow import.

            settings = await stack.enter_async_context(nats_cluster(settings, nats_nodes, supervisor, links, disk))
        elif disk:
            settings = settings.model_copy(update={"data": disk / "data"})
        store = None if settings.nats else DataFolder(settings.data).nats.absolute()
        url = settings.nats or (await stack.enter_async_context(private_nats(settings, supervisor)))[0]
        bus = await stack.enter_async_context(connect(url, settings))
        settings = settings.model_copy(update={"nats": url, "health_listen": "127.0.0.1:0"})
        # The caller has read the cases too, and has told the user about any broken one.
        config = ServiceConfig(
            settings=settings,
            setups=list({setup.key: setup for setup in setups}.values()),
            skip_broken_cases=True,
            store=store,
        )
        names = reversed(get_args(ServiceName))
        services = [ServiceProcess(name, index, config, log) for name in names for index in range(copies)]
        if fork_services and CAN_FORK:
            forking = forked([service.service for service in services], variables_without_the_cases(), log)
            for service, fork in zip(services, await stack.enter_async_context(forking), strict=True):
                service.fork = fork
        await stack.enter_async_context(supervisor.supervising(*services, can_start=lambda: bus.client.is_connected))
        yield Bed(bus, {service.name: service.url for service in services}, supervisor)
