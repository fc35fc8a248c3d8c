"""The numerical work behind the two stages: distances, first centres, gaps between centres, and least squares."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.distances import squared_lengths


def squared_distances(centres: Array, rows: Array) -> Array:
    """Return ‖x − c‖², centres × rows."""
    middle = centres.mean(0)  # far from the origin, the terms would cancel
    c, x = centres - middle, rows - middle
    lengths = squared_lengths(c)[:, None] + squared_lengths(x)
    squared = lengths - (2 * c) @ x.T
    # They still cancel where a row lies on a centre, or nearly.
    close = squared <= 1e-6 * lengths
    for centre in np.flatnonzero(close.any(1)):
        squared[centre, close[centre]] = squared_lengths(rows[close[centre]] - centres[centre])
    return squared


def sample_rows(rows: Array, count: int, rng: np.random.Generator, apart: bool) -> Array:
    """Return the places of `count` rows, all different while any are left. `apart` favours far rows, as k-means++."""
    chosen = [int(rng.integers(len(rows)))]
    gaps = np.full(len(rows), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, squared_distances(rows[chosen[-1:]], rows)[0])
        odds = gaps if apart else gaps > 0
        if not odds.any():
            odds = np.ones(len(rows))
        chosen.append(int(rng.choice(len(rows), p=odds / odds.sum())))
    return np.array(chosen)


def neighbour_gaps(centres: Array, variance: float) -> tuple[Array, Array]:
    """Return the squared distances between centres, and each one's mean of its two least.

    Centres on the same spot are no neighbours: their distance is infinite. A centre with none gets `variance`.
    """
    squared = squared_distances(centres, centres)
    squared[squared <= 1e-20 * variance] = np.inf
    nearest = np.sort(squared, axis=1)[:, :2]
    found = np.isfinite(nearest)
    return squared, np.where(found.any(1), nearest.sum(1, where=found) / np.maximum(found.sum(1), 1), variance)


def least_squares(w: Array, signals: Array, y: Array, ridge: Array, free: Array) -> Array:
    """Return `w` with its `free` entries chosen to minimise ‖y − w @ signals‖² + Σ ridge × w²."""
    solved = w.copy()
    for pattern in {row.tobytes(): row for row in free}.values():
        units = np.flatnonzero((free == pattern).all(1))
        left = y[units] - (w[units] * ~pattern) @ signals
        design = np.vstack([signals[pattern].T, np.diag(np.sqrt(ridge[pattern]))])
        wanted = np.vstack([left.T, np.zeros((pattern.sum(), len(units)))])
        # Directions weaker than this would get weights so large that their sum loses its digits.
        solved[np.ix_(units, pattern)] = np.linalg.lstsq(design, wanted, rcond=1e-10)[0].T
    return solved
