"""Choosing the rows to hold out."""

import numpy as np

from nnviz.core.arrays import Array

FEWEST_TO_SPLIT = 50


def later(count: int, fraction: float) -> Array:
    """The held-out rows of something in time order: its end. Training keeps a row."""
    return np.arange(max(count - round(count * fraction), 1), count)


def split(labels: Array, fraction: float, rng: np.random.Generator) -> Array:
    """The held-out rows, in table order. Every class gives its share, and keeps a row."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    share = counts * fraction
    held = np.floor(share + 1e-9).astype(int)
    # The rows lost to rounding go to the classes that lost most.
    spare = np.flatnonzero(held < counts - 1)
    short = max(round(len(labels) * fraction) - held.sum(), 0)
    held[spare[np.argsort((held - share)[spare], kind="stable")[:short]]] += 1
    held = np.minimum(held, counts - 1)

    order = rng.permutation(len(labels))
    order = order[np.argsort(classes[order], kind="stable")]
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    out = rank < np.repeat(held, counts)
    return np.sort(order[out])
