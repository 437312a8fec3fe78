"""Base classes and field types for messages and for the files that users write."""

import difflib
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

T = TypeVar("T")

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|[smhdw]|$)")


def now() -> datetime:
    return datetime.now(UTC)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The likely fix for a word that is not among the choices."""
    known = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold(), known, n=1):
        return f"Did you mean {known[nearest[0]]!r}?"
    return f"Choose from: {', '.join(sorted(known.values())) or 'nothing'}."


def parse_duration(value: Any) -> Any:
    if not isinstance(value, str) or value.startswith("P"):  # ISO 8601 is left to pydantic.
        return value
    text = value.replace(" ", "")
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f"{value!r} is not a duration. Write it like 30s, 5m, 1h30m or 7d")
    return sum(float(amount) * _SECONDS[unit or "s"] for amount, unit in _DURATION_PART.findall(text))


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _from_variable(value: Any) -> Any:
    """An environment variable holds either one item or a JSON list."""
    return json.loads(value) if isinstance(value, str) and value.startswith("[") else _as_list(value)


Duration = Annotated[timedelta, BeforeValidator(parse_duration), Field(ge=timedelta(0))]
Text = Annotated[str, Field(pattern=r"\S")]
OneOrMore = Annotated[list[T], BeforeValidator(_as_list)]
ListSetting = Annotated[list[T], BeforeValidator(_from_variable)]


class Data(BaseModel):
    """Written by a program. Unknown fields are skipped, so that later versions can add some."""

    model_config = ConfigDict(defer_build=True)


class Versioned(Data):
    """Data that is stored, and so has to say which format it is in."""

    format: Literal[1] = 1


class Authored(BaseModel):
    """Written by a person. An unknown key is a mistake, and gets a suggestion."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        mistakes = [
            InitErrorDetails(
                type=PydanticCustomError("unknown_key", "unknown key. {fix}", {"fix": suggestion(str(key), known)}),
                loc=(str(key),),
                input=value,
            )
            for key, value in data.items()
            if key not in known
        ]
        if mistakes:
            raise ValidationError.from_exception_data(cls.__name__, mistakes)
        # A key with nothing after it means the same as leaving it out.
        return {key: value for key, value in data.items() if value is not None}
