"""`POST /webhook`. It answers 2xx only once JetStream has stored the body."""

import asyncio
import secrets

import structlog
from aiohttp import web
from nats.errors import Error as NatsError
from prometheus_client import CollectorRegistry, Counter

from alertbed_core.bus.connection import Bus
from alertbed_core.bus.messages import Delivery
from alertbed_core.errors import explain
from alertbed_core.files import decode
from alertbed_core.schema import now
from alertbed_receiver.auth import Gate
from alertbed_receiver.bodies import MAX_BODY_BYTES, NotAlertsError, parse_body

log = structlog.get_logger()

_PARSE_IN_THREAD_ABOVE = 256 << 10
_REASONS_SHOWN = 20


def _refusal(status: int, reason: str, headers: dict[str, str] | None = None) -> web.Response:
    log.warning("webhook refused", status=status, reason=reason)
    return web.json_response({"error": reason}, status=status, headers=headers)


def _try_again(reason: str) -> web.Response:
    # Alertmanager retries only 5xx; after a 429 it would give up.
    return _refusal(503, f"not stored: {reason}", {"Retry-After": "1"})


class Intake:
    def __init__(self, bus: Bus, gate: Gate, metrics: CollectorRegistry) -> None:
        self._bus = bus
        self._gate = gate
        self._answers = Counter("alertbed_webhooks", "Webhook requests, by answer", ["code"], registry=metrics)

    async def handle(self, request: web.Request) -> web.Response:
        response = await self._answer(request)
        self._answers.labels(response.status).inc()
        return response

    async def _answer(self, request: web.Request) -> web.Response:
        if not self._gate.admits(request.headers.get("Authorization", "")):
            return _refusal(401, "credentials are missing or wrong", {"WWW-Authenticate": self._gate.challenge})
        try:
            if (request.content_length or 0) > MAX_BODY_BYTES:
                raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
            raw = await request.clone(client_max_size=MAX_BODY_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            limit = f"{MAX_BODY_BYTES >> 20} MB"
            return _refusal(413, f"the body exceeds {limit}. Add labels to the route's group_by to split it")
        except web.RequestPayloadError:
            return _refusal(400, "the body does not match its Content-Encoding or length")
        return await self._store(Delivery(id=secrets.token_hex(10), received_at=now(), body=decode(raw)))

    async def _store(self, delivery: Delivery) -> web.Response:
        try:
            if len(delivery.body) > _PARSE_IN_THREAD_ABOVE:
                body = await asyncio.to_thread(parse_body, delivery.body, delivery.received_at)
            else:
                body = parse_body(delivery.body, delivery.received_at)
        except NotAlertsError as error:
            return _refusal(400, str(error))
        # The client would buffer the message, and keep the sender waiting for nothing.
        if not self._bus.client.is_connected:
            return _try_again("NATS is not reachable")
        try:
            await self._bus.deliveries.append(delivery.id, delivery)
        except (NatsError, TimeoutError) as error:
            return _try_again(explain(error))
        reasons = [rejection.reason for rejection in body.rejected[:_REASONS_SHOWN]]
        return web.json_response({"accepted": len(body.alerts), "rejected": len(body.rejected), "reasons": reasons})
