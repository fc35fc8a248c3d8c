import locale
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from nnviz.core.text import set_language
from nnviz.engine import own_networks

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Tests, and the programs that they start, never see the user's own networks. Collecting already lists them.
_DATA_HOME = TemporaryDirectory()
os.environ.update(dict.fromkeys(("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), _DATA_HOME.name))
os.environ.pop("NNVIZ_NETWORKS", None)
threadpool_limits(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def english_computer():
    """Commands speak English whatever the language of the computer, in a module's fixtures too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(locale, "getlocale", lambda *_: ("en_US", "UTF-8"))
        yield


@pytest.fixture(autouse=True)
def english():
    """A test leaves no other language behind."""
    yield
    set_language("en")


@pytest.fixture
def networks(tmp_path, monkeypatch):
    """The folder of the user's own networks: empty, and forgotten afterwards."""
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "用户 数据"))
    monkeypatch.setenv(own_networks.VARIABLE, "")
    monkeypatch.setattr(own_networks, "_kinds", {})
    assert own_networks.folder().is_relative_to(tmp_path)
    own_networks.folder().mkdir(parents=True)
    return own_networks.folder()


@pytest.fixture
def shared():
    """Outside test files, which are not part of the project."""
    folder = Path(__file__).absolute().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the shared folder is absent")
    return folder
