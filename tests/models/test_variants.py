"""The hand exercises in docs/examples/problems give their answers, and each variant follows its own equations."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import nnviz
from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run

PROBLEMS = Path(__file__).parents[2] / "docs" / "examples" / "problems"
ANSWERS = {
    "hebb-and": {"weights": [[2, 2]], "bias": [-2]},
    "hebb-sign": {"weights": [[1, -3.5, 4.5, 0.5]]},
    "perceptron-difference": {"weights_1": [[0.6], [-0.4], [0.1]], "bias_1": [-0.5]},
    "delta-rule": {"weights_1": [[0.947372], [-0.929630], [0.016081]], "bias_1": [-0.504649]},
    "perceptron-dead-zone": {"weights_1": [[4], [5]], "bias_1": [-7]},
    "perceptron-two-outputs": {"weights_1": [[-2, 0], [0, -2]], "bias_1": [-1, 0]},
    "perceptron-dual": {"alpha": [2, 0, 5], "bias_1": [-3], "weights_1": [[1], [1]]},
    "svm-hard-margin": {"alpha": [[0.25, 0, 0.25]], "bias": [-2]},
    "lvq-numbered-classes": {"weights": [[1.1, 0.89, -0.1, 0], [0, 0, 0.1, 1]]},
    "competition-unit-vectors": {"weights": [[0.982153, 0.188084], [-1, 0]]},
    "art1-given-weights": {"bottom_up": [[0.67, 0, 0, 0], [0, 0, 0, 1], [0.2] * 4]},
    "oja-uncentred": {"weights": [[0.718392, 0.732238]]},
}
AT_ZERO = {"fires": 1, "silent": -1, "undecided": 0}


def solved(name, capsys):
    assert main(["steps", str(PROBLEMS / f"{name}.toml"), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def after(steps, model, data, parameters=None, **settings):
    run = Run(Experiment(model, data, settings, parameters=parameters or {}))
    run.advance(steps, rules=False)
    return run


def whole_numbers(seed, rows=6, width=3):
    """Return small whole inputs, on which net inputs of exactly 0 are common, and ±1 targets."""
    rng = np.random.default_rng(seed)
    return rng.integers(-2, 3, (rows, width)), rng.permutation(np.resize([1, -1], rows))


def typed(x, y=None):
    return {"inputs": np.asarray(x).tolist()} | ({} if y is None else {"targets": np.asarray(y).tolist()})


@pytest.mark.parametrize("name", ANSWERS)
def test_each_problem_gives_its_answer(name, capsys):
    found = solved(name, capsys)["parameters"]
    for key, values in ANSWERS[name].items():
        np.testing.assert_allclose(found[key], values, atol=5e-7)


def test_the_solutions_print_w_the_margin_and_the_gram_matrix(capsys):
    lines = solved("svm-hard-margin", capsys)["steps"][-1]["phases"][-1]["lines"]
    assert [line["value"] for line in lines[-3:]] == pytest.approx([0.5, 0.5, 8**0.5])
    steps = solved("perceptron-dual", capsys)["steps"][:3]
    gram = [[line["value"] for line in step["phases"][1]["lines"][:3]] for step in steps]
    assert gram == [[18, 21, 6], [21, 25, 7], [6, 7, 2]]


@pytest.mark.parametrize("form", ["primal", "dual"])
def test_every_perceptron_variant_follows_a_calculation_in_whole_numbers(form):
    for seed, (error, at_zero, zone) in enumerate(product(["sign", "difference"], AT_ZERO, [0, 2])):
        (x, y), w = whole_numbers(seed), np.zeros(4, int)
        for k in range(18):
            row, target = np.append(x[k % 6], 1), y[k % 6]
            net = w @ row
            output = 0 if zone and abs(net) <= zone else np.sign(net) or AT_ZERO[at_zero]
            w += (target - output if error == "difference" else target * (output != target)) * row
        variant = {"error": error, "at_zero": at_zero, "dead_zone": zone / 10, "form": form}
        run = after(18, "perceptron", typed(x, y), learning_rate=0.1, **variant)
        np.testing.assert_allclose(run.model.weights[:, 0], w / 10, atol=1e-12, err_msg=str(variant))


@pytest.mark.parametrize(("low", "at_zero"), [(0, "fires"), (0, "silent"), (-1, "undecided")])
def test_independent_outputs_learn_as_separate_perceptrons(low, at_zero):
    x, y = whole_numbers(1)[0], np.where(np.random.default_rng(2).random((6, 3)) < 0.5, 1, low)
    together = after(20, "perceptron", typed(x, y), at_zero=at_zero)
    alone = [after(20, "perceptron", typed(x, column), at_zero=at_zero).model.weights for column in y.T]
    np.testing.assert_array_equal(together.model.weights, np.hstack(alone))
    assert together.metrics["train_accuracy"] == (together.model.predict(x) == y).all(1).mean()


def test_coded_classes_are_predicted_and_scored():
    run = nnviz.train(PROBLEMS / "perceptron-two-outputs.toml")
    assert list(run.predict([[1, 1], [2, 0], [-2, 1], [-1, -1]])) == ["00", "01", "10", "11"]
    assert run.metrics["train_accuracy"] == 1


def test_the_dual_form_starts_from_given_multipliers():
    data = typed([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    run = after(0, "perceptron", data, {"alpha": [2, 0, 5], "bias_1": [-3]}, form="dual")
    assert run.model.weights[:, 0].tolist() == [1, 1, -3]
    with pytest.raises(UserError, match="follow from"):
        after(0, "perceptron", data, {"weights_1": [[1], [1]]}, form="dual")


@pytest.mark.parametrize("low", [0, -1])
def test_a_hebb_net_adds_up_each_row_times_its_target_as_typed(low):
    x, y = whole_numbers(3)
    y = y.clip(low)
    run = after(6, "hebb", typed(x, y), response="target")
    assert (run.parameters["weights"][0].tolist(), run.parameters["bias"][0]) == ((y @ x).tolist(), y.sum())
    assert run.summary.task == "classification" and not run.notes


def test_a_hebb_net_with_several_targets_adds_up_outer_products():
    x, y = whole_numbers(5)[0], whole_numbers(6, width=2)[0]
    run = after(6, "hebb", typed(x, y), response="target", bias=False)
    assert run.parameters.keys() == {"weights"}
    np.testing.assert_array_equal(run.parameters["weights"], y.T @ x)


@pytest.mark.parametrize("at_zero", AT_ZERO)
def test_hebbs_sign_of_a_sum_that_is_zero_on_paper_is_the_chosen_one(at_zero):
    start = [0.7, 0.1, -0.8]
    run = after(1, "hebb", typed([[1, 1, 1]]), {"weights": [start]}, response="sign", at_zero=at_zero, learning_rate=1)
    np.testing.assert_allclose(run.parameters["weights"][0] - start, AT_ZERO[at_zero])


@pytest.mark.parametrize("model", ["logistic", "mlp"])
@pytest.mark.parametrize("activation", ["sigmoid", "bipolar-sigmoid", "tanh"])
def test_the_delta_rule_with_a_slope_descends_the_squared_error(model, activation):
    x, w = np.array([1, -2, 0.5]), np.array([0.3, 0.2, -0.4])
    f = {
        "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
        "bipolar-sigmoid": lambda z: (1 - np.exp(-z)) / (1 + np.exp(-z)),
        "tanh": np.tanh,
    }[activation]
    errors = np.array([[(1 - f(1.7 * (w + h * way) @ x)) ** 2 / 2 for way in np.eye(3)] for h in (1e-6, -1e-6)])
    settings = {"output_activation": activation, "slope": 1.7, "learning_rate": 0.1}
    settings |= {"hidden": []} if model == "mlp" else {}
    run = after(1, model, typed([x], [1]), {"weights_1": w[:, None].tolist(), "bias_1": [0]}, **settings)
    np.testing.assert_allclose(run.parameters["weights_1"][:, 0], w - 0.1 * (errors[0] - errors[1]) / 2e-6, atol=1e-9)


@pytest.mark.parametrize(("normalise", "unit_inputs"), [(True, True), (True, False), (False, False)])
def test_competition_by_inner_product_follows_its_equations(normalise, unit_inputs):
    rng = np.random.default_rng(4)
    x, start = rng.normal(size=(7, 3)), rng.normal(size=(4, 3)) * [[1], [5], [0.2], [2]]
    w = start.copy()
    for row in x / np.linalg.norm(x, axis=1, keepdims=True) if unit_inputs else x:
        w /= np.linalg.norm(w, axis=1, keepdims=True) if normalise else 1
        c = (w @ row).argmax()
        w[c] += 0.3 * (row - w[c])
        w[c] /= np.linalg.norm(w[c]) if normalise else 1
    variant = {"normalise": normalise, "normalise_inputs": unit_inputs, "similarity": "inner-product"}
    run = after(7, "competitive", typed(x), {"weights": start.tolist()}, learning_rate=0.3, **variant)
    np.testing.assert_allclose(run.parameters["weights"], w)
    np.testing.assert_array_equal(run.model.winners(x), (x @ w.T).argmax(1))


def test_art_derives_bottom_up_weights_from_given_templates():
    run = after(1, "art", typed([[0, 1, 0]]), {"weights": [[1, 0, 1], [0, 0, 1], [1, 1, 1]]})
    assert run.model.count == 3
    np.testing.assert_allclose(run.parameters["bottom_up"], [[2 / 3, 0, 2 / 3], [0, 0, 1], [0, 1, 0], [0.25] * 3])


@pytest.mark.parametrize("model", ["perceptron", "logistic", "lvq", "svm", "mlp", "rbf"])
def test_typed_class_numbers_are_classes(model):
    data = typed([[0, 0], [1, 0], [0, 1], [2, 2]], [1, 2, 10, 2])
    data |= {"as_category": ["y"]} if model in ("mlp", "rbf") else {}  # these can fit numbers too
    run = after(2, model, data)
    assert (run.data.classes, run.data.train.labels.tolist()) == (("1", "2", "10"), [0, 1, 2, 1])


@pytest.mark.parametrize("model", ["hebb", "oja", "competitive", "art", "som", "hopfield", "rbm"])
def test_targets_that_are_not_learnt_are_noted(model):
    assert any("does not use y" in note for note in after(0, model, typed([[0, 1], [1, 0]], [1, 2])).notes)


@pytest.mark.parametrize(
    ("model", "targets", "settings", "words"),
    [
        ("hebb", None, {"response": "target"}, "no target"),
        ("perceptron", [0.5, 1, 2, 1], {}, "holds numbers"),
        ("perceptron", [1, 2, 3, 1], {"form": "dual"}, "two classes"),
        ("perceptron", [0, 1, 1, 1], {"dead_zone": 1, "outputs": "zero-one"}, "dead zone"),
        ("svm", [0, 1, 1, 0], {"hard_margin": True}, "no hard margin"),
    ],
)
def test_what_cannot_be_worked_is_refused(model, targets, settings, words):
    with pytest.raises(UserError, match=words):
        after(0, model, typed([[0, 0], [0, 1], [1, 0], [1, 1]], targets), **settings)
