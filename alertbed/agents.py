"""The public API for an investigator that is a Python callable. docs/agents.md has an example."""

from alertbed_core.reports import Diagnosis
from alertbed_investigator.outside.messages import Answer, Task
from alertbed_investigator.outside.tool_client import call_tool

__all__ = ["Answer", "Diagnosis", "Task", "call_tool"]
