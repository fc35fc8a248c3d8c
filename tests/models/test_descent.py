from dataclasses import replace

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.markup import latex
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.maths.optimisers import OPTIMISERS
from nnviz.parts.layers.trail import Trail
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal
from tests.calculator import assert_line_holds
from tests.models.cases import torch_numbers

CONSTANTS = {"momentum": 0.8, "rho": 0.95, "beta_1": 0.7, "beta_2": 0.9, "epsilon": 1e-4}
PENALTIES = {"l2_lambda": 0.9, "weight_decay": 0.03, "l1": 0.02}


def mlp(data="watermelon-3.0a", seed=0, **settings):
    return Run(Experiment("mlp", {"name": data}, settings, seed))


@pytest.mark.parametrize("name", ["sgd", "momentum", "adagrad", "adadelta", "rmsprop", "adam"])
def test_each_optimiser_agrees_with_torch(name):
    theirs = torch_numbers("optimisers")
    weights = np.array(theirs["start"])
    ours = OPTIMISERS[name](weights)
    for gradient in np.array(theirs["gradients"]):
        weights += ours.change(gradient, theirs["rate"], CONSTANTS)
    np.testing.assert_allclose(weights, theirs["ends"][name], rtol=0, atol=1e-12)


@pytest.mark.parametrize(("reduction", "times"), [("mean", 1), ("sum", 17)])
def test_penalties_follow_the_finite_difference_gradient_of_their_objective(reduction, times):
    run = mlp(hidden=[2], batch_size="all", reduction=reduction, learning_rate=1, **PENALTIES)
    model = run.model

    def objective():
        links = np.concatenate([model.parameters[name].ravel() for name in ("weights_1", "weights_2")])
        book = 0.9 * model.error() + 0.1 * np.sum(model.weights**2)
        return book + 0.03 / 2 * np.sum(links**2) + 0.02 * np.abs(links).sum()

    assert model.penalised(model.error(), model.weights) == pytest.approx(objective())
    start, slope = model.weights.copy(), np.zeros_like(model.weights)
    for k in range(len(start)):
        for sign in (1, -1):
            model.weights[k] = start[k] + sign * 1e-6
            slope[k] += sign * objective() / 2e-6
        model.weights[k] = start[k]
    run.train(1)
    assert model.weights - start == pytest.approx(-times * slope, abs=1e-7)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("more", [{}, {"batch_size": 3, **PENALTIES}, {"batch_size": "all", **PENALTIES}])
def test_each_optimisers_lines_hold_and_are_at_most_four(optimiser, more):
    run = mlp("xor", hidden=[1], optimiser=optimiser, **more)
    run.advance(5)
    for notation in NOTATIONS:
        presenter = Cursor(run).presenter(View(notation), 6)
        for picks in list(presenter.subjects())[:: len(presenter.batch())]:
            formulas = replace(presenter, view=View(notation, picks=picks)).explain().formulas
            assert 2 <= len(formulas) <= 4
            for formula in formulas:
                assert formula.expression.evaluate() == pytest.approx(formula.value, rel=1e-9)
                assert_line_holds(latex(formula.line(4).in_numbers))


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_each_optimiser_rewinds_exactly_and_leaves_frozen_weights_alone(optimiser):
    run = mlp(optimiser=optimiser, frozen=["weights_1"], weight_decay=0.01)
    first, last = run.parameters, run.train(4).parameters
    run.seek(20)
    np.testing.assert_equal(run.train(4).parameters, last)
    np.testing.assert_equal(last["weights_1"], first["weights_1"])
    assert (last["weights_2"] != first["weights_2"]).all()


def test_the_adaptive_rate_grows_when_the_error_falls_and_shrinks_when_it_rises():
    run = mlp(optimiser="adaptive", batch_size="all", learning_rate=0.2).train(100)
    fell = np.diff(run.curves["train_loss"][1:, 1]) < 0
    assert 0 < fell.sum() < len(fell)
    assert run.model.optimiser.factor == pytest.approx(1.05 ** fell.sum() * 0.7 ** (~fell).sum())


def test_early_stopping_goes_back_to_the_lowest_point_of_the_validation_curve():
    run = mlp("breast-cancer", early_stopping=True, patience=5, epochs=120).train()
    errors = run.curves["validation_loss"][:, 1]
    assert (run.stopped, run.epochs) == ("early_stopping", errors.argmin() + 5)
    assert run.metrics["validation_loss"] == errors.min() < errors[-2]
    stopped = run.parameters
    run.seek(errors.argmin() * run.model.steps_per_epoch)
    np.testing.assert_equal(run.parameters, stopped)


@pytest.mark.parametrize("batch_size", [1, 7, "all"])
def test_validation_rows_neither_train_nor_count_as_training_or_test(batch_size):
    run = mlp("iris", early_stopping=True, batch_size=batch_size)
    model, data = run.model, run.data
    seen = np.concatenate([model.batch(step)[0].copy() for step in range(model.steps_per_epoch)])
    parts = data.train.numbers[seen], model.validation.numbers, data.test.numbers
    assert [len(part) for part in parts] == [96, 24, 30]
    assert sorted(np.concatenate(parts)) == list(range(1, 151))
    rows, x, _ = model.batch(0)
    np.testing.assert_equal(x[:-1].T, data.train.inputs[rows])
    assert run.metrics["train_loss"] == pytest.approx(model.score(data.train.take(seen))["loss"])


def test_validation_rows_shape_neither_the_scaling_nor_the_count_of_training_rows():
    run = mlp("iris", early_stopping=True)
    assert run.data.scaling.centre == pytest.approx(run.data.train.raw[run.model.fitted].mean(0))
    assert frame_of(Cursor(run), View()).scores.rows == {"train": 96, "test": 30}


def test_two_rows_are_too_few_for_early_stopping():
    with pytest.raises(UserError, match="too few rows to set any aside"):
        internal.train("mlp", ([[0], [1]], [0.5, 2.5]), early_stopping=True)


@pytest.mark.parametrize("penalty", [{"weight_decay": 5}, {"l2_lambda": 0.1, "learning_rate": 2}])
def test_decay_times_rate_above_two_stops_at_a_finite_state_and_is_named(penalty):
    run = mlp(**penalty).train()
    assert run.stopped == "diverged"
    assert "weight decay times the learning rate" in run.why_stopped
    assert all(np.isfinite(values).all() for values in [*run.parameters.values(), *run.curves.values()])


def test_a_trail_keeps_its_first_steps_and_its_order_in_bounded_space():
    trail = Trail(2)
    while trail.due < 1e9:
        trail.mark(trail.due, np.array([trail.due, 0]))
    steps = trail.of([0, 1])[:, 0]
    assert len(steps) <= 128
    assert steps[:32].tolist() == list(range(32))
    assert (np.diff(steps) > 0).all()
    assert steps[-1] > 5e8


def test_l1_leaves_a_handful_of_the_lessons_sixteen_units():
    run = Run(course()["overfitting"].pages[3].experiment).train()
    assert 2 <= np.count_nonzero(np.abs(run.parameters["weights_2"]) > 0.02) <= 6
