"""One alert, and what makes it the same alert when it is sent again."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, Self

from alertbed_core.redaction import redact, redact_text
from alertbed_core.schema import Data

TRIAL_LABEL = "alertbed_trial"

Labels = Mapping[str, str]


def fingerprint(labels: Labels) -> str:
    """Alertmanager's fingerprint: 64-bit FNV-1a over the sorted labels."""
    value = 0xCBF29CE484222325
    for name in sorted(labels):
        for byte in b"%b\xff%b\xff" % (name.encode(), labels[name].encode()):
            value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return f"{value:016x}"


def digest(*parts: Any) -> str:
    """A short name for any JSON values, which keeps users' text out of NATS subjects."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=10).hexdigest()


def trial_of(labels: Labels) -> str | None:
    """The key of the trial that an alert belongs to. Anyone can send the label, so it is not the key itself."""
    return digest(labels[TRIAL_LABEL]) if TRIAL_LABEL in labels else None


def parse_alert_id(alert_id: str) -> tuple[str, datetime]:
    """Its series and its start."""
    series, _, start = alert_id.partition("-")
    return series, datetime.strptime(f"{start}Z", "%Y%m%d%H%M%S%f%z")


class Alert(Data):
    fingerprint: str
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] = {}
    starts_at: datetime
    ends_at: datetime | None = None
    generator_url: str = ""

    @property
    def name(self) -> str:
        return self.labels.get("alertname", "unnamed alert")

    @cached_property
    def series(self) -> str:
        """Shared by an alert and its recurrences."""
        # The labels count too, so that a sender who reuses a fingerprint loses no alert.
        return digest(self.fingerprint, self.labels)

    @cached_property
    def id(self) -> str:
        return f"{self.series}-{self.starts_at.year:04}{self.starts_at:%m%d%H%M%S%f}"

    def redacted(self) -> Self:
        """A copy to store and show. Take the id from the original, as labels may change."""
        labels = {name: value for name, value in self.labels.items() if name != TRIAL_LABEL}
        # Exporters put the name of a Secret in this label, not its value.
        named = {"secret": labels["secret"]} if "secret" in labels else {}
        return type(self)(
            fingerprint=self.fingerprint,
            status=self.status,
            labels=redact(labels) | named,
            annotations=redact(self.annotations),
            starts_at=self.starts_at,
            ends_at=self.ends_at,
            generator_url=redact_text(self.generator_url),
        )
