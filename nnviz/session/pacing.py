"""How a racing run shares each frame's time between training and showing."""

from math import inf

FRAME = 1 / 31  # seconds
_SHOWING = 0.33 * FRAME  # what a frame may cost on average
_MOST_HELD = 2  # frames in a row that keep the last picture of the network


class Ration:
    """For something that gets one part in `parts` of the time at most, and `pause` seconds' rest at least."""

    def __init__(self, parts: float, pause: float = 0.0) -> None:
        self._parts, self._pause, self._next = parts, pause, -inf

    def due(self, now: float) -> bool:
        return now >= self._next

    def spent(self, now: float, seconds: float) -> None:
        self._next = now + max(self._parts * seconds, self._pause)


class Holding:
    """A network that is costly to draw sits out some frames, in which only the counters and the curves move."""

    def __init__(self) -> None:
        self._held, self._overspent, self._planned = 0, 0.0, False
        self._cost = {False: 0.0, True: 0.0}  # of a frame, by whether it holds the picture

    def plan(self, spent: float) -> float:
        """From the seconds that the last frame cost, decides on the next, and guesses what that will cost."""
        self._cost[self._held > 0] = spent = min(spent, FRAME)
        self._overspent = min(max(self._overspent + spent - _SHOWING, 0.0), FRAME)
        self._planned = self._overspent > _SHOWING / 2 and self._held < _MOST_HELD
        return self._cost[self._planned]

    def holds(self, possible: bool) -> bool:
        """Asked once for each frame."""
        holding, self._planned = self._planned and possible, False
        self._held = self._held + 1 if holding else 0
        return holding
