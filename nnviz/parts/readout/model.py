"""The training rows, the update and the metrics of a network with a readout layer. Arrays are units × samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Phase
from nnviz.core.settings import Settings
from nnviz.maths.activations import Activation, Linear
from nnviz.maths.losses import sample_errors
from nnviz.parts.descent.model import GradientModel

CHUNK_VALUES = 1_000_000  # unit outputs held at once while answering many rows


@dataclass(slots=True)
class Samples(Phase):
    x: Array
    y: Array


@dataclass(slots=True)
class Output(Phase):
    net: Array
    outputs: Array


@dataclass(slots=True)
class Gradient(Phase):
    delta: Array  # −∂E/∂net


class ReadoutModel(GradientModel):
    """A step is an epoch. The outputs are linear under squared error, or sigmoid under cross-entropy."""

    f_out: Activation = Linear()

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.steps_per_epoch = 1
        self.rows = self.fitting(data.train)
        self.x, self.y = self.rows.inputs.T, np.ascontiguousarray(self.rows.targets.T)
        self.midpoint = 0.0 if self.y.min() < 0 else 0.5

    @cached_property
    def squared(self) -> bool:
        return isinstance(self.f_out, Linear)

    def change_along(self, descent: Array) -> Array:
        """Return Δw, given −∂E/∂w summed over the rows."""
        m = len(self.fitted)
        if self.plain:
            return self.rate(m) * descent  # the rate is η/m
        return self.optimise(descent, m)

    def errors(self, net: Array, y_hat: Array, y: Array) -> Array:
        """Return the error of each sample."""
        return sample_errors(self.squared, self.f_out, net, y_hat, y)

    def metrics(self, net: Array, rows: Rows) -> dict[str, float]:
        """Return the metrics of rows that gave the outputs these net inputs."""
        y_hat = self.f_out(net)
        scores = {"loss": float(self.errors(net, y_hat, rows.targets.T).sum()) / len(rows)}
        if self.data.classes:
            scores["accuracy"] = np.count_nonzero(self.data.classify(y_hat.T, self.midpoint) == rows.labels) / len(rows)
        return scores
