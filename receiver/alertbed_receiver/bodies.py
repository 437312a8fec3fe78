"""Reads the bodies that Alertmanager, its API, Grafana and vmalert send."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_core import from_json

from alertbed_core.alerts import Alert, fingerprint
from alertbed_core.bus.messages import Rejection
from alertbed_core.files import cause_of, dotted
from alertbed_core.redaction import redact
from alertbed_core.schema import Data

MAX_BODY_BYTES = 32 << 20
MAX_ALERTS = 250_000
MAX_DEPTH = 200  # The JSON parser's own limit.

# A whole pair, an escaped backslash, or (captured) half of a pair.
_SURROGATES = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\\\|(\\ud[89a-f]\w\w)", re.I)


class NotAlertsError(ValueError):
    """The body as a whole is unusable, so sending it again will not help."""


def _instant(value: Any) -> datetime | None:
    if value is None or value == "":
        return None
    try:
        moment = datetime.fromisoformat(value.strip().upper())
        if moment.year == 1:  # Go's zero time, which means "not set".
            return None
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, AttributeError, OverflowError):
        raise ValueError(f"{value!r:.60} is not an RFC 3339 time, like 2026-03-02T10:15:00Z") from None


def _texts(value: Any) -> Any:
    """Like Alertmanager, this drops empty values. Numbers and booleans are taken as text."""
    if not isinstance(value, dict):
        return {} if value is None else value
    return {
        name: json.dumps(item) if isinstance(item, int | float) else item
        for name, item in value.items()
        if item is not None and item != ""
    }


def _status(value: Any) -> Any:
    # Alertmanager's API describes an alert that has not resolved with an object.
    return "firing" if isinstance(value, dict) else value.lower() if isinstance(value, str) else value


class _SentAlert(Data):
    labels: Annotated[dict[str, str], Field(min_length=1), BeforeValidator(_texts)]
    annotations: Annotated[dict[str, str], BeforeValidator(_texts)] = {}
    status: Annotated[Literal["firing", "resolved"] | None, BeforeValidator(_status)] = None
    starts_at: Annotated[datetime | None, BeforeValidator(_instant)] = Field(default=None, alias="startsAt")
    ends_at: Annotated[datetime | None, BeforeValidator(_instant)] = Field(default=None, alias="endsAt")
    generator_url: str | None = Field(default=None, alias="generatorURL")
    fingerprint: str | None = None

    def to_alert(self, received_at: datetime) -> Alert:
        ends_at = self.ends_at or received_at
        resolved = self.status == "resolved" if self.status else bool(self.ends_at and ends_at <= received_at)
        return Alert(
            fingerprint=self.fingerprint or fingerprint(self.labels),
            status="resolved" if resolved else "firing",
            labels=self.labels,
            annotations=self.annotations,
            starts_at=self.starts_at or min(ends_at, received_at),
            ends_at=ends_at if resolved else None,
            generator_url=self.generator_url or "",
        )


@dataclass
class Body:
    group_key: str
    alerts: list[Alert] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    truncated: int = 0  # Alerts that Alertmanager's max_alerts left out.


def load_json(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise NotAlertsError(f"the body is nested more than {MAX_DEPTH} levels deep") from None
        # Text cut in the middle of an emoji is one alert's flaw, and must not cost the group.
        mended = _SURROGATES.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
        if mended == text:
            raise NotAlertsError(f"the body is not valid JSON: {error}") from None
        return load_json(mended)


def unwrap(data: Any) -> tuple[dict[str, Any], list[Any]]:
    if isinstance(data, dict) and isinstance(data.get("alerts"), list):
        return data, data["alerts"]
    if isinstance(data, list) and (not data or any(isinstance(a, dict) and "labels" in a for a in data)):
        return {}, data
    raise NotAlertsError('the body holds no alerts: expected {"alerts": [...]}, or a list of objects with "labels"')


def parse_body(text: str, received_at: datetime) -> Body:
    """A bad alert is set aside with its reason, and the others go on."""
    envelope, items = unwrap(load_json(text))
    if len(items) > MAX_ALERTS:
        raise NotAlertsError(f"the body holds {len(items):,} alerts, and the limit is {MAX_ALERTS:,}")
    truncated = envelope.get("truncatedAlerts")
    body = Body(str(envelope.get("groupKey") or ""), truncated=truncated if isinstance(truncated, int) else 0)
    for position, item in enumerate(items):
        try:
            body.alerts.append(_SentAlert.model_validate(item).to_alert(received_at))
        except ValidationError as invalid:
            causes = [f"{dotted(['alerts', position, *e['loc']])}: {cause_of(e)}" for e in invalid.errors()]
            reason = redact("; ".join(causes))
            body.rejected.append(Rejection(position=position, reason=reason, alert=json.dumps(redact(item))))
    return body
