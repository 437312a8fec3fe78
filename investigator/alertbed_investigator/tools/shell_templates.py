"""Fills a command's template so that arguments stay data, whatever they hold.

Quoting a value is not enough, as the template may already have it inside quotes. So no value enters
the script: each becomes a reference to an environment variable, which a shell never parses again.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from alertbed_investigator.tools.tool import ToolError

SHELL = "(?:ba|da|z|k|a)?sh"
_SLOT = "\0"
_TOKEN = re.compile(
    r"""\\[^\0]|\$\(|[\0'"()]|(?<![^\s;])\#|\n|<<-?\ *(?P<quote>['"\\]?)(?P<word>[A-Za-z_]\w*)['"]?""", re.S
)
# After one of these, a program reads the expanded text as code.
_READS_CODE = re.compile(
    rf"\b(?:{SHELL}|python[\d.]*|perl|ruby|node) +(?:-\w+ +)*-\w*[ce]\b"
    rf"|\b(?:eval|ssh|awk|sed|let|watch) |\(\(|\[\[|\b{SHELL} *<<"
)
_PIPES_TO_A_SHELL = re.compile(rf"\| *(?:xargs\b|{SHELL}\b)")
_PLAIN = re.compile(r"[\w@%+=:,./-]*", re.A)
_OPTION = re.compile(r"--?[A-Za-z]")
_REFERENCES = {"bare": '"${{{}}}"', '"': "${{{}}}", "heredoc": "${{{}}}", "'": "'\"${{{}}}\"'", "#": ""}

# Shell's ${#name} is no Jinja comment.
_JINJA = SandboxedEnvironment(
    undefined=jinja2.ChainableUndefined, comment_start_string="{##", keep_trailing_newline=True
)
_JINJA.globals.clear()  # One of them is called `namespace`.


def printed_variables(template: str) -> list[str]:
    used = jinja2.meta.find_undeclared_variables(_JINJA.parse(template))
    printed = dict.fromkeys(re.findall(r"\{\{-?\s*([A-Za-z_]\w*)", template))
    return [name for name in printed if name in used]


def _contexts(script: str) -> Iterator[str]:
    """For each slot, what encloses it: "bare", a quote mark, "#", "heredoc" or "literal"."""
    stack, position = ["bare"], 0
    heredoc: re.Match[str] | None = None
    while token := _TOKEN.search(script, position):
        text, inside, position = token[0], stack[-1], token.end()
        if text == _SLOT:
            yield inside
        elif inside in ("'", "#"):
            position = token.start() + 1  # Nothing is special here, not even a backslash.
            if text == ("'" if inside == "'" else "\n"):
                stack.pop()
        elif text == "$(" or (text == "(" and inside == "bare"):
            stack.append("bare")
        elif text == inside or (text == ")" and inside == "bare" and len(stack) > 1):
            stack.pop()
        elif inside == "bare" and text in ("'", '"', "#"):
            stack.append(text)
        elif inside == "bare" and token["word"]:
            heredoc = token
        elif inside == "bare" and text == "\n" and heredoc:
            end = re.compile(rf"^\t*{heredoc['word']}$|\Z", re.M).search(script, position)
            body_end = end.end() if end else len(script)
            yield from ["literal" if heredoc["quote"] else "heredoc"] * script.count(_SLOT, position, body_end)
            position, heredoc = body_end, None


def render(template: str, arguments: dict[str, Any], *, is_shell: bool = True) -> tuple[str, dict[str, str]]:
    """The script, and the variables to run it with."""
    values: list[str] = []

    @jinja2.pass_context  # Keeps Jinja from calling it while compiling.
    def set_aside(_: object, value: Any) -> str:
        is_absent = value is None or isinstance(value, jinja2.Undefined)
        values.append("" if is_absent else value if isinstance(value, str) else json.dumps(value))
        return _SLOT

    marked = _JINJA.overlay(finalize=set_aside).from_string(template).render(arguments)
    script, *parts = marked.split(_SLOT)
    variables: dict[str, str] = {}
    for value, context, following in zip(
        values, _contexts(marked) if is_shell else ["literal"] * len(values), parts, strict=True
    ):
        is_code = context == "literal" or _READS_CODE.search(script) or _PIPES_TO_A_SHELL.search(marked)
        if "\0" in value or (is_code and not _PLAIN.fullmatch(value)):
            raise ToolError(f"{value[:80]!r} cannot be passed: this tool takes only letters, digits and @%+=:,./-_")
        starts_a_word = script.rstrip("'\"")[-1:].isspace()
        if _OPTION.match(value) and starts_a_word and " -- " not in script and value not in template:
            raise ToolError(f"{value[:80]!r} cannot be passed, as the program would take it for an option")
        if context == "literal" or not value:
            script += value + following
        else:
            name = f"TOOL_ARGUMENT_{len(variables)}"
            variables[name] = value
            script += _REFERENCES[context].format(name) + following
    return script, variables
