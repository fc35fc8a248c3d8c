"""Competitive learning, a row at a time. MiniSom with a bubble of one unit is competitive learning."""

from functools import partial

from minisom import MiniSom

from tools.benchmarks.workload import Timing, Workload, timed, train_run, trained

UNITS = 10


def minisom(start, epochs):
    rows, units = start.data.train.inputs, start.settings["units"]
    som = MiniSom(1, units, rows.shape[1], sigma=1, learning_rate=0.1, neighborhood_function="bubble", random_seed=0)
    som.get_weights()[0] = start.parameters["weights"]
    before = som.quantization_error(rows)
    seconds, _ = timed(lambda: som.train_random(rows, epochs * len(rows)))
    return Timing(seconds, epochs * len(rows), before, som.quantization_error(rows))


def minisom_on_digits():
    return minisom(train_run("competitive", "digits", units=UNITS, epochs=0), 6)


def competitive(epochs, competition):
    run = train_run("competitive", "digits", units=UNITS, competition=competition, epochs=0)
    return trained(run, epochs, "train_quantisation_error")


WORKLOADS = [
    Workload(
        "Competitive, 10 units, 64 inputs, least distance",
        "sample",
        partial(competitive, 20, "direct"),
        {"MiniSom": minisom_on_digits},
    ),
    Workload(
        "Competitive, the same, by inhibition",
        "sample",
        partial(competitive, 8, "inhibition"),
        {"MiniSom": minisom_on_digits},
    ),
]
