"""Δw = η (y − ŷ) x: backpropagation with no hidden layer and a linear output."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.parts.layers.neuron import Neuron


class LMS(Neuron):
    assumed: ClassVar[Settings] = {**Neuron.assumed, "hidden": [], "output_activation": "linear"}

    def wanted(self, rows: Rows) -> Array:
        """Classes are +1 and −1."""
        return 2 * rows.targets - 1 if self.data.classes and not self.data.exact else rows.targets

    def solve(self, inputs: Array, targets: Array) -> Array:
        return np.linalg.lstsq(inputs, targets)[0].T

    @cached_property
    def curvatures(self) -> Array | None:
        """The bowl's along each of its axes, steepest first: the eigenvalues of the mean of x xᵀ."""
        if (design := self.design()) is None:
            return None
        return np.linalg.eigvalsh(design[0].T @ design[0] / len(design[0]))[::-1].clip(0)

    def batch_limit(self) -> float | None:
        """The rate above which plain batch descent diverges. None under any other rule."""
        if self.curvatures is None or self.steps_per_epoch > 1 or not self.plain or self.frozen:
            return None
        return 2 / self.curvatures[0] / (1 if self.averaged() else len(self.fitted))

    def instability(self) -> str | None:
        if (limit := self.batch_limit()) is None:
            return super().instability()
        message = Phrase("The learning rate, {rate}, is above {limit}, the most that batch descent bears on this data.")
        return tr(message, rate=f"{self.tuning['learning_rate']:g}", limit=f"{limit:.4g}")
