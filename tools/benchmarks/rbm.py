"""Updates of a restricted Boltzmann machine, with one Gibbs round each."""

from functools import partial

import numpy as np

from tools.benchmarks.workload import Timing, Workload, timed, train_run

RATE, SPREAD = 0.05, 0.01


def _untrained(data, hidden, batch, precision):
    settings = {"hidden": hidden, "batch_size": batch, "learning_rate": RATE, "initial_spread": SPREAD}
    return train_run("rbm", data, precision=precision, epochs=0, **settings)


def _job(start):
    inputs = start.data.train.inputs.astype(start.parameters["weights"].dtype)
    return inputs, *(start.settings[key] for key in ("hidden", "batch_size", "learning_rate"))


def _error(inputs, weights, visible_bias, hidden_bias):
    hidden = 1 / (1 + np.exp(-(inputs @ weights + hidden_bias)))
    return float(np.square(inputs - 1 / (1 + np.exp(-(hidden @ weights.T + visible_bias)))).mean())


def _timing(seconds, inputs, batch, epochs, *parameters):
    untrained = _error(inputs, *map(np.zeros_like, parameters))
    return Timing(seconds, epochs * -(-len(inputs) // batch), untrained, _error(inputs, *parameters))


def _ours(run, epochs):
    inputs, _, batch, _ = _job(run)
    seconds, _ = timed(lambda: run.train(epochs))
    return _timing(seconds, inputs, batch, epochs, *run.parameters.values())


def scikit_learn(start, epochs):
    """It offers persistent CD only, which is the same products as CD-1."""
    from sklearn.neural_network import BernoulliRBM

    inputs, hidden, batch, rate = _job(start)
    peer = BernoulliRBM(hidden, learning_rate=rate, batch_size=batch, n_iter=epochs, random_state=0)
    seconds, _ = timed(lambda: peer.fit(inputs))
    return _timing(seconds, inputs, batch, epochs, peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_)


def with_torch(start, epochs):
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    inputs, hidden, batch, rate = _job(start)
    rows = torch.from_numpy(inputs)
    w = SPREAD * torch.randn(rows.shape[1], hidden, dtype=rows.dtype)
    a, b = torch.zeros(rows.shape[1], dtype=rows.dtype), torch.zeros(hidden, dtype=rows.dtype)

    def train():
        for _ in range(epochs):
            for v in rows[torch.randperm(len(rows))].split(batch):
                p = torch.sigmoid(torch.addmm(b, v, w))
                v1 = torch.bernoulli(torch.sigmoid(torch.addmm(a, torch.bernoulli(p), w.T)))
                p1 = torch.sigmoid(torch.addmm(b, v1, w))
                share = rate / len(v)
                w.addmm_(v.T, p, alpha=share).addmm_(v1.T, p1, alpha=-share)
                a.add_((v - v1).sum(0), alpha=share)
                b.add_((p - p1).sum(0), alpha=share)

    seconds, _ = timed(train)
    return _timing(seconds, inputs, batch, epochs, w.numpy(), a.numpy(), b.numpy())


def _workload(name, job, epochs):
    def side(work):
        return work(_untrained(*job), epochs)

    peers = {"torch": partial(side, with_torch), "scikit-learn": partial(side, scikit_learn)}
    return Workload(name, "update", partial(side, _ours), peers)


WORKLOADS = [
    _workload("RBM 64×100, batch 10", ("digits", 100, 10, "double"), 40),
    _workload("RBM 784×256, batch 64, float32", ("mnist", 256, 64, "single"), 4),
]
