"""The defaults' test scores beside scikit-learn's, on the same rows. A score is the accuracy, or R² for numbers."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn import linear_model, neural_network, svm
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tools.benchmarks.made_tables import TUNING, UNSEEN
from tools.benchmarks.workload import heading, line

MARGIN, SEEDS = 0.02, 5
_MLP = neural_network.MLPClassifier, neural_network.MLPRegressor
PEERS = {  # for classes, and for numbers
    "mlp": _MLP,
    "logistic": (linear_model.LogisticRegression, None),
    "lms": (linear_model.RidgeClassifier, linear_model.LinearRegression),
    "perceptron": (linear_model.Perceptron, None),
    "svm": (svm.SVC, None),
    "rbf": _MLP,
    "cascade-correlation": _MLP,
}


@cache
def experiment_on(title):
    """Return the experiment of reading this table from a file."""
    x, y = (TUNING | UNSEEN)[title]()
    y = y.reshape(len(y), -1)
    targets = [f"y{k}" for k in range(y.shape[1])]
    header = ",".join([*(f"x{k}" for k in range(x.shape[1])), *targets])
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, np.hstack([x.astype(object), y.astype(object)]), "%s", ",", header=header, comments="")
        return Experiment("mlp", {"file": str(path), "target": targets, "test_fraction": 0.2}).loaded()


def our_score(model, data):
    if data.classes:
        return float(np.mean(data.classify(model.predict(data.test.inputs), model.midpoint) == data.test.labels))
    return r2_score(data.test.targets, model.predict(data.test.inputs))


@cache
def peer_score(peers, title, seed):
    """Return the peer's score. It gets the number targets standardised, as nnviz does."""
    data = experiment_on(title).with_settings({"seed": seed}).prepared().data
    peer = peers[not data.classes]()
    if "random_state" in peer.get_params():
        peer.set_params(random_state=seed)
    train, test = (rows.labels if data.classes else rows.targets.squeeze() for rows in (data.train, data.test))
    return make_pipeline(StandardScaler(), peer).fit(data.train.raw, train).score(data.test.raw, test)


def scores(name, title, seeds):
    """Return nnviz's score and the peer's, a row for each seed."""
    experiment, found = replace(experiment_on(title), model=name), []
    for seed in range(seeds):
        run = Run(experiment.with_settings({"seed": seed})).train()
        found.append((our_score(run.model, run.data), peer_score(PEERS[name], title, seed)))
    return np.array(found)


def report(*names):
    heading("Network", "Tables", "Within 0.02 on most seeds", "Mean score", "The peer's", "Misses, by the median")
    for name in names or PEERS:
        found = {}
        for title, make in UNSEEN.items():
            x, y = make()
            if PEERS[name][y.dtype.kind == "f"] and (name != "svm" or len(x) <= 20_000):
                found[title] = scores(name, title, SEEDS if len(x) <= 5000 else 1)
        gaps = {title: np.median(both[:, 0] - both[:, 1]) for title, both in found.items()}
        misses = [f"{title} {gap:.2f}" for title, gap in gaps.items() if gap < -MARGIN]
        means = (f"{mean:.3f}" for mean in np.mean([both.mean(0) for both in found.values()], 0))
        line(name, str(len(found)), str(len(found) - len(misses)), *means, ", ".join(misses))
