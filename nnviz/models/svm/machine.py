"""One two-class problem: its rows, multipliers and kernel values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.models.svm.kernel_functions import Kernel

FLATTEST = 1e-12  # two equal rows give no curvature at all
_CACHE_BYTES = 64_000_000


@dataclass(slots=True)
class Machine:
    """Its arrays are views of the model's state, with a place for each of its rows."""

    number: int
    classes: tuple[int, int]  # labelled −1 and +1
    rows: Array  # among the training rows
    slots: Array  # where each one's multiplier is in the flattened `alpha`
    y: Array
    weights: Array  # α y
    residuals: Array  # y − Σ α y κ: the bias that would put each row on its margin
    no_rise: Array  # ∞ where α y is at its upper limit, else 0
    no_fall: Array
    # A step begins with the extremes that the last one ended on.
    found: tuple[int, int, Array] | None = field(default=None, init=False)

    def extremes(self) -> tuple[int, int, Array]:
        """The highest residual of a row whose weight may rise, the lowest of one that may fall, and all of those."""
        if self.found is None:
            falling = self.residuals + self.no_fall
            self.found = int((self.residuals - self.no_rise).argmax()), int(falling.argmin()), falling
        return self.found


def kernel_rows(kernel: Kernel, inputs: Array) -> Callable[[int], tuple[Array, Array]]:
    """For row i: κ to every row, and the root of the curvature κᵢᵢ + κⱼⱼ − 2κᵢⱼ of each pair with it.

    Rows are made when first wanted and kept within a budget, so memory never grows as rows².
    """
    left, right, diagonal = kernel.left(inputs), np.asfortranarray(kernel.right(inputs)), kernel.diagonal(inputs)

    @lru_cache(_CACHE_BYTES // (16 * len(inputs)))
    def row(i: int) -> tuple[Array, Array]:
        values = kernel.finish(right.dot(left[i]))
        values[i] = diagonal[i]
        return values, np.sqrt(np.maximum(diagonal[i] + diagonal - 2 * values, FLATTEST))

    return row
