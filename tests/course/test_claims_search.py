"""What the lesson Beyond gradient descent says of each method, against a control, over many seeds."""

import numpy as np
import pytest

from tests.course.controls import exceeds, figures

pytestmark = pytest.mark.slow


def ends(page, figure, seeds=12, **settings):
    return figures(f"beyond-descent-{page}", figure, seeds, settings)


def solved(page, seeds, **settings):
    return ends(page, "train_loss", seeds, **settings) < 0.002


def test_plain_newton_hardly_ever_solves_xor_and_damped_newton_mostly_does():
    assert solved(1, 40).mean() <= 0.1
    assert solved(1, 40, damped=True).mean() > 0.55


def test_marquardt_beats_25_times_as_many_steps_of_bp_and_adam_about_matches_it():
    own = ends(3, "train_loss")
    assert exceeds(ends(3, "train_loss", optimiser="sgd", epochs=750), own, times=2)
    assert np.median(ends(3, "train_loss", optimiser="adam", epochs=750) / own) == pytest.approx(1, abs=0.15)


def test_weight_decay_raises_marquardts_training_error_and_lowers_its_test_error():
    assert exceeds(ends(4, "train_loss", weight_decay=0.001), ends(4, "train_loss"))
    assert exceeds(ends(4, "test_loss"), ends(4, "test_loss", weight_decay=0.001))


def test_heat_frees_about_half_of_the_stalled_runs_and_neither_cold_nor_bp_does():
    assert 0.35 <= solved(5, 30).mean() <= 0.7
    assert solved(5, 20, temperature=0).mean() <= 0.1
    assert not solved(5, 10, optimiser="sgd", learning_rate=2).any()


def test_a_population_gets_out_only_with_long_jumps():
    assert solved(6, 40).mean() > 0.6
    assert solved(6, 40, jump=0.5).mean() <= 0.1


def test_where_nothing_is_stuck_adam_beats_both_searches_at_equal_cost():
    adam = ends(7, "train_loss", optimiser="adam", epochs=1000)
    assert exceeds(ends(7, "train_loss"), adam)
    assert exceeds(ends(7, "train_loss", optimiser="genetic", epochs=100), adam)
