"""Weights that are given with a user's table decide which defaults it gets."""

import numpy as np
import pytest

import nnviz
from tests import internal

ROWS = np.random.default_rng(0).normal(size=(80, 3))
TABLE = ROWS, (ROWS[:, 0] > 0).astype(int)


def test_weights_for_the_small_network_of_0_1_0_still_get_that_network():
    weights = np.full((3, 8), 0.1)
    run = internal.train("mlp", TABLE, parameters={"weights_1": weights.tolist()}, epochs=0)
    assert (run.settings["hidden"], run.settings["activation"]) == ([8], "tanh")
    np.testing.assert_equal(run.parameters["weights_1"], weights)


def test_weights_from_a_default_run_get_that_runs_network():
    first = internal.train("mlp", TABLE, epochs=1)
    again = internal.train("mlp", TABLE, parameters=first.parameters, epochs=0)
    assert again.settings["hidden"] == first.settings["hidden"] != [8]
    assert again.metrics == pytest.approx(first.metrics)


@pytest.mark.parametrize("weights", [[[1, 2], [3]], [[1, 2]], "many"])
def test_weights_that_fit_neither_are_refused_by_name(weights):
    with pytest.raises(nnviz.UserError, match="weights_1"):
        internal.train("mlp", TABLE, parameters={"weights_1": weights})
