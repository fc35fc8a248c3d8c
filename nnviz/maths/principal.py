"""Principal components."""

from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase

_DECOMPOSED = Limit(2000, Phrase("inputs for exact PCA on this many rows"))


class Principal(NamedTuple):
    mean: Array
    axes: Array  # one unit vector a row, the widest first; its largest entry is positive
    variances: Array


def principal(rows: Array, count: int) -> Principal:
    """Return up to `count` components, found from the smaller of the two Gram matrices."""
    mean = rows.mean(0)
    centred = rows - mean
    wide = centred.shape[1] > len(centred)
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    axes = np.linalg.qr(centred.T @ vectors)[0].T if wide else vectors.T
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(1)]
    return Principal(mean, axes * np.sign(largest)[:, None], np.maximum(values, 0) / len(rows))


def alignment(weights: Array, axes: Array) -> Array:
    """Return |cos| of the angle between each weight vector and its axis, or 0 for a vector of no length."""
    lengths = np.linalg.norm(weights, axis=1)
    return np.minimum(np.abs((weights * axes).sum(1)) / np.where(lengths > 0, lengths, 1), 1)


def axes_about_origin(rows: Array, count: int) -> Principal:
    """Return the axes of rows that are not centred: the eigenvectors of the mean of x xᵀ."""
    return exact_axes(np.concatenate([rows, -rows]), count)


def exact_axes(rows: Array, count: int) -> Principal:
    """Return the principal axes, or refuse data so large that finding them would take too long."""
    _DECOMPOSED.check(min(rows.shape))
    return principal(rows, count)
