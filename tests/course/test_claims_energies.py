"""What the pages on energies and attractors say, worked out from the definitions."""

from itertools import product

import numpy as np
import pytest

from nnviz.core.edits import Act
from tests.course.runs import fresh, played_on, resumed, trained
from tests.models.looking import look

pytestmark = pytest.mark.slow


def factors(run):
    """Return exp(−E / T), with an axis for each unit."""
    w, bias = np.triu(run.parameters["weights"], 1), run.parameters["bias"]
    states = np.array(list(product((0, 1), repeat=len(bias))))
    energies = -(states @ w * states).sum(1) - states @ bias
    return np.exp(-energies / run.settings["temperature"]).reshape((2,) * len(bias))


def test_the_state_011_has_the_factor_and_the_probabilities_that_the_page_quotes():
    warm, cold = factors(fresh("boltzmann-2")), factors(fresh("boltzmann-2", temperature=0.25))
    assert -np.log(warm[0, 1, 1]) == pytest.approx(-1.6)
    assert (warm[0, 1, 1], warm.sum()) == pytest.approx((4.953, 14.588), abs=5e-4)
    assert [each[0, 1, 1] / each.sum() for each in (warm, cold)] == pytest.approx([0.34, 0.82], abs=5e-3)


def test_any_two_bits_give_the_third_as_their_xor():
    visible = factors(trained("boltzmann-6")).reshape(2, 2, 2, -1).sum(-1)
    for output, a, b in product(range(3), (0, 1), (0, 1)):
        choices = np.moveaxis(visible, output, -1)[a, b]
        assert choices[a ^ b] / choices.sum() > 0.95


def test_the_full_machine_has_8192_states_and_draws_13600_times_for_an_update():
    run = fresh("boltzmann-8")
    anneals = [phase for phase in look(run, None).phases if phase.name == "anneal"]
    draws = sum((len(phase.trail) - 1) * sum(r.size for _, _, r in phase.turns.values()) for phase in anneals)
    assert (factors(run).size, draws) == (8192, 13_600)


def test_the_small_rbm_makes_its_visible_units_agree_without_a_link():
    run = fresh("rbm-2")
    law = factors(run)
    assert not run.model.present[0, 1] and law[0, 0, 0] == law[1, 1, 1] == law.max() == 1
    assert law[0, 0].sum() + law[1, 1].sum() > 0.6 * law.sum()
    law = factors(fresh("rbm-2", {"weights": [[0, 0, 3], [0, 0, 3], [3, 3, 0]]}))
    assert law[1, 1, 1] == law.max() == pytest.approx(np.exp(2))


def test_every_start_ends_in_one_of_the_two_patterns_or_their_negatives():
    run, ends = resumed("hopfield-2"), set()
    for state in product((-1, 1), repeat=8):
        ends.add(tuple(played_on(run, Act("draw", list(state))).model.units))
    assert ends == {tuple(sign * pattern) for pattern in run.model.patterns for sign in (1, -1)}


def test_an_exact_tour_costs_only_d_times_its_length():
    run, order = fresh("hopfield-tank-2"), np.random.default_rng(0).permutation(10)
    stops = run.data.train.raw[order]
    length = np.linalg.norm(stops - np.roll(stops, 1, 0), axis=1).sum()
    assert list(run.model.terms(np.eye(10)[:, order]).values()) == pytest.approx([0, 0, 0, 200 * length])
