from itertools import pairwise

import numpy as np
import pytest

from nnviz.core.edits import Assign
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

NAME = "cascade-correlation"
# Four epochs to a stage: steps 3, 11, 19… recruit, and steps 7, 15, 23… install.
BRISK = {"stage_epochs": 4, "candidates": 3}
CASES = {
    "growing": BRISK | {"steps": (3, 7, 20, 24)},
    "classes": BRISK | {"data.name": "iris", "activation": "sigmoid", "optimiser": "momentum", "steps": (13,)},
    "curve": BRISK | {"data.name": "sine", "early_stopping": True, "weight_decay": 0.01, "steps": (9, 12)},
}


def started(steps=0, **settings):
    run = Run(Experiment(NAME).with_settings(settings))
    run.advance(steps, rules=False)
    return run


def sources(run):
    """The inputs and the hidden units' outputs, from the public parameters alone."""
    found, signals = run.parameters, run.data.train.inputs
    for unit, bias in enumerate(found["hidden_bias"]):
        weights = np.append(found["input_weights"][:, unit], found["cascade_weights"][:unit, unit])
        signals = np.column_stack([signals, np.tanh(signals @ weights + bias)])
    return signals


def outputs(run):
    found = run.parameters
    net = sources(run) @ np.vstack([found["direct_weights"], found["output_weights"]]) + found["output_bias"]
    return 1 / (1 + np.exp(-net)) if run.data.classes else net


def slopes(function, values):
    found = np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        old = values[index]
        for sign in (1, -1):
            values[index] = old + sign * 1e-6
            found[index] += sign * function() / 2e-6
        values[index] = old
    return found


def test_the_default_data_is_wielands_194_points():
    raw = started().data.train.raw
    assert len(np.unique(raw, axis=0)) == 194
    np.testing.assert_allclose(raw[[0, 2, 16, 192]], [[0, 6.5], [1.255894, 6.313805], [6, 0], [0, 0.5]], atol=1e-6)


def test_the_two_spirals_are_solved_with_at_most_25_units():
    run = internal.train(NAME)
    assert run.stopped == "converged"
    assert run.metrics["units"] <= 25
    assert not frame_of(Cursor(run), View()).network.buttons
    np.testing.assert_array_equal(outputs(run)[:, 0] >= 0.5, run.data.train.labels)


@pytest.mark.slow
def test_the_two_spirals_are_solved_on_every_one_of_ten_seeds():
    found = [internal.train(NAME, seed=seed).metrics for seed in range(10)]
    assert all(metrics["train_accuracy"] == 1 for metrics in found)
    assert sum(metrics["units"] <= 25 for metrics in found) >= 9


@pytest.mark.parametrize("data", ["iris", "sine"])
def test_outputs_descend_the_error_by_finite_differences(data):
    run = started(17, **BRISK, **{"data.name": data, "optimiser": "sgd", "learning_rate": 0.1})
    names = ("direct_weights", "output_weights", "output_bias")
    expected = {name: slopes(run.model.error, run.model.parameters[name]) for name in names}
    before = run.parameters
    run.advance(18)
    for name in names:
        np.testing.assert_allclose(before[name] - run.parameters[name], 0.1 * expected[name], atol=1e-9)


@pytest.mark.parametrize("data", ["iris", "sine"])
def test_candidates_climb_their_covariance_with_the_error_by_finite_differences(data):
    run = started(21, **BRISK, **{"data.name": data, "optimiser": "sgd", "learning_rate": 0.1})
    signals, errors, before = sources(run), outputs(run) - run.data.train.targets, run.model.state()
    weights, bias = before["candidate_weights"][: signals.shape[1]], before["candidate_bias"]

    def scores():
        answers = np.tanh(signals @ weights + bias)
        return np.abs(np.cov(answers.T, errors.T, bias=True)[:3, 3:]).sum(1)

    run.advance(22)
    np.testing.assert_allclose(run.model.race[1], scores() * len(signals))
    for old, new in ((weights, run.model.candidate_weights[: len(weights)]), (bias, run.model.candidate_bias)):
        np.testing.assert_allclose(new - old, 0.1 * slopes(lambda: scores().sum(), old), atol=1e-9)
    np.testing.assert_equal(run.parameters, {name: before[name] for name in run.parameters})


def test_the_best_candidate_is_installed_and_the_answers_do_not_jump():
    run = started(15, **BRISK)
    before, answers = run.model.state(), outputs(run)
    run.advance(16)
    winner = before["candidate_weights"][:, run.model.race[3].argmax()]
    np.testing.assert_array_equal(run.parameters["input_weights"][:, 1], winner[:2])
    np.testing.assert_array_equal(run.parameters["cascade_weights"], [[0, winner[2]], [0, 0]])
    np.testing.assert_allclose(outputs(run), answers)


def test_installed_input_weights_never_change_while_all_output_weights_go_on_learning():
    found = [started(steps, **BRISK, weight_decay=0.01).parameters for steps in (12, 20, 28)]
    for units, (old, new) in enumerate(pairwise(found), 1):
        np.testing.assert_array_equal(new["input_weights"][:, :units], old["input_weights"])
        np.testing.assert_array_equal(new["cascade_weights"][:units, :units], old["cascade_weights"])
        np.testing.assert_array_equal(new["hidden_bias"][:units], old["hidden_bias"])
        assert (new["output_weights"][:units] != old["output_weights"]).all()


def test_rewinding_removes_units_from_the_parameters():
    run = started(30, **BRISK)
    for step, units in ((30, 3), (9, 1), (0, 0), (23, 2)):
        run.seek(step)
        assert run.parameters["cascade_weights"].shape == (units, units)
        assert run.parameters["output_weights"].shape == (units, 1)
        np.testing.assert_allclose(run.model.predict(run.data.train.inputs), outputs(run))


def test_an_installed_weight_set_by_hand_reaches_the_later_units():
    run = started(28, **BRISK)
    run.apply(Assign("input_weights", (0, 0), 5.0))
    chances = np.where(run.data.train.targets, outputs(run), 1 - outputs(run))
    assert run.metrics["train_loss"] == pytest.approx(-np.log(chances).mean())


def test_the_button_ends_either_stage_and_is_saved(tmp_path):
    run = started(2)
    for label in ("Recruit now", "Install now"):
        (button,) = frame_of(Cursor(run), View()).network.buttons
        assert button.label == label
        run.apply(button.edit)
        run.advance(run.step + 1)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(0)
    assert reopened.train(4).metrics["units"] == 1
    np.testing.assert_equal(reopened.parameters, run.parameters)


def test_a_click_on_a_tile_explains_that_unit():
    view = View(picks=(Pick("hidden", (1, 0, 2)),), inspecting=True)
    assert frame_of(Cursor(started(28, **BRISK)), view).walkthrough.sentence.startswith("Hidden unit 2 ")


def test_a_separable_set_grows_no_unit_and_xor_grows_one():
    assert [internal.train(NAME, gate).metrics["units"] for gate in ("and", "xor")] == [0, 1]


@pytest.mark.parametrize("most", [0, 2])
def test_growth_ends_at_the_limit_and_the_run_can_still_be_stepped(most):
    run = internal.train(NAME, most_units=most)
    assert run.stopped == "converged"
    run.advance(run.step + 30, rules=False)
    assert run.metrics["units"] == most
    assert frame_of(Cursor(run), View(panels=("surface", "race", "units", "match"))).walkthrough.lines


def test_a_frozen_output_weight_stays_at_zero_once_its_unit_comes():
    weights = started(30, **BRISK, frozen=["output_weights[1]"]).parameters["output_weights"]
    assert (weights[:, 0] == 0).tolist() == [False, True, False]


def test_early_stopping_takes_back_the_units_that_did_not_help():
    run = internal.train(NAME, "moons", size=80, noise=0.35, early_stopping=True, most_units=40, patience=100, seed=1)
    assert run.stopped == "early_stopping"
    assert run.metrics["units"] < run.curves["units"][:, 1].max()
    assert run.metrics["validation_loss"] == pytest.approx(run.model.best.error)
    assert run.metrics["validation_loss"] <= run.curves["validation_loss"][1:, 1].min() + 1e-12
    assert frame_of(Cursor(run), View(panels=("units",))).walkthrough.lines


def test_typed_targets_of_plus_and_minus_one_are_learnt():
    data = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [[-1], [1], [1], [-1]]}
    run = Run(Experiment(NAME, data)).train()
    assert np.sign(run.model.predict(run.data.train.inputs))[:, 0].tolist() == [-1, 1, 1, -1]


def test_too_large_a_rate_stops_at_a_finite_state():
    run = internal.train(NAME, "sine", optimiser="sgd", learning_rate=1000)
    assert run.stopped == "diverged"
    assert all(np.isfinite(values).all() for values in run.parameters.values())


def test_two_rows_are_too_few_for_early_stopping():
    with pytest.raises(UserError, match="too few rows"):
        internal.train(NAME, ([[0.0], [1.0]], ["a", "b"]), early_stopping=True)


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()[NAME].datasets)
def test_every_offered_set_is_learnt_with_the_defaults(data):
    metrics = internal.train(NAME, data).metrics
    assert metrics["train_accuracy"] >= 0.97 if "train_accuracy" in metrics else metrics["train_loss"] < 0.03


def test_no_output_is_shown_beside_restored_weights_that_did_not_compute_it():
    run = internal.train(NAME, "moons", size=80, noise=0.35, early_stopping=True, patience=10, seed=1)
    assert run.stopped == "early_stopping"
    cursor = Cursor(run)
    last, outputs = len(cursor.outline()) - 1, []
    for phase in (last - 1, last):
        cursor.go_to_phase(phase)
        outputs.append(frame_of(cursor, View()).network.groups[-1].value)
    assert [value is None for value in outputs] == [False, True]
