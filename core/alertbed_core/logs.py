"""Log lines go to standard error, redacted, as text or JSON."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from alertbed_core.redaction import redact_text
from alertbed_core.settings import Settings


def _redact_values(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    return {key: redact_text(value) if isinstance(value, str) else value for key, value in event.items()}


def _is_news(record: logging.LogRecord) -> bool:
    # asyncio says this whenever a server closes a connection that nats-py has upgraded to TLS.
    return "eof_received() has no effect" not in str(record.msg)


def configure_logging(settings: Settings) -> None:
    logging.getLogger("asyncio").addFilter(_is_news)
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if settings.log_format == "json"
        else structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,  # Alert text may hold line breaks and terminal escapes.
            exception_formatter=structlog.dev.plain_traceback,
        )
    )
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            _redact_values,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(getattr(logging, settings.log_level.upper())),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
