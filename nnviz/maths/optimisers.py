"""From a gradient to a change of weights."""

import numpy as np

from nnviz.core.arrays import Array


class Descent:
    """Gradient descent on one flat vector of weights."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self.direction = np.zeros_like(weights)  # −∂E/∂weights, summed over the batch
        self.change = np.zeros_like(weights)
        self.free: Array | None = None  # 0 where a weight is frozen

    def update(self, rate: Array) -> None:
        np.multiply(self.direction, rate, self.change)
        if self.free is not None:
            self.change *= self.free
        np.add(self.weights, self.change, self.weights)
