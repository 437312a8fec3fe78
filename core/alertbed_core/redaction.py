"""Takes secret values out of text and Kubernetes objects, and leaves their names."""

import re
from functools import lru_cache
from typing import Any

REDACTED = "[redacted]"

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|credentials?"
    r"|(?:api|access|account|auth|app|client|encryption|license|master|private|secret|signing)[_.-]?key)"
)
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}(?:s?$|[_.-])|[.-]key$|(?-i:_KEY$)|^pass$|authorization|cookie|salt$", re.I)
_NO_SECRET_NAME = re.compile(
    r"(?:file|path|dir|name|url|uri|host|port|ttl|enabled|ref|length|mode|count|limit|timeout|seconds|tokens)$", re.I
)

_SHORT = 80
_BLOCK = re.compile(r"(?s:.{1,4096}).*\n?")

# Each pattern starts at a literal or bounds its repeats, so that a huge line costs linear time.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)", re.S
)
_WHOLE_SECRETS = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|sk-[\w-]{20,}|[rs]k_(?:live|test)_\w{16,})"
    r"|(?<=hooks\.slack\.com/services/)[\w/]+"
)
_AFTER_A_PREFIX = [
    re.compile(r"(://[^\s/:@]{0,256}:)[^\s/]{1,512}(?=@)"),
    re.compile(r"(\b\w{1,64}:)[^\s@]{1,256}(?=@(?:tcp|unix)\()"),
    re.compile(r"(authorization[\"']?[:=] ?[\"']?(?:(?:bearer|basic|token|apikey) )?)[\w.~+/=-]{8,}", re.I),
    re.compile(r"(\bbearer )(?=[\w.~+/=-]{0,64}\d)[\w.~+/=-]{12,}", re.I),
    re.compile(r"([?&](?:key|sig|signature|x-amz-signature|code)=)[^\s&\"']+", re.I),
    re.compile(rf"(--[\w-]{{0,30}}{_SECRET_WORD} )(?!-)\S+", re.I),
]
_SIGN = r"\\?[\"']?(?P<sign> ?=>? ?| ?:[ \t]*)"
_VALUE = r"(?P<value>\\\"[^\"\n]*\\\"|\"(?:[^\"\\\n]|\\.)*\"|'[^'\n]*'|(?:[^\s\"'&]|&(?!\w+=))+)"
_ASSIGNMENT = re.compile(rf"(?:{_SECRET_WORD}|cookie){_SIGN}{_VALUE}", re.I)
_VARIABLE = re.compile(rf"\b(?P<name>(?=\w{{0,60}}(?:KEY|PASS|SECRET|TOKEN))[A-Z0-9_]{{5,80}}+){_SIGN}{_VALUE}")
# Objects as other programs print them, in YAML or JSON.
_NAME_AND_VALUE = re.compile(
    r"name\"?: *\"?(?P<name>[\w.-]{1,80})\"?,?\s{1,80}\"?value\"?(?P<sign>: *)"
    r"(?P<value>\"(?:[^\"\\\n]|\\.)*\"|[^\n]+)"
)
_A_SECRET = re.compile(r"kind\"?: *\"?Secret\b")
_DATA = re.compile(r"^(?:- )?( *)(?:data|stringData):\n(?:\1 +.*\n?)+|\"(?:data|stringData)\": *\{[^{}]*}", re.M)
_DATA_VALUE = re.compile(r"(?<=: )[\w+/=]+$|(?<=\": \")[^\"]+|(?<=\":\")[^\"]+", re.M)
_NO_VALUE = re.compile(
    r"\W*|true|false|null|nil|none|empty|unset|missing|expired|invalid|required|<\w+>|\$[({].*|\[redacted].*",
    re.I,
)
# "cannot fetch token: connection refused" is a sentence, and the evidence is in it.
_SENTENCE = re.compile(r"[A-Za-z]+ [a-z]")
# "a missing Secret: payments-db" names an object.
_OBJECT_NAME = re.compile(r"(?:(?<![\w.-])Secret|(?<=issing )secret): [`*]*[a-z]+(?:-[a-z]+\d?)*(?![\w+/=-])")
_CLUES = (
    *("pass", "pwd", "secret", "token", "credential", "key", "authorization", "bearer", "@", "sig", "code="),
    *("eyj", "akia", "asia", "aiza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "xox", "sk-"),
    *("k_live", "k_test", "hooks.slack", "cookie"),
)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Whether a variable or key called this holds a secret, rather than says where one is."""
    name = name.rpartition("/")[2]  # An annotation's prefix is a domain, like rbac.authorization.k8s.io.
    return bool(_SECRET_NAME.search(name)) and not _NO_SECRET_NAME.search(name)


def is_secret_word(text: str) -> bool:
    """Like "password". Other secrets are found by such a word, so it must stay even where it is the password."""
    return bool(re.fullmatch(_SECRET_WORD, text, re.I))


def _hide_assigned(found: re.Match[str]) -> str:
    text, value, at = found.string, found["value"], found.start("value")
    bare = value.strip("\\\"'")
    is_prose = ":" in found["sign"] and (
        (value.isalpha() and _SENTENCE.match(text, at)) or _OBJECT_NAME.match(text, found.start())
    )
    if is_prose or _NO_VALUE.fullmatch(bare.rstrip(",;}")):
        return found[0]
    return text[found.start() : at] + value.replace(bare, REDACTED)


def _hide_if_named_so(found: re.Match[str]) -> str:
    return _hide_assigned(found) if is_secret_name(found["name"]) else found[0]


def redact_text(text: str) -> str:
    return _redact_short(text) if len(text) <= _SHORT else _redact_whole(text)


def _redact_whole(text: str) -> str:
    # These span lines. The rest goes block by block, as most blocks of a large log need no search.
    if "Secret" in text and _A_SECRET.search(text):
        text = _DATA.sub(lambda data: _DATA_VALUE.sub(REDACTED, data[0]), text)
    text = _NAME_AND_VALUE.sub(_hide_if_named_so, text)
    text = _PRIVATE_KEY.sub(REDACTED, text) if "PRIVATE KEY" in text else text
    return "".join(map(_redact_block, _BLOCK.findall(text)))


def _redact_block(text: str) -> str:
    lowered = text.lower()
    if not any(clue in lowered for clue in _CLUES):
        return text
    text = _WHOLE_SECRETS.sub(REDACTED, text)
    for pattern in _AFTER_A_PREFIX:
        text = pattern.sub(rf"\1{REDACTED}", text)
    return _VARIABLE.sub(_hide_if_named_so, _ASSIGNMENT.sub(_hide_assigned, text))


# Kubernetes objects repeat the same few short strings endlessly.
_redact_short = lru_cache(maxsize=8192)(_redact_whole)


def redact(value: Any) -> Any:
    """A copy of any JSON value without its secrets. It knows where Kubernetes objects keep them."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list):
        return [
            REDACTED if _is_secret_flag(before) and isinstance(item, str) else redact(item)
            for before, item in zip([None, *value], value, strict=False)
        ]
    if isinstance(value, dict):
        return {key: _redact_field(value, key) for key in value}
    return value


def _is_secret_flag(argument: Any) -> bool:
    return isinstance(argument, str) and bool(re.fullmatch(r"--[\w-]+", argument)) and is_secret_name(argument)


def _redact_field(parent: dict[str, Any], key: str) -> Any:
    value = parent[key]
    if key in ("data", "stringData") and parent.get("kind") == "Secret" and isinstance(value, dict):
        # That a value is empty gives nothing away, and can be the fault.
        return {name: REDACTED if secret else secret for name, secret in value.items()}
    if not isinstance(value, str) or value in ("", "true", "false"):
        return redact(value)
    name = str(parent.get("name", "")) if key == "value" else key
    holds_a_copy = key == "kubectl.kubernetes.io/last-applied-configuration"
    return REDACTED if holds_a_copy or is_secret_name(name) else redact_text(value)
