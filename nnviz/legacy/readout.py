"""One layer of units over signals that do not learn: its least-squares weights, and how well it answers."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.legacy.dense import Layer
from nnviz.legacy.losses import Loss


def solve(matrix: Array, signals: Array, targets: Array, ridge: Array, free: Array) -> None:
    """Fill the `free` entries of `matrix` to minimise ‖targets − matrix @ signals‖² + Σ ridge × weight²."""
    for pattern in {row.tobytes(): row for row in free}.values():
        units = np.flatnonzero((free == pattern).all(1))
        left = targets[units] - (matrix[units] * ~pattern) @ signals
        design = np.vstack([signals[pattern].T, np.diag(np.sqrt(ridge[pattern]))])
        wanted = np.vstack([left.T, np.zeros((pattern.sum(), len(units)))])
        # Directions weaker than this would get weights so large that their sum loses its digits.
        matrix[np.ix_(units, pattern)] = np.linalg.lstsq(design, wanted, rcond=1e-10)[0].T


def scored(layer: Layer, loss: Loss, targets: Array, data: Dataset, rows: Rows, midpoint: float) -> dict[str, float]:
    """The metrics of a layer that has just answered `rows`."""
    scores = {"loss": float(loss.errors(layer, targets).mean())}
    if data.classes:
        scores["accuracy"] = np.count_nonzero(data.classify(layer.outputs.T, midpoint) == rows.labels) / len(rows)
    return scores
