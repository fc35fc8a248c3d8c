"""The borders between Voronoi cells in the unit square."""

import numpy as np

from nnviz.core.arrays import Array

_SIDES = np.array([[1.0, 0, 0], [-1, 0, 1], [0, 1, 0], [0, -1, 1]])  # each is ≥ 0 at (x, y, 1) inside the square


def borders(slopes: Array, heights: Array) -> Array:
    """Return the segments, as pairs of ends, where the lowest of the planes `slopes · (x, y) + heights` changes."""
    planes = np.unique(np.column_stack([slopes, heights]), axis=0)
    one, other = np.triu_indices(len(planes), 1)
    crossing = (planes[one, :2] != planes[other, :2]).any(1)
    one, other = one[crossing], other[crossing]
    gap = planes[one] - planes[other]
    gap /= np.hypot(gap[:, 0], gap[:, 1])[:, None]
    foot, along = -gap[:, :2] * gap[:, 2:], gap[:, 1::-1] * (1, -1)

    # Each other plane, and each side of the square, cuts off one end of the line on which the pair are level.
    limits = np.concatenate([planes - planes[one, None], np.broadcast_to(_SIDES, (len(one), 4, 3))], axis=1)
    limits[np.arange(len(one)), other] = 0
    room = np.einsum("pkd,pd->pk", limits[..., :2], foot) + limits[..., 2]
    gain = np.einsum("pkd,pd->pk", limits[..., :2], along)
    cuts = -room / np.where(gain == 0, 1, gain)
    ends = np.column_stack([cuts.max(1, where=gain > 0, initial=-2), cuts.min(1, where=gain < 0, initial=2)])
    seen = (ends[:, 0] < ends[:, 1]) & ~((gain == 0) & (room < 0)).any(1)
    return (foot[seen, None] + ends[seen, :, None] * along[seen, None]).reshape(-1, 2)
