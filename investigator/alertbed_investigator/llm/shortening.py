"""Makes a tool's output fit for a model: its transformers in order, and then the cap."""

import asyncio

import structlog

from alertbed_core.errors import InputError
from alertbed_core.model import Model, ModelUnavailableError, RequestRefusedError
from alertbed_core.redaction import redact_text
from alertbed_core.reports import ToolCall, Usage
from alertbed_core.settings import Settings
from alertbed_core.toolsets import Transformer
from alertbed_investigator.llm.briefing import untrusted
from alertbed_investigator.llm.templates import Prompts
from alertbed_investigator.tools.compaction import cap, compact_log
from alertbed_investigator.tools.toolbox import Toolbox

log = structlog.get_logger()

_SUMMARIZE_ABOVE = 1000
_MOST_TO_SUMMARIZE = 60_000


class Shortener:
    def __init__(self, settings: Settings, prompts: Prompts) -> None:
        self._settings = settings
        self._prompts = prompts
        self._models: dict[tuple[str, str | None], Model] = {}
        if settings.fast_model:
            self._fast_model(settings.fast_model, None)

    def _fast_model(self, name: str, api_key: str | None) -> Model:
        if (name, api_key) not in self._models:
            settings = self._settings.model_copy(update={"api_key": api_key}) if api_key else self._settings
            self._models[name, api_key] = Model(name, settings, flag="--fast-model")
        return self._models[name, api_key]

    async def shorten(self, call: ToolCall, toolbox: Toolbox, *, may_spend: bool) -> str:
        """The whole output stays in the transcript, with what the model saw beside it."""
        limit, text = self._settings.max_tool_output, call.output
        if call.status == "ok":
            transformers = list(toolbox.tools[call.tool].transformers)
            if all(transformer.name != "compact_logs" for transformer in transformers):
                transformers.append(Transformer(name="compact_logs"))
            for transformer in transformers:
                config = transformer.config
                if transformer.name == "compact_logs":
                    applies = config.get("enabled", True) and len(text.encode()) > config.get("input_threshold", limit)
                    shorter = await asyncio.to_thread(compact_log, text, limit) if applies and "\n" in text else ""
                else:
                    shorter = await self._summary(text, transformer, toolbox.usage) if may_spend else ""
                text = shorter if 0 < len(shorter) < len(text) else text
        text = cap(text, limit)
        if text != call.output:
            call.shown = text
        size = len(call.output.encode())
        toolbox.usage.tool_bytes += size
        toolbox.usage.tool_bytes_saved += size - len(text.encode())
        return text

    async def _summary(self, text: str, transformer: Transformer, usage: Usage) -> str:
        """Empty where there is none to be had."""
        config = transformer.config
        name = config.get("fast_model") or self._settings.fast_model
        if not name or len(text) <= config.get("input_threshold", _SUMMARIZE_ABOVE):
            return ""
        if len(text) > _MOST_TO_SUMMARIZE:
            text = cap(await asyncio.to_thread(compact_log, text, _MOST_TO_SUMMARIZE), _MOST_TO_SUMMARIZE)
        prompt = config.get("prompt") or self._prompts.render("summarize")
        try:
            model = self._fast_model(name, config.get("api_key"))
            reply = await model.complete(
                [{"role": "user", "content": f"{prompt}\n\n{untrusted(text, 'output')}"}], usage
            )
        except (ModelUnavailableError, RequestRefusedError, InputError) as error:
            log.warning("not summarised, so the original is used", error=str(error))
            return ""
        return redact_text(reply.text.strip())
