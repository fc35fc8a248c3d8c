"""How a racing run shares each frame's time between training and showing."""

from math import inf

FRAME = 1 / 31  # seconds
_BUDGET = 0.33 * FRAME  # what showing a frame may cost on average
_MOST_SKIPPED = 2  # frames in a row that keep the last picture of the network


class Throttle:
    """Gives a task at most one part in `parts` of the time, and at least `pause` seconds between its turns."""

    def __init__(self, parts: float, pause: float = 0.0) -> None:
        self._parts, self._pause, self._next = parts, pause, -inf

    def due(self, now: float) -> bool:
        return now >= self._next

    def spent(self, now: float, seconds: float) -> None:
        self._next = now + max(self._parts * seconds, self._pause)


class FrameSkipper:
    """Leaves a costly network undrawn for some frames, in which only the counters and the curves move."""

    def __init__(self) -> None:
        self._skipped, self._overspent, self._planned = 0, 0.0, False
        self._cost = {False: 0.0, True: 0.0}  # of a frame, by whether it is skipped

    def plan(self, spent: float) -> float:
        """Decide on the next frame from the seconds that the last one cost, and return a guess at its cost."""
        self._cost[self._skipped > 0] = spent = min(spent, FRAME)
        self._overspent = min(max(self._overspent + spent - _BUDGET, 0.0), FRAME)
        self._planned = self._overspent > _BUDGET / 2 and self._skipped < _MOST_SKIPPED
        return self._cost[self._planned]

    def skips(self, possible: bool) -> bool:
        """Return whether to skip this frame. It is asked once for each."""
        skipping, self._planned = self._planned and possible, False
        self._skipped = self._skipped + 1 if skipping else 0
        return skipping
