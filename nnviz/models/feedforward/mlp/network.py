"""The multilayer perceptron's weights, working space and answers: all but its learning rule."""

from functools import partial
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths import dense
from nnviz.maths.activations import ACTIVATIONS
from nnviz.maths.initialisers import glorot
from nnviz.maths.losses import LOSSES
from nnviz.models.descent import Descending

_CHUNK_VALUES = 2_000_000  # unit outputs held at once while answering many rows


class Batch:
    """The rows of one step, and the layers that they pass through."""

    def __init__(self, net: "Perceptrons", inputs: Array, targets: Array) -> None:
        self.rows = np.arange(len(inputs))
        self.input_rows, self.target_rows = inputs, targets
        self.inputs, self.targets = inputs.T[:-1], targets.T
        self.layers = dense.stack(net.weights, net.descent.direction, net.sizes, net.activations, inputs.T)
        self.output = self.layers[-1]
        self.backwards = list(pairwise(self.layers))[::-1]

    def forward(self) -> "Batch":
        for layer in self.layers:
            layer.forward()
        return self


def hidden_activations(settings: Settings) -> list[str]:
    names, layers = settings["activation"], len(settings["hidden"])
    if isinstance(names, str):
        return [names] * layers
    if len(names) != layers:
        message = Phrase("“activation” lists {count} activations, but “hidden” has {layers} layers.")
        raise UserError(tr(message, count=len(names), layers=layers))
    return list(names)


class Perceptrons(Descending):
    memory: tuple[str, ...] = ("batches.order",)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        dtype = np.dtype(np.float32 if settings["precision"] == "single" else np.float64)
        names = [*hidden_activations(settings), settings["output_activation"]]
        self.activations = [ACTIVATIONS[name](dtype) for name in names]
        self.loss = LOSSES[settings["loss"]]
        self._targets = np.ascontiguousarray(self.wanted(data.train), dtype)
        self._check_outputs()
        self.midpoint = 0.0 if self._targets.min() < 0 else 0.5
        self.sizes = [len(data.features), *settings["hidden"], self._targets.shape[1]]
        self.batches = self.batched(settings["batch_size"])
        limits.PARAMETERS.check(dense.parameter_count(self.sizes))
        limits.BATCH_VALUES.check(sum(self.sizes[1:]) * self.batches.size)

        self.weights = np.zeros(dense.parameter_count(self.sizes), dtype)
        for matrix, activation in zip(dense.matrices(self.weights, self.sizes), self.activations, strict=True):
            glorot(matrix, activation.gain, rng)
        self.descend_on(self.weights, partial(dense.named, sizes=self.sizes))
        self.curve_rows = 1000 if self.weights.size < 20_000 else 400

        self._inputs = dense.with_ones(data.train.inputs, dtype)
        firsts = {size: self.fitted[:size] for size in self.batches.sizes}
        self._working = {size: Batch(self, self._inputs[rows], self._targets[rows]) for size, rows in firsts.items()}
        self._working[self.batches.size].rows = firsts[self.batches.size]
        self._scoring: dict[int, tuple[Rows, Batch]] = {}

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
        output = self.settings["output_activation"]
        if self.data.task != "classification" or self.data.exact:
            return rows.targets
        if output == "softmax" and rows.targets.shape[1] == 1:
            return np.column_stack([1 - rows.targets, rows.targets])
        return 2 * rows.targets - 1 if output == "tanh" else rows.targets

    def _check_outputs(self) -> None:
        output, targets = self.settings["output_activation"], self._targets
        if output == "softmax" and targets.shape[1] == 1:
            raise UserError(tr("Softmax needs two outputs or more; with one, it always gives 1."))
        if self.settings["loss"] != "cross-entropy":
            return
        if output not in ("sigmoid", "softmax"):
            raise UserError(tr("Cross-entropy needs sigmoid or softmax outputs, which are probabilities."))
        if targets.min() < 0 or targets.max() > 1 or (output == "softmax" and not np.allclose(targets.sum(1), 1)):
            raise UserError(tr("Cross-entropy needs targets from 0 to 1, which under softmax add up to 1."))

    def responses(self, inputs: Array) -> list[Array]:
        """Every layer's outputs, units × rows, in working space of their own."""
        with np.errstate(over="ignore"):
            batch = Batch(self, dense.with_ones(inputs, self.weights.dtype), self._targets[:0]).forward()
        return [layer.outputs for layer in batch.layers]

    def _chunks(self, count: int) -> list[slice]:
        size = max(_CHUNK_VALUES // sum(self.sizes), 1)
        return [slice(start, start + size) for start in range(0, max(count, 1), size)]

    def predict(self, inputs: Array) -> Array:
        return np.concatenate([self.responses(inputs[part])[-1].T for part in self._chunks(len(inputs))])

    def _passed(self, rows: Rows) -> Batch:
        """These rows sent forward. The curves ask about the same few sets again and again."""
        if id(rows) not in self._scoring:
            if len(self._scoring) >= 8:
                self._scoring.clear()
            batch = Batch(self, dense.with_ones(rows.inputs, self.weights.dtype), self.wanted(rows))
            self._scoring[id(rows)] = rows, batch
        return self._scoring[id(rows)][1].forward()

    def score(self, rows: Rows) -> dict[str, float]:
        parts = self._chunks(len(rows))
        error, right = 0.0, 0
        for part in [rows] if len(parts) == 1 else map(rows.take, parts):
            batch = self._passed(part)
            error += np.add.reduce(self.loss.errors(batch.output, batch.targets))
            if self.data.classes:
                answers = self.data.classify(batch.output.outputs.T, self.midpoint)
                right += int(np.count_nonzero(answers == part.labels))
        return {"loss": error / len(rows)} | ({"accuracy": right / len(rows)} if self.data.classes else {})
