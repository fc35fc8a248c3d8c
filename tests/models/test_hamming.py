"""Maxnet against a published example, and the whole network against SciPy's Hamming distance."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnviz.core.errors import UserError
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.test_madaline import PROBLEMS

CASES = {"matching": {"data.name": "two-patterns", "steps": (0, 1)}, "maxnet": {"activities": [0.2, 0.5, 0.5]}}


def test_maxnet_gives_the_published_rounds():
    run = Run(experiment_file.read(PROBLEMS / "maxnet.toml"))
    run.advance(1, rules=False)
    np.testing.assert_allclose(run.model.activities, [0, 0.08, 0.32, 0.56])
    np.testing.assert_allclose(run.train().model.activities, [0, 0, 0, 0.420864])
    assert run.step == 5


def test_the_units_left_are_those_at_the_least_hamming_distance_ties_and_all():
    for seed in range(25):
        rows = np.random.default_rng(seed).choice([-1, 1], (8, 12))
        run = Run(Experiment("hamming", {"inputs": rows[1:].tolist()}, {"probe": rows[0].tolist()})).train()
        distances = 12 * cdist(rows[:1], rows[1:], "hamming")[0]
        np.testing.assert_allclose(run.model.predict(rows[:1])[0], 12 - distances)
        assert run.stopped == "converged"
        assert ((run.model.activities > 0) == (distances == distances.min())).all()


def test_maxnet_alone_has_no_evaluation():
    run = Run(Experiment("hamming", settings={"activities": [0.2, 0.4]}))
    assert not run.can_evaluate and Run(Experiment("hamming")).can_evaluate
    with pytest.raises(UserError, match="no evaluation"):
        run.evaluate()
