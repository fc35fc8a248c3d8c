"""Updates of a convolutional network, and of a deep belief network in each of its stages."""

from functools import cache, partial

import numpy as np

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed

LAYERS = "conv 6 5x5 pad 2, max 2, conv 16 5x5, max 2, dense 120, dense 84"
BATCH, RATE, UPDATES = 32, 0.05, 100
HIDDEN, SMALL_BATCH, EPOCHS = [64, 64, 64], 10, 4


@cache
def _rows(data):
    return nnviz.train("mlp", data, epochs=0).data.train


def _cnn():
    settings = {"optimiser": "sgd", "learning_rate": RATE, "batch_size": BATCH, "shift": 0}
    run = nnviz.train("cnn", "mnist", layers=LAYERS, epochs=0, **settings)
    before = run.measured["train_loss"]
    seconds, _ = timed(lambda: run.advance(UPDATES, rules=False))
    return Timing(seconds, UPDATES, before, run.measured["train_loss"])


def _torch_cnn():
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(0)
    rows = _rows("mnist")
    images, labels = torch.tensor(rows.inputs, dtype=torch.float32).view(-1, 1, 28, 28), torch.tensor(rows.labels)
    net = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )
    for weights in (values for values in net.parameters() if values.ndim > 1):
        nn.init.xavier_uniform_(weights, 2**0.5)
    optimiser = torch.optim.SGD(net.parameters(), RATE)

    def loss(places):
        return nn.functional.cross_entropy(net(images[places]), labels[places])

    def train():
        for places in torch.randperm(len(images)).split(BATCH)[:UPDATES]:
            optimiser.zero_grad()
            loss(places).backward()
            optimiser.step()

    before = loss(slice(None, None, 20)).item()
    seconds, _ = timed(train)
    return Timing(seconds, UPDATES, before, loss(slice(None, None, 20)).item())


def _dbn():
    settings = {"hidden": HIDDEN, "batch_size": SMALL_BATCH, "pretrain_epochs": EPOCHS, "compare": False}
    run = nnviz.train("dbn", "digits", pretrain_rate=0.1, learning_rate=0.1, epochs=0, **settings)
    before = run.metrics["train_loss"]
    seconds, _ = timed(partial(run.train, (len(HIDDEN) + 1) * EPOCHS))
    return Timing(seconds, run.step, before, run.metrics["train_loss"])


def _scikit_learn_dbn():
    """Its RBMs in turn, each on the last one's outputs, and then its perceptron from their weights."""
    from sklearn.metrics import log_loss
    from sklearn.neural_network import BernoulliRBM, MLPClassifier

    rows = _rows("digits")
    shared = {"batch_size": SMALL_BATCH, "random_state": 0}
    net = MLPClassifier(HIDDEN, "logistic", solver="sgd", learning_rate_init=0.1, momentum=0, alpha=0, **shared)
    net.partial_fit(rows.inputs[:SMALL_BATCH], rows.labels[:SMALL_BATCH], classes=np.arange(10))

    def train():
        inputs = rows.inputs
        for layer, units in enumerate(HIDDEN):
            machine = BernoulliRBM(units, learning_rate=0.1, n_iter=EPOCHS, **shared)
            inputs = machine.fit_transform(inputs)
            net.coefs_[layer][...], net.intercepts_[layer][...] = machine.components_.T, machine.intercept_hidden_
        for _ in range(EPOCHS):
            net.partial_fit(rows.inputs, rows.labels)

    before = log_loss(rows.labels, net.predict_proba(rows.inputs))
    seconds, _ = timed(train)
    updates = (len(HIDDEN) + 1) * EPOCHS * -(-len(rows) // SMALL_BATCH)
    return Timing(seconds, updates, before, log_loss(rows.labels, net.predict_proba(rows.inputs)))


WORKLOADS = [
    Workload("LeNet-sized CNN, batch 32, float32", "update", 1.2, _cnn, {"torch": _torch_cnn}),
    Workload("DBN 64-64-64-64-10, batch 10", "update", 2.0, _dbn, {"scikit-learn": _scikit_learn_dbn}),
]
