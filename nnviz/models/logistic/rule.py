"""Backpropagation with no hidden layer and a sigmoid output, and logistic regression to compare it with."""

from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.settings import Settings
from nnviz.maths.activations import Sigmoid
from nnviz.parts.layers.neuron import Neuron

_NEWTON_STEPS = 25


def regression(inputs: Array, targets: Array) -> Array | None:
    """The weights of greatest likelihood, by Newton's method. Where the classes separate, they grow without end."""
    scale = np.abs(inputs).max(0).clip(1e-300)
    inputs, weights = inputs / scale, np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        p = Sigmoid()(inputs @ weights)
        step = np.linalg.lstsq(inputs.T * (p * (1 - p)) @ inputs, inputs.T @ (targets - p))[0]
        weights += step
        if np.abs(inputs @ step).max() < 1e-7:
            return weights / scale
    return None


class Logistic(Neuron):
    assumed: ClassVar[Settings] = {**Neuron.assumed, "hidden": [], "output_activation": "sigmoid"}

    def wanted(self, rows: Rows) -> Array:
        """Typed targets of −1 become 0, since the output is a probability."""
        return rows.targets.clip(0)

    def solve(self, inputs: Array, targets: Array) -> Array | None:
        found = [regression(inputs, column) for column in targets.T]
        return None if any(weights is None for weights in found) else np.array(found)
