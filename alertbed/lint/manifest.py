"""Reads the YAML files of a case that only other programs have to understand."""

import re
from pathlib import Path
from typing import Any

import yaml

from alertbed_core.files import read_text

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # Every scalar stays the text that was typed.
_COMMENT = re.compile(r"(?:^|\s)#+ *(\S.*)")


def documents(path: Path) -> list[Any] | None:
    """None where the file is absent, or is not YAML."""
    try:
        return list(yaml.load_all(read_text(path), _LOADER)) if path.is_file() else None
    except (yaml.YAMLError, RecursionError):
        return None


def comments(text: str) -> list[str]:
    return [comment.strip() for comment in _COMMENT.findall(text)] if "#" in text else []
