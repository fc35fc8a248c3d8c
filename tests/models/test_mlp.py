import warnings

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from nnviz.core.edits import Assign
from nnviz.core.errors import UserError
from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.course.worked import worked_steps
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.activations import ACTIVATIONS
from tests import internal

CASES = {
    "newton": {"data.name": "xor", "hidden": [2], "optimiser": "newton", "weight_decay": 0.01, "steps": (2,)},
    "marquardt": {"data.name": "xor", "hidden": [2], "optimiser": "levenberg-marquardt", "steps": (3,)},
    "annealing": {"data.name": "xor", "hidden": [2], "optimiser": "annealing", "l1": 0.001, "steps": (2,)},
    "genetic": {"data.name": "xor", "hidden": [2], "optimiser": "genetic", "population": 5, "steps": (1,)},
    "dropout": {"data.name": "xor", "dropout": 0.4, "steps": (3,)},
    "batch-norm": {"data.name": "xor", "hidden": [3], "batch_norm": True, "batch_size": 3, "steps": (4, 5)},
    "blocks": {
        "data.name": "iris",
        "hidden": [3, 3],
        **{"dropout": 0.3, "batch_norm": True, "residual": True, "optimiser": "adam", "weight_decay": 0.01},
        "steps": (2,),
    },
    "slope": {"data.name": "xor", "activation": "bipolar-sigmoid", "slope": 2, "steps": (1,)},
    "accumulated": {"data.name": "watermelon-3.0", "batch_size": "all"},
    "deep": {
        "data.name": "iris",
        "hidden": [3, 4, 3],
        "activation": ["relu", "softmax", "tanh"],
        "steps": (0, 40),
    },
    "softmax-squared": {"data.name": "xor", "output_activation": "softmax", "activation": "linear"},
    "regression": {
        "data.name": "sine",
        "batch_size": 7,
        "frozen": ["bias_1", "weights_2[0][0]"],
        "steps": (0, 11),
    },
    "no-hidden": {"data.name": "moons", "hidden": []},
    "saturated": {"data.name": "two-blobs", "learning_rate": 900, "steps": (3, 30)},
    "saturated-softmax": {"data.name": "blobs", "learning_rate": 900, "steps": (3, 30)},
    "single": {"data.name": "digits", "precision": "single"},
    "mixed": {
        "hidden": [3],
        "unit_activations": ["1.1=relu", "2.1=tanh"],
        "squares": True,
        "products": True,
        "sines": True,
    },
    "adam": {"data.name": "xor", "optimiser": "adam", "l2_lambda": 0.99, "frozen": ["bias_1"], "steps": (5,)},
    "reviewed": {"optimiser": "adaptive", "batch_size": "all", "early_stopping": True, "patience": 2, "l1": 0.01},
}

MAZUR = Experiment(
    "mlp",
    {"inputs": [[0.05, 0.10]], "targets": [[0.01, 0.99]]},
    {"hidden": [2], "learning_rate": 0.5},
    parameters={
        "weights_1": [[0.15, 0.25], [0.20, 0.30]],
        "bias_1": [0.35, 0.35],
        "weights_2": [[0.40, 0.50], [0.45, 0.55]],
        "bias_2": [0.60, 0.60],
    },
)


def shown_values(experiment, notation="zhou"):
    (step,) = worked_steps(Run(experiment), View(notation), 1)
    return {plain(line.name): value for phase in step.phases for line, value in phase.lines}


def test_mazurs_example_is_shown_number_for_number():
    expected = {
        "b_1": 0.593269992, "b_2": 0.596884378, "ŷ_1": 0.751365070, "ŷ_2": 0.772928465, "E": 0.298371109,
        "g_1": -0.138498562, "g_2": 0.038098237, "e_1": -0.008771355, "e_2": -0.009954255,
        "v_11": 0.149780716, "v_21": 0.199561432, "v_12": 0.249751144, "v_22": 0.299502287,
        "w_11": 0.358916480, "w_21": 0.408666186, "w_12": 0.511301270, "w_22": 0.561370121,
        "γ_1": -0.345614323, "γ_2": -0.345022873, "θ_1": -0.530750719, "θ_2": -0.619049118,
    }  # fmt: skip
    values = shown_values(MAZUR)
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_dudas_notation_reverses_indices_and_adds_biases():
    values = shown_values(MAZUR, "duda")
    assert values["w_12^(2)"] == pytest.approx(0.408666186, abs=1e-9)
    assert values["w_10^(2)"] == pytest.approx(0.530750719, abs=1e-9)
    assert values["Δw_10^(2)"] == pytest.approx(0.5 * -0.138498562, abs=1e-9)


@pytest.mark.parametrize(("frozen", "error"), [([], 0.280471446791), (["bias_1", "bias_2"], 0.291027773694)])
def test_mazurs_error_after_one_update(frozen, error):
    run = Run(MAZUR.with_settings({"frozen": frozen})).train(1)
    assert run.metrics["train_loss"] == pytest.approx(error, abs=1e-11)


def test_hagans_example_with_a_linear_output():
    start = {
        "weights_1": [[-0.27, -0.41]],
        "bias_1": [-0.48, -0.13],
        "weights_2": [[0.09], [-0.17]],
        "bias_2": [0.48],
    }
    settings = {"hidden": [2], "activation": "sigmoid", "output_activation": "linear", "learning_rate": 0.2}
    run = Run(Experiment("mlp", {"inputs": [[1]], "targets": [[1 + 0.5**0.5]]}, settings, parameters=start)).train(1)
    found = np.concatenate([values.ravel() for values in run.parameters.values()])
    assert found == pytest.approx([-0.265055, -0.419972, -0.475055, -0.139972, 0.1709, -0.077156, 0.732165], abs=1e-6)


OUTPUTS = [(name, "squared") for name in ACTIVATIONS] + [
    ("sigmoid", "cross-entropy"),
    ("softmax", "cross-entropy"),
]


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("output", "loss"), OUTPUTS)
def test_an_update_follows_the_finite_difference_gradient(activation, output, loss):
    settings = {"hidden": [3, 3], "activation": activation, "output_activation": output, "loss": loss}
    settings |= {"batch_size": "all", "reduction": "mean", "learning_rate": 1}
    run = Run(Experiment("mlp", {"name": "blobs", "size": 12}, settings, seed=3))
    weights = run.model.weights
    start, slope = weights.copy(), np.zeros_like(weights)
    for k in range(len(weights)):
        for sign in (1, -1):
            weights[k] = start[k] + sign * 1e-6
            slope[k] += sign * run.model.error() / 2e-6
        weights[k] = start[k]
    run.train(1)
    assert np.abs(slope).max() > 1e-3
    assert weights - start == pytest.approx(-slope, abs=1e-8)


def test_mini_batches_agree_with_scikit_learn():
    settings = {"hidden": [5, 4], "activation": "tanh", "batch_size": 16, "learning_rate": 0.1}
    run = Run(Experiment("mlp", {"name": "iris", "shuffle": False}, settings))
    rows = run.data.train
    peer = MLPClassifier((5, 4), "tanh", solver="sgd", alpha=0, batch_size=16, momentum=0, shuffle=False)
    peer.set_params(learning_rate_init=0.1).partial_fit(rows.inputs, rows.labels, classes=[0, 1, 2])
    for k in range(3):
        peer.coefs_[k][:], peer.intercepts_[k][:] = (
            run.parameters[f"weights_{k + 1}"],
            run.parameters[f"bias_{k + 1}"],
        )
    for _ in range(5):
        peer.partial_fit(rows.inputs, rows.labels)
    assert run.train(5).model.predict(rows.inputs) == pytest.approx(peer.predict_proba(rows.inputs), abs=1e-10)


def test_the_largest_rate_stops_at_a_finite_state_and_says_why():
    data = {"inputs": [[0], [1], [2]], "targets": [[0], [1], [2]]}
    with warnings.catch_warnings(action="error"):
        run = Run(Experiment("mlp", data, {"learning_rate": 1000})).train()
    assert run.stopped == "diverged"
    assert "learning rate, 1000" in run.why_stopped
    assert all(np.isfinite(values).all() for values in [*run.parameters.values(), *run.curves.values()])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"hidden": [2, 2], "activation": ["tanh"]}, "lists 1 activations"),
        ({"loss": "cross-entropy", "output_activation": "relu"}, "sigmoid or softmax"),
        ({"hidden": [4000, 4000]}, "Too many parameters"),
        ({"frozen": ["weights_1[2][0]"]}, "counts from 0"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(settings, complaint):
    with pytest.raises(UserError, match=complaint):
        Run(Experiment("mlp", settings=settings))


@pytest.mark.parametrize("output", ["sigmoid", "tanh", "softmax", "linear"])
def test_two_classes_are_learnt_with_any_output(output):
    assert internal.train("mlp", "two-blobs", output_activation=output, epochs=20).metrics["train_accuracy"] == 1


@pytest.mark.slow
def test_a_summed_batch_needs_as_many_epochs_as_standard_bp_and_a_mean_17_times_as_many():
    def epochs(seed, **method):
        settings = {"hidden": [5], "learning_rate": 0.3, "target_error": 0.005, "epochs": 30_000} | method
        run = Run(Experiment("mlp", {"name": "watermelon-3.0", "scale": "none", "shuffle": False}, settings))
        rng = np.random.default_rng(seed)
        for name, values in run.parameters.items():
            run.apply(Assign(name, (), rng.uniform(-0.5, 0.5, values.shape)))
        return run.train().epochs

    methods = {}, {"batch_size": "all"}, {"batch_size": "all", "reduction": "mean"}
    standard, summed, mean = (np.median([epochs(seed, **method) for seed in range(10)]) for method in methods)
    assert 350 <= standard <= 900
    assert 0.8 <= summed / standard <= 1.25
    assert 14 <= mean / standard <= 20


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["mlp"].datasets)
def test_the_defaults_learn_each_offered_set(data):
    least = {"digits": 0.95}.get(data, 0.9)
    for seed in range(3):
        metrics = internal.train("mlp", data, seed=seed).metrics
        if "test_accuracy" in metrics:
            assert metrics["test_accuracy"] >= least
        elif "train_accuracy" in metrics:
            assert metrics["train_accuracy"] == 1
        else:
            assert metrics["test_loss"] < 0.05  # answering with the mean would give 0.5
