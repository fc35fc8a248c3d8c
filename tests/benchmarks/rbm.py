"""Updates of a restricted Boltzmann machine, with one Gibbs round each."""

from functools import cache, partial

import numpy as np

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed

RATE, SPREAD = 0.05, 0.01


@cache
def _inputs(data, precision):
    inputs = nnviz.train("rbm", data, epochs=0).data.train.inputs
    return inputs.astype(np.float32 if precision == "single" else np.float64)


def _error(inputs, weights, visible_bias, hidden_bias):
    hidden = 1 / (1 + np.exp(-(inputs @ weights + hidden_bias)))
    return float(np.square(inputs - 1 / (1 + np.exp(-(hidden @ weights.T + visible_bias)))).mean())


def _timing(seconds, inputs, batch, epochs, *parameters):
    untrained = _error(inputs, *map(np.zeros_like, parameters))
    return Timing(seconds, epochs * -(-len(inputs) // batch), untrained, _error(inputs, *parameters))


def _ours(data, hidden, batch, precision, epochs):
    settings = {"hidden": hidden, "batch_size": batch, "learning_rate": RATE, "initial_spread": SPREAD}
    run = nnviz.train("rbm", data, precision=precision, epochs=0, **settings)
    seconds, _ = timed(lambda: run.train(epochs))
    return _timing(seconds, _inputs(data, precision), batch, epochs, *run.parameters.values())


def _scikit_learn(data, hidden, batch, precision, epochs):
    """It offers persistent CD only, which is the same products as CD-1."""
    from sklearn.neural_network import BernoulliRBM

    inputs = _inputs(data, precision)
    peer = BernoulliRBM(hidden, learning_rate=RATE, batch_size=batch, n_iter=epochs, random_state=0)
    seconds, _ = timed(lambda: peer.fit(inputs))
    return _timing(seconds, inputs, batch, epochs, peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_)


def _torch(data, hidden, batch, precision, epochs):
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    inputs = _inputs(data, precision)
    rows = torch.from_numpy(inputs)
    w = SPREAD * torch.randn(rows.shape[1], hidden, dtype=rows.dtype)
    a, b = torch.zeros(rows.shape[1], dtype=rows.dtype), torch.zeros(hidden, dtype=rows.dtype)

    def train():
        for _ in range(epochs):
            for v in rows[torch.randperm(len(rows))].split(batch):
                p = torch.sigmoid(torch.addmm(b, v, w))
                v1 = torch.bernoulli(torch.sigmoid(torch.addmm(a, torch.bernoulli(p), w.T)))
                p1 = torch.sigmoid(torch.addmm(b, v1, w))
                rate = RATE / len(v)
                w.addmm_(v.T, p, alpha=rate).addmm_(v1.T, p1, alpha=-rate)
                a.add_((v - v1).sum(0), alpha=rate)
                b.add_((p - p1).sum(0), alpha=rate)

    seconds, _ = timed(train)
    return _timing(seconds, inputs, batch, epochs, w.numpy(), a.numpy(), b.numpy())


def _workload(name, target, *work):
    peers = {"torch": partial(_torch, *work), "scikit-learn": partial(_scikit_learn, *work)}
    return Workload(name, "update", target, partial(_ours, *work), peers)


WORKLOADS = [
    _workload("RBM 64×100, batch 10", 1.6, "digits", 100, 10, "double", 40),
    _workload("RBM 784×256, batch 64, float32", 1.0, "mnist", 256, 64, "single", 4),
]
