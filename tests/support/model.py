"""A scripted OpenAI-compatible server. It tests the machinery, and says nothing about accuracy."""

import asyncio
import inspect
import json
from contextlib import asynccontextmanager

from aiohttp import web

from alertbed_core.web import serving

SECTIONS = {
    "Summary": "The cart keeps restarting.",
    "Root Cause Analysis": "Its container is OOMKilled, as a limit of 24Mi is too low for it.",
    "Evidence": "The last state of the pod.",
    "Recommended Actions": "Raise the limit.",
}
DIAGNOSIS = {"cause": "out_of_memory", "culprit": "Deployment/shop/cart", "confidence": 0.9, "actions": ["raise_limit"]}


def answer(sections=SECTIONS, **diagnosis):
    return json.dumps({"sections": sections, "diagnosis": DIAGNOSIS | diagnosis})


def calls(*requests):
    """Each is a tool's name and its arguments. Text is sent as it is."""
    return {
        "tool_calls": [
            {
                "id": f"call_{index}",
                "type": "function",
                "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
            }
            for index, (name, given) in enumerate(requests)
        ]
    }


def refusal(status, message, headers=None):
    return lambda _: web.json_response({"error": {"message": message}}, status=status, headers=headers)


async def hang(_):
    await asyncio.Event().wait()


class ScriptedModel:
    """A step is text, a message, or a function of the request. The last step repeats."""

    def __init__(self, script):
        self.script = list(script)
        self.requests = []
        self.url = ""
        self.usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        self._handlers = set()

    def said(self, index=-1):
        """All the text of one request."""
        return "\n".join(str(message.get("content")) for message in self.requests[index]["messages"])

    async def handle(self, request):
        self._handlers.add(asyncio.current_task())
        sent = await request.json()
        self.requests.append(sent)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        while callable(step):
            step = step(sent)
            step = await step if inspect.isawaitable(step) else step
        if isinstance(step, web.Response):
            return step
        message = {"role": "assistant", "content": None} | (step if isinstance(step, dict) else {"content": step})
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        envelope = {"id": "scripted", "object": "chat.completion", "created": 0, "model": sent["model"]}
        return web.json_response(envelope | {"choices": [choice], "usage": self.usage})

    def abandon(self):
        for handler in self._handlers:
            handler.cancel()


@asynccontextmanager
async def scripted_model(*script):
    model, app = ScriptedModel(script), web.Application(client_max_size=64 << 20)
    app.router.add_post("/v1/chat/completions", model.handle)
    async with serving(app) as url:
        model.url = f"{url}/v1"
        try:
            yield model
        finally:
            model.abandon()
