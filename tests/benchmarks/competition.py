"""Competitive and Hebbian networks, a row at a time. MiniSom with a bubble of one unit is competitive learning."""

from functools import partial

from minisom import MiniSom

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed

UNITS = 10


def ours(model, data, metric, epochs, **settings):
    before = nnviz.train(model, data, epochs=0, **settings).metrics[metric] if metric else None
    seconds, run = timed(lambda: nnviz.train(model, data, epochs=epochs, **settings))
    return Timing(seconds, run.step, before, run.metrics.get(metric))


def minisom(epochs):
    start = nnviz.train("competitive", "digits", units=UNITS, epochs=0)
    rows = start.data.train.inputs
    som = MiniSom(1, UNITS, rows.shape[1], sigma=1, learning_rate=0.1, neighborhood_function="bubble", random_seed=0)
    som.get_weights()[0] = start.parameters["weights"]
    before = som.quantization_error(rows)
    seconds, _ = timed(lambda: som.train_random(rows, epochs * len(rows)))
    return Timing(seconds, epochs * len(rows), before, som.quantization_error(rows))


def competitive(epochs, competition):
    return ours("competitive", "digits", "train_quantisation_error", epochs, units=UNITS, competition=competition)


def alone(name, *arguments, **settings):
    return Workload(name, "sample", 2.0, partial(ours, *arguments, **settings), {})


WORKLOADS = [
    Workload(
        "Competitive, 10 units, 64 inputs, least distance",
        "sample",
        2.0,
        partial(competitive, 20, "direct"),
        {"MiniSom": partial(minisom, 6)},
    ),
    Workload("Competitive, the same, by inhibition", "sample", 2.0, partial(competitive, 8, "inhibition"), {}),
    alone("LVQ, 30 prototypes, 64 inputs", "lvq", "digits", "train_error_rate", 20),
    alone("ART1, 25 inputs", "art", "capitals", "train_unplaced", 20, size=3000, noise=0.01),
    alone("Fuzzy ART, 2 inputs", "art", "square", "train_unplaced", 20, size=5000),
    alone("Hebb, 64 inputs", "hebb", "digits", None, 25),
    alone("Sanger, 6 components, 64 inputs", "oja", "digits", "train_loss", 15),
]
