"""The public API for toolsets of your own. docs/tools.md has an example."""

from alertbed_core.toolsets import Transformer
from alertbed_investigator.tools.python_tools import Toolset
from alertbed_investigator.tools.tool import ToolError

__all__ = ["ToolError", "Toolset", "Transformer"]
