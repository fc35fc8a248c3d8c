"""The multilayer perceptron against scikit-learn and torch: the same rows, sizes, precision and plain descent."""

import warnings
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.utils import shuffle

from tools.benchmarks.workload import Timing, Workload, timed, train_run, trained


class Job(NamedTuple):
    data: str
    hidden: tuple[int, ...]
    activation: str
    batch: int
    rate: float
    precision: str = "double"
    rows: int | None = None  # of a generated set


def train(job, epochs):
    """Under cross-entropy, which is all that scikit-learn's classifier has."""
    settings = {"hidden": job.hidden, "activation": job.activation, "batch_size": job.batch, "learning_rate": job.rate}
    settings |= {"precision": job.precision, "loss": "cross-entropy", "reduction": "mean"}
    size = {"size": job.rows} if job.rows else {}
    return train_run("mlp", job.data, test_fraction=0, epochs=epochs, **settings, **size)


@cache
def untrained(job):
    return train(job, 0)


def rows(start):
    return start.data.train.inputs.astype(start.model.weights.dtype), start.data.train.labels


def shape(start):
    """The hidden layers, their activation, the batch and the rate."""
    settings = start.settings
    batch = len(start.data.train) if settings["batch_size"] == "all" else settings["batch_size"]
    return (
        settings.get("hidden", ()),
        np.ravel(settings.get("activation", "sigmoid"))[0],
        batch,
        settings["learning_rate"],
    )


def scikit_learn(start, epochs):
    inputs, labels = shuffle(*rows(start), random_state=0)
    (hidden, activation, batch, rate), each = shape(start), start.model.steps_per_epoch
    peer = MLPClassifier(hidden, activation.replace("sigmoid", "logistic"), solver="sgd", alpha=0, momentum=0)
    peer.set_params(batch_size=batch, learning_rate_init=rate, random_state=0)
    peer.set_params(max_iter=epochs, n_iter_no_change=epochs, shuffle=False)  # its quickest way; ours shuffles
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(lambda: peer.fit(inputs, labels))
        return Timing(
            seconds, peer.n_iter_ * each, np.log(labels.max() + 1), log_loss(labels, peer.predict_proba(inputs))
        )


def with_torch(start, epochs):
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(0)
    inputs, labels = map(torch.tensor, rows(start))
    (hidden, activation, size, rate), each = shape(start), start.model.steps_per_epoch
    first, layers = start.parameters, []
    for k in range(1, len(hidden) + 2):
        linear = nn.Linear(*first[f"weights_{k}"].shape, dtype=inputs.dtype)
        linear.weight.data = torch.tensor(np.ascontiguousarray(first[f"weights_{k}"].T))
        linear.bias.data = torch.tensor(first[f"bias_{k}"])
        layers += [linear, {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}[activation]()]
    net, loss = nn.Sequential(*layers[:-1]), nn.CrossEntropyLoss()
    if labels.max() == 1:
        labels, loss = labels[:, None].to(inputs.dtype), nn.BCEWithLogitsLoss()
    optimiser = torch.optim.SGD(net.parameters(), rate)

    def work():
        for _ in range(epochs):
            for batch in torch.randperm(len(inputs)).split(size):
                optimiser.zero_grad()
                loss(net(inputs[batch]), labels[batch]).backward()
                optimiser.step()

    before = loss(net(inputs), labels).item()
    seconds, _ = timed(work)
    return Timing(seconds, epochs * each, before, loss(net(inputs), labels).item())


def workload(name, unit, job, epochs):
    """`epochs` are ours, scikit-learn's and torch's."""

    def side(work, count):
        start = train(job, 0) if work is trained else untrained(job)
        timing = work(start, count)
        return timing._replace(count=timing.count / start.model.steps_per_epoch) if unit == "epoch" else timing

    sides = [partial(side, *pair) for pair in zip((trained, scikit_learn, with_torch), epochs, strict=True)]
    return Workload(name, unit, sides[0], {"scikit-learn": sides[1], "torch": sides[2]})


MELONS = Job("watermelon-3.0", (10,), "sigmoid", 1, 0.1)
SPIRAL = Job("spiral", (8, 8, 8), "tanh", 10, 0.1, rows=250)
DIGITS = Job("digits", (32,), "relu", 32, 0.1)
MNIST = Job("mnist", (128,), "relu", 64, 0.1, "single")

WORKLOADS = [
    workload("standard BP, 19-10-1", "epoch", MELONS, (1500, 150, 80)),
    workload("accumulated BP, 19-10-1", "epoch", MELONS._replace(batch=17, rate=0.5), (25_000, 2000, 1200)),
    workload("MLP 2-8-8-8-1, batch 10", "epoch", SPIRAL, (600, 70, 35)),
    workload("MLP 64-32-10, batch 32", "update", DIGITS, (150, 30, 20)),
    workload("MLP 784-128-10, batch 64, single", "update", MNIST, (10, 6, 6)),
]
