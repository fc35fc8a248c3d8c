"""Training in two stages: first the centres, from the inputs alone; then the weights, from the targets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.legacy.readout import solve
from nnviz.maths.distances import nearest, totals_won
from nnviz.models.rbf.network import RadialNetwork

MOST_ROUNDS = 50  # of k-means


class Samples(Phase):
    __slots__ = ()


@dataclass(slots=True)
class Cluster(Phase):
    winners: Array


class Place(Phase):
    __slots__ = ()


@dataclass(slots=True)
class Widths(Phase):
    gaps: Array


class Hidden(Phase):
    __slots__ = ()


class Solve(Phase):
    __slots__ = ()


class Output(Phase):
    __slots__ = ()


class Error(Phase):
    __slots__ = ()


class Gradient(Phase):
    __slots__ = ()


class Update(Phase):
    __slots__ = ()


class RBF(RadialNetwork):
    def step(self, number: int) -> Iterator[Phase]:
        yield Samples()
        if not self.placed:
            yield from self._place(number)
        elif self.exact:
            yield from self._solve()
        else:
            yield from self._descend(number)

    def _place(self, number: int) -> Iterator[Phase]:
        inputs = self.work.inputs
        self.placed = True
        if self.settings["centres"] == "k-means":
            winners = nearest(inputs, self.centres).winners
            yield Cluster(winners)

            totals, old = totals_won(inputs, winners, len(self.centres)), self.centres.copy()
            self.put("centres", np.divide(totals[:, :-1], totals[:, -1:], out=old.copy(), where=totals[:, -1:] > 0))
            self.placed = np.array_equal(old, self.centres) or number + 1 >= MOST_ROUNDS
            yield Place()
        elif self.settings["centres"] == "sample":
            self.put("centres", inputs[self.drawn])
            yield Place()

        if self.settings["beta"] == "auto":
            yield Widths(self.fit_widths())

    def _solve(self) -> Iterator[Phase]:
        work = self.work
        work.respond()
        yield Hidden()

        solve(work.output.matrix, work.output.inputs, work.targets, self.ridge, self.solvable)
        self.solved = True
        yield Solve()

        work.output.forward()
        yield Output()
        yield Error()

    def _descend(self, number: int) -> Iterator[Phase]:
        work = self.work
        work.respond()
        yield Hidden()

        work.output.forward()
        yield Output()
        yield Error()

        self.loss.delta(work.output, work.targets)
        work.output.gather()
        if self.settings["learn_widths"]:
            # With respect to ln β: β then stays positive, and wide and narrow units learn alike.
            returned = work.output.delta @ (work.hidden * work.squared).T
            self.width_direction[...] = -self.beta * (self.output_weights.T * returned).sum(0)
        yield Gradient()

        self.descend(number, len(self.fitted))
        yield Update()
        yield from self.review(number)
