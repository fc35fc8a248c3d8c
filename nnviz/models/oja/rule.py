"""Hebb's rule on what the units have not yet explained: Δw = η y (z − r)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.distances import squared_lengths
from nnviz.maths.principal import Principal, alignment, axes_about_origin, exact_axes
from nnviz.parts.one_layer import network
from nnviz.parts.one_layer.network import OneLayer, learning_rate

MOST_UNITS = 64


@dataclass(slots=True)
class Sample(network.Sample):
    z: Array  # the centred inputs


@dataclass(slots=True)
class Respond(Phase):
    y: Array


@dataclass(slots=True)
class Rebuild(Phase):
    r: Array  # units × inputs


@dataclass(slots=True)
class Adapt(Phase):
    eta: float
    change: Array  # units × inputs


class Oja(OneLayer):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        units, width = settings["components"], self.inputs.shape[1]
        if units > (most := width if data.is_exercise else min(self.inputs.shape)):
            raise UserError(tr("This data has only {most} components. Use fewer output units.", most=most))
        limits.PARAMETERS.check(units * width)
        self.mean = self.inputs.mean(0) if settings["centre"] else np.zeros(width)
        self.weights = rng.normal(0, min(0.1, 0.5 / width**0.5), (units, width))
        self.sanger = settings["rule"] == "sanger"
        # Row j marks the units k that rebuild the input for unit j.
        self.mask = np.tri(units) if self.sanger else np.eye(units)
        self.curve_rows = int(np.clip(200_000 / width, 100, 1000))

    def step(self, number: int) -> Iterator[Phase]:
        w = self.weights  # a row for each unit
        rows, x = self.sample(number)
        z = x - self.mean
        yield Sample(rows, x, z)

        y = w.dot(z)
        yield Respond(y)

        # Sanger's mask keeps k ≤ j,
        # and Oja's only k = j.
        r = (self.mask * y).dot(w)
        yield Rebuild(r)

        eta = learning_rate(self.settings, number)
        change = eta * y[:, None] * (z - r)
        w += change
        yield Adapt(eta, change)

    def predict(self, inputs: Array) -> Array:
        return (inputs - self.mean) @ self.weights.T

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("component {number}", number=j): y for j, y in enumerate(self.predict(inputs).T, 1)}

    def score(self, rows: Rows) -> dict[str, float]:
        return {"loss": self._loss(rows, self.weights)}

    def measure(self, data: Dataset) -> dict[str, float]:
        """Return the scores, and how near the weights are to exact PCA."""
        cosines = alignment(self.weights, self.goals)
        return super().measure(data) | {
            "least_loss": self._loss(data.train, self.goals),
            "first_alignment": float(cosines[0]),
            "worst_alignment": float(cosines.min()),
            "weight_length": float(np.linalg.norm(self.weights[0])),
        }

    def rebuild(self, inputs: Array, weights: Array) -> Array:
        """Return what units with these weights can rebuild of each row."""
        if not self.sanger:  # the units all learn the same, so one stands for them all
            weights = weights[:1]
        return self.mean + (inputs - self.mean) @ weights.T @ weights

    def _loss(self, rows: Rows, weights: Array) -> float:
        return float(squared_lengths(rows.inputs - self.rebuild(rows.inputs, weights)).mean())

    @cached_property
    def exact(self) -> Principal:
        """The exact components serve only for comparison. Learning never reads them."""
        find = exact_axes if self.settings["centre"] else axes_about_origin
        # Repeating the rows changes no axis, and gives a few rows an axis for every unit.
        repeats = -(-len(self.weights) // len(self.inputs))
        return find(np.tile(self.inputs, (repeats, 1)), max(len(self.weights), 2))

    @property
    def goals(self) -> Array:
        """Row j is the principal axis that unit j should find."""
        units = len(self.weights)
        return self.exact.axes[:units] if self.sanger else self.exact.axes[[0] * units]
