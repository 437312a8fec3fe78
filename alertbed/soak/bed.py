"""The bed under test: one that the soak starts, or a deployment that is already running."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import IO

from yarl import URL

from alertbed.services.alertmanager import REPLAY_LABEL, check_routes
from alertbed.services.bed import Bed, start_bed
from alertbed.services.nats_links import NodeLinks
from alertbed.services.webhook_client import WebhookClient, authorization_for, is_alertmanager, parse_url
from alertbed.soak.options import SoakOptions
from alertbed.soak.own_disk import OwnDisk, own_disk
from alertbed.soak.record import Component, Fault
from alertbed.soak.relay import ModelRelay
from alertbed.soak.storm import Storm
from alertbed.trials.pipeline import for_own_bed
from alertbed_core.bus.connection import Bus, connect
from alertbed_core.settings import Settings

_GROUP_WAIT = timedelta(seconds=1)
_ROUTES_PATIENCE = timedelta(seconds=5)


@dataclass(frozen=True)
class SoakBed:
    bus: Bus
    client: WebhookClient
    own: Bed | None = None  # None: it is a deployment.
    relay: ModelRelay | None = None
    links: NodeLinks | None = None
    disk: OwnDisk | None = None

    @property
    def is_behind_alertmanager(self) -> bool:
        return is_alertmanager(self.client.url)

    @property
    def labels(self) -> dict[str, str]:
        """Added to every alert."""
        return {REPLAY_LABEL: "true"} if self.is_behind_alertmanager else {}


@asynccontextmanager
async def open_bed(
    options: SoakOptions, settings: Settings, storm: Storm, log: IO[bytes], warn: Callable[[str], object]
) -> AsyncIterator[SoakBed]:
    """The services of its own bed write to `log`, as under chaos they have much to say."""
    if options.to and settings.nats:
        if is_alertmanager(url := parse_url(options.to)):
            async with WebhookClient([url], None, _ROUTES_PATIENCE, warn) as client:
                await check_routes(client, warn)
        authorization = authorization_for(url, settings)
        async with connect(settings.nats, settings) as bus, WebhookClient([url], authorization) as client:
            yield SoakBed(bus, client)
        return
    async with AsyncExitStack() as stack:
        group_wait = settings.group_wait if "group_wait" in settings.model_fields_set else _GROUP_WAIT
        settings, relay = for_own_bed(settings, group_wait).model_copy(update={"kubeconfig": None}), None
        if settings.api_base and any(planned.part == Component.MODEL for planned in storm.planned_kills):
            relay = await stack.enter_async_context(ModelRelay.start(settings.api_base))
            settings = settings.model_copy(update={"api_base": relay.api_base})
        faults, links, disk = {planned.fault for planned in storm.planned_kills}, None, None
        if Fault.CUT in faults:
            links = NodeLinks()
            stack.push_async_callback(links.aclose)
        if Fault.FILL in faults:
            disk = await stack.enter_async_context(own_disk())
        setups = [scenario.plan.setup for scenario in storm.used]
        bed = await stack.enter_async_context(
            start_bed(
                settings,
                setups,
                copies=options.copies,
                nats_nodes=options.nats_nodes,
                links=links,
                disk=disk.path if disk else None,
                log=log,
            )
        )
        urls = [URL(url) / "webhook" for name, url in bed.urls.items() if name.startswith(Component.RECEIVER)]
        client = await stack.enter_async_context(WebhookClient(urls, authorization_for(urls[0], settings)))
        yield SoakBed(bed.bus, client, bed, relay, links, disk)
