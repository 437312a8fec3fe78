"""An agent file's `runPrompt`, made into a script in which the prompt stays text.

No value enters the script. Each placeholder becomes a reference to a variable, which a shell does not parse again.
Inside `sh -c` the reference is handed on to the inner shell. Inside `python -c` and `node -e` the variable holds
only letters, digits and string escapes. Where anything else would read the prompt as code, the template is refused.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from alertbed_core.schema import suggestion
from alertbed_investigator.outside.files import Commands, file_beside
from alertbed_investigator.outside.shell_words import HEREDOC, SLOT, Command, Place, Scan, heredoc_end

_PLACEHOLDERS = ("Prompt", "McpServerFileArgs", "File", "TaskFile", "Model")
_NOT_OURS = ("Prompt", "Model")  # The other values are paths.
_PLACEHOLDER = re.compile(r"\{\{-?\s*(.*?)\s*-?}}", re.S)
_PATH = re.compile(r"""(?<![^\s"'=;(])[\w./-]+(?![^\s"';|&)])""")
_OUTPUT_OPTION = r"-o|--(?:[\w-]+-)?(?:out|output|log|save)(?:-?(?:file|path|to|last-message))?"
_WRITTEN = re.compile(rf"""(?:>|\btee(?: -a)? |\s(?:{_OUTPUT_OPTION})[ =]) *["']?([\w./-]+)""")
_REFERENCES = {"": '"${{{}}}"', '"': "${{{}}}", "<<": "${{{}}}", "!": "${{{}}}", "'": "'\"${{{}}}\"'"}
# Each language: its programs, and the option after which they take code.
_LANGUAGES = {
    "shell": (r"(?:ba|da|z|k|a)?sh", r"-[a-z]*c[a-z]*"),
    "python": (r"python[\d.]*", r"-[A-Za-z]*c"),
    "javascript": (r"node|nodejs|bun", r"-p?e|-p|--eval|--print"),
    "other": (r"perl|ruby|php|lua|fish|pwsh", r"-[A-Za-z]*[ceEr]|-Command"),
}
_READ_CODE = ("ssh", "awk", "gawk", "sed", "watch", "su", "tmux", "parallel", "trap", "let", "source", ".")
_RUN_A_COMMAND_LINE = ("script", "flock", "runuser", "sg", "expect", "nix-shell")
_COMMAND_LINE_OPTION = r"-[a-z]*c|--command(?:=.*)?|--run"
_DROP_VARIABLES = ("docker", "podman", "kubectl", "sudo")
_BEFORE_A_PROGRAM = r"\w+=.*|-.*|[\d.]+[smh]?|env|exec|command|time|timeout|nice|nohup|if|then|else|do|while|[{!]"


def _program(command: Command) -> str:
    word = next((word for word in command.words if not re.fullmatch(_BEFORE_A_PROGRAM, word, re.S)), "")
    return word.rpartition("/")[2]


def _language(command: Command, word: int) -> str | None:
    """That in which a program reads this word, if it is code."""
    if _program(command) in _READ_CODE:
        return "other"
    options = command.words[word - 1 : word + 1]
    if _program(command) in _RUN_A_COMMAND_LINE and any(re.fullmatch(_COMMAND_LINE_OPTION, o, re.S) for o in options):
        return "other"
    for start, name in enumerate(command.words[:word]):
        between = command.words[start + 1 : word]
        for language, (programs, option) in _LANGUAGES.items():
            if not re.fullmatch(programs, name.rpartition("/")[2]):
                continue
            # What follows the code, or a script's name, is only an argument.
            options = re.sub(r"(?<!\S)(?:-[a-z]*o|-[WX]) \S+", "-", " ".join(between)).split()
            if all(o.startswith("-") for o in options) and any(re.fullmatch(option, o) for o in options):
                return language
    return None


def _assigned(command: Command, word: int | None) -> str:
    return command.words[word].partition("=")[0] if word is not None and "=" in command.words[word] else ""


def _variables_run_as_code(scan: Scan) -> set[str]:
    """And those that are copied into them."""
    found: set[str] = set()
    for _ in scan.expansions:
        found |= {
            name
            for name, command, word in scan.expansions
            if _language(command, word) or _runs_its_input(command.piped_to) or _assigned(command, word) in found
        }
    return found


def _runs_its_input(command: Command | None) -> bool:
    if command is None:
        return False
    program = _program(command)
    is_interpreter = any(re.fullmatch(programs, program) for programs, _ in _LANGUAGES.values())
    names = [word.rpartition("/")[2] for word in command.words]
    given = command.words[names.index(program) + 1 :] if is_interpreter else []
    first = next((word for word in given if word in ("-", "-s") or not word.startswith("-")), "")
    has_no_script = is_interpreter and (first in ("", "-", "-s") or first.startswith(("<", ">", "2>")))
    return has_no_script or program == "xargs" or _runs_its_input(command.piped_to)


def _with_open_heredocs(script: str) -> str:
    """A quoted here-document expands nothing, so it becomes an ordinary one in which only the slots are expanded."""
    for heredoc in reversed([found for found in HEREDOC.finditer(script) if found["quote"]]):
        start = (script + "\n").index("\n", heredoc.end())
        end, _ = heredoc_end(script, start, heredoc["end"])
        if SLOT.search(script, start, end):
            opening = heredoc["opening"] + heredoc["end"] + script[heredoc.end() : start]
            script = (
                script[: heredoc.start()] + opening + re.sub(r"[\\$`]", r"\\\g<0>", script[start:end]) + script[end:]
            )
    return script


def _unexpanded(text: str, quote: str) -> str:
    """Written so that the shell hands it on as it is."""
    if quote == '"':
        return re.sub(r'[\\$`"]', r"\\\g<0>", text)
    inside = text.replace("'", "'\\''")
    return inside if quote == "'" else f"'{inside}'"


def _escaped(text: str, language: str) -> str:
    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        if code <= 0xFFFF:
            return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"
        return f"\\U{code:08x}" if language == "python" else f"\\u{{{code:x}}}"

    # With the first character escaped, a placeholder outside any string is a syntax error.
    return re.sub(r"\A.|[^A-Za-z0-9 ]", escape, text, flags=re.S)


@dataclass
class _Slot:
    variable: str
    placeholder: str = ""
    path: str = ""
    language: str | None = None


class CommandTemplate:
    """Raises ValueError for a template that cannot be filled safely."""

    def __init__(self, commands: Commands, folder: Path) -> None:
        self._slots: dict[str, _Slot] = {}
        arguments = commands.arg_template_mcp_server.strip()
        text = _PLACEHOLDER.sub(lambda p: arguments if p[1] == ".McpServerFileArgs" else p[0], commands.run_prompt)
        if SLOT.search(text) or "\0" in text:
            raise ValueError("it holds a character that cannot be printed")
        text = _PLACEHOLDER.sub(lambda found: self._slot_for(found[1]), text)
        text = _with_open_heredocs(self._with_whole_paths(text, folder))
        references = self._references(text)
        self.script = SLOT.sub(lambda found: references.get(found[0], ""), text)
        self.takes_prompt = any(self._slots[slot].placeholder == "Prompt" for slot in references)

    def _add(self, **source: str) -> str:
        slot = chr(0xE000 + len(self._slots))
        self._slots[slot] = _Slot(f"AGENT_ARGUMENT_{len(self._slots)}", **source)
        return slot

    def _with_whole_paths(self, text: str, folder: Path) -> str:
        """A file that the command writes stays in the trial's own folder, even if a run by hand left one here."""
        written = {Path(name) for name in _WRITTEN.findall(text)}

        def whole(word: re.Match[str]) -> str:
            path = Path(word[0]) not in written and file_beside(word[0], folder)
            return self._add(path=path) if path else word[0]

        return _PATH.sub(whole, text)

    def _slot_for(self, written: str) -> str:
        known = [f".{name}" for name in _PLACEHOLDERS]
        if written not in known or written == ".McpServerFileArgs":
            raise ValueError(f"there is no placeholder {{{{ {written} }}}} here. {suggestion(written, known)}")
        return self._add(placeholder=written[1:])

    def _references(self, script: str) -> dict[str, str]:
        scan = Scan(script)
        if scan.unclosed:
            raise ValueError(f"a closing {scan.unclosed} is missing")
        evaluates = any(_program(command) == "eval" for command in scan.commands)
        run_as_code = _variables_run_as_code(scan)
        return {place.slot: self._reference(place, evaluates, run_as_code) for place in scan.places}

    def _reference(self, place: Place, evaluates: bool, run_as_code: set[str]) -> str:
        slot, command = self._slots[place.slot], place.command
        word = "" if place.word is None else command.words[place.word]
        language = _language(command, len(command.words) if place.word is None else place.word)
        if place.word is None:
            language = "other" if _runs_its_input(command) else None
        is_code = (
            evaluates
            or {_assigned(*at) for at in ((command, place.word), *place.within)} & run_as_code
            or place.quote == "!"
            or language == "other"
            or (language == "shell" and _program(command) in _DROP_VARIABLES)
            or place.slot in _program(command)
            or _runs_its_input(command if any(w.startswith("<<<") for w in command.words) else command.piped_to)
            or any(_language(*outer) or _runs_its_input(outer[0].piped_to) for outer in place.within)
        )
        if is_code and slot.placeholder in _NOT_OURS:
            raise ValueError(
                f"where {{{{ .{slot.placeholder} }}}} stands, an alert's text could be run as code. Make it an "
                "argument of its own, or leave it out and read the prompt from standard input"
            )
        if language == "shell" and not is_code:
            return _unexpanded(self._references(word).get(place.slot, ""), place.quote)
        slot.language = language if language in ("python", "javascript") else None
        return _REFERENCES[place.quote].format(slot.variable)

    def variables(self, values: Mapping[str, str]) -> dict[str, str]:
        """Those to run the script with, given a value for each placeholder."""
        filled = {}
        for slot in self._slots.values():
            value = (slot.path or values[slot.placeholder]).replace("\0", "\ufffd")
            value = f" {value}" if value.startswith("-") else value  # Or it would be taken for an option.
            filled[slot.variable] = _escaped(value, slot.language) if slot.language else value
        return filled
