"""What a soak is asked to do, beyond its storm."""

from datetime import timedelta

from pydantic import ByteSize, Field, NonNegativeInt, PositiveInt

from alertbed.soak.record import Part
from alertbed_core.schema import Authored, Duration
from alertbed_core.settings.fields import Address


class SoakOptions(Authored):
    """Each is named as its flag is, and described in docs/soak.md."""

    shape: list[str] = []
    incidents: PositiveInt = 300
    alerts: PositiveInt | None = None
    duration: Duration = timedelta(minutes=1)
    seed: int = 1
    label: str = ""
    rest_repeats: PositiveInt = 1

    to: str | None = Field(default=None, repr=False)
    evidence: Address = "127.0.0.1:0"
    copies: PositiveInt = 1
    nats_nodes: PositiveInt = 1

    chaos: bool = False
    kills: PositiveInt | None = None
    kill: list[Part] = []
    downtime: Duration = timedelta(seconds=1)

    max_regressed: float = Field(default=0, ge=0, le=1)
    max_dead_letters: NonNegativeInt = 0
    max_drain: Duration = timedelta(minutes=15)
    max_acceptance: Duration | None = None
    max_time_to_correct: Duration | None = None
    max_memory: ByteSize | None = None

    @property
    def wants_chaos(self) -> bool:
        return self.chaos or bool(self.kills or self.kill)
