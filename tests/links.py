from contextlib import suppress
from pathlib import Path

import pytest


def link(name, target):
    """Make a symbolic link, or skip the test. Windows needs a privilege for it, and Wine only pretends."""
    with suppress(OSError):
        Path(name).symlink_to(target)
    if not Path(name).is_symlink():
        pytest.skip("this system makes no links")
