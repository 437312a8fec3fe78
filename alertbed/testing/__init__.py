"""The public API for tests of your own. docs/pytest.md has examples."""

from alertbed.testing.assertions import Findings
from alertbed.testing.investigating import investigate, investigate_alert

__all__ = ["Findings", "investigate", "investigate_alert"]
