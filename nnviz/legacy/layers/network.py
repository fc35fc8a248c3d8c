"""The multilayer perceptron's weights, working space and answers: all but its learning rule."""

from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings, defaults
from nnviz.core.text import tr
from nnviz.legacy import dense
from nnviz.legacy.descent import Descending
from nnviz.legacy.layers.features import Features
from nnviz.legacy.layers.units import layer_activations
from nnviz.legacy.losses import LOSSES
from nnviz.maths.caching import RowsCache
from nnviz.maths.initialisers import initialise
from nnviz.parts.layers.settings import SETTINGS

_CHUNK_VALUES = 2_000_000  # unit outputs held at once while answering many rows
_GRADIENT_ROWS = 64


class Batch:
    """The rows of one step, and the layers that they pass through. In a cohort, a row holds each run's."""

    def __init__(self, net: "Perceptrons", inputs: Array, targets: Array, direction: Array | None = None) -> None:
        self.rows = np.arange(len(inputs))
        self.input_rows, self.target_rows = inputs, targets
        rows_last = (*range(1, inputs.ndim), 0)
        padded, self.targets = inputs.transpose(rows_last), targets.transpose(rows_last)
        self.inputs = padded[..., :-1, :]
        direction = net.descent.direction if direction is None else direction
        self.layers = dense.stack(net.weights, direction, net.sizes, net.activations, padded)
        self.output = self.layers[-1]
        self.backwards = list(pairwise(self.layers))[::-1]

    def forward(self) -> "Batch":
        for layer in self.layers:
            layer.forward()
        return self


class Perceptrons(Descending):
    memory: Memory = {"row_order": "batches.order"}
    assumed: ClassVar[Settings] = defaults(SETTINGS)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        settings = self.tuning
        dtype = dtype_of(settings["precision"])
        self.loss = LOSSES[settings["loss"]]
        targets = self.wanted(data.train)
        self._check_outputs(targets)
        self.midpoint = 0.0 if targets.min() < 0 else 0.5
        self.features = Features(data, settings)
        self.sizes = [self.features.count, *settings["hidden"], targets.shape[1]]
        self.activations = layer_activations(settings, self.sizes[1:], dtype)
        self.batches = self.batched(settings["batch_size"])
        limits.PARAMETERS.check(dense.parameter_count(self.sizes))
        limits.BATCH_VALUES.check(sum(self.sizes[1:]) * self.batches.size)

        self.weights = np.zeros(dense.parameter_count(self.sizes), dtype)
        for matrix, activation in zip(dense.matrices(self.weights, self.sizes), self.activations, strict=True):
            initialise(matrix, settings["initialisation"], activation.gain, settings["initial_range"], rng)
        self.descend_on(self.weights, partial(dense.named, sizes=self.sizes))
        self.curve_rows = 1000 if self.weights.size < 20_000 else 400
        self.lay_out()

    def lay_out(self) -> None:
        """Working space to suit the weights and the rows."""
        self._inputs = self.padded(self.data.train.inputs).reshape(-1, self.sizes[0] + 1)
        self._targets = np.ascontiguousarray(self.wanted(self.data.train), self.weights.dtype).reshape(
            -1, self.sizes[-1]
        )
        firsts = {size: self.batches.order[:size].copy() for size in self.batches.sizes}
        self._working = {size: Batch(self, self._inputs[rows], self._targets[rows]) for size, rows in firsts.items()}
        self._working[self.batches.size].rows = firsts[self.batches.size]
        self._scoring = RowsCache[Batch]()
        self._chunk = max(_CHUNK_VALUES // sum(self.sizes), 1)
        self._probe: Batch | None = None

    def padded(self, inputs: Array) -> Array:
        """Scaled rows as the first layer reads them: with any extra inputs, and a 1 for the bias."""
        padded = dense.with_ones(self.features(inputs.reshape(-1, inputs.shape[-1])), self.weights.dtype)
        return padded.reshape(*inputs.shape[:-1], padded.shape[-1])

    def present(self, number: int) -> Batch:
        if self.steps_per_epoch == 1:
            return self._working[self.batches.size]
        rows = self.batches.rows(number, self.rng)
        batch = self._working[len(rows)]
        batch.rows = rows
        self._inputs.take(rows, 0, batch.input_rows, "clip")
        self._targets.take(rows, 0, batch.target_rows, "clip")
        return batch

    def wanted(self, rows: Rows) -> Array:
        """Targets to suit the output units: ±1 for tanh, and a unit for each of two classes for softmax."""
        output = self.tuning["output_activation"]
        if self.data.task != "classification" or self.data.exact:
            return rows.targets
        if output == "softmax" and rows.targets.shape[-1] == 1:
            return np.concatenate([1 - rows.targets, rows.targets], -1)
        return 2 * rows.targets - 1 if output == "tanh" else rows.targets

    def _check_outputs(self, targets: Array) -> None:
        output = self.tuning["output_activation"]
        if output == "softmax" and targets.shape[1] == 1:
            raise UserError(tr("Softmax needs two outputs or more; with one, it always gives 1."))
        if self.tuning["loss"] != "cross-entropy":
            return
        if output not in ("sigmoid", "softmax"):
            raise UserError(tr("Cross-entropy needs sigmoid or softmax outputs, which are probabilities."))
        if targets.min() < 0 or targets.max() > 1 or (output == "softmax" and not np.allclose(targets.sum(1), 1)):
            raise UserError(tr("Cross-entropy needs targets from 0 to 1, which under softmax add up to 1."))

    def sent(self, inputs: Array) -> Batch:
        """Scaled rows sent forward, in working space of their own."""
        with np.errstate(over="ignore"):
            return Batch(self, self.padded(inputs), self._targets[:0]).forward()

    def responses(self, inputs: Array) -> list[Array]:
        """Every layer's outputs, units × rows."""
        return [layer.outputs for layer in self.sent(inputs).layers]

    def _chunks(self, count: int) -> list[slice]:
        return [slice(start, start + self._chunk) for start in range(0, max(count, 1), self._chunk)]

    def predict(self, inputs: Array) -> Array:
        return np.concatenate([self.responses(inputs[part])[-1].T for part in self._chunks(len(inputs))])

    def _passed(self, rows: Rows) -> Batch:
        return self._scoring.get(rows, lambda: Batch(self, self.padded(rows.inputs), self.wanted(rows))).forward()

    def score(self, rows: Rows, classify: bool = True) -> dict[str, Any]:
        error, right, classify = 0.0, 0, classify and bool(self.data.classes)
        for part in [rows] if len(rows) <= self._chunk else map(rows.take, self._chunks(len(rows))):
            batch = self._passed(part)
            error += np.add.reduce(self.loss.errors(batch.output, batch.targets), -1)
            if classify:
                hits = self.data.classify(batch.output.outputs.mT, self.midpoint) == part.labels.T
                right += hits.sum(-1) if hits.ndim > 1 else int(np.count_nonzero(hits))
        return {"loss": error / len(rows)} | ({"accuracy": right / len(rows)} if classify else {})

    def error_on(self, rows: Rows) -> float:
        return float(self.score(rows, classify=False)["loss"])

    def errors_at(self, places: list[int], values: Array, rows: Rows) -> Array:
        # Many copies of a small network run in the same calls; of a larger one, they would only spill the cache.
        if self.weights.size + len(rows) * sum(self.sizes[1:]) > 1500:
            return super().errors_at(places, values, rows)
        copies = np.repeat(self.weights[None], len(values), 0)
        copies[:, places] = values
        layers = dense.stack(copies, copies, self.sizes, self.activations, self.padded(rows.inputs).T)
        for layer in layers:
            layer.forward()
        return self.penalised(self.loss.errors(layers[-1], self.wanted(rows).T).mean(-1), copies)

    def measure(self, data: Dataset) -> dict[str, float]:
        return super().measure(data) | {key: float(size) for key, size in self.gradient_sizes().items()}

    def gradient_sizes(self) -> dict[str, Any]:
        """For each layer, the root mean square of ∂E/∂w, where E is the mean error of a few training rows."""
        if len(self.sizes) == 2:
            return {}
        if self._probe is None:
            rows, direction = self.fitting(self.data.train).thinned(_GRADIENT_ROWS), np.zeros_like(self.weights)
            self._probe = Batch(self, self.padded(rows.inputs), self.wanted(rows).astype(direction.dtype), direction)
        batch = self._probe.forward()
        self.loss.delta(batch.output, batch.targets)
        for layer, above in batch.backwards:
            layer.backward(above)
        sizes = {}
        for layer in batch.layers:
            layer.gather()
            flat = layer.direction.reshape(*self.weights.shape[:-1], -1)
            sizes[f"gradient_{layer.number}"] = (np.vecdot(flat, flat) / flat.shape[-1]) ** 0.5 / len(batch.rows)
        return sizes
