"""What common runtimes, shells and clients print when they fail, and what each means."""

import re
from dataclasses import dataclass
from functools import lru_cache

_LINES_READ = 200
_LONGEST_LINE = 2000
_LINES_TO_RECOVER = 5
_VARIABLE = r"(?-i:(?P<name>[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Z]{4,}))"
_LEVEL = re.compile(r"\b(?:FATAL|ERROR|CRITICAL|WARNING|WARN|INFO|DEBUG|PANIC)\b")
_HARMLESS = re.compile(r"\b(?:debug|trace|info|notice)\b|deprecat|using (?:the )?default|falling back", re.I)


@dataclass(frozen=True)
class Meaning:
    cause: str
    says: str
    action: str
    advice: str


@dataclass(frozen=True)
class Symptom:
    meaning: Meaning
    line: str
    name: str  # The variable, for a missing one.


UNREACHABLE = Meaning(
    "dependency_unavailable",
    "cannot connect to something that it needs",
    "restore_dependency",
    "Bring that service back.",
)
CRASH = Meaning("application_error", "fails with an error of its own", "fix_code", "Fix the error, or roll back.")
_UNSET = Meaning("missing_env_var", "needs an environment variable that is not set", "fix_config", "Set the variable.")

# The most specific first: a line about a certificate may also say that a connection failed.
_MEANINGS = [
    (
        rf"{_VARIABLE}['\"]?:? (?:\w+ ){{0,4}}"
        r"(?:not set|not defined|unset|required|missing|must be set|unbound variable)",
        _UNSET,
    ),
    (rf"(?:missing|unset|undefined|required|KeyError)[\w ]{{0,40}}?[:=]? ['\"$]?{_VARIABLE}\b", _UNSET),
    (
        r"is forbidden: User|cannot (?:get|list|watch|create|update|patch|delete) resource",
        Meaning(
            "rbac_denied",
            "is refused by the Kubernetes API",
            "grant_permission",
            "Grant its service account that permission.",
        ),
    ),
    (
        r"x509:|certificate (?:has expired|verify failed|is not valid|problem)|CERT_HAS_EXPIRED|PKIX path",
        Meaning(
            "certificate_invalid",
            "cannot trust a certificate",
            "renew_certificate",
            "Issue a valid certificate.",
        ),
    ),
    (
        r"authentication failed|access denied for user|WRONGPASS|NOAUTH"
        r"|invalid (?:password|credentials|api key)|401 unauthorized",
        Meaning(
            "bad_credentials",
            "has its credentials rejected",
            "fix_credentials",
            "Give it the current credentials.",
        ),
    ),
    (
        r"no space left on device|ENOSPC|disk quota exceeded|disk (?:is )?full",
        Meaning("disk_full", "has no room left to write", "fix_volume", "Free space, or enlarge the volume."),
    ),
    (
        r"OutOfMemoryError|heap out of memory|\bMemoryError|cannot allocate memory",
        Meaning("out_of_memory", "runs out of memory", "raise_limit", "Give it more memory."),
    ),
    (
        r"(?:lock|pid) ?file.{0,80}exists|\.(?:lock|pid)\b.{0,40}exists|stale lock"
        r"|(?:cannot|could not|unable to|failed to) (?:acquire|obtain).{0,30}lock",
        Meaning(
            "stale_lock",
            "is blocked by a lock from an earlier run",
            "remove_stale_state",
            "Remove the lock once nothing holds it.",
        ),
    ),
    (
        r"permission denied|read-only file system|EACCES|operation not permitted",
        Meaning(
            "file_permission",
            "may not use a file that it needs",
            "fix_config",
            "Correct the mount or the security context.",
        ),
    ),
    (
        r"no such host|could not (?:resolve|translate) host|name or service not known|name resolution|bad address"
        r"|ENOTFOUND|NXDOMAIN|UnknownHost|host not found|can't resolve",
        Meaning(
            "dns_failure",
            "cannot resolve a name",
            "fix_config",
            "Correct the host name, or create that Service.",
        ),
    ),
    (
        r"connection refused|ECONNREFUSED|no route to host|(?:connect\w*|i/o) time(?:d )?out"
        r"|(?:could not|couldn't|can't|cannot|failed to|unable to) connect",
        UNREACHABLE,
    ),
    (
        r"command not found|sh: .{1,80}: not found|exec format error"
        r"|(?:unknown|unrecognized|illegal) (?:flag|option|argument)",
        Meaning("bad_command", "is started with a command that cannot run", "fix_config", "Correct the command."),
    ),
    (
        r"unknown directive|bad directive|\[emerg]|invalid (?:config|value|literal|setting)|(?:yaml|toml)\b.{0,40}error"
        r"|(?:config\w*|\.(?:conf|ya?ml|toml|ini)\b).{0,80}(?:error|invalid|no such file)"
        r"|(?:parse|parsing|load\w*) .{0,20}config",
        Meaning("invalid_config", "rejects its configuration", "fix_config", "Correct the configuration."),
    ),
    (r"^panic:|segmentation fault|^[\w.]+(?:Error|Exception)\b|Exception in thread", CRASH),
]
# A search of lower case is several times as quick as one that ignores case. Only a variable's name needs its own.
_PATTERNS = [
    (re.compile(pattern, re.I) if meaning is _UNSET else re.compile(pattern.lower()), meaning)
    for pattern, meaning in _MEANINGS
]


@lru_cache(maxsize=4096)  # A log is read more than once, and its lines repeat.
def _symptom_in(line: str) -> Symptom | None:
    if _HARMLESS.search(line[:80]):
        return None
    without_level = _LEVEL.sub("", line)  # "FATAL" looks like the name of a variable.
    lowered = without_level.lower()
    for pattern, meaning in _PATTERNS:
        if found := pattern.search(without_level if meaning is _UNSET else lowered):
            return Symptom(meaning, line, found.groupdict().get("name") or "")
    return None


def last_symptom(log: str) -> Symptom | None:
    """The last words of a program are the likeliest to say why it stopped."""
    crash = None
    for line in reversed(log.splitlines()[-_LINES_READ:]):
        symptom = _symptom_in(line[:_LONGEST_LINE].strip())
        if symptom and symptom.meaning is not CRASH:
            return symptom
        crash = crash or symptom  # An earlier line may give the exception's cause.
    return crash


def latest_lines(log: str) -> str:
    """A program that went on with other work has got over an error. One that recurs has to skip two of its turns."""
    lines = log.splitlines()[-_LINES_READ:]
    errors = [number for number, line in enumerate(lines) if last_symptom(line)]
    turn = errors[-1] - errors[-2] if len(errors) > 1 else 0
    return "\n".join(lines[-max(_LINES_TO_RECOVER, 2 * turn) :])
