"""Identifiers and numbers must match exactly. To a model, port 8080 and port 8081 mean much the same."""

import re

_TOKEN = re.compile(r"/?\w+(?:[-./=]\w+)*")
_KIND = (
    r"(?:pod|container|service|deployment|statefulset|daemonset|job|cronjob|secret|configmap|claim|class|node"
    r"|namespace|account|topic|queue|table|bucket|image|host|flag|role|volume|function|database|in)s?"
)
_QUANTITY = re.compile(r"(\d[\d.]*)-[a-z]+")  # A 30-second limit.
_POD_SUFFIX = r"(?:-[a-z0-9]{8,10})?-(?=[a-z]*\d|[b-df-hj-np-tv-z]{5})[a-z0-9]{5}"
_SPELLED = [
    "zero|no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]


def _is_identifier(token: str) -> bool:
    spelled_like_code = re.search(r"\d|_|=|^/|/.*/|\w\w\.\w\w", token) or re.match(r"[a-z]{2,}[A-Z]", token)
    return bool(spelled_like_code) and not re.fullmatch(r"[45]xx|\d+(?:x|st|nd|rd|th)", token, re.I)


def _is_name(token: str, statement: str) -> bool:
    """Hyphens join names and plain English alike; a name stands next to its kind."""
    if "-" not in token or re.search(r"^(?:non|read|out|third|self|re)-|(?:ed|ing|ly|wide|level|up|side)$", token):
        return False
    return bool(re.search(rf"\b{_KIND} {re.escape(token)}|{re.escape(token)} {_KIND}\b", statement, re.I))


def identifiers(statement: str) -> list[str]:
    tokens = [quantity[1] if (quantity := _QUANTITY.fullmatch(token)) else token for token in _TOKEN.findall(statement)]
    return list(dict.fromkeys(token for token in tokens if _is_identifier(token) or _is_name(token, statement)))


def mentions(text: str, identifier: str) -> bool:
    """Whole, in any case: kafka-2 is not in kafka-21, nor 24Mi in 1024Mi. A pod's name mentions its owner."""
    if re.fullmatch(r"v?\d[\d.]*", identifier):
        pattern = rf"(?<![\w.])(?<![a-z]-)v?{re.escape(identifier.removeprefix('v'))}(?!\.?\d|[KMGT]i|m\b)"
        if spelled := {str(number): word for number, word in enumerate(_SPELLED)}.get(identifier):
            pattern += rf"|\b(?:{spelled})\b"
    else:
        before = "" if identifier.startswith("/") else r"(?<!\w)(?<!\w-)(?<!\w\.(?=\d))"
        pattern = rf"{before}{re.escape(identifier)}(?:{_POD_SUFFIX})?(?![\w-]|\.\d)"
    return re.search(pattern, text, re.I) is not None
