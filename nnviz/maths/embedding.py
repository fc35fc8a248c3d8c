"""Tables of vectors: changing a few rows, finding the nearest, and laying them on a plane."""

import numpy as np

from nnviz.core.arrays import Array


def add_rows(table: Array, rows: Array, changes: Array) -> None:
    """Do table[rows] += changes, where a row may come more than once.

    `add.at` is quick only along one axis, and takes as long over a complex number as over a real one.
    """
    if table.shape[1] % 2 == 0:
        paired = np.result_type(table.dtype, np.complex64)
        table, changes = table.view(paired), changes.view(paired)
    width = table.shape[1]
    places = (rows * width).repeat(width).reshape(-1, width)
    places += np.arange(width)
    np.add.at(table.reshape(-1), places.reshape(-1), changes.reshape(-1))


def unit_rows(vectors: Array) -> Array:
    """Return each vector at length 1. A zero vector stays zero."""
    vectors = vectors.astype(float)
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-300)[..., None]


def nearest(units: Array, query: Array, without: Array, count: int) -> tuple[Array, Array]:
    """Return the rows of `units` at the least angle to `query`, leaving some out, and their cosines."""
    cosines = units @ unit_rows(query)
    cosines[without] = -np.inf
    best = np.argpartition(-cosines, min(count, len(cosines) - 1))[:count]
    best = best[np.argsort(-cosines[best], kind="stable")]
    best = best[np.isfinite(cosines[best])]
    return best, cosines[best]


def steady_plane(rows: Array) -> Array:
    """Return the rows on a plane near that of their first two principal components.

    Exact components flip and swap as the rows move. A few rounds of subspace iteration from a fixed
    start, made orthonormal by the polar factor, change only as fast as the rows do.
    """
    centred = rows - rows.mean(0)
    angles = np.arange(len(rows)) * 2.399963  # the golden angle: spread evenly, however many there are
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    for _ in range(8):
        left, _, right = np.linalg.svd(centred.T @ places, full_matrices=False)
        places = centred @ (left @ right)
    return places
