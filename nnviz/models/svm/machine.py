"""One two-class problem: its rows, their multipliers and their kernel values."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.models.svm.kernels import Kernel

LEAST_CURVATURE = 1e-12  # two equal rows give none at all
_ROW_BYTES, _DISTANCE_BYTES = 256_000_000, 1_000_000


@dataclass(eq=False)
class BinarySVM:
    """The problem of telling two classes apart. Each array has a place for each row of those classes."""

    number: int
    classes: tuple[int, int]  # labelled −1 and +1
    C: float
    rows: Array  # places in the training data
    slots: Array  # places in the model's flattened table of multipliers
    y: Array
    alpha: Array
    r: Array  # the residual y − Σ α y κ: the bias that would put the row on its margin

    def __post_init__(self) -> None:
        # ∞ where α y is at its upper or lower limit, else 0. Adding these hides rows faster than a mask does.
        self.at_top, self.at_bottom = np.zeros((2, len(self.rows)))
        self._candidates: tuple[int, Array] | None = None
        self.mark_limits()

    @property
    def weights(self) -> Array:
        return self.alpha * self.y

    def candidates(self) -> tuple[int, Array]:
        """Return the row with the highest r whose α y may rise; and r for rows whose α y may fall, else ∞.

        They end one step and begin the next, so they are kept until a multiplier changes.
        """
        if self._candidates is None:
            self._candidates = int((self.r - self.at_top).argmax()), self.r + self.at_bottom
        return self._candidates

    def mark_limits(self) -> None:
        """Note which rows' multipliers are at 0 or C."""
        full, empty = self.alpha >= self.C, self.alpha <= 0
        self.at_top[...] = np.where(np.where(self.y > 0, full, empty), np.inf, 0)
        self.at_bottom[...] = np.where(np.where(self.y > 0, empty, full), np.inf, 0)
        self._candidates = None

    def mark_limit(self, k: int) -> None:
        """Note whether one row's multiplier is at 0 or C."""
        alpha, full, empty = self.alpha.item(k), 0.0, 0.0
        if alpha >= self.C * (1 - 3e-16):  # α + (C − α) can miss C, which would leave the row free for ever
            self.alpha[k], full = self.C, np.inf
        elif alpha <= 0:
            empty = np.inf
        self.at_top[k], self.at_bottom[k] = (full, empty) if self.y.item(k) > 0 else (empty, full)
        self._candidates = None


class KernelRows:
    """Gives κ from one of a machine's rows to all. It keeps answers within a budget, so memory never grows as rows²."""

    def __init__(self, kernel: Kernel, inputs: Array, machine: BinarySVM) -> None:
        inputs = inputs[machine.rows]
        left, right, diagonal = kernel.left(inputs), np.asfortranarray(kernel.right(inputs)), kernel.diagonal(inputs)

        @lru_cache(_ROW_BYTES // (8 * len(inputs)))
        def row(i: int) -> Array:
            k = kernel.finish(right.dot(left[i]))
            k[i] = diagonal[i]
            return k

        least = np.full(len(inputs), LEAST_CURVATURE)  # NumPy compares with an array faster than with a number

        @lru_cache(_DISTANCE_BYTES // (8 * len(inputs)))
        def distances(i: int) -> Array:
            """Return √q for every j, where q = κ_ii + κ_jj − 2 κ_ij."""
            q = diagonal[i] + diagonal
            q -= 2 * row(i)
            return np.sqrt(np.maximum(q, least, out=q), out=q)

        self.row, self.distances = row, distances
