"""Runs that the release saved, where today's guesses would differ."""

from pathlib import Path

import pytest

import nnviz


def test_typed_bits_with_a_blank_target_stay_a_regression(tmp_path):
    run = nnviz.load(Path(__file__).parent / "saved" / "format-1-blank-target.nnviz")
    run.save(tmp_path / "again.nnviz")
    for each in (run, nnviz.load(tmp_path / "again.nnviz")):
        assert each.data.task == "regression"
        assert each.predict([[0, 1], [1, 1]]).tolist() == pytest.approx([0.4443418112807001, 0.5599735550425233])
