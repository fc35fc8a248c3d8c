"""Gaussian units: their distances from rows, and where and how wide to make them."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.distances import squared_lengths


def squared_distances(centres: Array, rows: Array) -> Array:
    """Centres × rows, by one matrix product."""
    middle = centres.mean(0)  # far from the origin, the terms would cancel
    own, others = centres - middle, rows - middle
    lengths = squared_lengths(own)[:, None] + squared_lengths(others)
    squared = lengths - (2 * own) @ others.T
    # They still cancel where a row lies on a centre, or nearly.
    close = squared <= 1e-6 * lengths
    for centre in np.flatnonzero(close.any(1)):
        squared[centre, close[centre]] = squared_lengths(rows[close[centre]] - centres[centre])
    return squared


def sample_rows(rows: Array, count: int, rng: np.random.Generator, apart: bool) -> Array:
    """The places of `count` rows, all different while any are left. `apart` favours far rows, as k-means++ does."""
    chosen = [int(rng.integers(len(rows)))]
    gaps = np.full(len(rows), np.inf)
    while len(chosen) < count:
        np.minimum(gaps, squared_distances(rows[chosen[-1:]], rows)[0], out=gaps)
        odds = (gaps if apart else gaps > 0) if gaps.any() else np.ones(len(rows))
        chosen.append(int(rng.choice(len(rows), p=odds / odds.sum())))
    return np.array(chosen)


def neighbour_gaps(centres: Array, alone: float) -> Array:
    """Each centre's mean squared distance to the two nearest that lie elsewhere, or `alone` if none does."""
    squared = squared_distances(centres, centres)
    nearest = np.sort(np.where(squared > 1e-20 * alone, squared, np.inf), axis=1)[:, :2]
    found = np.isfinite(nearest)
    return np.where(found.any(1), nearest.sum(1, where=found) / np.maximum(found.sum(1), 1), alone)
