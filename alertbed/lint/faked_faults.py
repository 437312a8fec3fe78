"""Pod specs that act a fault out, where a real program would have suffered it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from alertbed.lint.evidence import SNAPSHOT_FOLDER, Evidence, Keys
from alertbed.lint.findings import Flaw

_FIX = "Put the behaviour in the program's image, or let a real program meet the real fault, and record again."
_START = r"(?:^|[;&|(\n]|-c [\"']?)\s*(?:exec )?(?:\S*/)?"
_ACTS = {
    "runs a load generator": re.compile(rf"{_START}stress(?:-ng)? +-"),
    "eats memory": re.compile(r"\btail /dev/zero|</dev/zero.*\| *tail|/dev/zero *\| *tail"),
    "fills space with nothing": re.compile(
        r"(?s)^(?!.*(?:mkswap|mkfs|losetup)).*\bdd if=/dev/(?:zero|u?random)\b.*of="
    ),
    "spins the CPU": re.compile(r"\byes *> */dev/null|while (?:true|:) *; *do (?::|true) *; *done"),
    "kills itself": re.compile(r"\bkill -(?:9|KILL|SEGV|11|ABRT) (?:\$\$|1\b)"),
}
_FAILS = re.compile(rf"{_START}(?:exit [1-9]\d*|false)\s*(?:$|[;\n\"'])")
_DECIDES = re.compile(r"\b(?:if|case|while|until|for|trap|test|exit 0)\b|\|\||\[ ")
_QUOTED_MESSAGE = re.compile(r"""\b(?:echo|printf) +(?:"[^"]*"|'[^']*')""")
_SWITCH = re.compile(
    r"(?:^|_)(?:SIMULATE|INJECT|FORCE|FAKE|TRIGGER)_(?:\w+_)?"
    r"(?:(?:SEG)?FAULT|FAIL(?:URE)?|CRASH(?:LOOP)?|OOM(?:KILL)?|[A-Z]*LEAK|ERROR|PANIC)S?(?:_|$)",
    re.I,
)


def _act(script: str) -> str | None:
    bare = _QUOTED_MESSAGE.sub("echo", script)
    if _FAILS.search(bare) and not _DECIDES.search(bare):
        return "fails whatever happens"
    return next((act for act, pattern in _ACTS.items() if pattern.search(bare)), None)


def faked_faults(evidence: Evidence) -> Iterator[Flaw]:
    folder = evidence.path(SNAPSHOT_FOLDER)
    for found in evidence.objects:
        commands: dict[Keys, dict[str | int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for keys, text in found.leaves:
            if keys[0] != "spec" or len(keys) < 4:
                continue
            if keys[-2] in ("command", "args"):
                commands[keys[:-2]][keys[-2]].append(text)
            elif keys[-3] == "env" and keys[-1] == "name" and _SWITCH.search(text):
                yield Flaw(folder, found.place(keys), f"the variable {text} switches a fault on", _FIX)
        for keys, parts in commands.items():
            if act := _act(" ".join([*parts["command"], *parts["args"]])):
                yield Flaw(folder, found.place(keys), f"a command fakes the fault: it {act}", _FIX)
