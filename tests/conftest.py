import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from nnviz.core.text import set_language

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
threadpool_limits(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def english():
    yield
    set_language("en")


@pytest.fixture
def shared():
    """Outside test files, which are not part of the project."""
    folder = Path(__file__).absolute().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the shared folder is absent")
    return folder
