"""The NATS protocol, using nothing of alertbed's. Put your agent into `investigate`, or port this to its language.

python examples/nats_service.py nats://127.0.0.1:4222 my-agent
ALERTBED_NATS=nats://127.0.0.1:4222 alertbed run --investigator nats:my-agent
"""

import asyncio
import json
import sys
from contextlib import suppress
from typing import Any

import nats
from nats.aio.msg import Msg
from nats.js.errors import NotFoundError


async def investigate(task: dict[str, Any]) -> dict[str, Any]:
    """From schemas/task.json to schemas/answer.json."""
    names = [alert["labels"].get("alertname", "?") for alert in task["incident"]["alerts"]] if task["incident"] else []
    said = f"I cannot tell, as I know only of {', '.join(names) or 'a question'}."
    return {"sections": dict.fromkeys(task["contract"] or ["Answer"], said), "diagnosis": {"cause": "unknown"}}


async def keep(message: Msg) -> None:
    """A task that is not heard of for a while goes to another copy of the service."""
    while True:
        await asyncio.sleep(5)
        await message.in_progress()


async def main(url: str, name: str) -> None:
    js = (await nats.connect(url)).jetstream()
    queue = await js.pull_subscribe_bind(name, "ALERTBED_TASKS")
    while True:
        try:
            await js.consumer_info("ALERTBED_TASKS", name)
            break
        except NotFoundError:  # The bed creates the queue when it starts.
            await asyncio.sleep(0.2)
    while True:
        with suppress(TimeoutError):
            (message,) = await queue.fetch(1, timeout=5)
            task, keeping = json.loads(message.data), asyncio.create_task(keep(message))
            try:
                await js.publish(task["reply_to"], json.dumps(await investigate(task)).encode())
            finally:
                keeping.cancel()
            await message.ack()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
