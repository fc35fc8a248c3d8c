import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

# Three steps an epoch: the machines take steps 0–2 and 3–5, and fine-tuning begins at 6.
TINY = {"data.name": "iris", "hidden": [3, 2], "pretrain_epochs": 1, "batch_size": 40}
CASES = {
    "dropout": TINY | {"dropout": 0.4, "steps": (7,)},
    "every-stage": TINY | {"steps": (2, 4, 6)},
    "regression": TINY | {"data.name": "sine", "method": "pcd", "early_stopping": True, "steps": (3, 5)},
}


def run_of(steps=0, **settings):
    run = Run(Experiment("dbn").with_settings(TINY | settings))
    run.advance(steps, rules=False)
    return run


def sigmoid(net):
    return 1 / (1 + np.exp(-net))


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


def test_one_machine_learns_at_a_time_and_then_only_the_perceptron():
    at = [run_of(steps).parameters for steps in (0, 2, 3, 5, 6, 9)]
    first, second = ({f"rbm_{k}_{name}" for name in ("weights", "visible_bias", "hidden_bias")} for k in (1, 2))
    assert changed(at[0], at[1]) == first
    assert changed(at[2], at[3]) == second
    assert changed(at[4], at[5]) == {f"{name}_{k}" for name in ("weights", "bias") for k in (1, 2, 3)}


def test_fine_tuning_starts_from_the_machines_features():
    run = run_of(6)
    p, rows = run.parameters, run.data.train.inputs
    for k in (1, 2):
        rows = sigmoid(rows @ p[f"rbm_{k}_weights"] + p[f"rbm_{k}_hidden_bias"])
    odds = np.exp(rows @ p["weights_3"] + p["bias_3"])
    np.testing.assert_allclose(run.model.predict(run.data.train.inputs), odds / odds.sum(1, keepdims=True))


def test_the_second_machine_takes_a_cd_step_on_the_firsts_probabilities():
    run = run_of(4, pretrain_rate=0.3)
    p = run.parameters
    data, _, reconstruction, *_ = run.model.step(4)
    v = sigmoid(run.data.train.inputs[data.rows] @ p["rbm_1_weights"] + p["rbm_1_hidden_bias"])
    again = reconstruction.state[:, :-1]
    h, h_again = (sigmoid(rows @ p["rbm_2_weights"] + p["rbm_2_hidden_bias"]) for rows in (v, again))
    expected = p["rbm_2_weights"] + 0.3 * (v.T @ h - again.T @ h_again) / 40
    np.testing.assert_allclose(run.parameters["rbm_2_weights"], expected)


def test_a_fine_tuning_step_follows_the_gradient_by_finite_differences():
    run = run_of(2, batch_size="all", optimiser="sgd", learning_rate=1)
    weights, slopes = run.model.parameters["weights_1"], []
    for index in np.ndindex(weights.shape):
        errors = []
        for nudge in (1e-6, -2e-6, 1e-6):
            weights[index] += nudge
            errors.append(run.model.error())
        slopes.append((errors[0] - errors[1]) / 2e-6)
    before = weights.copy()
    run.advance(3, rules=False)
    np.testing.assert_allclose((before - weights).ravel(), slopes, atol=1e-8)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_without_pre_training_the_network_and_its_twin_are_the_same(early_stopping):
    model = run_of(10, pretrain_epochs=0, early_stopping=early_stopping).model
    np.testing.assert_array_equal(model.net.weights, model.twin.weights)


def test_the_twin_waits_for_fine_tuning_and_does_not_disturb_it():
    np.testing.assert_array_equal(run_of(6).model.twin.weights, run_of(0).model.twin.weights)
    np.testing.assert_equal(run_of(12).parameters, run_of(12, compare=False).parameters)


def test_the_canvas_tells_frozen_layers_from_the_one_that_learns():
    frame = frame_of(Cursor(run_of(7, hidden=[3, 2, 2, 2])), View(panels=("stages",)))
    assert [group.title for group in frame.network.groups] == [
        "Input",
        "Frozen",
        "Visible",
        "Learning",
        "Waiting",
        "Output",
    ]
    assert [links.frozen is not None for links in frame.network.links] == [True, True, False]
    assert [row[-1] for row in frame.panels["stages"].rows] == ["frozen", "frozen", "learning", "waiting", "waiting"]
    assert frame.position.stage == "Pre-training layer 3 of 4"


def test_a_machines_weight_can_be_set_frozen_saved_and_rewound(tmp_path):
    run = run_of(4)
    name = frame_of(Cursor(run), View()).network.links[-1].weights.parameter
    run.apply(Assign(name, (0, 1), 2.5))
    run.apply(Retune({"frozen": [f"{name}[0][1]"]}))
    run.advance(6, rules=False)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    assert reopened.parameters["weights_2"][0, 1] == 2.5
    reopened.seek(3)
    assert reopened.parameters[name][0, 1] != 2.5
    with pytest.raises(UserError, match="frozen parameter"):
        run.apply(Retune({"frozen": ["rbm_3_weights"]}))


@pytest.mark.parametrize("hidden", [[], [2], [2] * 6])
@pytest.mark.parametrize("data", ["xor", "sine", "digits"])
def test_every_panel_draws_and_every_button_runs_at_any_depth(hidden, data):
    run = run_of(len(hidden) + 1, hidden=hidden, batch_size="all", **{"data.name": data})
    presenter = Cursor(run).presenter(View(), None)
    with np.errstate(all="ignore"):
        assert all(panel.draw() for panel in presenter.panels().values())
    for button in presenter.network().buttons:
        assert Run(run.experiment.with_settings(button.edit.settings)).settings["hidden"] != hidden


def test_samples_move_with_each_tick_and_are_images():
    cursor = Cursor(run_of(3, batch_size="all", **{"data.name": "digits"}))
    images = [frame_of(cursor, View(panels=("samples",), tick=tick)).panels["samples"].images for tick in range(3)]
    assert images[0].shape[1:] == (8, 8)
    assert not np.array_equal(images[1], images[2])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_reach_95_percent_on_held_out_digits(seed):
    assert internal.train("dbn", seed=seed).metrics["test_accuracy"] >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("data", ["mnist", "wine", "iris", "breast-cancer", "sine"])
def test_each_offered_set_is_learnt(data):
    metrics = internal.train("dbn", data).metrics
    assert metrics["test_loss"] < 0.03 if data == "sine" else metrics["test_accuracy"] >= 0.9


def test_the_race_runs_from_the_start_of_fine_tuning_to_the_latest_scores():
    run = run_of(12)
    plot = frame_of(Cursor(run), View(panels=("race",))).panels["race"]
    own, twin = (mark.xy for mark in plot.marks if getattr(mark, "name", ""))
    assert own[0, 0] == twin[0, 0] == 0
    assert own[-1].tolist() == [2, run.measured["test_accuracy"]]
    assert twin[-1].tolist() == [2, run.measured["random_accuracy"]]
