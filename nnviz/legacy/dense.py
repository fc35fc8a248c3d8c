"""Fully connected layers, laid out for speed.

All weights share one flat vector, so an update is one call. A layer's bias is the last column of its
matrix, met by a row of ones under its inputs. Arrays are units × batch. Any leading axes of the flat
vector are independent networks, which train in the same calls.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from nnviz.core.arrays import Array
from nnviz.legacy.activations import Activation

Product = Callable[[Array, Array, Array], Array]


def parameter_count(sizes: Sequence[int]) -> int:
    return sum(units * (inputs + 1) for inputs, units in pairwise(sizes))


def matrices(flat: Array, sizes: Sequence[int]) -> list[Array]:
    """Views of `flat`: for each layer, units × (inputs + 1)."""
    views, start = [], 0
    for inputs, units in pairwise(sizes):
        end = start + units * (inputs + 1)
        views.append(flat[..., start:end].reshape(*flat.shape[:-1], units, inputs + 1))
        start = end
    return views


def named(flat: Array, sizes: Sequence[int]) -> dict[str, Array]:
    """Views of `flat` as files have them: weights_k[from][to] and bias_k."""
    views = {}
    for number, matrix in enumerate(matrices(flat, sizes), 1):
        views[f"weights_{number}"] = matrix[..., :-1].mT
        views[f"bias_{number}"] = matrix[..., -1]
    return views


def with_ones(rows: Array, dtype: np.dtype) -> Array:
    padded = np.ones((len(rows), rows.shape[1] + 1), dtype)
    padded[:, :-1] = rows
    return padded


def _inner(row: Array, column: Array, out: Array) -> Array:
    """A scattered column would be summed in another order, and round unlike that of a network alone."""
    return np.matmul(row, column.copy(), out)


def _outer(column: Array, row: Array, out: Array) -> Array:
    """For many small outer products, the quickest of NumPy's ways."""
    return np.einsum("...ub,...bi->...ui", column, row, out=out)


class Layer:
    """One layer's working space for batches of one size."""

    def __init__(self, number: int, matrix: Array, direction: Array, activation: Activation, inputs: Array) -> None:
        *runs, units, _ = matrix.shape
        batch = inputs.shape[-1]
        self.number, self.matrix, self.direction, self.activation = number, matrix, direction, activation
        self.inputs = inputs
        # Units lie first in memory, so that every run's outputs are one block, with the ones after it.
        order = (*range(1, len(runs) + 1), 0, -1)
        self.net = np.zeros((units, *runs, batch), matrix.dtype).transpose(order)
        self.padded = np.ones((units + 1, *runs, batch), matrix.dtype).transpose(order)
        self.outputs = self.padded[..., :-1, :]
        self._returned = np.zeros_like(self.padded)
        self.delta = self._returned[..., :-1, :]  # −∂E/∂net
        self.spare = np.zeros_like(self.net)
        self._matrix_t, self._inputs_t = matrix.mT, inputs.mT
        self._product: Product = np.matmul if runs else np.ndarray.dot  # the method skips NumPy's dispatch
        self._forward: Product = self._product
        self._gathering: Product = self._product
        if runs and batch == 1:
            self._forward, self._gathering = (_inner, np.multiply) if units == 1 else (np.matmul, _outer)

    def forward(self) -> None:
        """net = matrix @ inputs, and outputs = f(net)."""
        self.activation.value(self._forward(self.matrix, self.inputs, self.net), self.outputs)

    def backward(self, above: "Layer") -> None:
        """delta = f′(net) × (above.matrix.T @ above.delta)."""
        self._product(above._matrix_t, above.delta, self._returned)
        self.activation.chain(self.outputs, self.delta, self.spare)

    def gather(self) -> None:
        """direction = delta @ inputs.T, which is −∂E/∂w summed over the batch."""
        self._gathering(self.delta, self._inputs_t, self.direction)


def stack(
    flat: Array, direction: Array, sizes: Sequence[int], activations: Sequence[Activation], inputs: Array
) -> list[Layer]:
    """Layers that read `inputs`, which is (features + 1) × batch."""
    layers: list[Layer] = []
    parts = zip(matrices(flat, sizes), matrices(direction, sizes), activations, strict=True)
    for number, (matrix, change, activation) in enumerate(parts, 1):
        layers.append(Layer(number, matrix, change, activation, layers[-1].padded if layers else inputs))
    return layers
