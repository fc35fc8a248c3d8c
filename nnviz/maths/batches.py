"""Which rows each step takes, and how many rows are answered at once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory


class Batches:
    """Deals the rows out in batches, in a new order each epoch if they are shuffled."""

    memory: Memory = {"row_order": "order"}

    def __init__(self, rows: int, size: int | Literal["all"], shuffle: bool) -> None:
        self.size = rows if size == "all" else min(size, rows)
        self.per_epoch = -(-rows // self.size)
        self.shuffle = shuffle and self.per_epoch > 1
        self.order = np.arange(rows)

    def rows(self, step: int, rng: np.random.Generator) -> Array:
        """Return the rows of this step."""
        start = step % self.per_epoch * self.size
        if not start and self.shuffle:
            self._shuffle(rng)
        return self.order[start : start + self.size]

    def _shuffle(self, rng: np.random.Generator) -> None:
        rng.shuffle(self.order)


class StackedBatches(Batches):
    """Several runs' batches side by side, as places among rows × runs. Each run shuffles as it would alone."""

    def __init__(self, members: Sequence[Batches], rngs: Sequence[np.random.Generator]) -> None:
        super().__init__(len(members[0].order), members[0].size, members[0].shuffle)
        self._orders, self._rngs = [member.order for member in members], rngs
        self._join()

    def _shuffle(self, rng: np.random.Generator) -> None:
        for order, own in zip(self._orders, self._rngs, strict=True):
            own.shuffle(order)
        self._join()

    def _join(self) -> None:
        runs = len(self._orders)
        self.order = np.ascontiguousarray(np.array(self._orders).T * runs + np.arange(runs))


def chunks(count: int, size: int) -> list[slice]:
    """Return slices of this size that cover `count` rows, to bound memory. There is always at least one."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]
