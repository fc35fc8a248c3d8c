"""Backpropagation through layers whose cells share their weights.

A layer's arrays have a row for each map, and a column for each position in each image.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Self

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Phase
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import Activation, BipolarSigmoid, Linear, ReLU, Sigmoid, Softmax, Tanh, with_slope
from nnviz.maths.caching import RowsCache
from nnviz.maths.initialisers import glorot
from nnviz.maths.losses import cross_entropy
from nnviz.models.cnn import lenet
from nnviz.models.cnn.convolution import first_largest
from nnviz.models.cnn.layers import Layer, image_shape, matrices, named, specs_of, stacked
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Update
from nnviz.parts.forward_only import is_forward_only
from nnviz.parts.layers.blocks import Drop, dropout, kept_units

ACTIVATIONS: dict[str, type[Activation]] = {
    "relu": ReLU,
    "tanh": Tanh,
    "sigmoid": Sigmoid,
    "bipolar-sigmoid": BipolarSigmoid,
    "scaled-tanh": lenet.ScaledTanh,
    "linear": Linear,
}
_FEWEST_ANSWERED, _MOST_ANSWERED = 8, 32  # large images at once; more would overflow the processor's cache
_CACHED_VALUES = 1_000_000  # of small images, as many are answered at once as need this many numbers
_FEW_IMAGES, _FEW_PIXELS = 20, 49
MOST_HALVINGS = 5  # so that a run that is taken further still learns
_CURVE_CONNECTIONS = 45_000_000  # followed for one point of a curve


@dataclass(slots=True)
class Sample(Phase):
    rows: Array
    shifts: Array  # down and across, for each image
    images: Array
    y: Array


@dataclass(slots=True)
class Forward(Phase):
    layer: int
    patches: Array  # maps below × places in the window × columns
    net: Array
    outputs: Array


@dataclass(slots=True)
class Sizes(Phase):
    """Ends a step that only goes forward."""


@dataclass(slots=True)
class Error(Phase):
    top: Forward
    y: Array
    delta: Array  # −∂E/∂net


@dataclass(slots=True)
class Backward(Phase):
    layer: int
    delta: Array


@dataclass(slots=True)
class Gather(Phase):
    descent: Array  # −∂E/∂weights, summed over the positions and the batch


Forwards = dict[int, Forward]  # by layer
Deltas = dict[int, Array]
Masks = dict[int, Array]  # the units that dropout keeps, by layer


class CNN(GradientModel):
    def step(self, number: int) -> Iterator[Phase]:
        rows, shifts, images, y = self.batch(number)
        yield Sample(rows, shifts, images, y)

        found: Forwards = {}
        r = self.masks(len(rows))  # for dropout
        for phase in self.forward(images, r):
            if isinstance(phase, Forward):
                found[phase.layer] = phase
            yield phase
        if self.forward_only:
            yield Sizes()
            return

        top = found[self.depth]
        # Cross-entropy after softmax, or the distance from a code.
        g = {self.depth: -y if self.radial else y - top.outputs}
        yield Error(top, y, g[self.depth])

        yield from self.backward(found, g, r)
        yield from self.sum_gradients(found, g)

        self.halve_rate_when_due(number)
        if self.plain:
            change = self.rate(len(rows)) * self.descent
        else:
            change = self.optimise(self.descent, len(rows))
        self.weights += change
        yield Update(self.descent, change)
        if self.reviews:
            yield from self.review(number)

    def forward(self, a: Array, r: Masks) -> Iterator[Forward | Drop]:
        """Send images up through the layers."""
        for k, layer in enumerate(self.layers, 1):
            # Each cell's patch: x[map, place in it, position]
            x = layer.window.patches(a)
            if layer.kind == "max":
                net = x.max(1)
            elif layer.kind == "mean":
                net = x.mean(1)
            elif layer.kind == "subsample":
                w, bias = self.weights_of(layer)
                net = w * x.sum(1) + bias
            elif layer.kind == "rbf":
                offsets = columns(x) - self.codes
                net = (offsets**2).sum(1)
            else:  # convolution or dense
                w, bias = self.weights_of(layer)
                net = w @ columns(x)
                net += bias
            a = self.f[k](net)
            yield Forward(k, x, net, a)
            if k in r:
                a = dropout(a, r[k], self.p)
                yield Drop(k, r[k], a)

    def backward(self, found: Forwards, g: Deltas, r: Masks) -> Iterator[Phase]:
        """Find g[k] = −∂E/∂net for each layer below the top."""
        for layer in reversed(self.layers[1:]):
            k, area = layer.number, layer.window.area
            x, net = found[k].patches, found[k].net
            # Each x gets the share g ∂net/∂x of the error.
            if layer.kind == "max":
                won = first_largest(x, net)
                shares = won * g[k][:, None]
            elif layer.kind == "mean":
                shares = (g[k] / area).repeat(area, 0)
            elif layer.kind == "subsample":
                w, _ = self.weights_of(layer)
                shares = (w * g[k]).repeat(area, 0)
            elif layer.kind == "rbf":
                offsets = columns(x) - self.codes
                shares = 2 * (g[k][:, None] * offsets).sum(0)
            else:  # convolution or dense
                w, _ = self.weights_of(layer)
                shares = w.T @ g[k]
            total = layer.window.add_up(shares)
            if k - 1 in r:
                total = dropout(total, r[k - 1], self.p)
            f, a = self.f[k - 1], found[k - 1].outputs
            g[k - 1] = f.slope(a) * total
            yield Backward(k - 1, g[k - 1])

    def sum_gradients(self, found: Forwards, g: Deltas) -> Iterator[Phase]:
        """Sum −∂E/∂w over every position where w was used."""
        for k, dw in self.dw.items():  # views of `descent`
            layer, x = self.layers[k - 1], found[k].patches
            if layer.kind == "subsample":
                dw[:, 0] = np.vecdot(g[k], x.sum(1))
            else:
                dw[:, :-1] = g[k] @ columns(x).T
            dw[:, -1] = g[k].sum(1)  # the bias
            if layer.spec.sparse:
                dw *= layer.connected
        yield Gather(self.descent)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        self.channels, self.labelled = settings["channels"], bool(data.classes)
        self.forward_only = is_forward_only(data, settings)
        self.image = image_shape(data, self.channels)
        super().__init__(replace(data, image=image_shape(data)), settings, rng)
        dtype = dtype_of(settings["precision"])
        self.specs = specs_of(settings["layers"], self.image)
        self.layers = stacked(self.specs, self.image, len(data.classes), self.channels)
        self.depth, self.radial = len(self.layers), self.layers[-1].kind == "rbf"
        self.activation = with_slope(ACTIVATIONS[settings["activation"]](dtype), settings["slope"])
        self.f = {layer.number: self.activation if layer.learns else Linear(dtype) for layer in self.layers}
        if self.radial:
            size = prod(self.layers[-1].source)
            limits.PARAMETERS.check(size * len(data.classes))
            self.codes = lenet.codes(data.classes, size).astype(dtype)[..., None]  # classes × units × 1
        elif self.labelled:
            self.f[self.depth] = Softmax(dtype)
        self.p = 0.0 if self.forward_only else settings["dropout"]
        self.dropping = [layer.number for layer in self.layers if layer.kind == "dense" and self.p]
        if self.p and not self.dropping:
            raise UserError(tr("Dropout acts on dense hidden layers, and this network has none."))
        self.use_batches(settings["batch_size"])
        at_once = max(self.batches.size, _FEWEST_ANSWERED)
        values = sum(layer.working_values for layer in self.layers)
        limits.BATCH_VALUES.check(at_once * values)
        self._chunk = max(min(at_once, _MOST_ANSWERED), _CACHED_VALUES // values)

        weights = np.zeros(sum(prod(layer.matrix_shape) for layer in self.layers), dtype)
        self.descent = np.zeros_like(weights)
        self.w, self.dw = matrices(weights, self.layers), matrices(self.descent, self.layers)
        for k, matrix in self.w.items():
            self._initialise(self.layers[k - 1], matrix)
        self.use_weights(weights, partial(named, layers=self.layers))
        self._pixels = np.ascontiguousarray(data.train.inputs, dtype)
        self._tops = RowsCache[Forward]()
        self.curve_rows = min(max(_CURVE_CONNECTIONS // sum(layer.connections for layer in self.layers), 100), 1000)

    def _initialise(self, layer: Layer, matrix: Array) -> None:
        if layer.pools:
            matrix[:, 0] = 1 / layer.window.area  # the mean
            return
        maps, inputs = len(matrix), matrix.shape[1] - 1
        fed = maps * layer.window.area if layer.slides else maps  # the cells that one input reaches
        glorot(matrix, self.f[layer.number].gain * np.sqrt((inputs + maps) / (inputs + fed)), self.rng)
        matrix *= layer.connected
        # A blank image then leaves no ReLU on its corner. An exercise that gives no bias means 0.
        matrix[:, -1] = 0 if is_exercise(self.data) else 0.01

    # What the rule is given

    def weights_of(self, layer: Layer) -> tuple[Array, Array]:
        """Return a layer's weights and biases, a row for each map."""
        matrix = self.w[layer.number]
        if layer.spec.sparse:
            matrix = matrix * layer.connected
        return matrix[:, :-1], matrix[:, -1:]

    def batch(self, number: int) -> tuple[Array, Array, Array, Array]:
        """Return the step's rows, their shifts, images and targets."""
        rows, reach = self.batches.rows(number, self.rng), self.settings["shift"]
        if reach:
            shifts = self.rng.integers(-reach, reach + 1, (2, len(rows)))
            pixels = self._pixels.take(self.sources(shifts, rows * self._pixels.shape[1]))
        else:
            shifts, pixels = np.zeros((2, len(rows)), int), self._pixels.take(rows, 0).T
        return rows, shifts, self._images(pixels), self._targets(self.data.train.labels[rows])

    def masks(self, count: int) -> Masks:
        return {k: kept_units(self.rng, (self.layers[k - 1].shape[0], count), self.p) for k in self.dropping}

    def _images(self, pixels: Array) -> Array:
        return np.ascontiguousarray(pixels, self.weights.dtype).reshape(self.channels, -1)

    def _targets(self, labels: Array) -> Array:
        return (labels == np.arange(len(self.data.classes))[:, None]).astype(self.weights.dtype)

    def sources(self, shifts: Array, first: Array | int = 0) -> Array:
        """Return the pixel that each place shows, as channels × height × width × images. Edges are repeated.

        Each image's pixels are numbered from its `first`.
        """
        down, across = (
            np.minimum(np.maximum(np.arange(n)[:, None] - shift, 0), n - 1)
            for n, shift in zip(self.image, shifts, strict=True)
        )
        starts = first + np.arange(self.channels)[:, None, None, None] * prod(self.image)
        return starts + down[:, None] * self.image[1] + across

    def errors(self, top: Forward, y: Array) -> Array:
        """Return the error of each image."""
        if self.radial:  # the distance from its class's code
            return (y * top.outputs).sum(0, dtype=float)
        return cross_entropy(self.f[self.depth], top.net, y)

    def halvings(self, number: int) -> int:
        """Return how often the rate has halved by step `number`."""
        span = self.settings["halving"] * self.steps_per_epoch
        return min(number // span, MOST_HALVINGS) if span else 0

    def halve_rate_when_due(self, number: int) -> None:
        """Take this step's rate. The settings keep the first one."""
        given = self.settings
        rate = given["learning_rate"] / 2 ** self.halvings(number)
        if rate != self.all_settings["learning_rate"]:
            self.retune({**given, "learning_rate": rate})
            self.settings = given

    # Answers

    def answer_as(self, other: Self) -> None:
        super().answer_as(other)
        self.dropping = []

    def responses(self, images: Array, r: Masks) -> list[Forward]:
        return [phase for phase in self.forward(images, r) if isinstance(phase, Forward)]

    def passes(self, inputs: Array) -> Iterator[list[Forward]]:
        """Yield every layer's response to these rows, a few rows at a time."""
        for start in range(0, len(inputs), self._chunk):
            with np.errstate(over="ignore"):
                found = self.responses(self._images(inputs[start : start + self._chunk].T), {})
            yield found

    def _answers(self, top: Forward) -> Array:
        """Return images × classes, adding up to 1. The nearest code gets the most."""
        return (Softmax()(-top.outputs) if self.radial else top.outputs).T

    def answer(self, inputs: Array) -> dict[str, Array] | None:
        if self.labelled:
            return None
        names = ("a" + ",".join(str(at + 1) for at in cell) for cell in np.ndindex(self.layers[-1].shape))
        return dict(zip(names, self.predict(inputs).astype(float).T, strict=True))

    def predict(self, inputs: Array) -> Array:
        if not self.labelled:  # the last layer's cells
            cells = prod(self.layers[-1].shape)
            return np.hstack([found[-1].outputs.reshape(cells, -1) for found in self.passes(inputs)]).T
        return self._answers(self._top(inputs)).copy()

    def score(self, rows: Rows) -> dict[str, float]:
        if not self.labelled:
            return {}
        top = self._top(rows.inputs)
        right = int(np.count_nonzero(self._answers(top).argmax(1) == rows.labels))
        return {"loss": self.errors(top, self._targets(rows.labels)).sum() / len(rows), "accuracy": right / len(rows)}

    def _top(self, inputs: Array) -> Forward:
        """Return the output layer's response, without its patches. Several scores ask for that of the same rows."""

        def respond() -> Forward:
            none = np.zeros((len(self.data.classes), 0), self.weights.dtype)
            parts = [(found[-1].net, found[-1].outputs) for found in self.passes(inputs)]
            return Forward(self.depth, none, *map(np.hstack, zip((none, none), *parts, strict=True)))

        for rows in (self.data.train, self.data.test):
            if inputs is rows.inputs:
                return self._tops.get(rows, respond, version=self.weights.tobytes())
        return respond()


def is_exercise(data: Dataset) -> bool:
    """Return whether these are images to be worked by hand: unlabelled, or a few small ones."""
    return not data.classes or (len(data.train) <= _FEW_IMAGES and len(data.features) < _FEW_PIXELS)


def columns(x: Array) -> Array:
    """Return each patch as one column, across all the maps."""
    return x.reshape(-1, x.shape[-1])
