"""Convolution and pooling layers, laid out for speed.

Images are maps × height × width × batch. With the batch last, every copy and sum runs over adjacent numbers.
"""

from abc import ABC, abstractmethod
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.core.arrays import Array
from nnviz.legacy import dense
from nnviz.legacy.activations import Activation, Linear


class Window(NamedTuple):
    """The patch of the layer below that one cell reads."""

    height: int
    width: int
    stride: int = 1
    padding: int = 0

    def positions(self, height: int, width: int) -> tuple[int, int]:
        down, across = height + 2 * self.padding - self.height, width + 2 * self.padding - self.width
        return down // self.stride + 1, across // self.stride + 1

    def corner(self, row: int, column: int) -> tuple[int, int]:
        """Where a cell's patch begins; negative in the padding."""
        return row * self.stride - self.padding, column * self.stride - self.padding

    def views(self, padded: Array) -> Array:
        """maps × window height × window width × rows × columns × batch, without copying."""
        patches = sliding_window_view(padded, (self.height, self.width), (1, 2), writeable=True)
        return patches[:, :: self.stride, :: self.stride].transpose(0, 4, 5, 1, 2, 3)

    def each(self, padded: Array) -> list[Array]:
        """For each place in the window, in reading order, what all the cells find there."""
        views = self.views(padded)
        return [views[:, u, v] for u, v in product(range(self.height), range(self.width))]


class Maps(ABC):
    """One layer's working space for batches of one size."""

    net: Array
    outputs: Array
    delta: Array  # −∂E/∂net

    def __init__(self, number: int, inputs: Array, window: Window, activation: Activation) -> None:
        self.number, self.inputs, self.window, self.activation = number, inputs, window, activation

    def _allocate(self, maps: int) -> None:
        shape = (maps, *self.window.positions(*self.inputs.shape[1:3]), self.inputs.shape[-1])
        self.net, self.outputs, self.delta, self.spare = (np.zeros(shape, self.inputs.dtype) for _ in range(4))

    @abstractmethod
    def forward(self) -> None: ...

    @abstractmethod
    def send_back(self, signal: Array) -> None:
        """Fill `signal` with −∂E/∂inputs."""

    def backward(self, above: "Maps") -> None:
        above.send_back(self.delta)
        self.activation.chain(self.outputs, self.delta, self.spare)

    def gather(self) -> None:  # noqa: B027
        """−∂E/∂weights, summed over the positions and the batch. Some layers have no weights."""


class Convolution(Maps):
    """A dense layer that takes every patch as a sample. With one patch, the whole input, it is just that layer.

    `connected` is 0 where `matrix` holds a weight that does not exist.
    """

    def __init__(
        self,
        number: int,
        inputs: Array,
        window: Window,
        activation: Activation,
        matrix: Array,
        direction: Array,
        connected: Array | None = None,
    ) -> None:
        super().__init__(number, inputs, window, activation)
        maps, height, width, batch = inputs.shape
        edge, dtype = window.padding, inputs.dtype
        self._inside = np.s_[:, edge : edge + height, edge : edge + width]
        self._padded = np.zeros((maps, height + 2 * edge, width + 2 * edge, batch), dtype) if edge else inputs
        self._views = window.views(self._padded)
        columns = np.zeros((matrix.shape[1], np.prod(self._views.shape[3:])), dtype)  # free until it is first used
        columns[-1] = 1
        self.patches = columns[:-1].reshape(self._views.shape)
        self._matrix, self._connected = matrix, connected
        self.units = dense.Layer(number, matrix if connected is None else matrix.copy(), direction, activation, columns)
        self.net, self.outputs, self.delta, self.spare = (
            flat.reshape(len(matrix), *self._views.shape[3:])
            for flat in (self.units.net, self.units.outputs, self.units.delta, self.units.spare)
        )
        self._shares, self._sums = np.zeros(self.patches.shape, dtype), np.zeros(self._padded.shape, dtype)
        self._overlaps = [] if window[:2] == (height, width) and not edge else self._pairs()

    def _pairs(self) -> list[tuple[Array, Array]]:
        shares = (self._shares[:, u, v] for u, v in np.ndindex(self.window[:2]))
        return list(zip(self.window.each(self._sums), shares, strict=True))

    def forward(self) -> None:
        if self.window.padding:
            self._padded[self._inside] = self.inputs
        if self._connected is not None:
            np.multiply(self._matrix, self._connected, self.units.matrix)
        self.patches[...] = self._views
        self.units.forward()

    def send_back(self, signal: Array) -> None:
        weights = self.units.matrix[:, :-1]
        shares = self._shares if self._overlaps else signal
        np.matmul(weights.T, self.units.delta, shares.reshape(weights.shape[1], -1))
        if self._overlaps:
            self._sums.fill(0)
            for total, share in self._overlaps:
                np.add(total, share, total)
            signal[...] = self._sums[self._inside]

    def gather(self) -> None:
        self.units.gather()
        if self._connected is not None:
            self.units.direction *= self._connected


class Pooling(Maps):
    """Windows that do not overlap. A last row or column that fills no window is left out."""

    def __init__(self, number: int, inputs: Array, window: Window, activation: Activation | None = None) -> None:
        super().__init__(number, inputs, window, activation or Linear())
        self._allocate(len(inputs))
        if activation is None:
            self.net = self.outputs
        self._places = window.each(inputs)
        self._receivers: tuple[Array | None, list[Array]] = None, []

    def _reduce(self, operation: np.ufunc, out: Array) -> None:
        operation(self._places[0], self._places[1], out=out)
        for place in self._places[2:]:
            operation(out, place, out=out)

    def _places_in(self, signal: Array) -> list[Array]:
        if self._receivers[0] is not signal:
            self._receivers = signal, self.window.each(signal)
        if signal.size != self.delta.size * len(self._places):
            signal.fill(0)
        return self._receivers[1]

    def _spread(self, factor: Array | float, signal: Array) -> None:
        np.multiply(self.delta, factor, self.spare)
        for place in self._places_in(signal):
            place[...] = self.spare


class MaxPooling(Pooling):
    def __init__(self, number: int, inputs: Array, window: Window) -> None:
        super().__init__(number, inputs, window)
        # Side by side, the rivals are compared faster than where they lie.
        self._views = window.views(inputs).transpose(1, 2, 0, 3, 4, 5)
        self._rivals = np.zeros(self._views.shape, inputs.dtype)
        self._places = list(self._rivals.reshape(-1, *self.outputs.shape))
        self._share, self._won = np.zeros_like(self.delta), np.zeros(self.delta.shape, bool)

    def forward(self) -> None:
        self._rivals[...] = self._views
        self._reduce(np.maximum, self.outputs)

    def send_back(self, signal: Array) -> None:
        """All to the largest input; of equals, to the first."""
        *receivers, last = self._places_in(signal)
        left = self.delta
        for rival, receiver in zip(self._places, receivers, strict=False):
            receiver[...] = np.multiply(left, np.equal(rival, self.outputs, self._won), self._share)
            left = np.subtract(left, self._share, self.spare)
        last[...] = left


class MeanPooling(Pooling):
    def forward(self) -> None:
        self._reduce(np.add, self.outputs)
        self.outputs /= len(self._places)

    def send_back(self, signal: Array) -> None:
        self._spread(1 / len(self._places), signal)


class Subsampling(Pooling):
    """LeNet's pooling: the window's sum, times its map's one weight, plus a bias, through the activation."""

    def __init__(
        self, number: int, inputs: Array, window: Window, activation: Activation, matrix: Array, direction: Array
    ) -> None:
        super().__init__(number, inputs, window, activation)
        self._weight, self._bias = matrix.T[..., None, None, None]
        self._direction, self.sums = direction, np.zeros_like(self.net)

    def forward(self) -> None:
        self._reduce(np.add, self.sums)
        np.add(np.multiply(self.sums, self._weight, self.net), self._bias, self.net)
        self.activation.value(self.net, self.outputs)

    def send_back(self, signal: Array) -> None:
        self._spread(self._weight, signal)

    def gather(self) -> None:
        delta = self.delta.reshape(len(self.delta), -1)
        self._direction[:, 0] = np.vecdot(delta, self.sums.reshape(delta.shape))
        self._direction[:, 1] = delta.sum(1)


class Radial(Maps):
    """Each unit gives the squared distance from its inputs to a fixed code."""

    def __init__(self, number: int, inputs: Array, window: Window, codes: Array) -> None:
        super().__init__(number, inputs, window, Linear())
        self._allocate(len(codes))
        self.net, self.codes = self.outputs, codes
        self._offsets = np.zeros((*codes.shape, inputs.shape[-1]), inputs.dtype)

    def forward(self) -> None:
        np.subtract(self.inputs.reshape(self._offsets.shape[1:]), self.codes[..., None], self._offsets)
        np.einsum("ijb,ijb->ib", self._offsets, self._offsets, out=self.outputs[:, 0, 0])

    def send_back(self, signal: Array) -> None:
        signal[...] = 2 * np.einsum("ib,ijb->jb", self.delta[:, 0, 0], self._offsets).reshape(signal.shape)
