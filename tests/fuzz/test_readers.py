"""A short run of what `python -m tools.fuzz` does at length."""

import pytest

from tools.fuzz.cases import CASES, attempt

COSTLY = {"template": 0.2, "lesson": 0.5}


@pytest.mark.parametrize("count", [10, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", CASES)
def test_a_spoilt_file_is_used_or_refused_with_a_message(kind, count, tmp_path):
    accepted = []
    for seed in range(int(count * COSTLY.get(kind, 1))):
        (folder := tmp_path / str(seed)).mkdir()
        accepted.append(attempt(kind, seed, folder))
    if count > 10:
        assert any(accepted)
