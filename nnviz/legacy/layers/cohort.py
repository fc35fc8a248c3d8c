"""Many small networks as one, with a run axis. They learn by the very same `step`, in the same NumPy calls."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from sys import maxsize
from typing import TYPE_CHECKING

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Cohort
from nnviz.legacy.layers.trail import Trail
from nnviz.maths.batches import StackedBatches

if TYPE_CHECKING:
    from nnviz.legacy.layers.network import Perceptrons

_MOST_PRODUCTS = 15_000  # in one network's step; past this the sums cost more than the calls, and nothing is saved
_MOST_VALUES = 2_000_000  # rows × units, over all the members
_MOST_MEMBERS = 64


def capacity(net: "Perceptrons") -> int:
    # Early stopping and the adaptive rate take decisions of their own for each network.
    if net.reviews or net.weights.size * (net.batches.size + 4) > _MOST_PRODUCTS:
        return 1
    values = (len(net.data.train) + len(net.data.test)) * sum(net.sizes)
    return min(max(_MOST_VALUES // values, 1), _MOST_MEMBERS)


def _joined(parts: Sequence[Rows]) -> Rows:
    """Rows × runs × columns."""
    return Rows(*(np.stack(columns, 1) for columns in zip(*(vars(part).values() for part in parts), strict=True)))


class Networks(Cohort):
    def __init__(self, members: Sequence["Perceptrons"]) -> None:
        self.members, first = members, members[0]
        self.model = self.net = net = copy(first)
        train, test = (_joined([getattr(member.data, part) for member in members]) for part in ("train", "test"))
        net.data = replace(first.data, train=train, test=test)
        self._sample = net.data.thinned(net.curve_rows)
        net.batches = StackedBatches([member.batches for member in members], [member.rng for member in members])
        net.weights = np.stack([member.weights for member in members])
        net.descent = type(first.descent)(net.weights)
        net.descent.free, net.gradient = first.descent.free, np.zeros_like(net.weights)
        net.trail = Trail(0)
        net.trail.due = maxsize  # nobody is looking
        net.lay_out()
        for name in net.descent.memory.values():
            kept = [getattr(member.descent, name) for member in members]
            setattr(net.descent, name, np.stack(kept) if isinstance(kept[0], np.ndarray) else kept[0])

    def errors(self) -> Array:
        return self.net.score(self.net.data.train, classify=False)["loss"]

    def measure(self) -> dict[str, Array]:
        return self.net.scores(self._sample) | self.net.gradient_sizes()

    def largest(self) -> Array:
        kept = [self.net.weights, *(getattr(self.net.descent, name) for name in self.net.descent.memory.values())]
        return np.max([np.abs(values).max(-1) for values in kept if isinstance(values, np.ndarray)], 0)

    def hand_back(self, place: int) -> None:
        member = self.members[place]
        member.weights[...] = self.net.weights[place]
        for name in member.descent.memory.values():
            kept = getattr(self.net.descent, name)
            setattr(member.descent, name, kept[place].copy() if isinstance(kept, np.ndarray) else kept)
