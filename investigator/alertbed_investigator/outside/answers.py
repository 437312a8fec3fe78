"""Makes a report of whatever an agent said: our JSON, HolmesGPT's, a JSON object of sections, Markdown or prose."""

import json
import re
from typing import Any

from pydantic import ValidationError

from alertbed_core.files import cause_of, dotted
from alertbed_core.problem import Problem
from alertbed_core.redaction import redact
from alertbed_core.reports import PLAIN_ANSWER, Diagnosis, Report, ToolCall, report_fields
from alertbed_core.sections import has_content, parse_markdown, sections_from_json, title_key
from alertbed_investigator.outside.messages import Answer
from alertbed_investigator.tools.toolbox import Toolbox

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# Ours, that of HolmesGPT's server, and that of its command line and of Claude Code's.
_TEXT_KEYS = ("text", "analysis", "result")
_HOLMESGPT_USAGE = {
    "num_llm_calls": "model_calls",
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "total_cost": "cost",
}


def _mistakes(invalid: ValidationError) -> str:
    return "; ".join(f"{dotted(error['loc'])}: {cause_of(error)}" for error in invalid.errors()[:5])


def _in_our_words(call: Any) -> Any:
    """HolmesGPT describes a call in its own way."""
    if not (isinstance(call, dict) and "tool_name" in call):
        return call
    result = call["result"] if isinstance(call.get("result"), dict) else {"data": call.get("result")}
    parts = [part for part in (result.get("error"), result.get("data")) if part]
    return {
        "tool": call["tool_name"],
        "arguments": result.get("params") or {},
        "status": "error" if result.get("status") in ("error", "approval_required") else "ok",
        "output": "\n".join(part if isinstance(part, str) else json.dumps(part) for part in parts),
    }


def _envelope(said: str) -> dict[str, Any] | None:
    """The fields of an `Answer`, if that is what was sent. A program's log may come before it."""
    for candidate in (said, said.rpartition("\n")[2]):
        try:
            found = json.loads(candidate, strict=False)
        except (ValueError, RecursionError):
            continue
        if isinstance(found, str) and candidate is said:
            return {"text": found}
        if not isinstance(found, dict):
            continue
        text = next((found[key] for key in _TEXT_KEYS if isinstance(found.get(key), str) and found[key]), "")
        is_failure = candidate is said and found.get("error")
        if text or is_failure or "sections" in found:
            fields = {key: value for key, value in found.items() if value is not None} | {"text": text}
            if isinstance(calls := fields.get("tool_calls"), list):
                fields["tool_calls"] = [_in_our_words(call) for call in calls]
            if "num_llm_calls" in found:
                fields["usage"] = {ours: found[key] for key, ours in _HOLMESGPT_USAGE.items() if found.get(key)}
            # A log line may have a key of the same name, and then the report lies above it.
            if candidate is said or "sections" in found:
                return fields | ({"error": str(found["error"])} if is_failure else {})
    return None


def _divided(text: str, problem: Problem) -> tuple[dict[str, str], Any]:
    if not problem.contract:
        return {PLAIN_ANSWER: text}, None
    fields = report_fields(text, problem.contract)
    sections = sections_from_json(fields["sections"]) if isinstance(fields["sections"], dict) else {}
    expected = set(map(title_key, sections)) & set(map(title_key, problem.contract))
    # JSON that is quoted in a plain reply holds no sections.
    is_divided = expected or (sections and parse_markdown(text, problem.contract))
    return sections if is_divided else {PLAIN_ANSWER: text}, fields.get("diagnosis")


def _diagnosis(found: Any, toolbox: Toolbox) -> Diagnosis | None:
    if not found:
        return None
    given = {key: value for key, value in found.items() if value is not None} if isinstance(found, dict) else found
    try:
        diagnosis = Diagnosis.model_validate(redact(given))
    except ValidationError as invalid:
        toolbox.warnings.append(f"the diagnosis is left out: {_mistakes(invalid)}")
        return None
    calls = toolbox.all_calls()
    for citation in diagnosis.citations:
        # An outside agent cannot know our ids, so its quote is looked for in every call.
        citation.tool_call = next((call.id for call in calls if call.holds(citation.quote)), citation.tool_call)
    return diagnosis


def report_of(said: str, problem: Problem, toolbox: Toolbox) -> Report:
    said = _COLOUR.sub("", said).removeprefix("\ufeff").strip()
    fields = _envelope(said) or {"text": said}
    diagnosis = fields.pop("diagnosis", None)
    try:
        # JSON can spell half a character, which could not be stored.
        answer = Answer.model_validate_json(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    except ValidationError as invalid:
        return Report(stop_reason="error", stop_detail=f"the agent's answer does not fit: {_mistakes(invalid)}")
    toolbox.witnessed += [ToolCall(id="", self_reported=True, **redact(c.model_dump())) for c in answer.tool_calls]
    if spent := answer.usage:
        usage = toolbox.usage
        usage.model_calls += spent.model_calls
        usage.input_tokens += spent.input_tokens
        usage.output_tokens += spent.output_tokens
        usage.cost = spent.cost
    sections = {title: body for title, body in answer.sections.items() if has_content(body)}
    if answer.error or not (sections or answer.text.strip()):
        detail = f"the agent said: {answer.error[:1000]}" if answer.error else "the agent's answer was empty"
        return Report(stop_reason="error", stop_detail=detail, model=answer.model)
    if not sections:
        sections, written = _divided(answer.text, problem)
        diagnosis = diagnosis or written
    return Report(sections=sections, diagnosis=_diagnosis(diagnosis, toolbox), model=answer.model)
