import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "fixtures"
ZOO = ROOT / "tests/recorded/zoo"
# Real inputs from other projects, which we may read but not ship.
SAMPLES = ROOT.parent / "shared/samples"


def program(*names):
    """In CI a missing program is a failure, not a skip."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found
