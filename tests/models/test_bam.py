"""The BAM against a published example and its energy, and the linear associator against the pseudo-inverse."""

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.test_madaline import PROBLEMS

CASES = {
    "classes": {"data.name": "bold-letters", "start": "y", "steps": (3, 4)},
    "linear": {"recall": "linear", "steps": (0, 4)},
}


def test_two_pairs_give_the_published_weights_and_recall_each_other():
    model = Run(experiment_file.read(PROBLEMS / "bam-two-pairs.toml")).train().model
    assert model.weights[0].tolist() == [2, 0, 0, -2]
    assert model.predict(model.data.train.inputs).tolist() == [[1, 1, -1, -1], [1, -1, 1, -1]]


def test_with_any_weights_recall_ends_where_no_single_flip_lowers_the_energy():
    for seed in range(15):
        w = np.random.default_rng(seed).normal(size=(5, 3))
        data = {"inputs": [[1, -1, 1, 1, -1]], "targets": [[1, -1, 1]]}
        model = Run(Experiment("bam", data, {"patterns": 0}, parameters={"weights": w.tolist()})).train().model
        state = np.r_[model.x, model.y]
        assert all(-s[:5] @ w @ s[5:] > -model.x @ w @ model.y for s in state * (1 - 2 * np.eye(8)))
        np.testing.assert_array_equal(model.predict(np.ones((1, 5)))[0], model.y)


def test_on_orthonormal_rows_the_linear_associator_is_the_least_squares_solution():
    rng = np.random.default_rng(0)
    x, y = np.linalg.qr(rng.normal(size=(5, 3)))[0].T, rng.normal(size=(3, 2))
    model = Run(Experiment("bam", {"inputs": x.tolist(), "targets": y.tolist()}, {"recall": "linear"})).train().model
    np.testing.assert_allclose(model.weights, np.linalg.pinv(x) @ y, atol=1e-12)
    np.testing.assert_allclose(model.predict(x), y)


def test_a_layer_that_is_too_large_is_refused_by_name():
    with pytest.raises(UserError, match="layer of a BAM"):
        Run(Experiment("bam", {"inputs": [[1] * 1025], "targets": [1]}))
