"""Batch descent by a single neuron on the breast-cancer table, against the same descent in scikit-learn and torch."""

import warnings
from functools import partial

from sklearn.neural_network import MLPRegressor

import nnviz
from tests.benchmarks import mlp
from tests.benchmarks.workload import Timing, Workload, timed

JOB = mlp.Job("breast-cancer", (), "sigmoid", 569, 0.05)


def untrained(model):
    settings = {"batch_size": "all", "reduction": "mean", "learning_rate": JOB.rate}
    return nnviz.train(model, JOB.data, test_fraction=0, epochs=0, **settings)


def ours(model, epochs):
    run = untrained(model)
    before = run.metrics["train_loss"]
    seconds, _ = timed(lambda: run.train(epochs))
    return Timing(seconds, run.epochs, before, run.metrics["train_loss"])


def linear_regressor(epochs):
    rows = untrained("lms").data.train
    peer = MLPRegressor(hidden_layer_sizes=(), solver="sgd", alpha=0, momentum=0, shuffle=False, random_state=0)
    peer.set_params(batch_size=JOB.batch, learning_rate_init=JOB.rate, max_iter=epochs, n_iter_no_change=epochs)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(lambda: peer.fit(rows.inputs, 2.0 * rows.labels - 1))
    return Timing(seconds, peer.n_iter_, peer.loss_curve_[0], peer.loss_)


WORKLOADS = [
    Workload(
        "LMS 30-1, batch", "epoch", 2, partial(ours, "lms", 15_000), {"scikit-learn": partial(linear_regressor, 2500)}
    ),
    Workload(
        "logistic 30-1, batch",
        "epoch",
        2,
        partial(ours, "logistic", 12_000),
        {"scikit-learn": partial(mlp.scikit_learn, JOB, 1000, 1), "torch": partial(mlp.with_torch, JOB, 1000, 1)},
    ),
]
