"""JSON values as YAML. It writes what `yaml.dump` would, which spends most of its time on how to quote each key."""

from functools import lru_cache
from typing import Any

import yaml

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LONGEST_KEPT = 200
_MAPPING = yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent()
_SEQUENCE = yaml.SequenceStartEvent(None, None, True, flow_style=False), yaml.SequenceEndEvent()


def _scalar(value: Any) -> yaml.ScalarEvent:
    node = yaml.representer.SafeRepresenter().represent_data(value)
    tag_if_bare = yaml.resolver.Resolver().resolve(yaml.ScalarNode, node.value, (True, False))  # type: ignore[no-untyped-call]
    return yaml.ScalarEvent(None, node.tag, (node.tag == tag_if_bare, isinstance(value, str)), node.value)


_short_scalar = lru_cache(maxsize=4096, typed=True)(_scalar)


def _add(events: list[yaml.Event], value: Any) -> None:
    if isinstance(value, dict):
        events.append(_MAPPING[0])
        for key, item in value.items():
            _add(events, key)
            _add(events, item)
        events.append(_MAPPING[1])
    elif isinstance(value, list):
        events.append(_SEQUENCE[0])
        for item in value:
            _add(events, item)
        events.append(_SEQUENCE[1])
    else:
        events.append(_scalar(value) if isinstance(value, str) and len(value) > _LONGEST_KEPT else _short_scalar(value))


def yaml_text(value: Any) -> str:
    """In block style, with keys in their own order and no line folded."""
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    _add(events, value)
    events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    return str(yaml.emit(events, Dumper=_DUMPER, width=1 << 20, allow_unicode=True))
