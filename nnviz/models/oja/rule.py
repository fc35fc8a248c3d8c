"""Hebb's rule on what the units have not yet explained: Δw = η y (x − x̂)."""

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
from nnviz.maths.principal import Principal
from nnviz.parts.one_layer.directions import alignment, exact_axes
from nnviz.parts.one_layer.network import Layer, Sample


@dataclass(slots=True)
class Respond(Phase):
    outputs: Array


@dataclass(slots=True)
class Rebuild(Phase):
    rebuilt: Array  # units × inputs


@dataclass(slots=True)
class Adapt(Phase):
    change: Array


class Oja(Layer):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        count, most = settings["components"], min(self.inputs.shape)
        if count > most:
            raise UserError(tr("This data has only {most} components. Use fewer output units.", most=most))
        width = self.inputs.shape[1]
        limits.PARAMETERS.check(count * width)
        self.mean = self.inputs.mean(0)
        self.weights = rng.normal(0, min(0.1, 0.5 / width**0.5), (count, width))
        self.sanger = settings["rule"] == "sanger"
        # Row j marks the units that rebuild the input for unit j: itself, and under Sanger's rule those before it.
        self.rebuilders = np.tri(count) if self.sanger else np.eye(count)
        self.curve_rows = int(np.clip(200_000 / width, 100, 1000))

    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        x = self.inputs[rows[0]] - self.mean
        yield Sample(rows)

        y = self.weights.dot(x)
        yield Respond(y)

        rebuilt = (self.rebuilders * y).dot(self.weights)
        yield Rebuild(rebuilt)

        change = x - rebuilt
        change *= (self.rate(number) * y)[:, None]
        self.weights += change
        yield Adapt(change)

    @cached_property
    def exact(self) -> Principal:
        """For comparison only: learning never reads it."""
        return exact_axes(self.inputs, max(len(self.weights), 2))

    @property
    def goals(self) -> Array:
        """The principal axis that each unit should find."""
        return self.exact.axes[np.arange(len(self.weights)) * self.sanger]

    def predict(self, inputs: Array) -> Array:
        return (inputs - self.mean) @ self.weights.T

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("component {number}", number=k): y for k, y in enumerate(self.predict(inputs).T, 1)}

    def rebuild(self, inputs: Array, vectors: Array) -> Array:
        """Under Oja's rule the units all learn the same, so the first alone is used."""
        vectors = vectors if self.sanger else vectors[:1]
        return self.mean + (inputs - self.mean) @ vectors.T @ vectors

    def _loss(self, rows: Rows, vectors: Array) -> float:
        return float(squared_lengths(rows.inputs - self.rebuild(rows.inputs, vectors)).mean())

    def score(self, rows: Rows) -> dict[str, float]:
        return {"loss": self._loss(rows, self.weights)}

    def measure(self, data: Dataset) -> dict[str, float]:
        cosines = alignment(self.weights, self.goals)
        return super().measure(data) | {
            "least_loss": self._loss(data.train, self.goals),
            "first_alignment": float(cosines[0]),
            "worst_alignment": float(cosines.min()),
            "weight_length": float(np.linalg.norm(self.weights[0])),
        }
