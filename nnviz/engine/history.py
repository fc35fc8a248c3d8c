"""The curves of a run. Points thin out as it grows, so measuring costs less and less."""

from array import array
from bisect import bisect_right
from collections.abc import Mapping

import numpy as np

from nnviz.core.arrays import Array

Curves = Mapping[str, Array]  # metric → rows of (step, value)


def next_point(step: int, every: int) -> int:
    """Return the next step at which to measure: each of the first 128 multiples of `every`, then 64 to a doubling."""
    count = step // every
    # An odd stride, so that a swing from one epoch to the next still shows.
    stride = (1 << max(count.bit_length() - 7, 0)) | 1
    point = (count // stride + 1) * stride
    return min(point, 1 << count.bit_length()) * every


class History:
    """The measured points of each metric."""

    def __init__(self, curves: Curves | None = None) -> None:
        self._series = {key: (array("d", c[:, 0]), array("d", c[:, 1])) for key, c in (curves or {}).items()}

    @property
    def last(self) -> int:
        """The step of the latest point, or −1 if there is none."""
        return max((int(steps[-1]) for steps, _ in self._series.values() if steps), default=-1)

    def add(self, step: int, metrics: Mapping[str, float]) -> None:
        for key, value in metrics.items():
            steps, values = self._series.setdefault(key, (array("d"), array("d")))
            steps.append(step)
            values.append(value)

    def drop_after(self, step: int) -> None:
        for steps, values in self._series.values():
            keep = bisect_right(steps, step)
            del steps[keep:], values[keep:]

    def curves(self) -> dict[str, Array]:
        """Return rows of (step, value) for each metric."""
        return {key: np.array(series).T for key, series in self._series.items() if series[0]}
