"""Gradient descent on a sigmoid neuron, and logistic regression to compare it with."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Phase
from nnviz.core.settings import Settings
from nnviz.maths.activations import BIPOLAR, Sigmoid
from nnviz.parts.descent.phases import Error, Forward, OutputGradient, Sample, Update
from nnviz.parts.layers.neuron import Neuron
from nnviz.parts.search.network import SearchingNetwork

_NEWTON_STEPS = 25


def regression(inputs: Array, targets: Array) -> Array | None:
    """Return the weights of greatest likelihood, by Newton's method, or None where they grow without end."""
    scale = np.abs(inputs).max(0).clip(1e-300)
    inputs, weights = inputs / scale, np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        with np.errstate(over="ignore"):
            p = Sigmoid()(inputs @ weights)
        step = np.linalg.lstsq(inputs.T * (p * (1 - p)) @ inputs, inputs.T @ (targets - p))[0]
        weights += step
        if np.abs(inputs @ step).max() < 1e-7:
            return weights / scale
    return None


class Logistic(SearchingNetwork, Neuron):
    fixed: ClassVar[Settings] = {**Neuron.fixed, "hidden": []}

    def step(self, number: int) -> Iterator[Phase]:
        f = self.f[1]  # the sigmoid, unless another is set
        w = self.w[1]  # the last weight, of a dummy input, is the bias
        rows, x, y = self.batch(number)
        yield Sample(rows, x, y)

        net = self.dot(w, x)
        y_hat = f(net)
        yield Forward(1, net, y_hat)

        error = y - y_hat
        yield Error(error)
        if self.method:  # Newton, Levenberg–Marquardt, annealing or a genetic search
            yield from self.search(number, x, y)
            return

        # Cross-entropy cancels the sigmoid's slope.
        g = f.slope(y_hat) * error if self.squared else error
        yield OutputGradient(1, g)

        self.dot(g, x.mT, out=self.dw[1])  # the descent, −∂E/∂w
        if self.plain:
            eta = self.rate(len(rows))
            change = eta * self.descent
        else:  # another optimiser, or a penalty
            change = self.optimise(self.descent, len(rows))
        self.weights += change
        yield Update(self.descent, change)
        if self.reviews:
            yield from self.review(number)

    def targets(self, rows: Rows) -> Array:
        """Return the targets, written as the ends of the unit's own range."""
        low = -1.0 if self.all_settings["output_activation"] in BIPOLAR else 0.0
        return np.where(rows.targets > 0, 1.0, low)

    def solve(self, inputs: Array, targets: Array) -> Array | None:
        found = [regression(inputs, column.clip(0)) for column in targets.T]
        if any(weights is None for weights in found):
            return None
        # Each activation is a sigmoid of some multiple of the net input, stretched to its own range.
        multiple = self.all_settings["slope"] * (2 if self.all_settings["output_activation"] == "tanh" else 1)
        return np.array(found) / multiple
