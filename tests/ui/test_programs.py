"""Export ▸ Program."""

import runpy

import pytest

import nnviz


def test_the_window_writes_a_program_that_reproduces_its_run(start, answers, tmp_path):
    run, path = nnviz.train("mlp", "xor", epochs=3), tmp_path / "a.py"
    app = start(run._run.record())
    answers.append(path)
    app.exports.save_program(blank=False)
    app.until(path.exists)
    weights, _ = runpy.run_path(str(path))["train"]()
    assert weights["w"] == pytest.approx(run.parameters["weights_2"])
