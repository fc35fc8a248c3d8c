"""A genetic search: a population of weight vectors, in which those with less error have more children."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory, Phase
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.search.method import Method


@dataclass(slots=True)
class Fitness(Phase):
    population: Array  # members × weights
    errors: Array


@dataclass(slots=True)
class KeepBest(Update):
    """No gradient is found, so `descent` is 0."""

    best: int


@dataclass(slots=True)
class Select(Phase):
    rivals: Array  # 2 rivals × 2 parents × children
    parents: Array


@dataclass(slots=True)
class Crossover(Phase):
    from_first: Array  # children × weights, like all that follow
    children: Array


@dataclass(slots=True)
class Mutate(Phase):
    mutated: Array
    z: Array
    children: Array


class Genetic(Method):
    """The network is the first member. The rest are kept as offsets from it, so they follow an edit by hand."""

    memory: Memory = {"population_offsets": "offsets"}

    def __init__(self, model: LayeredNetwork) -> None:
        super().__init__(model)
        settings = model.all_settings
        self.offsets = model.rng.normal(0, 2 * settings["jump"], (settings["population"], model.weights.size))
        self.offsets[0] = 0

    def values_per_row(self, model: LayeredNetwork) -> int:
        return int(model.all_settings["population"]) * sum(model.sizes[1:])

    def population(self, model: LayeredNetwork) -> Array:
        return model.weights + (self.offsets if model.free is None else self.offsets * model.free)

    def step(self, model: LayeredNetwork, x: Array, y: Array) -> Iterator[Phase]:
        w, settings, rng = model.weights, model.all_settings, model.rng
        population = self.population(model)
        errors = self.error(model, population, x, y)
        yield Fitness(population, errors)

        best = int(errors.argmin())
        w[...] = population[best]
        yield KeepBest(np.zeros_like(w), w - population[0], best)

        # Each parent is the better of two members drawn at random.
        one, other = rivals = rng.integers(len(population), size=(2, 2, len(population) - 1))
        parents = np.where(errors[one] <= errors[other], one, other)
        yield Select(rivals, parents)

        first, second = population[parents]
        from_first = rng.random(first.shape) < 0.5
        children = np.where(from_first, first, second)
        yield Crossover(from_first, children)

        mutated, z = rng.random(children.shape) < settings["mutation"], rng.standard_normal(children.shape)
        if model.free is not None:
            mutated &= model.free
        children = children + mutated * settings["jump"] * z
        self.offsets[1:] = children - w  # the next generation is the best member and these
        yield Mutate(mutated, z, children)
