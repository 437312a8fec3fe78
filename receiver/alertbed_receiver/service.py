"""The receiver: intake, grouping and retention in one process."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from prometheus_client import Gauge

from alertbed_core.bus.lease import Turn
from alertbed_core.conventions import known_conventions
from alertbed_core.service import Context
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of
from alertbed_receiver.auth import Gate
from alertbed_receiver.courier import Courier
from alertbed_receiver.grouping import Grouper
from alertbed_receiver.intake import Intake
from alertbed_receiver.retention import sweep_for_ever


class ReceiverService:
    sets_stream_limits = True

    def __init__(self, settings: Settings, store: Path | None = None) -> None:
        self._store = store
        self.address = settings.listen
        self._gate = Gate(settings)

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        bus, settings = context.bus, context.settings
        known_conventions()  # Read now, so that the first alert does not wait for it.
        courier = Courier(bus.deliveries, self._store)
        context.readiness.checks.append(courier.obstacle)
        intake = Intake(bus, self._gate, courier, context.metrics)
        for method in ("POST", "PUT"):  # Grafana can be set to use either.
            context.app.router.add_route(method, "/webhook", intake.handle)
        grouper = Grouper(bus, settings, context.metrics)
        is_grouping = Gauge("alertbed_grouping", "1 on the receiver that groups", registry=context.metrics)

        async def group() -> None:
            with is_grouping.track_inprogress():
                await first_of(grouper.run(courier), sweep_for_ever(bus, settings.retention))

        # One receiver groups for all, so that a resolution is seen before the recurrence that follows it.
        return lambda: first_of(context.stop.wait(), Turn(bus.leases, "grouping").run(group))
