"""Every fix that a diagnosis can offer leaves a network that learns."""

import re
from pathlib import Path

import pytest

import nnviz
from nnviz.engine.diagnosis import diagnose
from nnviz.engine.run import Run
from tests.engine.test_diagnosis import ADAM, HEAVY, HELD, HUGE_START, LOSS, RIGHT, cured, experiment, noisy

RAW_WINE = {"name": "wine", "scale": "none"}
TWO_TARGETS = {
    "inputs": [[x / 2, x * 7 % 5 * 10] for x in range(12)],
    "targets": [[3 * x + 20, 50 - x * x] for x in range(12)],
}
SMALL_INPUTS = TWO_TARGETS | {"inputs": [[x / 6, x * 7 % 5 / 4] for x in range(12)]}
SHARES = {"inputs": [[x * 50, x * 7 % 5 * 100] for x in range(12)], "targets": [[x / 11] for x in range(12)]}
SIGNED_XOR = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [[-1], [1], [1], [-1]]}
BOOK = {"output_activation": "sigmoid", "activation": "sigmoid", "learning_rate": 0.5, "hidden": [4], "epochs": 300}
TINY_START = {"initialisation": "uniform", "initial_range": 0.1}
MOONS, FEW_MOONS = noisy("moons", 400, 0.4, 0.67), noisy("moons", 60, 0.4, 0.5)
TWISTS, HELD_RIGHT = "train_topographic_error", "test_accuracy"

# The fix, the fault, the experiment, and a metric with the bound that it must then reach.
CASES = [
    ("Use a linear output", "range", experiment("mlp", TWO_TARGETS, **BOOK), LOSS, 0.02),
    ("Use a linear output", "range", experiment("mlp", SMALL_INPUTS, **BOOK), LOSS, 0.02),
    ("Use a linear output", "range", experiment("mlp", "line", output_activation="relu", epochs=30), LOSS, 0.05),
    ("Use a linear output", "range", experiment("mlp", "line", output_activation="tanh", epochs=30), LOSS, 0.05),
    (
        "Use a linear output",
        "range",
        experiment("mlp", "line", unit_activations=["2.1=sigmoid"], epochs=30),
        LOSS,
        0.05,
    ),
    ("Use a tanh output", "range", experiment("mlp", SIGNED_XOR, **BOOK | {"epochs": 1500}), RIGHT, 1),
    ("Scale the inputs", "saturation", experiment("mlp", SHARES, epochs=300), LOSS, 0.005),
    ("Scale the inputs", "saturation", experiment("mlp", TWO_TARGETS, epochs=300), LOSS, 0.02),
    (
        "Scale the inputs",
        "dead",
        experiment("mlp", RAW_WINE, activation="relu", learning_rate=0.1, epochs=30),
        RIGHT,
        0.95,
    ),
    ("Scale the inputs", "divergence", experiment("lms", RAW_WINE, learning_rate=30), RIGHT, 0.95),
    ("Scale the inputs", "overfitting", experiment("svm", RAW_WINE, gamma=1), HELD_RIGHT, 0.9),
    (
        "Scale the inputs + Draw new weights",
        "saturation",
        experiment("mlp", RAW_WINE, learning_rate=3, epochs=30, **HUGE_START),
        RIGHT,
        0.95,
    ),
    ("Draw new weights", "saturation", experiment("mlp", "circles", epochs=60, **HUGE_START), RIGHT, 0.95),
    ("Draw new weights", "symmetry", experiment("mlp", "circles", initialisation="zeros", epochs=60), RIGHT, 0.95),
    ("Lower η to {rate}", "divergence", experiment("lms", "line", learning_rate=3), LOSS, 0.05),
    (
        "Lower η to {rate}",
        "dead",
        experiment("mlp", "circles", activation="relu", learning_rate=30, epochs=40),
        RIGHT,
        0.95,
    ),
    (
        "Lower μ to {share}",
        "oscillation",
        experiment("lms", "line", learning_rate=0.5, momentum=0.999, epochs=90, **HEAVY),
        LOSS,
        0.05,
    ),
    ("Remove weight decay", "divergence", experiment("lms", "line", weight_decay=500), LOSS, 0.05),
    ("Use tanh", "dead", experiment("mlp", "iris", hidden=[6] * 12, activation="relu", epochs=30), RIGHT, 0.9),
    ("Use tanh", "inseparable", experiment("mlp", "circles", activation="linear", epochs=60), RIGHT, 0.95),
    (
        "Use tanh",
        "vanishing",
        experiment("mlp", "circles", hidden=[6] * 6, activation="sigmoid", epochs=30, **TINY_START),
        RIGHT,
        0.95,
    ),
    (
        "Use Adam",
        "vanishing",
        experiment("mlp", "two-blobs", hidden=[2] * 20, activation="tanh", epochs=20),
        RIGHT,
        0.95,
    ),
    (
        "Use cross-entropy",
        "saturation",
        experiment("mlp", "xor", 1, hidden=[300], learning_rate=1, epochs=100),
        RIGHT,
        1,
    ),
    ("Add a hidden layer", "inseparable", experiment("logistic", "circles"), RIGHT, 0.95),
    ("Keep a pocket", "inseparable", experiment("perceptron", "iris", 1, pocket=False, epochs=30), RIGHT, 0.9),
    ("Stop early", "overfitting", experiment("mlp", MOONS, hidden=[24], epochs=1500, **ADAM), HELD, 0.6),
    ("Add weight decay", "overfitting", experiment("mlp", FEW_MOONS, hidden=[30], epochs=1500, **ADAM), HELD, 0.6),
    (
        "Use {count} units",
        "overfitting",
        experiment("rbf", noisy("sine", 40, 0.2, 0.5), units=20, training="least-squares"),
        HELD,
        0.2,
    ),
    ("Reset the kernel", "overfitting", experiment("svm", "moons", gamma=3000), HELD_RIGHT, 0.95),
    ("Add a conscience", "dead", experiment("competitive", "blobs", start="corner"), "train_dead_units", 0),
    ("Move neighbours too", "twist", experiment("som", "square", neighbourhood="winner", schedule=4), TWISTS, 0.15),
    ("Widen the radius", "twist", experiment("som", "square", rows=1, radius=0.5, schedule=10), TWISTS, 0.15),
    (
        "Start in order",
        "twist",
        experiment("som", "square", start="random", schedule=1, learning_rate=0.01),
        TWISTS,
        0.15,
    ),
    ("Use Oja's rule", "divergence", experiment("hebb", "cloud", learning_rate=1), "weight_length", 1.05),
    (
        "Pre-train the layers",
        "vanishing",
        experiment("dbn", "digits", pretrain_epochs=0, hidden=[20] * 5, epochs=5, compare=False),
        RIGHT,
        0.7,
    ),
]


def test_every_fix_in_the_source_has_a_case():
    source = "".join(path.read_text("utf-8") for path in Path(nnviz.__file__).parent.rglob("*.py"))
    labels = {part for label, *_ in CASES for part in label.split(" + ")}
    assert set(re.findall(r'\bFix(?:\.setting)?\(\s*tr\(\s*"(.*?)"', source)) == labels


@pytest.mark.parametrize(
    ("label", "fault", "case", "metric", "bound"),
    [
        pytest.param(*each, id=f"{each[0]}-{each[1]}", marks=[pytest.mark.slow] * (each[2].model == "dbn"))
        for each in CASES
    ],
)
def test_a_fix_cures_its_fault_and_the_network_then_learns(label, fault, case, metric, bound):
    run = Run(case).train()
    found = diagnose(run)
    assert found.fault == fault
    assert re.fullmatch(re.sub(r"\{\w+\}", ".+", label.replace("+", r"\+")), found.fix.label)
    after = cured(run, found.fix)
    assert diagnose(after) is None
    assert after.metrics[metric] >= bound if after.kind.better(metric) == "high" else after.metrics[metric] <= bound


def test_targets_out_of_range_are_quoted_as_the_table_has_them():
    run = Run(experiment("mlp", TWO_TARGETS, **BOOK)).train(1)
    assert diagnose(run).line == "The targets run from 20 to 53, but this output unit can only give 0 to 1."


def test_targets_within_the_outputs_range_are_no_fault():
    assert diagnose(Run(experiment("mlp", SHARES | {"inputs": SMALL_INPUTS["inputs"]}, **BOOK)).train()) is None
