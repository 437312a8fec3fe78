"""Label matchers, for a case's `match` and for the ignore filters."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from alertbed_core.alerts import Labels

_OPERATOR = re.compile(r"(!~|=~|~|!=|=|)(.*)", re.DOTALL)


def _holds(matcher: str, value: str) -> bool:
    operator, operand = _OPERATOR.findall(matcher)[0]
    found = re.fullmatch(operand, value, re.DOTALL) is not None if "~" in operator else operand == value
    return bool(found != operator.startswith("!"))


def _checked(matcher: str) -> str:
    try:
        _holds(matcher, "")
    except re.error as error:
        raise ValueError(f"{matcher!r} is not a valid regular expression: {error}") from None
    return matcher


# Label name to `text`, `~regex`, `!=text` or `!~regex`. A leading `=` keeps the rest literal.
Matchers = Annotated[dict[str, Annotated[str, AfterValidator(_checked)]], Field(min_length=1)]


def matches(matchers: Labels, labels: Labels) -> bool:
    """As in Alertmanager, expressions are anchored and a missing label is empty."""
    return all(_holds(matcher, labels.get(name, "")) for name, matcher in matchers.items())
