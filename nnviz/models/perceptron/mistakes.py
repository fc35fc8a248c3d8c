"""The count of a perceptron's mistakes, and Novikoff's bound on it."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory
from nnviz.maths.margins import Margin, novikoff_bound

NO_RATE = -1.0  # matches no setting, so the next mistake starts the bound afresh


class MistakeCounter:
    """Counts mistakes. The bound holds from the `origin`, where the rule last took over from the user."""

    memory: Memory = {name: name for name in ("mistakes", "origin", "origin_rate", "origin_mistakes", "left")}

    def __init__(self, weights: Array) -> None:
        self.mistakes = 0
        self.origin, self.origin_rate, self.origin_mistakes = weights.copy(), NO_RATE, 0
        self.left = weights.copy()  # the weights as the last correction left them

    def is_interrupted(self, weights: Array, rate: float) -> bool:
        """Return whether the weights or the rate have been changed by hand since the last correction."""
        return self.origin_rate != rate or self.left.tobytes() != weights.tobytes()

    def count(self, old: Array, new: Array, rate: float) -> None:
        """Count a mistake whose correction leads from the `old` weights to the `new`."""
        if self.is_interrupted(old, rate):
            self.origin[...] = old
            self.origin_rate, self.origin_mistakes = rate, self.mistakes
        self.left[...] = new
        self.mistakes += 1

    def start(self, weights: Array, rate: float) -> tuple[Array, int]:
        """Return the weights that the bound holds from, as one vector, and the mistakes made before them."""
        if self.is_interrupted(weights, rate):
            return weights.ravel(), self.mistakes
        return self.origin.ravel(), self.origin_mistakes

    def bound(self, margin: Margin, weights: Array, rate: float) -> float | None:
        """Return the most that `mistakes` can reach from these weights, or None if that is too large to count."""
        start, made = self.start(weights, rate)
        bound = made + novikoff_bound(margin, start / rate)
        return float(np.floor(bound * (1 + 1e-9))) if bound < 1e18 else None
