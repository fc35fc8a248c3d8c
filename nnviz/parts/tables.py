"""What the networks' suggested settings share: batch sizes, numbers of epochs and stable rates."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure

_POWER_STEPS = 10


def is_own_table(data: Dataset) -> bool:
    """Return whether the rows are a user's table that is too long to work by hand."""
    typed = data.exact and not data.shuffle  # a pasted table is saved in an experiment as typed rows, but shuffled
    if data.name or typed or data.image or data.worked:
        return False
    return len(data.train) + len(data.test) > (40 if data.classes else 20)


def even_batch(rows: int, most: int) -> int:
    """Return the largest batch size that leaves the last batch over half full. A short one would jolt the weights."""
    return next(size for size in range(min(most, rows), 0, -1) if not 0 < rows % size <= size / 2)


def epochs_for(updates: int, rows: int, batch: int = 1, least: int = 2, most: int = 200) -> int:
    """Return a round number of epochs that makes about this many updates."""
    return int(one_figure(min(max(updates * batch / rows, least), most)))


def curvature(inputs: Array, batch: int) -> float:
    """Return about how steeply a linear unit's error curves on the worst batch. Rates below its inverse are stable.

    It is the largest eigenvalue of the mean of x xᵀ, plus the longest row's share of a batch, plus 1 for the bias.
    """
    lengths = np.vecdot(inputs, inputs)
    longest = float(lengths.max())
    if not 0 < longest < 1e100:
        return min(longest, 1e100) + 1
    direction = np.random.default_rng(0).normal(size=inputs.shape[1])
    for _ in range(_POWER_STEPS):
        direction = inputs @ (direction / np.linalg.norm(direction)) @ inputs / len(inputs)
    return float(np.linalg.norm(direction)) + longest / batch + 1
