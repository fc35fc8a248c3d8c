"""The CSV files of weights and curves."""

import numpy as np
import pytest

from nnviz.core.presenter import View
from nnviz.engine import export
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Detail, frame_of
from tests import internal


def exported(run, notation):
    frame = frame_of(Cursor(run), View(notation), Detail.NETWORK)
    return list(export.notation_weight_rows(frame.parameters, frame.network, notation))[1:]


def test_the_exported_thresholds_give_the_networks_output_by_zhous_formula():
    run = internal.train("mlp", data="xor", hidden=[2], epochs=3)
    value = {row[4]: row[3] for row in exported(run, "zhou")}
    v1, v2, w = ([value[name] for name in names.split()] for names in ("v_11 v_21", "v_12 v_22", "w_11 w_21"))
    x = np.array([1.0, 0.0])
    b = 1 / (1 + np.exp(-np.array([x @ v1 - value["γ_1"], x @ v2 - value["γ_2"]])))
    assert 1 / (1 + np.exp(-(b @ w - value["θ_1"]))) == pytest.approx(run.model.predict(x[None])[0, 0])


@pytest.mark.parametrize("model", ["mlp", "perceptron", "elman", "cnn", "cascade-correlation"])
def test_a_bias_is_renamed_where_its_sign_is_changed(model):
    run = internal.train(model, epochs=1)
    stored = list(export.weight_rows(run.parameters))[1:]
    assert [row[:4] for row in exported(run, "duda")] == stored
    for (name, *_, value), row in zip(stored, exported(run, "zhou"), strict=True):
        wanted = (name.replace("bias", "threshold"), -value if "bias" in name else value, "Zhou")
        assert (row[0], row[3], row[5]) == wanted


def test_pinned_curves_follow_the_runs_own():
    own, pinned = {"loss": np.array([[0, 0.5]])}, {"loss": np.array([[0, 0.6], [1, 0.4]])}
    rows = [["epoch", "loss", "loss (η 0.1)"], [0, 0.5, 0.6], [1, None, 0.4]]
    assert list(export.curve_rows(own, {"η 0.1": pinned})) == rows
