"""How long a run had trained by each of its steps."""

from itertools import chain

import numpy as np

from nnviz.core.arrays import Array

_FINEST = 0.005  # of the time so far, between two readings


class Clock:
    """Seconds of training. Pauses, drawing and steps that are taken again do not count."""

    def __init__(self, readings: Array | None = None) -> None:
        """Start from rows of (step, seconds). With no rows the past was not timed, and the clock stays empty."""
        self._readings: list[list[float]] = [[0, 0]] if readings is None else readings.tolist()

    def add(self, start: int, end: int, seconds: float) -> None:
        """Count the time that the steps from `start` to `end` took."""
        readings = self._readings
        if not readings or end <= max(readings[-1][0], start):
            return
        last, total = readings[-1]
        if len(readings) > 1 and total - readings[-2][1] < _FINEST * total:
            readings.pop()
        readings.append([end, total + seconds * (end - max(start, last)) / (end - start)])

    def drop_after(self, step: int) -> None:
        if self._readings and self._readings[-1][0] > step:
            seconds = float(np.interp(step, *self.readings().T))
            self._readings = [*(reading for reading in self._readings if reading[0] < step), [step, seconds]]

    def between(self, start: int, end: int) -> float:
        """Return the seconds that these steps took, or 0 if they were not timed."""
        return float(np.ptp(np.interp([start, end], *self.readings().T))) if self._readings else 0.0

    def readings(self) -> Array:
        """Return rows of (step, seconds)."""
        return np.fromiter(chain.from_iterable(self._readings), float).reshape(-1, 2)
