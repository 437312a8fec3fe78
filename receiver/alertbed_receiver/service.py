"""The receiver: intake, grouping and retention in one process."""

from collections.abc import Awaitable, Callable

from alertbed_core.bus.consumer import Consumer
from alertbed_core.service import Context
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of
from alertbed_receiver.auth import Gate
from alertbed_receiver.grouping import Grouper
from alertbed_receiver.intake import Intake
from alertbed_receiver.retention import sweep_for_ever


class ReceiverService:
    sets_stream_limits = True

    def __init__(self, settings: Settings) -> None:
        self.address = settings.listen
        self._gate = Gate(settings)

    async def start(self, context: Context) -> Callable[[], Awaitable[object]]:
        bus, settings = context.bus, context.settings
        intake = Intake(bus, self._gate, context.metrics)
        for method in ("POST", "PUT"):  # Grafana can be set to use either.
            context.app.router.add_route(method, "/webhook", intake.handle)
        # One body at a time, so that a resolution is seen before the recurrence that follows it.
        grouper = Grouper(bus, settings, context.metrics)
        grouping = Consumer(bus.deliveries, "grouping", grouper.file, concurrency=1, ack_wait=settings.ack_wait)
        return lambda: first_of(grouping.run(context.stop), sweep_for_ever(bus, settings.retention))
