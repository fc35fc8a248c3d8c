"""Madaline, the Hamming network and the BAM as plain NumPy scripts, since no library has them."""

import numpy as np

from tools.benchmarks.workload import Timing, timed


def madaline(start, epochs):
    model, eta = start.model, start.settings["learning_rate"]
    w = model.weights.copy()

    def work():
        for _ in range(epochs):
            for x, t in zip(model.inputs, model.targets, strict=True):
                net = x @ w
                short = model.quorum - np.sum(net >= 0)
                if (short <= 0) != (t > 0):
                    against = np.flatnonzero((net >= 0) != (t > 0))
                    units = against[np.abs(net[against]).argsort()[: short if t > 0 else 1 - short]]
                    w[:, units] += eta * np.outer(x, t - net[units])

    return Timing(timed(work)[0], epochs * len(model.targets))


def hamming(start, repeats):
    model, epsilon = start.model, start.settings["epsilon"]

    def work():
        for _ in range(repeats):
            a = model.probe @ model.weights + model.size / 2
            while np.any((a > 0) & (a < a.max())):
                a = np.maximum(a - epsilon * (a.sum() - a), 0)

    return Timing(timed(work)[0], repeats)


def bam(start, repeats):
    model = start.model

    def work():
        for _ in range(repeats):
            w, x, y = model.pairs.x.T @ model.pairs.y, model.x, model.y
            while not np.array_equal(y, y := np.where((h := x @ w) == 0, y, np.sign(h))):
                x = np.where((h := w @ y) == 0, x, np.sign(h))

    return Timing(timed(work)[0], repeats)
