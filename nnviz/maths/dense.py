"""The weights of fully connected layers, as views of one flat vector, so that an update is one addition.

A layer's matrix is units × (inputs + 1). Its last column is the bias: the weight of a dummy input that is always 1.
Saved runs hold the optimiser's state in this order. Leading axes of the vector are separate networks.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from nnviz.core.arrays import Array
from nnviz.core.picks import BIAS, WEIGHTS


def parameter_count(sizes: Sequence[int]) -> int:
    return sum(units * (inputs + 1) for inputs, units in pairwise(sizes))


def matrices(flat: Array, sizes: Sequence[int]) -> dict[int, Array]:
    """Return each layer's matrix, by the layer's number from 1."""
    views, start = {}, 0
    for layer, (inputs, units) in enumerate(pairwise(sizes), 1):
        end = start + units * (inputs + 1)
        views[layer] = flat[..., start:end].reshape(*flat.shape[:-1], units, inputs + 1)
        start = end
    return views


def named(flat: Array, sizes: Sequence[int]) -> dict[str, Array]:
    """Return the parameters as files have them: weights_k[from][to] and bias_k."""
    views: dict[str, Array] = {}
    for layer, matrix in matrices(flat, sizes).items():
        views[WEIGHTS.of(layer)] = matrix[..., :-1].mT
        views[BIAS.of(layer)] = matrix[..., -1]
    return views


def with_dummy(signals: Array) -> Array:
    """Return signals, units × samples, with the dummy input as a last row."""
    extended = np.empty((*signals.shape[:-2], signals.shape[-2] + 1, signals.shape[-1]), signals.dtype)
    extended.fill(1)
    extended[..., :-1, :] = signals
    return extended


def with_ones(rows: Array, dtype: DTypeLike = float) -> Array:
    """Return a row, or rows of a table, with the dummy input as a last column."""
    extended = np.ones((*rows.shape[:-1], rows.shape[-1] + 1), dtype)
    extended[..., :-1] = rows
    return extended
