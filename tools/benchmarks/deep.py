"""Updates of a convolutional network, and of a deep belief network in each of its stages."""

import numpy as np

from tools.benchmarks.workload import Timing, Workload, timed, train_run, trained

LAYERS = "conv 6 5x5 pad 2, max 2, conv 16 5x5, max 2, dense 120, dense 84"
PLAIN = {"layers": LAYERS, "optimiser": "sgd", "learning_rate": 0.05, "batch_size": 32, "shift": 0}
STACKED = {"pretrain_rate": 0.1, "learning_rate": 0.1, "batch_size": 10, "compare": False}
UPDATES, EPOCHS = 100, 4


def _lenet():
    return train_run("cnn", "mnist", epochs=0, **PLAIN)


def _cnn():
    run = _lenet()
    before = run.measured["train_loss"]
    seconds, _ = timed(lambda: run.advance(UPDATES, rules=False))
    return Timing(seconds, UPDATES, before, run.measured["train_loss"])


def torch_cnn(start, epochs, most=None):
    """For LAYERS, and at `most` so many updates an epoch."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(0)
    rows, side = start.data.train, start.data.image[0]
    images, labels = torch.tensor(rows.inputs, dtype=torch.float32).view(-1, 1, side, side), torch.tensor(rows.labels)
    flat, classes = 16 * ((side // 2 - 4) // 2) ** 2, len(start.data.classes)
    size = start.settings["batch_size"]
    batches = [places for _ in range(epochs) for places in torch.randperm(len(images)).split(size)[:most]]
    net = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(flat, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, classes)),
    )
    for weights in (values for values in net.parameters() if values.ndim > 1):
        nn.init.xavier_uniform_(weights, 2**0.5)
    optimiser = torch.optim.SGD(net.parameters(), start.settings["learning_rate"])

    def loss(places):
        return nn.functional.cross_entropy(net(images[places]), labels[places])

    def train():
        for places in batches:
            optimiser.zero_grad()
            loss(places).backward()
            optimiser.step()

    before = loss(slice(None, None, 20)).item()
    seconds, _ = timed(train)
    return Timing(seconds, len(batches), before, loss(slice(None, None, 20)).item())


def _stack():
    return train_run("dbn", "digits", hidden=[64, 64, 64], pretrain_epochs=EPOCHS, epochs=0, **STACKED)


def scikit_learn_dbn(start, epochs):
    """Its RBMs in turn, each on the last one's outputs, and then its perceptron from their weights."""
    from sklearn.metrics import log_loss
    from sklearn.neural_network import BernoulliRBM, MLPClassifier

    rows, (hidden, size, each) = (
        start.data.train,
        (start.settings[key] for key in ("hidden", "batch_size", "pretrain_epochs")),
    )
    shared = {"batch_size": size, "random_state": 0}
    net = MLPClassifier(hidden, "logistic", solver="sgd", learning_rate_init=0.1, momentum=0, alpha=0, **shared)
    net.partial_fit(rows.inputs[:size], rows.labels[:size], classes=np.unique(rows.labels))

    def train():
        inputs = rows.inputs
        for layer, units in enumerate(hidden):
            machine = BernoulliRBM(units, learning_rate=0.1, n_iter=each, **shared)
            inputs = machine.fit_transform(inputs)
            net.coefs_[layer][...], net.intercepts_[layer][...] = machine.components_.T, machine.intercept_hidden_
        for _ in range(epochs - len(hidden) * each):
            net.partial_fit(rows.inputs, rows.labels)

    before = log_loss(rows.labels, net.predict_proba(rows.inputs))
    seconds, _ = timed(train)
    updates = epochs * start.model.steps_per_epoch
    return Timing(seconds, updates, before, log_loss(rows.labels, net.predict_proba(rows.inputs)))


WORKLOADS = [
    Workload("LeNet-sized CNN, batch 32, float32", "update", _cnn, {"torch": lambda: torch_cnn(_lenet(), 1, UPDATES)}),
    Workload(
        "DBN 64-64-64-64-10, batch 10",
        "update",
        lambda: trained(_stack(), 4 * EPOCHS),
        {"scikit-learn": lambda: scikit_learn_dbn(_stack(), 4 * EPOCHS)},
    ),
]
