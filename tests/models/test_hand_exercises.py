"""Exercises on images, sequences, texts, Hopfield networks and given random numbers, typed as they are stated."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import correlate2d
from scipy.special import expit, softmax

from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.engine import experiment_file
from nnviz.engine.diagnosis import diagnose
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.hopfield import transitions

PROBLEMS = Path(__file__).parents[2] / "docs" / "examples" / "problems"
STEPS = {"sequence": "steps", "inputs": [[1, 0], [0.5, 1], [2, -1]]}


@pytest.fixture
def solved(capsys):
    def phases(problem, name, count=1):
        assert main(["steps", str(PROBLEMS / f"{problem}.toml"), "--count", str(count), "--json"]) == 0
        steps = json.loads(capsys.readouterr().out)["steps"]
        return [phase for step in steps for phase in step["phases"] if phase["name"] == name]

    return phases


def values(phases):
    return [line["value"] for phase in phases for line in phase["lines"]]


def results(phase):
    return list(phase["results"].values())


def test_a_convolution_shows_all_nine_products_and_its_sizes(solved):
    (conv,) = solved("convolution", "forward")
    assert values([conv]) == [4, 3, 4, 2, 4, 3, 2, 3, 4]
    assert results(conv) == [[[4, 3, 4], [2, 4, 3], [2, 3, 4]]]
    assert {line["numbers"].count("times") for line in conv["lines"]} == {9}
    assert values(solved("convolution", "sizes")) == [3, 3, 10]


def test_max_pooling_gives_its_map(solved):
    assert values(solved("max-pooling", "forward")) == [6, 8, 3, 4]


def test_binary_recall_with_external_input_gives_its_fields_and_state(solved):
    assert values(solved("hopfield-binary", "field", 5)) == [1, -2, 2, 2]
    assert "now 1110, which is an attractor" in solved("hopfield-binary", "flip", 5)[-1]["sentence"]


def test_thresholds_leave_one_attractor(solved):
    assert results(solved("hopfield-thresholds", "flip", 7)[-1]) == ["011"]


def test_given_draws_give_the_hidden_states_and_the_reconstruction(solved):
    assert results(*solved("cd-1", "hidden")) == [[[1, 0]]]
    assert results(*solved("cd-1", "reconstruction")) == [[[1, 1, 0]]]


def test_a_recurrent_step_gives_the_outputs_of_each_time(solved):
    assert results(*solved("recurrent-step", "output"))[1] == [[4, 4], [12, 12], [32, 32]]


def test_cbow_gives_the_scores_and_their_softmax(solved):
    scores, chances = results(*solved("cbow", "score"))
    assert scores == pytest.approx([4, 2, 5, 10 / 3])
    assert chances == pytest.approx([0.228988, 0.030990, 0.622455, 0.117567], abs=1e-6)


@pytest.mark.parametrize(("channels", "padding", "stride"), [(1, 0, 2), (1, 2, 1), (3, 1, 2)])
def test_a_typed_convolution_equals_scipys(channels, padding, stride):
    rng = np.random.default_rng(0)
    image, kernels = rng.integers(-3, 4, (channels, 5, 6)), rng.integers(-2, 3, (2, channels, 3, 3))
    settings = {"layers": f"conv 2 3x3 pad {padding} stride {stride}", "channels": channels}
    given = {"weights_1": kernels.squeeze().tolist(), "bias_1": [1, 0]}
    run = Run(Experiment("cnn", {"inputs": np.vstack(image).tolist()}, settings, parameters=given))
    maps = [
        sum(correlate2d(np.pad(x, padding), w, "valid") for x, w in zip(image, kernel, strict=True)) + bias
        for kernel, bias in zip(kernels, [1, 0], strict=True)
    ]
    expected = np.array(maps)[:, ::stride, ::stride]
    np.testing.assert_array_equal(run.model.predict(run.data.train.inputs)[0], expected.ravel())
    assert run.model.layers[0].trainable == kernels.size + 2


@pytest.mark.parametrize(
    ("model", "data", "settings"),
    [
        (
            "cnn",
            {"inputs": np.random.default_rng(0).random((2, 8, 4)).tolist(), "targets": [0, 1]},
            {"layers": "conv 2 2x2, max 2 stride 1", "channels": 2, "activation": "tanh", "batch_size": 2},
        ),
        ("elman", STEPS | {"targets": [[1, 2], [0, -1], [3, 0.5]]}, {"first_context": [0.5, -1], "reduction": "mean"}),
        (
            "word2vec",
            {"inputs": "we brew tea daily we"},
            {"output": "softmax", "method": "cbow", "dimensions": 2, "batch_size": 5},
        ),
    ],
)
def test_a_variant_descends_the_gradient_that_finite_differences_find(model, data, settings):
    model = Run(Experiment(model, data, settings | {"learning_rate": 1})).model
    count = 5 if "output" in settings else 1  # word2vec sums its examples
    weights = model.vectors if "output" in settings else model.weights
    start, slopes = weights.copy(), np.zeros(weights.shape)
    for at, sign in product(np.ndindex(weights.shape), (1, -1)):
        weights[at] += sign * 1e-6
        slopes[at] += sign * count * model.error() / 2e-6
        weights[...] = start
    list(model.step(0))
    np.testing.assert_allclose(start - weights, slopes, atol=1e-6)


def test_time_steps_follow_the_recurrence_from_a_given_context():
    run = Run(Experiment("elman", STEPS, {"outputs": 3, "output_activation": "softmax", "first_context": [0.5, -1]}))
    w, state, expected = run.parameters, np.array([0.5, -1]), []
    for x in STEPS["inputs"]:
        state = np.tanh(x @ w["weights_1"] + state @ w["context_weights"])
        expected.append(softmax(state @ w["weights_2"]))
    np.testing.assert_allclose(list(run.model.step(0))[-1].outputs.T, expected)
    np.testing.assert_allclose(run.model.predict(run.data.train.inputs), expected)


@pytest.mark.parametrize(("states", "at_zero"), product(["binary", "bipolar"], ["keep", "on", "off"]))
def test_the_state_diagram_and_recall_equal_a_plain_loop(states, at_zero):
    tenths, thresholds, off = np.array([[0, 1, 2], [1, 0, -1], [2, -1, 0]]), [3, 0, 1], 0 if states == "binary" else -1
    settings = {"patterns": 0, "states": states, "at_zero": at_zero, "thresholds": [0.3, 0, 0.1]}
    expected = []
    for place, state in enumerate(product((off, 1), repeat=3)):
        for unit in range(3):
            h = tenths[unit] @ state - thresholds[unit]  # exact, so its ties are true ones
            new = 1 if h > 0 else off if h < 0 else {"keep": state[unit], "on": 1, "off": off}[at_zero]
            expected += [(place, place ^ (4 >> unit), str(unit + 1))] * (new != state[unit])
            given = settings | {"first_state": list(state), "unit_order": np.roll([1, 2, 3], -unit).tolist()}
            model = Run(Experiment("hopfield", {"inputs": [[0] * 3]}, given, parameters={"weights": tenths / 10})).model
            assert list(model.step(0))[-1].s[unit] == new
    assert transitions.moves(model) == expected


def test_a_boltzmann_machine_takes_given_draws_and_then_the_seeds():
    weights = np.array([[0, 1, -2], [1, 0, 0.5], [-2, 0.5, 0]])
    settings = {"hidden": 0, "task": "sample", "temperature": 1, "first_state": [1, 0, 1], "draws": [0.2, 0.7, 0.1]}
    parameters = {"weights": weights, "bias": [0, 0, 0]}
    model = Run(Experiment("boltzmann", {"inputs": [[0, 0, 1]]}, settings, parameters=parameters)).model
    state = np.array([1, 0, 1])
    for unit, r in enumerate(settings["draws"]):
        state[unit] = expit(weights[unit] @ state) > r
        assert list(model.step(unit))[-1].r == r
        np.testing.assert_array_equal(model.states[:, 0], state)
    assert list(model.step(3))[-1].r not in settings["draws"]


def test_a_deep_belief_network_takes_given_draws():
    model = Run(Experiment("dbn", {"name": "iris"}, {"hidden": [2], "draws": [0.25, 0.5]})).model
    assert list(model.step(0))[1].r[0, :2].tolist() == [0.25, 0.5]


@pytest.mark.parametrize("name", ["convolution", "max-pooling", "recurrent-step", "cbow", "hopfield-binary", "cd-1"])
def test_an_exercise_trains_to_its_end_and_can_be_written_again(name, tmp_path):
    run = Run(experiment_file.read(PROBLEMS / f"{name}.toml")).train(1)
    assert diagnose(run) is None
    assert bool(run.companion) == (name in ("convolution", "max-pooling", "recurrent-step"))
    experiment_file.write(run.as_experiment(), tmp_path / "again.toml")
    again = Run(experiment_file.read(tmp_path / "again.toml")).train(1)
    np.testing.assert_equal(again.model.state(), run.model.state())


@pytest.mark.parametrize(
    ("model", "data", "settings", "complaint"),
    [
        ("cnn", {"inputs": [[[1, 2], [3, 4]], [[1, 2]]]}, {}, "same size"),
        ("cnn", {"inputs": [[1, 2], [3, "a"]]}, {}, "all of them numbers"),
        ("cnn", {"inputs": [[1, 2, 3]], "image": [2, 2]}, {}, "needs 4 inputs"),
        ("cnn", {"inputs": [[1, 2], [3, 4]]}, {"task": "learn"}, "needs targets"),
        ("cnn", {"inputs": [[1, 2], [3, 4]]}, {"channels": 3}, "3 channels"),
        ("cnn", {"inputs": [[[1, 2], [3, 4]]], "targets": [0.5]}, {}, "learns classes"),
        ("elman", STEPS | {"shuffle": True}, {}, "cannot be shuffled"),
        ("elman", STEPS | {"targets": ["", "", 2]}, {}, "a target if any has one"),
        ("elman", STEPS, {"first_context": [1]}, "2 hidden units"),
        ("word2vec", {"inputs": "we brew tea", "targets": ["tea"]}, {}, "does not apply"),
        ("word2vec", {"inputs": "we brew tea"}, {"first_centre": 4}, "from 1 to 3"),
        ("hopfield", {"inputs": [[1, 0, 1]]}, {"unit_order": [1, 2, 4]}, "every unit"),
        ("hopfield", {"inputs": [[1, 0, 1]]}, {"thresholds": [1]}, "3 units"),
        ("hopfield", {"inputs": [[1, 0, 1]]}, {"states": "binary", "first_state": [1, -1, 1]}, "a 0 or a 1"),
        ("rbm", {"inputs": [[1, 0, 1]]}, {"draws": [1.5]}, "from 0 to 1"),
    ],
)
def test_givens_that_do_not_fit_are_refused(model, data, settings, complaint):
    with pytest.raises(UserError, match=complaint):
        Run(Experiment(model, data, settings))


@pytest.mark.parametrize("model", ["hopfield", "rbm"])
def test_typed_targets_that_are_not_learnt_are_named(model):
    run = Run(Experiment(model, {"inputs": [[1, 0], [0, 1]], "targets": [0.5, 2]}))
    assert "does not learn from “y”" in str(run.summary)


@pytest.mark.parametrize(("states", "start"), product(["binary", "bipolar"], ["memory", "mixture", "random"]))
def test_every_kind_of_cue_becomes_the_external_input(states, start):
    settings = {"states": states, "start": start, "external_input": True}
    run = Run(Experiment("hopfield", settings=settings))
    model = run.model
    assert set(model.units) == {model.off, 1}
    for name, detail in (("damage", None), ("cue", 1), ("mix", None), ("draw", [1, -1] * model.size)):
        np.testing.assert_array_equal(model.external, model.units)
        model.act(name, detail[: model.size] if name == "draw" else detail)
    assert model.external[:2].tolist() == [1, model.off]
    assert run.train().stopped == "converged"
