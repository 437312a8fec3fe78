import json
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from alertbed_core.settings import Settings
from alertbed_investigator.tools.cluster import Cluster
from alertbed_investigator.tools.library import Library
from tests.support.alerts import problem


@pytest.fixture
async def open_toolbox():
    """The toolbox that an investigation would get from a toolsets file and these settings."""
    async with AsyncExitStack() as opened:

        async def build(file=None, asked=None, **settings):
            Path("toolsets.yaml").write_text(file if isinstance(file, str) else json.dumps(file or {}))
            library = Library(Settings(toolset_files=["toolsets.yaml"], **settings))
            return await library.open(asked or problem(), Cluster(), None, opened)

        yield build
