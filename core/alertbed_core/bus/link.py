"""The connection to NATS, and requests to JetStream that outlast a restart or an election."""

import asyncio
import itertools
import json
import math
import re
import ssl
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import NoRespondersError
from nats.js.errors import APIError, NotFoundError
from pydantic_core import from_json

from alertbed_core.errors import BedError, InputError, explain
from alertbed_core.settings import Settings
from alertbed_core.tasks import first_of, honouring_cancellation

T = TypeVar("T")

log = structlog.get_logger()

CONNECT_TIMEOUT = 10
REQUEST_TIMEOUT = 5
PATIENCE = 60  # How long a command waits for JetStream to come back. A service waits for ever.

TROUBLE = (NatsError, TimeoutError)  # What any request may raise.

NO_SUCH_STREAM = 10059
_REFUSAL = re.compile("authorization violation|certificate verify failed|bad certificate|certificate required", re.I)
_FORBIDDEN = re.compile('permissions violation for publish to "(.+?)"', re.I)
_NOT_STORED = 10077
# Another write to the key is being replicated. That one may yet come to nothing, so this is no refusal.
_UNDECIDED = (10158, 10164)
# No leader, too few nodes, or a stream or consumer that is still being restored.
_PASSING = {10005, 10008, 10009, 10023, NO_SUCH_STREAM, 10118, 10119, *_UNDECIDED}


class NatsAwayError(BedError, NatsError):
    """NATS does not answer now, and may later."""


class FullError(NatsAwayError):
    """A stream is at its limit, or the disk is."""


class ForbiddenError(NatsError):
    """Our NATS user may not publish on a subject."""


class _Client(Client):
    async def request(self, *arguments: Any, **options: Any) -> Msg:
        with honouring_cancellation():
            return await super().request(*arguments, **options)


def without_credentials(url: str) -> str:
    return re.sub(r"[^/,]*@", "", url)


def _security(url: str, settings: Settings) -> dict[str, Any]:
    for name in ("nats_credentials", "nats_ca", "nats_certificate", "nats_key"):
        if (path := getattr(settings, name)) and not path.is_file():
            raise InputError(f"{name}: there is no file {path}")
    options: dict[str, Any] = {}
    if settings.nats_credentials:
        if b"BEGIN NATS USER JWT" not in settings.nats_credentials.read_bytes():
            raise InputError(f"nats_credentials: {settings.nats_credentials} is no .creds file: it holds no user JWT")
        options["user_credentials"] = str(settings.nats_credentials)
    if settings.nats_ca or settings.nats_certificate or "tls://" in url:
        reading = f"nats_ca: {settings.nats_ca}"
        try:
            options["tls"] = ssl.create_default_context(cafile=settings.nats_ca)
            if settings.nats_certificate:
                reading = f"nats_certificate: {settings.nats_certificate} with its key"
                options["tls"].load_cert_chain(settings.nats_certificate, settings.nats_key, password="")
        except OSError as error:
            raise InputError(f"{reading} cannot be read as PEM: {error.strerror}") from None
    return options


def _is_passing(error: Exception) -> bool:
    if isinstance(error, APIError):
        return error.err_code in _PASSING or (error.code == 503 and error.err_code != _NOT_STORED)
    return not isinstance(error, NotFoundError | NatsAwayError)


def _fail(reply: asyncio.Future[Msg], reason: str) -> None:
    if not reply.done():
        reply.set_exception(TimeoutError(reason))


class Link:
    def __init__(self, patience: float = PATIENCE) -> None:
        self.client: Client = _Client()
        self.js = self.client.jetstream()
        self.patience = patience
        self.reconnected = asyncio.Event()
        self._inbox = self.client.new_inbox()
        self._numbers = itertools.count()
        self._replies: dict[str, asyncio.Future[Msg]] = {}
        self._subjects: dict[str, str] = {}  # What each awaited reply was asked on.
        self._is_open = False

    async def open(self, url: str, settings: Settings) -> None:
        shown, errors = without_credentials(url), list[Exception]()
        refusal: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

        async def on_error(error: Exception) -> None:
            errors[:] = [error]
            log.debug("NATS error", error=explain(error))
            if _REFUSAL.search(str(error)) and not refusal.done():
                refusal.set_result(error)
            if forbidden := _FORBIDDEN.search(str(error)):
                self._on_forbidden(forbidden[1])

        connecting = self.client.connect(
            [server if "://" in server else f"nats://{server}" for server in re.split(r"\s*,\s*", url)],
            max_reconnect_attempts=-1,
            reconnect_time_wait=0.5,  # type: ignore[arg-type]
            ping_interval=10,
            error_cb=on_error,
            disconnected_cb=self._on_disconnect,
            reconnected_cb=self._on_reconnect,
            **_security(url, settings),
        )
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                refused = await first_of(connecting, refusal)
        except (NatsError, OSError, ValueError) as error:
            if not errors and not isinstance(error, TimeoutError):
                raise InputError(f"--nats {shown}: {error}. Write it like nats://127.0.0.1:4222") from None
            raise NatsAwayError(f"Cannot reach NATS at {shown}: {explain([error, *errors][-1])}") from None
        if refused:
            raise BedError(f"Cannot reach NATS at {shown}: {explain(refused)}. Check the credentials and nats_ca.")
        self._is_open = True
        await self.client.subscribe(f"{self._inbox}.*", cb=self._on_reply)

    def _on_forbidden(self, subject: str) -> None:
        """The server says so to the connection, and leaves the request unanswered."""
        for inbox, asked in self._subjects.items():
            if asked.lower() == subject.lower() and not self._replies[inbox].done():
                self._replies[inbox].set_exception(ForbiddenError(f"our NATS user may not publish on {asked}"))

    async def _on_disconnect(self) -> None:
        for reply in self._replies.values():
            _fail(reply, "the connection to NATS was lost")
        if self._is_open and not self.client.is_closed:
            log.warning("lost NATS, and will keep trying to reconnect")

    async def _on_reconnect(self) -> None:
        log.info("NATS is back")
        self.reconnected.set()

    async def _on_reply(self, message: Msg) -> None:
        if (reply := self._replies.get(message.subject)) and not reply.done():
            reply.set_result(message)

    async def ask(self, subject: str, data: bytes, headers: dict[str, str] | None = None) -> dict[str, Any]:
        """One try. Unlike the client's own request, it fails at once if the connection is or gets lost."""
        if not self.client.is_connected:
            raise TimeoutError("NATS is not reachable")
        loop, inbox = asyncio.get_running_loop(), f"{self._inbox}.{next(self._numbers)}"
        reply = self._replies[inbox] = loop.create_future()
        self._subjects[inbox] = subject
        timer = loop.call_later(REQUEST_TIMEOUT, _fail, reply, f"NATS did not answer within {REQUEST_TIMEOUT} s")
        try:
            with honouring_cancellation():
                await self.client.publish(subject, data, inbox, headers)
            message = await reply
        except RuntimeError as closed:  # uvloop's word for a socket that closed under the write.
            raise TimeoutError("the connection to NATS was lost") from closed
        finally:
            timer.cancel()
            del self._replies[inbox], self._subjects[inbox]
        if not message.data:
            raise NoRespondersError
        answer: dict[str, Any] = from_json(message.data)
        if error := answer.get("error"):
            if error.get("err_code") == _NOT_STORED:
                raise FullError(f"the backlog is full, or NATS cannot store: {error.get('description')}")
            APIError.from_error(error)
        return answer

    async def persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Tries again for as long as the trouble may pass."""
        deadline, pause = math.inf, 0.05
        while True:
            try:
                return await attempt()
            except (NatsError, TimeoutError) as error:
                if not _is_passing(error):
                    raise
                deadline = min(deadline, time.monotonic() + self.patience)
                if time.monotonic() >= deadline or self.client.is_closed:
                    raise NatsAwayError(f"JetStream does not answer: {explain(error)}") from None
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.5)

    async def try_api(self, path: str, **request: Any) -> dict[str, Any]:
        return await self.ask(f"$JS.API.{path}", json.dumps(request).encode() if request else b"")

    async def api(self, path: str, **request: Any) -> dict[str, Any]:
        """In a cluster only a stream's leader answers, so no read comes from a replica that lags."""
        return await self.persist(lambda: self.try_api(path, **request))
