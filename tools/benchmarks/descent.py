"""Descent by a single neuron, against the same descent in scikit-learn and torch. The online peers are compiled."""

import warnings
from functools import partial

from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPRegressor

from tools.benchmarks import mlp
from tools.benchmarks.workload import Timing, Workload, timed, train_run, trained

JOB = mlp.Job("breast-cancer", (), "sigmoid", 569, 0.05)


def untrained(model, batch="all"):
    settings = {"batch_size": batch, "reduction": "mean", "learning_rate": JOB.rate if batch == "all" else 0.001}
    return train_run(model, JOB.data, test_fraction=0, epochs=0, **settings)


def ours(model, epochs, batch="all"):
    return trained(untrained(model, batch), epochs)


def linear_regressor(epochs):
    rows = untrained("lms").data.train
    peer = MLPRegressor(hidden_layer_sizes=(), solver="sgd", alpha=0, momentum=0, shuffle=False, random_state=0)
    peer.set_params(batch_size=JOB.batch, learning_rate_init=JOB.rate, max_iter=epochs, n_iter_no_change=epochs)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(lambda: peer.fit(rows.inputs, 2.0 * rows.labels - 1))
    return Timing(seconds, peer.n_iter_, peer.loss_curve_[0], peer.loss_)


def online(start, epochs):
    rows, options = start.data.train, {"penalty": None, "learning_rate": "constant", "tol": None, "random_state": 0}
    peer = SGDRegressor(**options) if start.experiment.model == "lms" else SGDClassifier("log_loss", **options)
    peer.set_params(eta0=start.settings["learning_rate"], max_iter=epochs)
    wanted = 2 * rows.labels - 1 if start.data.classes else rows.targets[:, 0]
    seconds, _ = timed(lambda: peer.fit(rows.inputs, wanted))
    before, after = (((wanted - answers) ** 2).mean() for answers in (0, peer.predict(rows.inputs)))
    return Timing(seconds, epochs * len(rows), before, after)


WORKLOADS = [
    Workload(
        "LMS 30-1, batch", "epoch", partial(ours, "lms", 15_000), {"scikit-learn": partial(linear_regressor, 2500)}
    ),
    Workload(
        "logistic 30-1, batch",
        "epoch",
        partial(ours, "logistic", 12_000),
        {
            "scikit-learn": lambda: mlp.scikit_learn(mlp.untrained(JOB), 1000),
            "torch": lambda: mlp.with_torch(mlp.untrained(JOB), 1000),
        },
    ),
    *(
        Workload(
            f"{title} 30-1, online",
            "sample",
            partial(ours, model, 40, 1),
            {"scikit-learn": lambda model=model: online(untrained(model, 1), 3000)},
        )
        for title, model in (("LMS", "lms"), ("logistic", "logistic"))
    ),
]
