"""Distances from rows to prototypes, and which prototype wins each row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.batches import chunks

_BLOCK = 65_536  # distances held at once: they stay in the processor's cache, and memory stays flat


def squared_lengths(vectors: Array) -> Array:
    """Return the squared length of each row."""
    return np.einsum("ij,ij->i", vectors, vectors)


class Nearest(NamedTuple):
    """Holds the two nearest prototypes of each row. Ties go to the lower number."""

    winners: Array
    runners_up: Array  # the winner again, where there is only one prototype
    squared: Array  # the squared distance to the winner


def _best_two(scores: Array) -> tuple[Array, Array, Array]:
    """Return the places of each row's two lowest scores, and the gap between them. The scores are overwritten."""
    rows, first = np.arange(len(scores)), scores.argmin(1)
    lowest = scores[rows, first]
    scores[rows, first] = np.inf
    second = scores.argmin(1)
    return first, second, scores[rows, second] - lowest


def _ranking(rows: Array, prototypes: Array) -> tuple[Callable[[slice], Array], Array]:
    """Return a function that gives |w|² − 2 x·w for a block of rows, and |w|² itself."""
    if len(rows) < rows.shape[1]:  # so few rows do not repay a copy of the prototypes
        lengths = squared_lengths(prototypes)
        return lambda block: -2 * rows[block] @ prototypes.T + lengths, lengths
    centre = prototypes.mean(0)  # far from the origin the two terms cancel, and every call would be close
    centred = prototypes - centre
    lengths = squared_lengths(centred)
    factors = np.vstack([-2 * centred.T, lengths])
    extended = np.ones((len(rows), len(factors)))
    np.subtract(rows, centre, out=extended[:, :-1])
    return lambda block: extended[block] @ factors, lengths


def nearest(rows: Array, prototypes: Array) -> Nearest:
    """Find the nearest prototypes by one matrix product, and settle close calls by true distances."""
    scores, lengths = _ranking(rows, prototypes)
    winners, runners_up, gaps = np.empty(len(rows), int), np.empty(len(rows), int), np.empty(len(rows))
    for block in chunks(len(rows), max(_BLOCK // len(prototypes), min(rows.shape[1], 256))):
        winners[block], runners_up[block], gaps[block] = _best_two(scores(block))

    by_row = np.ascontiguousarray(prototypes) if len(rows) > len(prototypes) else prototypes
    squared = squared_lengths(rows - by_row[winners])
    for row in np.flatnonzero(gaps <= 1e-13 * (lengths.max() + squared)):
        exact = squared_lengths(rows[row] - prototypes)
        squared[row] = exact.min()
        (winners[row],), (runners_up[row],), _ = _best_two(exact[None])
    return Nearest(winners, runners_up, squared)


class NearestCache:
    """Calls `nearest`, unless the rows and the prototypes are those of the last call.

    The rows are known by identity, so they must never be written to.
    """

    def __init__(self) -> None:
        self._last: tuple[Array, Array, Nearest] | None = None

    def __call__(self, rows: Array, prototypes: Array) -> Nearest:
        if self._last is None or self._last[0] is not rows or not np.array_equal(self._last[1], prototypes):
            self._last = rows, prototypes.copy("K"), nearest(rows, prototypes)
        return self._last[2]


def totals_won(rows: Array, winners: Array, count: int) -> Array:
    """Return the sum of the rows that each of `count` prototypes won and, in a last column, their number."""
    width = rows.shape[1]
    places = winners[:, None] * width + np.arange(width)
    sums = np.bincount(places.ravel(), rows.ravel(), count * width).reshape(count, width)
    return np.column_stack([sums, np.bincount(winners, minlength=count)])


def commonest_labels(winners: Array, labels: Array, count: int) -> Array:
    """Return the class that each prototype wins most often, or −1 if it wins no labelled row."""
    known, classes = labels >= 0, labels.max(initial=0) + 1
    pairs, votes = np.unique(winners[known] * classes + labels[known], return_counts=True)
    units, ranked = np.divmod(pairs[np.argsort(-votes, kind="stable")], classes)
    voters, first = np.unique(units, return_index=True)
    commonest = np.full(count, -1)
    commonest[voters] = ranked[first]
    return commonest
