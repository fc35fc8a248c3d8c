"""Kohonen's rule: compete, cooperate, adapt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.maths.distances import totals_won
from nnviz.models.som.network import Map, Moment
from nnviz.parts.one_layer.network import Sample


@dataclass(slots=True)
class Compete(Phase):
    winners: Array | tuple[int]  # one for each row


@dataclass(slots=True)
class Cooperate(Phase):
    moment: Moment


@dataclass(slots=True)
class Adapt(Phase):
    change: Array


@dataclass(slots=True)
class Average(Phase):
    sums: Array  # units × inputs: the rows, each weighted by its winner's pull on the unit
    pulls: Array  # the sum of those pulls


class SOM(Map):
    def step(self, number: int) -> Iterator[Phase]:
        return self.batch_step(number) if self.in_batch else self.online_step(number)

    def online_step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        x = self.inputs[rows[0]]
        yield Sample(rows)

        towards, squared_distances = self.offsets.to(x)
        winner = int(squared_distances.argmin())
        yield Compete((winner,))

        now = self.moment(number)
        pull = now.neighbourhood.around(winner)
        yield Cooperate(now)

        towards *= (now.rate * pull)[:, None]
        self.weights += towards
        yield Adapt(towards)

    def batch_step(self, number: int) -> Iterator[Phase]:
        yield Sample(self.batches.rows(number, self.rng))

        winners = self.search(self.inputs, self.weights).winners
        yield Compete(winners)

        now = self.moment(number)
        totals = now.neighbourhood.spread(totals_won(self.inputs, winners, self.grid.size))
        yield Cooperate(now)

        # Each unit moves to a weighted mean of the rows. One that nothing pulls stays where it is.
        sums, pulls = totals[:, :-1], totals[:, -1:]
        np.divide(sums, pulls, out=self.weights, where=pulls > 0)
        yield Average(sums, pulls[:, 0])
