import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.maths.binary import all_states
from nnviz.models.boltzmann.distribution import energies, with_noise
from tests import internal
from tests.models.looking import assert_survives_rewinding_and_saving, frame, press

THREE = {"weights": [[0, 0.5, -1], [0.5, 0, 1.5], [-1, 1.5, 0]], "bias": [0.1, -0.2, 0.3]}
LAW = [0.068552, 0.092535, 0.056125, 0.339538, 0.075761, 0.037622, 0.102267, 0.227599]
GRADIENT = [0.170134, 0.079766, -0.222151, 0.056750, -0.225530, -0.065086]
CASES = {
    "given-draws": {
        "data.inputs": [[0, 1], [1, 0]],
        "hidden": 1,
        "task": "sample",
        "first_state": [1, 0, 1],
        "draws": [0.1, 0.9] * 5,
    },
    "exact": {"data.name": "even-parity", "statistics": "exact", "gap_noise": 0.05, "temperature": 2, "steps": (1,)},
    "free": {"data.name": "even-parity", "task": "sample", "temperature": 0.5},
    "plain": {"data.name": "even-parity", "hidden": 0, "sweeps": 1, "frozen": ["bias"], "steps": (1,)},
}


def three_units(**settings):
    return internal.train(
        "boltzmann", np.array([[0, 0], [1, 1]]), parameters=THREE, hidden=1, **{"epochs": 0} | settings
    )


def change(run):
    before, after = run.parameters, run.train(run.epochs + 1).parameters
    return np.append((after["weights"] - before["weights"])[np.triu_indices(3, 1)], after["bias"] - before["bias"])


def test_three_units_have_the_reference_energies_and_probabilities():
    run = three_units()
    law, free_energy = run.model.law()
    np.testing.assert_allclose(energies(run.model.matrix(), all_states(3)), [0, -0.3, 0.2, -1.6, -0.1, 0.6, -0.4, -1.2])
    np.testing.assert_allclose(law, LAW, atol=1e-6)
    assert np.exp(-free_energy) == pytest.approx(14.587546, abs=1e-6)
    assert run.predict(np.array([[1, 1]]))[0, 0] == pytest.approx(0.689974, abs=1e-6)
    assert run.metrics["log_likelihood"] == pytest.approx(-1.467440, abs=1e-6)


def test_an_exact_update_is_the_reference_gradient():
    np.testing.assert_allclose(change(three_units(statistics="exact", learning_rate=1)), GRADIENT, atol=1e-6)


def test_a_sampled_update_is_near_the_reference_gradient():
    np.testing.assert_allclose(change(three_units(copies=10_000, learning_rate=1)), GRADIENT, atol=0.02)


def test_the_gap_is_the_temperature_times_the_slope_of_the_log_likelihood():
    def likelihood(weight):
        run = three_units(temperature=2)
        run.apply(Assign("weights", (1, 2), weight))
        return run.metrics["log_likelihood"]

    gap = change(three_units(statistics="exact", learning_rate=1, temperature=2))[2]
    assert gap == pytest.approx(2 * (likelihood(1.5001) - likelihood(1.4999)) / 0.0002, rel=1e-6)


@pytest.mark.parametrize("temperature", [1, 3])
def test_visits_approach_boltzmanns_law(temperature):
    run = three_units(task="sample", temperature=temperature, epochs=12_000)
    law = np.power(LAW, 1 / temperature)
    np.testing.assert_allclose(run.model.seen(), law / law.sum(), atol=0.02)


def test_counting_starts_again_when_the_law_changes_or_on_request(tmp_path):
    run = three_units(task="sample", epochs=50)
    for edit in (
        Retune({"temperature": 2}),
        Assign("bias", (0,), 1),
        press(frame(run).panels["distribution"], "Count afresh"),
    ):
        run.apply(edit)
        assert "mismatch" not in run.metrics
        assert run.train(run.epochs + 20).model.visits.sum() == 20
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_annealing_finds_the_lowest_state_more_often_than_quenching():
    def found(heat):
        weights = {"weights": np.full((6, 6), 2.0), "bias": np.full(6, -4.7)}
        settings = {"hidden": 0, "temperature": 0.2, "sweeps": 100, "heat": heat, "copies": 1000, "epochs": 0}
        *_, free, _ = internal.train("boltzmann", np.eye(6), parameters=weights, **settings).model.step(0)
        return free.s.all(0).mean()

    assert found(20) > found(1) + 0.05


def test_noise_flips_each_bit_by_its_own_chance():
    np.testing.assert_allclose(
        with_noise(np.array([0, 0, 1.0, 0]), 0.15, 0.05), np.outer([0.15, 0.85], [0.95, 0.05]).ravel()
    )


def test_the_encoder_has_29_weights_which_stay_symmetric():
    weights = internal.train("boltzmann", epochs=7, update="gap").parameters["weights"]
    assert np.count_nonzero(weights) == 2 * 29
    assert (weights == weights.T).all()
    assert not weights[:4, 4:8].any()


def test_frozen_parameters_keep_their_values():
    moved = change(three_units(frozen=["weights[2][0]", "bias[1]"], statistics="exact")) != 0
    assert moved.tolist() == [True, False, True, True, False, True]


def solved(runs, **settings):
    return sum(internal.train("boltzmann", seed=seed, **settings).metrics["codes"] == 4 for seed in range(runs))


@pytest.mark.slow
def test_the_defaults_solve_the_encoder_on_most_seeds():
    assert solved(10) >= 8


@pytest.mark.slow
def test_with_exact_statistics_the_recipe_solves_the_encoder_and_plain_ascent_seldom_does():
    assert solved(30, statistics="exact", gap_noise=0.05, epochs=3000) >= 18
    assert solved(30, statistics="exact", update="gap", learning_rate=1, on_noise=0, off_noise=0, epochs=1000) <= 15


@pytest.mark.slow
@pytest.mark.parametrize(("data", "least"), [("even-parity", -1.9), ("bars-and-stripes", -3.2)])
def test_the_other_sets_are_learnt(data, least):
    assert internal.train("boltzmann", data).metrics["log_likelihood"] > least


def test_measurements_are_cut_in_two_and_the_window_says_so():
    run = internal.train("boltzmann", np.array([[5.1, -3], [7.0, 2]]), epochs=2)
    assert run.model.bits.train.tolist() == [[False, False], [True, True]]
    assert "middle of the range" in frame(run).network.note


@pytest.mark.parametrize("task", ["learn", "sample"])
@pytest.mark.parametrize("data", [np.array([[0.3]]), (np.eye(3), ["a"] * 3), "digits"])
def test_tables_of_any_size_within_the_limit_are_drawn(data, task):
    assert frame(internal.train("boltzmann", data, epochs=2, task=task)).panels


def test_the_coldest_machine_with_the_largest_rate_stays_finite():
    run = internal.train("boltzmann", temperature=0.01, learning_rate=100, epochs=30)
    assert run.stopped == "epochs"
    assert np.isfinite(run.measured["log_likelihood"])


def test_too_many_units_are_refused():
    with pytest.raises(UserError, match="limit is 100"):
        internal.train("boltzmann", np.eye(2, 99))
    with pytest.raises(UserError, match="limit is 14"):
        internal.train("boltzmann", np.eye(2, 11), statistics="exact")


def test_no_code_is_claimed_while_the_hidden_units_are_undecided():
    run = internal.train("boltzmann", "encoder-4-2-4", epochs=0)
    texts = [getattr(item, "text", "") for item in frame(run).panels["codes"].items]
    assert "No code has formed yet: every chance is near 0.5." in texts and "shared" not in texts


def test_patterns_that_share_a_hidden_code_are_marked():
    run = internal.train("boltzmann", "encoder-4-2-4", seed=1, epochs=300)
    texts = [getattr(item, "text", "") for item in frame(run).panels["codes"].items]
    assert run.metrics["codes"] == 3 and texts.count("shared") == 2
