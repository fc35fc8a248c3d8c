"""Where a field on a grid crosses a level."""

import numpy as np

from nnviz.core.arrays import Array

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])  # round a cell, as (x, y)


def contour(values: Array, level: float) -> Array:
    """Pairs of segment ends, by marching squares, as (x, y) in cells of values[y][x]."""
    above = (values > level).astype(np.int8)
    count = above[:-1, :-1] + above[:-1, 1:] + above[1:, :-1] + above[1:, 1:]
    corners = np.argwhere(count % 4)[:, None, ::-1] + _CORNERS
    heights = values[corners[..., 1], corners[..., 0]] - level
    # A cell is crossed on two sides or four, so its crossings pair up in order.
    cell, side = np.nonzero((heights[:, :-1] > 0) != (heights[:, 1:] > 0))
    share = heights[cell, side] / (heights[cell, side] - heights[cell, side + 1])
    return corners[cell, side] + share[:, None] * (corners[cell, side + 1] - corners[cell, side])
