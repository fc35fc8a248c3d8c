import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests import internal

CASES = {
    "bipolar": {
        "data.inputs": [[3, 3], [4, 3], [1, 1]],
        "data.targets": [1, 1, -1],
        "output_activation": "bipolar-sigmoid",
        "slope": 0.5,
        "steps": (1,),
    },
    "squared": {"loss": "squared", "batch_size": "all"},
    "classes": {"data.name": "iris", "optimiser": "rmsprop", "squares": True},
}
NEWTON = [3.158330, 12.521196, -4.428865]
BATCH = {"batch_size": "all", "reduction": "mean"}


def melons(**settings):
    return internal.train("logistic", "watermelon-3.0a", scale="none", **BATCH, **settings)


def solution(run):
    return Cursor(run).presenter(View(), None).panels()["solution"].draw()


def test_under_cross_entropy_descent_and_newton_reach_the_same_regression():
    run = melons(learning_rate=5, epochs=6000)
    assert run.model.weights == pytest.approx(NEWTON, abs=1e-6)
    assert run.model.solve(*run.model.design())[0] == pytest.approx(NEWTON, abs=1e-6)
    assert (run.metrics["train_loss"] * 17, run.metrics["train_accuracy"] * 17) == pytest.approx((8.683661, 12))
    assert [row[2] for row in solution(run).rows] == ["3.1583", "12.5212", "4.4289"]


def test_under_squared_error_descent_leaves_the_regression_for_a_lower_error():
    start = {"weights_1": [[NEWTON[0]], [NEWTON[1]]], "bias_1": NEWTON[2:]}
    run = melons(loss="squared", learning_rate=10, epochs=0, parameters=start)
    error = run.metrics["train_loss"]
    assert run.train(5000).metrics["train_loss"] < error - 1e-4
    assert np.abs(run.model.weights - NEWTON).max() > 0.5


def test_weight_decay_gives_scikit_learns_penalised_regression():
    run = internal.train("logistic", "breast-cancer", **BATCH, weight_decay=0.05, learning_rate=0.5, epochs=2000)
    rows = run.data.train
    peer = LogisticRegression(C=1 / (0.05 * len(rows)), tol=1e-12, max_iter=1000).fit(rows.inputs, rows.labels)
    assert run.model.predict(rows.inputs)[:, 0] == pytest.approx(peer.predict_proba(rows.inputs)[:, 1], abs=1e-6)


@pytest.mark.parametrize("data", ["and", "two-blobs", "iris"])
def test_separable_classes_are_said_to_have_no_finite_solution(data):
    assert "infinite" in solution(internal.train("logistic", data, epochs=0)).note


def test_typed_targets_of_plus_and_minus_one_are_learnt():
    run = Run(Experiment("logistic", {"inputs": [[0], [1], [3], [4]], "targets": [[-1], [-1], [1], [1]]}))
    assert run.train().metrics["train_accuracy"] == 1


def test_a_target_of_numbers_is_refused():
    with pytest.raises(UserError, match="learns classes"):
        internal.train("logistic", "sine")


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["logistic"].datasets)
def test_the_defaults_learn_each_offered_set(data):
    least = {"watermelon-3.0a": 0.7, "moons": 0.8}.get(data, 0.9)
    assert all(internal.train("logistic", data, seed=seed).metrics["train_accuracy"] >= least for seed in range(3))
