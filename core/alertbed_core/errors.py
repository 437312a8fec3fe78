"""Errors that carry a message for the user, and the exit status that goes with it."""


class AlertbedError(Exception):
    """A failure that is shown as its message, without a traceback."""

    exit_status = 3


class InputError(AlertbedError):
    """A file, flag or setting is wrong."""

    exit_status = 2


class BedError(AlertbedError):
    """The bed, or a program that it needs, broke."""


class RetryLaterError(Exception):
    """Nothing is wrong with the work itself, but it cannot be done yet."""

    def __init__(self, reason: str, delay: float) -> None:
        super().__init__(reason)
        self.delay = delay


def explain(error: BaseException) -> str:
    """One line about any exception. Time-outs, for one, have no message of their own."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AlertbedError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
