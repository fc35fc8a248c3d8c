"""Single units' activations, first weights, extra inputs, and the pictures of a network's inside."""

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.maths.contours import contours
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal
from tests.models.test_contract import all_panels, arrays_in

EXTRAS = {"squares": True, "products": True, "sines": True, "frequency": 2}
MIXED = ["1.1=relu", "1.3=tanh", "2.2=linear", "3.1=tanh"]


def mlp(data="watermelon-3.0a", **settings):
    return Run(Experiment("mlp", {"name": data}, settings))


def look(run, phase=None, **view):
    return Cursor(run).presenter(View(**view), phase)


def panel(run, key, phase=None, **view):
    return look(run, phase, **view).panels()[key].draw()


def slopes(model):
    found, start = np.zeros_like(model.weights), model.weights.copy()
    for k in range(len(start)):
        for sign in (1, -1):
            model.weights[k] = start[k] + sign * 1e-6
            found[k] += sign * model.error() / 2e-6
        model.weights[k] = start[k]
    return found


def test_mixed_units_and_extra_inputs_follow_the_finite_difference_gradient():
    run = mlp(hidden=[3, 2], unit_activations=MIXED, batch_size="all", reduction="mean", learning_rate=1, **EXTRAS)
    expected = run.model.weights - slopes(run.model)
    assert run.train(1).model.weights == pytest.approx(expected, abs=1e-8)


def test_predict_makes_the_extra_inputs_and_gives_each_unit_its_own_activation():
    run = mlp("xor", hidden=[3], unit_activations=["1.1=relu", "1.3=tanh"], **EXTRAS)
    a, b = 0.3, -1.7
    p = run.parameters
    net = np.array([a, b, a * a, b * b, a * b, np.sin(2 * a), np.sin(2 * b)]) @ p["weights_1"] + p["bias_1"]
    hidden = np.array([max(net[0], 0), 1 / (1 + np.exp(-net[1])), np.tanh(net[2])])
    assert run.model.predict(np.array([[a, b]]))[0] == pytest.approx(
        1 / (1 + np.exp(-hidden @ p["weights_2"] - p["bias_2"]))
    )
    inputs = look(run).network().groups[0]
    assert inputs.names[2:] == ["x₁²", "x₂²", "x₁x₂", "sin 2x₁", "sin 2x₂"]
    assert inputs.pictures[4] == pytest.approx(inputs.pictures[0] * inputs.pictures[1])


@pytest.mark.parametrize(("data", "extra"), [("xor", "products"), ("circles", "squares")])
def test_the_right_extra_input_does_without_a_hidden_layer(data, extra):
    run = internal.train("mlp", data, hidden=[], epochs=500 if data == "xor" else 20, **{extra: True})
    assert run.metrics["train_accuracy"] == 1
    assert run.predict(run.data.train.raw).astype(int).tolist() == run.data.train.labels.tolist()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"unit_activations": ["1.9=relu"]}, "no such unit"),
        ({"unit_activations": ["relu"]}, "such as 1.2=relu"),
        ({"unit_activations": ["1.1=rlu"]}, "relu"),
        ({"unit_activations": ["2.1=relu"], "loss": "cross-entropy"}, "cannot have its own"),
        ({"data": "digits", "products": True}, "not for images"),
    ],
)
def test_impossible_units_and_inputs_are_refused(settings, complaint):
    with pytest.raises(UserError, match=complaint):
        mlp(**settings)


def test_every_button_gives_a_network_that_runs():
    run = mlp(hidden=[3, 2], activation=["tanh", "sigmoid"], unit_activations=MIXED)
    network = look(run).network()
    resizing = [button for group in network.groups[1:-1] for button in (group.fewer, group.more)]
    for button in (*network.buttons, *resizing, *panel(run, "activation").buttons):
        changed = Run(run.experiment.with_settings(button.edit.settings))
        assert changed.settings != run.settings
        assert changed.model.f[changed.model.depth].title == "Tanh"


def test_units_that_start_at_zero_stay_alike():
    weights = mlp(initialisation="zeros").train(20).parameters["weights_1"]
    assert weights.all()
    assert weights == pytest.approx(weights[:, :1] * np.ones(6))


@pytest.mark.parametrize(("method", "spread"), [("uniform", 2 / 3**0.5), ("normal", 2)])
def test_first_weights_have_the_spread_asked_for(method, spread):
    weights = mlp(hidden=[1000], initialisation=method, initial_range=2).model.weights
    assert (weights.mean(), weights.std()) == pytest.approx((0, spread), abs=0.1)
    assert (np.abs(weights).max() <= 2) == (method == "uniform")


@pytest.mark.parametrize("phase", [0, 1, None])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "softmax"])
def test_the_operating_point_is_the_units_output_and_the_slope_is_the_curves(activation, phase):
    run = mlp(activation=activation)
    picks = (Pick("unit_1", (2,)),)
    curve, slope, point, *_ = (mark.xy for mark in panel(run, "activation", phase, picks=picks).marks)
    assert point[0, 1] == pytest.approx(look(run, 1).network().groups[1].value.values[2])
    assert slope[:, 1] == pytest.approx(np.gradient(curve[:, 1], curve[:, 0]), abs=2e-3)


def test_the_error_surface_is_the_error_with_two_weights_changed():
    run = mlp(l2_lambda=0.99).train(3)
    picks = (Pick("bias_1", (1,)), Pick("weights_2", (3, 0)))
    plot = panel(run, "landscape", picks=picks)
    assert (plot.x.name, plot.y.name) == ("γ₂", "w₄₁")
    values = plot.marks[0].values
    x, y = (low + (high - low) * (k + 0.5) / len(values) for (low, high), k in ((plot.x.span, 2), (plot.y.span, 9)))
    run.apply(plot.on_press(x, y))
    assert (run.parameters["bias_1"][1], run.parameters["weights_2"][3, 0]) == (-x, y)
    assert values[9, 2] == pytest.approx(0.99 * run.model.error() + 0.01 * np.sum(run.model.weights**2))


@pytest.mark.parametrize("count", [20, 500])
def test_errors_on_a_grid_are_the_same_one_by_one_and_all_at_once(count):
    model = mlp("iris", hidden=[20], weight_decay=0.1).model
    places, grid, rows = [3, 40], np.random.default_rng(0).normal(size=(5, 2)), model.data.train.thinned(count)
    at_once, alone = model.errors_at(places, grid, rows), []
    for values in grid:
        model.weights[places] = values
        alone.append(model.penalised(model.error_on(rows), model.weights))
    assert at_once == pytest.approx(alone)


def test_the_path_holds_past_weights_and_survives_a_click_rewinding_and_saving(tmp_path):
    def path(run):
        return panel(run, "landscape").marks[2].xy

    run = mlp().train(2)
    run.apply(panel(run, "landscape").on_press(1.0, 2.0))
    whole = path(run.train(100))
    assert [1, 2] in whole.tolist()
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    np.testing.assert_equal(path(reopened), whole)
    reopened.seek(10)
    assert path(reopened) == pytest.approx(whole[:11], abs=1e-6)
    assert whole[10] == pytest.approx(reopened.parameters["weights_2"][:2, 0], abs=1e-6)


def test_the_contours_of_a_bowl_are_circles_of_the_right_length():
    x = np.linspace(-2, 2, 40)
    ends = contours(x**2 + x[:, None] ** 2, x, x, np.array([1.0]))
    assert np.hypot(*ends.T) == pytest.approx(1, abs=0.01)
    assert np.hypot(*(ends[::2] - ends[1::2]).T).sum() == pytest.approx(2 * np.pi, rel=0.01)


def test_gradient_sizes_are_those_of_finite_differences_and_vanish_through_sigmoids():
    run = mlp(hidden=[3] * 6)
    found = run.model.views(slopes(run.model))
    for layer in range(1, 8):
        both = np.append(found[f"weights_{layer}"], found[f"bias_{layer}"])
        assert run.metrics[f"gradient_{layer}"] == pytest.approx(np.sqrt(np.mean(both**2)), rel=1e-3)
    assert run.metrics["gradient_1"] < run.metrics["gradient_7"] / 30


def test_two_hidden_units_show_xor_as_a_line_can_part_it():
    run = internal.train("mlp", "xor", hidden=[2], epochs=2000)
    (points,) = panel(run, "hidden").marks
    net = points.xy @ run.parameters["weights_2"][:, 0] + run.parameters["bias_2"]
    assert (net > 0).tolist() == points.classes.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("output", ["linear", "tanh"])
def test_the_parts_and_a_constant_add_up_to_the_curve(output):
    *parts, total = panel(mlp("sine", output_activation=output).train(100), "parts").marks[-9:]
    assert np.ptp(total.xy[:, 1]) > 0.1
    assert np.ptp(total.xy[:, 1] - sum(part.xy[:, 1] for part in parts)) < 1e-12


RISING = {"inputs": [[0], [1], [2]], "targets": [[0], [1], [2]]}


@pytest.mark.parametrize(
    ("model", "data", "settings"),
    [
        ("mlp", RISING, {"learning_rate": 1000}),
        ("lms", RISING, {"learning_rate": 1000}),
        ("lms", RISING, {"learning_rate": 1000, "batch_size": "all", "optimiser": "adaptive"}),
        ("mlp", RISING, {"initialisation": "zeros", "activation": "relu", "hidden": [3, 1]}),
        ("lms", {"inputs": [[0, 0]], "targets": [[2.5, 3]]}, {"batch_size": "all"}),
        ("mlp", {"inputs": [[1, 2]], "targets": [[2.5, 3]]}, {}),
        ("logistic", {"name": "not"}, {"learning_rate": 1000}),
        ("logistic", {"inputs": [[0, 1], [0, 2], [0, 3]], "targets": [[1], [0], [1]]}, {"weight_decay": 900}),
    ],
)
def test_every_panel_is_finite_on_diverged_and_degenerate_runs(model, data, settings):
    cursor = Cursor(Run(Experiment(model, data, settings)).train(30))
    frame = frame_of(cursor, all_panels(cursor))
    assert len(frame.panels) >= 5
    assert all(np.isfinite(array).all() for array in arrays_in(list(frame.panels.values())))
