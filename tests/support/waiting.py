import asyncio
import inspect
import subprocess

from alertbed_core.tasks import until

PATIENCE = 120
MOST_DEFAULT_THREADS = 32  # In an event loop's own pool, on any machine.


async def eventually(probe):
    """The probe's first true answer. The deadline only turns a hang into a failure."""

    async def ask():
        answer = probe()
        return await answer if inspect.isawaitable(answer) else answer

    return await asyncio.wait_for(until(ask), PATIENCE)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
