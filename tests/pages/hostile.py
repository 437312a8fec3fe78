"""Records with hostile text in every field, found by their types, so that a new field is covered too."""

import enum
from dataclasses import is_dataclass
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from alertbed_core.schema import now

MARKUP = "</title></script></style></pre></svg>\"'><img class=injected src=x onerror=alert(1)>"
HOSTILE = (
    f"{MARKUP}<script class=injected>alert(2)</script>{{{{ 7*7 }}}} \x1b[31m\x00\u202e ]]> <!channel> @here "
    "[link](javascript:alert(3)) ![picture](x.png) `|` \\| <a|b> &lt;\n```\n# heading\n" + "W" * 150
)
_PLAIN = {str: HOSTILE, Any: HOSTILE, int: 1, float: 1.0, bool: False}


def hostile(kind, **fields):
    origin, inside = get_origin(kind), get_args(kind)
    if origin is Literal:
        return inside[0]
    if origin in (Union, UnionType):
        return hostile(next(choice for choice in inside if choice is not NoneType))
    if origin is list:
        return [hostile(inside[0]), hostile(inside[0])]
    if origin is tuple:
        return tuple(map(hostile, inside))
    if origin is dict:
        return {hostile(inside[0]): hostile(inside[1])}
    if origin:  # Annotated
        return hostile(inside[0])
    if kind in _PLAIN or kind is datetime:
        return _PLAIN.get(kind, now())
    if issubclass(kind, enum.Enum):
        return next(iter(kind))
    if issubclass(kind, BaseModel):
        made = {name: hostile(field.annotation) for name, field in kind.model_fields.items() if name not in fields}
        return kind.model_construct(**made, **fields)
    if is_dataclass(kind):
        return kind(**{name: hostile(hint) for name, hint in get_type_hints(kind).items()})
    return kind(HOSTILE)


async def assert_text_stayed_text(tab):
    await tab.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert await tab.locator(".injected, img, a[href^=javascript]").count() == 0
    assert await tab.locator("script").count() == 1
    text = await tab.locator("body").inner_text()
    assert MARKUP in text
    assert not set(text) & set("\x1b\x00\u202e")
    for width in (1280, 360):
        await tab.set_viewport_size({"width": width, "height": 800})
        assert await tab.evaluate("document.documentElement.scrollWidth") == width
