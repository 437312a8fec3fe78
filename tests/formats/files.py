import json
import textwrap
from pathlib import Path


def write(folder, files):
    """Text is dedented, and anything else is written as JSON."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content))
    return Path(folder)


def mock(tool, arguments, body, toolset="kubernetes/core", **result):
    header = {"toolset_name": toolset, "tool_name": tool, "match_params": arguments}
    outcome = {"schema_version": "robusta:v1.0.0", "status": "success"} | result
    return f"{json.dumps(header)}\n{json.dumps(outcome)}\n{body}"


def offered(model):
    return {tool["function"]["name"]: tool["function"] for tool in model.requests[0].get("tools", [])}


def outcomes(results):
    return [result.outcome for result in results]
