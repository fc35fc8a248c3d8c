"""Simulated annealing: jump at random, and accept a rise in the error less and less often."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory, Phase
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.search.method import Method

_COLDEST = 1e-15  # below this the temperature counts as 0


@dataclass(slots=True)
class Propose(Phase):
    place: int
    z: float
    weights: Array


@dataclass(slots=True)
class Compare(Phase):
    error: float
    trial_error: float


@dataclass(slots=True)
class Metropolis(Phase):
    probability: float
    u: float
    accepted: bool


@dataclass(slots=True)
class Cool(Update):
    """The weight has jumped or stayed. No gradient is found, so `descent` is 0."""


def acceptance(rise: float, temperature: float) -> float:
    """Return the probability of accepting a trial that raises the error by `rise`."""
    if rise <= 0:
        return 1.0
    return exp(-rise / temperature) if temperature else 0.0


class Annealing(Method):
    memory: Memory = {"temperature": "temperature"}

    def __init__(self, model: LayeredNetwork) -> None:
        super().__init__(model)
        self.temperature = float(model.all_settings["temperature"])

    def step(self, model: LayeredNetwork, x: Array, y: Array) -> Iterator[Phase]:
        w, settings, rng = model.weights, model.all_settings, model.rng
        i, z = int(rng.integers(w.size)), rng.standard_normal()
        trial = w.copy()
        if model.free is None or model.free[i]:
            trial[i] += settings["jump"] * z
        yield Propose(i, z, trial)

        error, trial_error = float(self.error(model, w, x, y)), float(self.error(model, trial, x, y))
        yield Compare(error, trial_error)

        p, u = acceptance(trial_error - error, self.temperature), rng.random()
        accepted = u < p
        yield Metropolis(p, u, accepted)

        before = w.copy()
        if accepted:
            w[i] = trial[i]
        self.temperature = self.temperature * settings["cooling"] if self.temperature > _COLDEST else 0.0
        yield Cool(np.zeros_like(w), w - before)
