"""Running several coroutines so that none is left behind and errors arrive unwrapped."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_USERS_THREADS = ThreadPoolExecutor(256, "users-code")


@contextmanager
def honouring_cancellation() -> Iterator[None]:
    """Python 3.11's wait_for, which nats-py uses, drops a cancellation that arrives together with its result."""
    task = asyncio.current_task()
    before = task.cancelling() if task else 0
    try:
        yield
    finally:
        if task and task.cancelling() > before:
            raise asyncio.CancelledError


async def _cancel(tasks: Iterable[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def first_of(*work: Awaitable[T]) -> T:
    """The result of whichever ends first. The others are cancelled."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        await _cancel(tasks)


async def all_of(*work: Awaitable[T]) -> list[T]:
    """Every result, in order. The first error cancels the rest."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await _cancel(tasks)


async def map_bounded(function: Callable[[T], Awaitable[R]], items: Iterable[T], limit: int) -> list[R]:
    """`function` over every item, at most `limit` at a time, with results in order."""
    todo = list(items)
    if len(todo) == 1:
        return [await function(todo[0])]
    waiting = iter(enumerate(todo))
    results: dict[int, R] = {}

    async def work() -> None:
        for index, item in waiting:
            results[index] = await function(item)

    await all_of(*(work() for _ in range(min(limit, len(todo)))))
    return [results[index] for index in range(len(todo))]


async def until(probe: Callable[[], Awaitable[T | None]], interval: float = 0.05) -> T:
    """Asks until the answer is something true. Callers set the deadline."""
    while not (answer := await probe()):  # noqa: ASYNC110 - what is awaited lies outside this process
        await asyncio.sleep(interval)
    return answer


async def call_users_function(function: Callable[..., T], /, *arguments: object, **options: object) -> T:
    """Like `to_thread`, but a call that hangs takes none of the few threads that the bed's own work needs."""
    call = partial(copy_context().run, function, *arguments, **options)
    return await asyncio.get_running_loop().run_in_executor(_USERS_THREADS, call)
