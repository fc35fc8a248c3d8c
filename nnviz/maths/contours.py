"""Grids of cells, and where a field on one crosses a level."""

from collections.abc import Sequence

import numpy as np

from nnviz.core.arrays import Array

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])  # round a cell, as (x, y)


def centres(span: tuple[float, float], side: int) -> Array:
    """Return the centres of `side` equal cells across a span."""
    return span[0] + (span[1] - span[0]) * (np.arange(side) + 0.5) / side


def contours(values: Array, x: Array, y: Array, levels: Array | Sequence[float]) -> Array:
    """Return where values[y][x] crosses each level, by marching squares, as the ends of one segment after another."""
    heights = values - np.reshape(levels, (-1, 1, 1))
    above = (heights > 0).astype(np.int8)
    level, *cells = np.nonzero((above[:, :-1, :-1] + above[:, :-1, 1:] + above[:, 1:, :-1] + above[:, 1:, 1:]) % 4)
    rows, columns = cells[0][:, None] + _CORNERS[:, 1], cells[1][:, None] + _CORNERS[:, 0]
    heights, corners = heights[level[:, None], rows, columns], np.stack([x[columns], y[rows]], -1)
    # A cell is crossed on two sides or four, so its crossings pair up in order.
    cell, side = np.nonzero((heights[:, :-1] > 0) != (heights[:, 1:] > 0))
    share = heights[cell, side] / (heights[cell, side] - heights[cell, side + 1])
    return corners[cell, side] + share[:, None] * (corners[cell, side + 1] - corners[cell, side])
