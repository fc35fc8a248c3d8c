"""Newton's method, Levenberg–Marquardt, annealing and the genetic search, against things found another way."""

import numpy as np
import pytest
from scipy import optimize

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.diagnosis import diagnose
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.logistic.rule import regression
from nnviz.parts.search.network import METHODS
from nnviz.parts.search.second_order import Curvature, Jacobian, Move, gradient
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.models import test_contract as contract
from tests.models import test_matrices as matrices
from tests.models.cases import Case

RNG = np.random.default_rng(0)
ROWS = {"inputs": RNG.normal(size=(5, 2)).tolist(), "targets": np.eye(3)[[0, 1, 2, 1, 0]].tolist()}
SHAPES = [
    {"hidden": [3], "activation": "sigmoid", "output_activation": "sigmoid"},
    {"hidden": [3, 2], "activation": ["tanh", "bipolar-sigmoid"], "output_activation": "linear", "slope": 1.5},
    {"hidden": [3, 3], "activation": ["softmax", "relu"], "output_activation": "softmax"},
    {"hidden": [3], "unit_activations": ["1.2=tanh", "1.3=linear"], "weight_decay": 0.1},
]
ENTROPIES = [{"hidden": [3], "output_activation": f, "loss": "cross-entropy"} for f in ("sigmoid", "softmax")]


def started(model, data, seed=0, **settings):
    return Run(Experiment(model, {"name": data} if isinstance(data, str) else data, settings, seed))


def trained(*given, **settings):
    run = started(*given, **settings)
    run.advance()
    return run


def phase_of(model, kind):
    return next(phase for phase in model.step(0) if isinstance(phase, kind))


def slopes(function, w, h=1e-5):
    return np.stack([(function(w + h * unit) - function(w - h * unit)) / (2 * h) for unit in np.eye(w.size)], -1)


@pytest.mark.parametrize("shape", SHAPES + ENTROPIES)
def test_the_gradient_and_the_hessian_agree_with_finite_differences(shape):
    model = started("mlp", ROWS, optimiser="newton", initialisation="normal", **shape).model
    found, (_, x, y) = phase_of(model, Curvature), model.batch(0)
    np.testing.assert_allclose(found.G, slopes(lambda w: model.method.error(model, w, x, y), model.weights), atol=1e-8)
    np.testing.assert_allclose(found.H, slopes(lambda w: gradient(model, w, x, y), model.weights), atol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_jacobian_agrees_with_finite_differences(shape):
    model = started("mlp", ROWS, optimiser="lm", initialisation="normal", **shape).model
    _, x, y = model.batch(0)
    measured = slopes(lambda w: model.forward(x, w)[-1].outputs.T.ravel(), model.weights)
    np.testing.assert_allclose(phase_of(model, Jacobian).J, measured, atol=1e-8)
    np.testing.assert_allclose(phase_of(model, Curvature).G, gradient(model, model.weights, x, y), atol=1e-12)


@pytest.mark.parametrize("data", ["line", "wine", "watermelon-3.0"])
def test_one_newton_step_solves_least_squares_even_with_dependent_columns(data):
    run = trained("lms", data, optimiser="newton")
    assert (run.step, run.stopped) == (1, "converged")
    np.testing.assert_allclose(run.model.w[1], np.linalg.lstsq(*run.model.design())[0].T, atol=1e-9)


def test_newton_finds_the_weights_of_logistic_regression():
    run = trained("logistic", "watermelon-3.0a", optimiser="newton")
    inputs, targets = run.model.design()
    assert run.step <= 6
    np.testing.assert_allclose(run.model.weights, regression(inputs, targets[:, 0]), atol=1e-7)


def test_levenberg_marquardt_ends_where_scipy_does():
    run = started("mlp", "sine", optimiser="lm", hidden=[2], weight_decay=0.001)
    model, (_, x, y) = run.model, run.model.batch(0)
    pull = np.sqrt(0.001 * x.shape[1]) * model.decaying

    def residuals(w):
        hidden = np.tanh(w[:4].reshape(2, 2) @ x)
        return np.r_[w[4:6] @ hidden + w[6] - y[0], pull * w]

    theirs = optimize.least_squares(residuals, model.weights.copy(), method="lm", xtol=1e-14, ftol=1e-14)
    run.advance()
    assert model.method.error(model, model.weights, x, y) == pytest.approx(theirs.cost, rel=1e-7)


@pytest.mark.parametrize("optimiser", ["newton", "lm"])
def test_damping_falls_after_a_kept_trial_and_rises_after_a_rejected_one(optimiser):
    model, seen = started("mlp", "sine", optimiser=optimiser).model, set()
    for _ in range(25):
        mu, error, weights = model.method.mu, model.error(), model.weights.copy()
        accepted = phase_of(model, Move).accepted
        seen.add(accepted)
        assert model.method.mu == pytest.approx(max(mu / 10, 1e-10) if accepted else mu * 10)
        assert model.error() < error if accepted else (model.weights == weights).all()
    assert seen == {True, False}


@pytest.mark.slow
def test_at_a_steady_temperature_the_weights_follow_the_boltzmann_law():
    """The error is a bowl with the Hessian H, so the law is a normal distribution of covariance T H⁻¹."""
    data = {"inputs": [[-1], [0], [2]], "targets": [[0], [1], [1]]}
    model = started("lms", data, optimiser="annealing", temperature=0.2, cooling=1, jump=1).model
    visited = np.array([(list(model.step(k)), model.weights.copy())[1] for k in range(15_000)])
    x, y = model.design()
    np.testing.assert_allclose(visited.mean(0), np.linalg.lstsq(x, y)[0][:, 0], atol=0.04)
    np.testing.assert_allclose(np.cov(visited.T), 0.2 * np.linalg.inv(x.T @ x / 3), atol=0.02)


@pytest.mark.parametrize("settings", [{"optimiser": "genetic"}, {"optimiser": "annealing", "temperature": 0}])
def test_the_error_never_rises_under_elitism_or_at_no_temperature(settings):
    model = started("mlp", "xor", **settings).model
    errors = [(list(model.step(k)), model.error())[1] for k in range(100)]
    assert np.diff(errors).max() <= 1e-15 and errors[-1] < errors[0]


def test_a_child_takes_each_weight_from_a_parent_that_beat_its_rival():
    *_, fitness, _, select, crossover, mutate = started("mlp", "xor", optimiser="genetic", population=200).model.step(0)
    assert (fitness.errors[select.parents] == fitness.errors[select.rivals].min(0)).all()
    assert (fitness.population[select.parents] == crossover.children).any(0).all()
    assert (mutate.children != crossover.children).mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("optimiser", METHODS)
def test_frozen_weights_stay_and_early_stopping_works(optimiser):
    run = started("mlp", "moons", optimiser=optimiser, frozen=["weights_1"], early_stopping=True, patience=3)
    before = run.parameters
    run.advance()
    assert run.stopped == "early_stopping"
    assert (run.parameters["weights_1"] == before["weights_1"]).all()
    assert (run.parameters["weights_2"] != before["weights_2"]).any()


@pytest.mark.parametrize(
    ("data", "settings", "words"),
    [
        ("iris", {"optimiser": "newton", "hidden": [50]}, "Newton's method takes at most 300 weights"),
        ("digits", {"optimiser": "lm"}, "Levenberg–Marquardt takes at most 1,000 weights"),
        ("digits", {"optimiser": "lm", "hidden": [12]}, "Levenberg–Marquardt takes at most .* training rows"),
        ("digits", {"optimiser": "annealing"}, "Simulated annealing takes at most 1,000"),
        ("digits", {"optimiser": "genetic"}, "Genetic search takes at most 1,000"),
        ("xor", {"optimiser": "lm", "loss": "cross-entropy"}, "“loss” to be squared"),
        ("xor", {"optimiser": "newton", "l1": 0.1}, "“l1” to be 0"),
        ("xor", {"optimiser": "annealing", "dropout": 0.5}, "“dropout” to be 0"),
        ("xor", {"optimiser": "genetic", "batch_norm": True}, "“batch_norm” to be false"),
    ],
)
def test_what_a_method_cannot_do_is_refused_by_name(data, settings, words):
    with pytest.raises(UserError, match=words):
        started("mlp", data, **settings)


def test_a_refused_change_leaves_the_run_as_it_was():
    run = started("mlp", "sine", optimiser="lm")
    run.advance(3)
    with pytest.raises(UserError, match="l1"):
        run.apply(Retune({"l1": 0.1}))
    run.advance(6)
    assert run.step == 6 and not run.settings["l1"]


def test_no_diagnosis_blames_a_learning_rate_that_is_not_used():
    assert diagnose(trained("mlp", "xor", optimiser="annealing", temperature=1, cooling=1, epochs=300)) is None


MORE = {
    "deep": ("mlp", {"data.name": "iris", "hidden": [2, 2], "frozen": ["bias_1"], "weight_decay": 0.01}),
    "numbers": ("lms", {"data.name": "line"}),
    "sigmoid": ("logistic", {}),
    "all-frozen": ("lms", {"data.name": "line", "frozen": ["weights_1", "bias_1"]}),
}


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", METHODS)
@pytest.mark.parametrize("label", MORE)
def test_each_method_keeps_the_contract_in_other_networks(optimiser, label):
    model, settings = MORE[label]
    case = Case(model, {**settings, "optimiser": optimiser, "population": 6, "steps": (2,)})
    for notation in ("zhou", "modern"):
        contract.test_every_formula_and_its_printed_line_give_the_models_number(case, notation)
    contract.test_every_line_of_the_why_gives_its_number_and_its_check_holds(case)
    contract.test_figures_are_finite_and_share_no_memory_with_the_model(case)
    matrices.test_every_equation_gives_the_models_array(case)
    cursor = Cursor(case.run(2), 0)
    for index in range(len(cursor.outline())):
        cursor.go_to_phase(index)
        assert frame_of(cursor, View(stage="search")).staged == "search"
