"""Which rows each step takes."""

from typing import Literal

import numpy as np

from nnviz.core.arrays import Array


class Batches:
    """`order` is state: list it in the model's `memory`."""

    def __init__(self, rows: int, size: int | Literal["all"], shuffle: bool) -> None:
        self.size = rows if size == "all" else min(size, rows)
        self.per_epoch = -(-rows // self.size)
        self.shuffle = shuffle and self.per_epoch > 1
        self.order = np.arange(rows)

    @property
    def sizes(self) -> set[int]:
        """The last batch of an epoch may be short."""
        return {self.size, len(self.order) % self.size or self.size}

    def rows(self, step: int, rng: np.random.Generator) -> Array:
        start = step % self.per_epoch * self.size
        if not start and self.shuffle:
            rng.shuffle(self.order)
        return self.order[start : start + self.size]
