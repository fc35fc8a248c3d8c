"""Steps of the networks that settle. No Python library in common use offers them, so they have no peers."""

from functools import partial

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed


def _ours(model, steps, metric, sign):
    run = nnviz.train(model, epochs=0)
    before = run.metrics[metric]
    seconds, _ = timed(lambda: run.advance(steps, rules=False))
    return Timing(seconds, steps, sign * before, sign * run.metrics[metric])


WORKLOADS = [
    Workload("Hopfield, 100 units", "unit's turn", 2.0, partial(_ours, "hopfield", 50_000, "distance", 1), {}),
    Workload("Hopfield–Tank, 10 cities", "step", 2.0, partial(_ours, "hopfield-tank", 10_000, "energy", 1), {}),
    Workload("Boltzmann 4-2-4, 100 copies", "update", 2.0, partial(_ours, "boltzmann", 350, "log_likelihood", -1), {}),
]
