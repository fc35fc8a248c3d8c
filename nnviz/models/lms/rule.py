"""The least-mean-square rule: Δw = η (y − ŷ) x."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Phase
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.parts.descent.phases import Error, Forward, OutputGradient, Sample, Update
from nnviz.parts.layers.neuron import Neuron
from nnviz.parts.search.network import SearchingNetwork


class LMS(SearchingNetwork, Neuron):
    fixed: ClassVar[Settings] = {**Neuron.fixed, "hidden": [], "output_activation": "linear"}

    def step(self, number: int) -> Iterator[Phase]:
        w = self.w[1]  # the last weight, of a dummy input, is the bias
        rows, x, y = self.batch(number)
        yield Sample(rows, x, y)

        y_hat = self.dot(w, x)
        yield Forward(1, y_hat, y_hat)

        error = y - y_hat
        yield Error(error)
        if self.method:  # Newton, Levenberg–Marquardt, annealing or a genetic search
            yield from self.search(number, x, y)
            return

        yield OutputGradient(1, error)  # a linear unit's slope is 1

        self.dot(error, x.mT, out=self.dw[1])  # the descent, −∂E/∂w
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
        """Return the targets, with classes as +1 and −1."""
        return 2 * rows.targets - 1 if self.data.classes and not self.data.exact else rows.targets

    def solve(self, inputs: Array, targets: Array) -> Array:
        return np.linalg.lstsq(inputs, targets)[0].T

    @cached_property
    def curvatures(self) -> Array | None:
        """The bowl's curvature along each of its axes, steepest first: the eigenvalues of the mean of x xᵀ."""
        if (design := self.design()) is None:
            return None
        return np.linalg.eigvalsh(design[0].T @ design[0] / len(design[0]))[::-1].clip(0)

    def batch_limit(self) -> float | None:
        """Return the rate above which plain batch descent diverges, or None under any other rule."""
        if self.curvatures is None or self.steps_per_epoch > 1 or not self.plain or self.frozen:
            return None
        return 2 / self.curvatures[0] / (1 if self.averaged else len(self.fitted))

    def instability(self) -> str | None:
        if (limit := self.batch_limit()) is None:
            return super().instability()
        message = Phrase("The learning rate, {rate}, is above {limit}, the most that batch descent bears on this data.")
        return tr(message, rate=f"{self.all_settings['learning_rate']:g}", limit=f"{limit:.4g}")
