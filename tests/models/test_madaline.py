"""Madaline rule I against a published step, and against a search of all the sets of units that could flip."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run

PROBLEMS = Path(__file__).parents[2] / "docs" / "examples" / "problems"
CASES = {"majority": {"data.name": "moons", "steps": (0, 1, 2)}}


def test_the_first_row_of_xor_gives_the_published_weights():
    run = Run(experiment_file.read(PROBLEMS / "madaline-xor.toml"))
    run.advance(1, rules=False)
    np.testing.assert_allclose(run.model.weights.T, [[-0.725, -0.575, -0.475], [-0.625, -0.525, -0.575]])


@pytest.mark.parametrize(("vote", "gate"), [("or", any), ("and", all), ("majority", lambda on: sum(on) > 2)])
def test_the_chosen_units_are_the_cheapest_set_that_turns_the_vote(vote, gate):
    model, mistakes = Run(Experiment("madaline", {"name": "moons"}, {"vote": vote})).model, 0
    for step in range(40):
        model.weights[...] = before = np.random.default_rng(step).normal(size=(3, 5))
        row = next(iter(list(model.step(step)))).row
        net, wanted = model.inputs[row] @ before, model.targets[row] > 0
        sets = (list(units) for size in range(6) for units in combinations(range(5), size))
        mending = [units for units in sets if gate((net >= 0) ^ np.isin(range(5), units)) == wanted]
        cheapest = min(mending, key=lambda units: np.abs(net[units]).sum())
        assert np.flatnonzero((model.weights != before).any(0)).tolist() == cheapest
        mistakes += bool(cheapest)
    assert mistakes > 5


def test_the_defaults_solve_xor_on_nearly_every_seed():
    assert sum(Run(Experiment("madaline", seed=seed)).train().stopped == "converged" for seed in range(20)) >= 18
