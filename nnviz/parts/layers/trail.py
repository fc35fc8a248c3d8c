"""The path that the weights have taken, in bounded space."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory

MOST_FOLLOWED = 256  # weights; of a larger network, the last in its vector


class Trail:
    """Every early step, when the weights move fast, and ever fewer of the later ones."""

    memory: Memory = {"trail_points": "points", "trail_count": "count", "trail_due": "due", "trail_spacing": "spacing"}

    def __init__(self, size: int) -> None:
        followed = min(size, MOST_FOLLOWED)
        self.first = size - followed
        self.points = np.zeros((128 if followed <= 32 else 32, followed), np.float32)
        self.count = 0
        self.due = 0  # the next step to be marked
        self.spacing = 4 / len(self.points)  # between marks, as a share of the steps so far

    def mark(self, step: int, weights: Array) -> None:
        if self.count == len(self.points):
            early = self.count // 4
            later = self.points[early::2].copy()
            self.count = early + len(later)
            self.points[early : self.count] = later
            self.spacing *= 2
        self.points[self.count] = weights[self.first :]
        self.count += 1
        # An odd stride, so that a swing from one step to the next still shows.
        self.due = step + (int(step * self.spacing) | 1)

    def is_consistent(self) -> bool:
        return self.count <= len(self.points) and 0 < self.spacing < 2**20

    def of(self, places: list[int]) -> Array:
        """Return a row for each mark, or none if one of these weights is not followed."""
        if min(places) < self.first:
            return np.empty((0, len(places)))
        return self.points[: self.count, np.subtract(places, self.first)].astype(float)
