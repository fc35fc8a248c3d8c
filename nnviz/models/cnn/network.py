"""The convolutional network's weights, working space and answers: all but its learning rule."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.legacy.activations import Softmax
from nnviz.legacy.descent import Descending
from nnviz.legacy.losses import CrossEntropy
from nnviz.maths.initialisers import glorot
from nnviz.models.cnn import lenet
from nnviz.models.cnn.convolution import Convolution, Maps, MaxPooling, MeanPooling, Radial, Subsampling
from nnviz.models.cnn.layers import specs_of
from nnviz.models.cnn.plan import Plan, image_shape, matrices, named, planned
from nnviz.models.cnn.settings import ACTIVATIONS

_CHUNK = 32  # images answered at once; more would overflow the processor's cache
_MOST_HALVINGS = 5  # so that a run that is taken further still learns
_CURVE_CONNECTIONS = 45_000_000  # followed for one point of a curve


class Batch:
    """The images of one step, and the layers that they pass through."""

    def __init__(self, net: "Convolutions", size: int) -> None:
        limits.BATCH_VALUES.check(size * sum(plan.working_values for plan in net.plans))
        self.rows, self.shifts = np.arange(size), np.zeros((2, size), int)
        self.images = np.zeros((*net.plans[0].source, size), net.weights.dtype)
        self.targets = np.zeros((len(net.data.classes), size), net.weights.dtype)
        self.layers: list[Maps] = []
        weights, directions = matrices(net.weights, net.plans), matrices(net.descent.direction, net.plans)
        for plan, matrix, direction in zip(net.plans, weights, directions, strict=True):
            inputs = self.layers[-1].outputs if self.layers else self.images
            self.layers.append(net.layer(plan, inputs, matrix, direction))
        self.output = self.layers[-1]
        self.backwards = list(pairwise(self.layers))[::-1]

    def aim(self, labels: Array) -> None:
        self.targets[...] = labels == np.arange(len(self.targets))[:, None]

    def errors(self) -> Array:
        """Each image's: cross-entropy, or the distance from its class's code."""
        if isinstance(self.output, Convolution):
            return CrossEntropy().errors(self.output.units, self.targets)
        return (self.targets * self.output.outputs[:, 0, 0]).sum(0, dtype=float)

    def blame_output(self) -> None:
        if isinstance(self.output, Convolution):
            CrossEntropy().delta(self.output.units, self.targets)
        else:
            np.subtract(0, self.targets, self.output.delta[:, 0, 0])

    def answers(self) -> Array:
        """images × classes, adding up to 1. The nearest code gets the most."""
        outputs = self.output.outputs[:, 0, 0]
        return (Softmax()(-outputs) if isinstance(self.output, Radial) else outputs).T.copy()


class Convolutions(Descending):
    memory: Memory = {"row_order": "batches.order"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        self.image = image_shape(data)
        super().__init__(replace(data, image=self.image), settings, rng)
        dtype = dtype_of(settings["precision"])
        self.specs = specs_of(settings["layers"], self.image)
        self.plans = planned(self.specs, self.image, len(data.classes))
        self.activation = ACTIVATIONS[settings["activation"]](dtype)
        self.radial = self.plans[-1].spec.kind == "rbf"
        code_size = int(np.prod(self.plans[-1].source)) * self.radial
        limits.PARAMETERS.check(code_size * len(data.classes))
        self.codes = lenet.codes(data.classes, code_size).astype(dtype)
        self.batches = self.batched(settings["batch_size"])

        weights = np.zeros(sum(rows * columns for rows, columns in (plan.matrix_shape for plan in self.plans)), dtype)
        for plan, matrix in zip(self.plans, matrices(weights, self.plans), strict=True):
            if plan.learns:
                self._initialise(plan, matrix)
        self.descend_on(weights, partial(named, plans=self.plans))

        self._pixels = np.ascontiguousarray(data.train.inputs)
        self._working = {size: Batch(self, size) for size in self.batches.sizes}
        self._answering = Batch(self, min(_CHUNK, max(self.batches.size, 8)))
        self.curve_rows = min(max(_CURVE_CONNECTIONS // sum(plan.connections for plan in self.plans), 100), 1000)

    def _initialise(self, plan: Plan, matrix: Array) -> None:
        if plan.pools:
            matrix[:, 0] = 1 / plan.spec.side**2  # the mean
            return
        maps, inputs = len(matrix), matrix.shape[1] - 1
        fed = maps * plan.spec.side**2 if plan.slides else maps  # the cells that one input reaches
        gain = 1.0 if plan.spec.kind == "softmax" else self.activation.gain
        glorot(matrix, gain * np.sqrt((inputs + maps) / (inputs + fed)), self.rng)
        matrix *= self._connected(plan)
        matrix[:, -1] = 0.01  # a blank image then leaves no ReLU on its corner

    @staticmethod
    def _connected(plan: Plan) -> Array:
        weights = plan.reads.repeat(plan.window.height * plan.window.width, 1)
        return np.column_stack([weights, np.ones(len(weights), bool)])

    def layer(self, plan: Plan, inputs: Array, matrix: Array, direction: Array) -> Maps:
        place = plan.number, inputs, plan.window
        match plan.spec.kind:
            case "max":
                return MaxPooling(*place)
            case "mean":
                return MeanPooling(*place)
            case "subsample":
                return Subsampling(*place, self.activation, matrix, direction)
            case "rbf":
                return Radial(*place, self.codes)
            case "softmax":
                return Convolution(*place, Softmax(inputs.dtype), matrix, direction)
        connected = self._connected(plan).astype(inputs.dtype) if plan.spec.sparse else None
        return Convolution(*place, self.activation, matrix, direction, connected)

    def sources(self, shifts: Array) -> Array:
        """height × width × batch: the pixel that each place shows. At the edge, the last pixel is repeated."""
        down, across = (
            np.clip(np.arange(n)[:, None] - shift, 0, n - 1) for n, shift in zip(self.image, shifts, strict=True)
        )
        return down[:, None] * self.image[1] + across

    def halvings(self, number: int) -> int:
        span = self.settings["halving"] * self.steps_per_epoch
        return min(number // span, _MOST_HALVINGS) if span else 0

    def schedule(self, number: int) -> None:
        """Gives the optimiser this step's rate. The settings keep the first."""
        given = self.settings
        if (rate := given["learning_rate"] / 2 ** self.halvings(number)) != self.tuning["learning_rate"]:
            self.retune({**given, "learning_rate": rate})
            self.settings = given

    def present(self, number: int) -> Batch:
        rows, reach = self.batches.rows(number, self.rng), self.settings["shift"]
        batch = self._working[len(rows)]
        batch.rows, batch.shifts = rows, self.rng.integers(-reach, reach + 1, (2, len(rows)))
        if reach:
            batch.images[0] = self._pixels.take(self.sources(batch.shifts) + rows * self._pixels.shape[1])
        else:
            batch.images.reshape(-1, len(rows))[...] = self._pixels[rows].T
        batch.aim(self.data.train.labels[rows])
        return batch

    def _passes(self, inputs: Array) -> Iterator[tuple[Batch, slice, int]]:
        """The rows sent forward a few at a time, in working space of their own."""
        batch, size = self._answering, len(self._answering.rows)
        for start in range(0, len(inputs), size):
            rows = inputs[start : start + size]
            batch.images.reshape(-1, size)[:, : len(rows)] = rows.T
            with np.errstate(over="ignore"):
                for layer in batch.layers:
                    layer.forward()
            yield batch, slice(start, start + size), len(rows)

    def predict(self, inputs: Array) -> Array:
        parts = [batch.answers()[:count] for batch, _, count in self._passes(inputs)]
        return np.concatenate([np.zeros((0, len(self.data.classes)), self.weights.dtype), *parts])

    def score(self, rows: Rows) -> dict[str, float]:
        error, right = 0.0, 0
        for batch, part, count in self._passes(rows.inputs):
            batch.aim(np.resize(rows.labels[part], len(batch.rows)))
            error += batch.errors()[:count].sum()
            right += int(np.count_nonzero(batch.answers()[:count].argmax(1) == rows.labels[part]))
        return {"loss": error / len(rows), "accuracy": right / len(rows)}
