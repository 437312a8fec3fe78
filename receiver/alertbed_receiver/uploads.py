"""Reads request bodies within one budget of memory, which all uploads share, and within a deadline."""

import asyncio
from dataclasses import dataclass

from aiohttp import web

from alertbed_receiver.bodies import MAX_BODY_BYTES

UPLOAD_SECONDS = 30
_SMALL_BYTES = 1 << 20
# Large bodies may use only the first part of the budget, so that they leave room for ordinary ones.
_BUDGET_FOR_LARGE, _BUDGET = MAX_BODY_BYTES + (4 << 20), MAX_BODY_BYTES + (20 << 20)


class UploadError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Budget:
    used: int = 0


class Upload:
    """Its bytes count against the budget until the `with` block ends."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._size = 0

    def __enter__(self) -> "Upload":
        return self

    def __exit__(self, *_: object) -> None:
        self._budget.used -= self._size

    async def read(self, request: web.Request) -> bytes:
        _check_size(request.content_length or 0)
        try:
            if request.content.is_eof():  # As nearly every body is by now. A timer would only cost time.
                self._take(len(whole := request.content.read_nowait()))
                return whole
            async with asyncio.timeout(UPLOAD_SECONDS):
                return await self._read_all(request)
        except TimeoutError:
            raise UploadError(503, f"not stored: the body did not arrive within {UPLOAD_SECONDS} s") from None
        except web.RequestPayloadError:
            raise UploadError(400, "the body does not match its Content-Encoding or length") from None
        except ConnectionError:
            raise UploadError(400, "the sender hung up before the body was complete") from None

    async def _read_all(self, request: web.Request) -> bytes:
        chunks: list[bytes] = []
        try:
            while not request.content.at_eof():
                chunks.append(await request.content.readany())
                self._take(len(chunks[-1]))
            return b"".join(chunks)
        finally:
            chunks.clear()  # The traceback of a refusal would keep them alive.

    def _take(self, size: int) -> None:
        self._size += size
        self._budget.used += size
        _check_size(self._size)
        if self._budget.used > (_BUDGET if self._size <= _SMALL_BYTES else _BUDGET_FOR_LARGE):
            raise UploadError(503, "not stored: other uploads are using the receiver's memory")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        fix = "Add labels to the route's group_by to split it"
        raise UploadError(413, f"the body exceeds {MAX_BODY_BYTES >> 20} MB. {fix}")
