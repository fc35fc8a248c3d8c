"""Choose a category, test it against the vigilance, and reset it or resonate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.models.art.network import NONE, Categories
from nnviz.parts.one_layer.network import NO_ROWS, Sample

_SETTLED = 1e-9  # slow learning only approaches its end


@dataclass(slots=True)
class Choose(Phase):
    choices: Array
    matches: Array
    order: Array  # the units, best chosen first


@dataclass(slots=True)
class Reset(Phase):
    units: Array


@dataclass(slots=True)
class Resonate(Phase):
    unit: int


@dataclass(slots=True)
class Learn(Phase):
    pass


@dataclass(slots=True)
class Found(Learn):
    """The free unit becomes a category."""


@dataclass(slots=True)
class Refuse(Phase):
    pass


class ART(Categories):
    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        pattern = self.patterns[rows[0]]
        if self.waiting:
            rows, pattern, self.waiting = NO_ROWS, self.coded(self.by_hand), False
        if number % self.steps_per_epoch == 0:
            self.quiet = 0
        yield Sample(rows)

        choices, matches = self.compare(pattern)
        order = (-choices).argsort(kind="stable")
        yield Choose(choices, matches, order)

        passed = (matches[order] >= self.settings["vigilance"]).tolist()
        failed = order[: passed.index(True)] if True in passed else order
        for units in (failed[:1], failed[1:]):  # the first alone, then the rest of a long search together
            if len(units):
                yield Reset(units)
        if len(failed) == len(order):
            self.placed[rows], self.quiet = NONE, self.quiet + len(rows)
            yield Refuse()
            return

        unit = int(order[len(failed)])
        yield Resonate(unit)

        is_new, old = unit == self.count, self.weights[unit]
        new = np.minimum(pattern, old)
        if not self.fuzzy:
            gain = self.settings["gain"]
            self.bottom_up[unit] = gain / (gain - 1 + new.sum()) * new
        elif (rate := self.settings["learning_rate"]) < 1 and not is_new:
            new = rate * new + (1 - rate) * old
        lost, self.weights[unit] = old - new, new
        self.placed[rows] = unit
        if is_new:
            self.count += 1
            self.add_free_unit()
        elif lost.dot(lost) < _SETTLED**2:
            self.quiet += len(rows)
        yield Found() if is_new else Learn()
