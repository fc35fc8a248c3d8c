"""Backpropagation whose target is the input itself, through a narrow layer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths import dense
from nnviz.maths.activations import Linear
from nnviz.maths.batches import chunks
from nnviz.maths.distances import squared_lengths
from nnviz.maths.principal import Principal, principal
from nnviz.models.mlp.rule import MLP
from nnviz.parts.descent.phases import Sample
from nnviz.parts.layers.network import Batch

_PCA_ROWS = 2000


@dataclass(slots=True)
class Corrupt(Sample):
    """The same rows and targets, with noisy inputs."""

    noise: Array


class Autoencoder(MLP):
    """Its `code` is the narrowest hidden layer. The layers up to it encode, and the others decode."""

    def step(self, number: int, batch: Batch | None = None, dropping: bool = True) -> Iterator[Phase]:
        rows, x, y = batch or self.batch(number)
        yield Sample(rows, x, y)  # the target y is x itself

        sigma = self.settings["noise"]
        if sigma and dropping and self.training:
            noise = sigma * self.rng.standard_normal(y.shape, y.dtype)
            x = dense.with_dummy(y + noise)
            yield Corrupt(rows, x, y, noise)

        # Encode, decode, and send the error back.
        backpropagation = super().step(number, (rows, x, y))
        next(backpropagation)  # the sample has been shown
        yield from backpropagation

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        if not settings["hidden"]:
            raise UserError(tr("An autoencoder needs a hidden layer for its code."))
        super().__init__(data, settings, rng)
        self.code = 1 + int(np.argmin(settings["hidden"]))
        if settings["linear_code"]:
            self.f[self.code] = Linear(self.weights.dtype)
        self.linear = all(isinstance(f, Linear) for f in self.f.values())

    def targets(self, rows: Rows) -> Array:
        return rows.inputs

    @property
    def cohort_size(self) -> int:
        return 1

    # Answers

    def encode(self, inputs: Array) -> Array:
        """Return the code of each scaled row."""
        parts = chunks(len(inputs), self._chunk)
        return np.concatenate([self.responses(inputs[part])[self.code - 1].T for part in parts])

    def decode(self, codes: Array) -> Array:
        """Return the scaled row that each code stands for."""
        b = codes.T
        with np.errstate(over="ignore"):
            for k in range(self.code + 1, self.depth + 1):
                b = self.f[k](self.w[k] @ dense.with_dummy(b))
        return b.T

    def answer(self, inputs: Array) -> dict[str, Array]:
        """Return each row's code, its reconstruction in the table's units, and half the squared scaled miss."""
        codes = self.encode(inputs).astype(float)
        rebuilt = self.decode(codes)
        columns = {tr("code {number}", number=j): code for j, code in enumerate(codes.T, 1)}
        for feature, values in zip(self.data.features, self.data.scaling.undo(rebuilt).T, strict=True):
            columns[tr("rebuilt {column}", column=feature.name)] = values
        return columns | {tr("reconstruction error"): squared_lengths(rebuilt - inputs) / 2}

    def score(self, rows: Rows, classify: bool = False) -> dict[str, Any]:
        return super().score(rows, classify=False)

    def scores(self, data: Dataset) -> dict[str, Any]:
        """Add PCA's error, a linear network's agreement with it, and the error from noisy rows."""
        scores, x = Model.scores(self, data), data.train.inputs
        if self.sizes[self.code] < min(self.sizes[0], len(self.data.train) - 1):  # otherwise PCA loses nothing
            scores["pca_loss"] = squared_lengths(self.by_pca(x) - x).mean() / 2
        if self.linear:
            scores["subspace"] = self.agreement()
        if self.settings["test_noise"]:
            scores["noisy_loss"] = self.noisy_loss((data.test if len(data.test) else data.train).inputs)
        return scores

    def noisy_loss(self, clean: Array) -> float:
        """Return the mean error with which these rows are rebuilt from noisy copies."""
        return float(squared_lengths(self.predict(self.noisy(clean)) - clean).mean() / 2)

    def noisy(self, inputs: Array) -> Array:
        """Return rows with the test noise, which is the same every time."""
        return inputs + self.settings["test_noise"] * np.random.default_rng(0).standard_normal(inputs.shape)

    # PCA serves only for comparison. Learning never reads it.

    @cached_property
    def exact(self) -> Principal:
        return principal(self.data.train.thinned(_PCA_ROWS).inputs.astype(float), max(self.sizes[self.code], 2))

    def by_pca(self, inputs: Array) -> Array:
        """Return the rows as rebuilt from as many principal components as the code has units."""
        mean, axes = self.exact.mean, self.exact.axes[: self.sizes[self.code]]
        return mean + (inputs - mean) @ axes.T @ axes

    def agreement(self) -> float:
        """Return the cosine of the widest angle between a linear decoder's subspace and PCA's."""
        units = self.sizes[self.code]
        directions = self.decode(np.eye(units)) - self.decode(np.zeros((1, units)))
        if not np.isfinite(directions).all():
            return 0.0
        _, lengths, basis = np.linalg.svd(directions, full_matrices=False)
        return float(np.linalg.svd((basis * (lengths > 0)[:, None]) @ self.exact.axes[:units].T)[1].min())
