"""Rows that have no file behave as a file's do."""

import numpy as np
import pytest

from nnviz.data.reading import read_bytes
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run


def test_new_rows_whose_targets_are_bits_of_a_class_are_scored_as_the_training_rows_are():
    bits = [[0, 0], [0, 1], [1, 0], [1, 1]]
    run = Run(Experiment("perceptron", {"inputs": bits, "targets": bits})).train()
    scores = run.prediction(run.prepared.table).evaluation.metrics
    assert [value for key, value in scores.items() if key.endswith("_accuracy") and "balanced" not in key] == [1]


@pytest.mark.parametrize("learn", ["auto", "values", "ratios"])
def test_a_pasted_series_is_saved_with_what_is_learnt_of_it(learn, tmp_path):
    text = "year,sales\n" + "".join(f"{1950 + k},{100 + 5 * k + k * k % 7}\n" for k in range(60))
    run = Run(Experiment("elman", {"learn": learn}, table=read_bytes(text.encode(), "pasted", {}).table))
    again = Run(experiment_file.parse(experiment_file.portable(run.experiment, tmp_path / "e.toml"), tmp_path))
    np.testing.assert_allclose(again.data.train.inputs, run.data.train.inputs)


WEATHER = "heat,rain,sales\n" + "".join(f"{k * 7 % 11},{k * 3 % 5 / 2},{50.5 + k * k % 13}\n" for k in range(60))
STEPS = "t1,t2,t3,kind\n" + "".join(f"{k % 7 / 2},{k % 5 / 2},{k % 3 / 2},{'ab'[k % 2]}\n" for k in range(60))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WEATHER, {}),
        (WEATHER, {"use": ["heat"]}),
        (WEATHER, {"use": ["heat", "sales"], "target": "rain"}),
        (WEATHER, {"sequence": "row"}),
        (WEATHER, {"sequence": "steps"}),
        (STEPS, {}),
        (STEPS, {"sequence": "column"}),
    ],
    ids=["series", "with heat", "of rain", "rows", "steps", "numbered", "numbered, down a column"],
)
def test_pasted_rows_are_saved_with_the_way_that_time_runs(text, options, tmp_path):
    run = Run(Experiment("elman", options, table=read_bytes(text.encode(), "pasted", {}).table))
    again = Run(experiment_file.parse(experiment_file.portable(run.experiment, tmp_path / "e.toml"), tmp_path))
    for part in ("train", "test"):
        np.testing.assert_allclose(getattr(again.data, part).inputs, getattr(run.data, part).inputs)
        np.testing.assert_allclose(getattr(again.data, part).targets, getattr(run.data, part).targets)
