from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Disc, Grid
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests import internal
from tests.models.cases import torch_numbers
from tools.benchmarks.forecasts import made

STEPS = {"data.inputs": [[1, 0], [0.5, 1]], "data.sequence": "steps", "hidden": 2, "first_context": [0.5, -0.2]}
CASES = {
    "forward": STEPS | {"first_cell": [1, -2], "steps": (0,)},
    "gru-forward": STEPS | {"cell": "gru", "hidden": 1, "first_context": [0.5], "steps": (0,)},
    "gru": {"cell": "gru", "data.size": 1, "hidden": 2, "batch_size": 2, "optimiser": "sgd", "steps": (1,)},
    "series": {"data.name": "waves", "data.size": 16, "window": 3, "early_stopping": True, "hidden": 1, "steps": (3,)},
}
PLAIN = {"optimiser": "sgd", "learning_rate": 1, "reduction": "sum"}
both_cells = pytest.mark.parametrize("cell", ["lstm", "gru"])


def hidden_states(p, inputs, h, c):
    """The textbook's forward pass. It returns every h, and the last c."""

    def net(gate, x, h):
        return x @ p[f"weights_{gate}"] + h @ p[f"recurrent_{gate}"] + p[f"bias_{gate}"]

    found = []
    for x in inputs:
        if "bias_f" in p:
            c = expit(net("f", x, h)) * c + expit(net("i", x, h)) * np.tanh(net("g", x, h))
            h = expit(net("o", x, h)) * np.tanh(c)
        else:
            z = expit(net("z", x, h))
            h = z * h + (1 - z) * np.tanh(net("g", x, expit(net("r", x, h)) * h))
        found.append(h)
    return np.array(found), c


def outputs(p, inputs, h, c):
    return hidden_states(p, inputs, h, c)[0] @ p["weights_2"] + p["bias_2"]


@both_cells
def test_the_outputs_and_gradients_are_torchs(cell):
    stored = torch_numbers(cell)
    data = {"inputs": stored["inputs"], "targets": ["abc"[label] for label in stored["labels"]]}
    settings = PLAIN | {"cell": cell, "hidden": 4, "batch_size": "all", "loss": "cross-entropy"}
    run = Run(Experiment("lstm", data, settings, parameters=stored["parameters"]))
    np.testing.assert_allclose(run.model.predict(run.data.train.inputs), stored["outputs"], atol=1e-12)
    run.advance(1, rules=False)
    assert run.parameters.keys() == stored["gradients"].keys()
    for name, gradient in stored["gradients"].items():
        np.testing.assert_allclose(stored["parameters"][name] - run.parameters[name], gradient, atol=1e-12)


@both_cells
def test_a_second_window_starts_from_the_first_and_descends_the_gradient_that_finite_differences_find(cell):
    run = Run(Experiment("lstm", {"name": "waves"}, PLAIN | {"cell": cell, "hidden": 2, "window": 5}))
    rows = run.data.train
    h, c = hidden_states(run.parameters, rows.inputs[:5], np.zeros(2), np.zeros(2))
    run.advance(1, rules=False)
    before = run.parameters
    run.advance(2, rules=False)

    def loss(name, at, nudge):
        p = before | {name: before[name].copy()}
        p[name][at] += nudge
        return np.sum((outputs(p, rows.inputs[5:10], h[-1], c) - rows.targets[5:10]) ** 2) / 2

    for name, values in before.items():
        for at in np.ndindex(values.shape):
            slope = (loss(name, at, 1e-6) - loss(name, at, -1e-6)) / 2e-6
            assert values[at] - run.parameters[name][at] == pytest.approx(slope, abs=1e-7)


@both_cells
def test_a_long_series_is_answered_as_one_unbroken_pass(cell):
    run = Run(Experiment("lstm", {"name": "waves", "size": 1400}, {"cell": cell, "hidden": 2, "memory_bias": 3}))
    inputs = run.data.train.inputs
    np.testing.assert_allclose(
        run.model.predict(inputs), outputs(run.parameters, inputs, *np.zeros((2, 2))), atol=1e-12
    )


def test_the_hand_exercise_has_the_answers_that_it_states():
    path = Path(__file__).parents[2] / "docs/examples/problems/lstm-step.toml"
    cursor = Cursor(Run(experiment_file.read(path)), 0)
    cells, hidden, _ = cursor.presenter(View(), None).results().values()
    first = expit(1) + expit(0.5) * np.tanh(1)
    shown = expit(1) * np.tanh(first)
    second = 0.5 * first + expit(-0.5) * np.tanh(shown - 1)
    assert cells.ravel() == pytest.approx([first, second])
    assert hidden.ravel() == pytest.approx([shown, expit(-1) * np.tanh(second)])
    assert all(f"{value:.4f}" in path.read_text("utf-8") for value in (*cells.flat, *hidden.flat))


@both_cells
def test_a_click_on_a_valve_or_a_strip_is_answered_by_a_formula_for_its_number(cell):
    cursor = Cursor(Run(Experiment("lstm", {"name": "recall", "size": 1}, {"cell": cell, "hidden": 2})), 0)
    last, clicks = cursor.presenter(View(), None), list[tuple[Pick, float]]()
    for item in last.panels()["cell"].draw().items:
        if isinstance(item, Disc) and item.quantity and item.key != "rest":
            clicks.append((item.picked, item.values))
        if isinstance(item, Grid) and item.picks:
            clicks += [(item.picks(place), value) for place, value in enumerate(item.values)]
    assert len(clicks) >= 11
    for pick, value in clicks:
        index = max(k for k, phase in enumerate(cursor.outline()) if last.concern(phase, pick) == 2)
        formulas = cursor.presenter(View(picks=(pick,)), index).explain().formulas
        assert value in [formula.value for formula in formulas]


def shares_at_the_first_letter(model, seeds, **settings):
    runs = (Run(Experiment(model, {"name": "recall", "size": 100}, settings, seed=seed)) for seed in range(seeds))
    return np.array([Cursor(run, 0).presenter(View(), None).formulas.shares()[0] for run in runs])


@pytest.mark.slow
def test_before_training_the_error_crosses_a_long_delay_only_with_open_forget_gates():
    lstm, half_shut = (shares_at_the_first_letter("lstm", 15, memory_bias=bias) for bias in (5, 0))
    assert lstm.min() > 0.1 and np.median(half_shut) < 1e-6
    assert np.median(shares_at_the_first_letter("elman", 15, hidden=18)) < 1e-4


@pytest.mark.parametrize(
    "data, settings, complaint",
    [
        ({"inputs": np.eye(2, 1001).tolist(), "targets": [0, 1]}, {}, "time steps in a sequence: 1,001"),
        ({"name": "recall", "size": 100}, {"hidden": 100, "batch_size": "all"}, "unit outputs in one batch"),
        ({"name": "recall"}, {"first_cell": [1]}, "“first_cell” needs a number for each of the 8"),
    ],
)
def test_what_is_too_large_or_does_not_fit_is_refused_by_name(data, settings, complaint):
    with pytest.raises(UserError, match=complaint):
        Run(Experiment("lstm", data, settings))


@pytest.mark.slow
@both_cells
def test_the_defaults_learn_the_bundled_sets_and_a_users_series(cell):
    def metrics(data, **options):
        return internal.train("lstm", data, cell=cell, **options).metrics

    assert metrics("recall")["test_accuracy"] > 0.98
    assert metrics("sunspots")["test_rmse"] < 25
    assert metrics("contours")["test_accuracy"] > 0.95
    for kind in ("trend and season", "growth and season"):
        own = metrics({"y": made(kind, 260, 101)}, test_fraction=0.2)
        assert own["test_rmse"] < 0.5 * own["test_naive_rmse"]
