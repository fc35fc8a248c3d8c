"""How a racing run shares each frame's time between training and showing."""

from math import inf

FRAME, QUICK_FRAME = 1 / 31, 1 / 62  # seconds
_CHEAP = 0.42 * QUICK_FRAME  # with the panels' turns, a picture of this cost leaves training half the time
_MEMORY = 8  # frames over which their cost is averaged


class Throttle:
    """Gives a task at most one part in `parts` of the time, and at least `pause` seconds between its turns."""

    def __init__(self, parts: float, pause: float = 0.0) -> None:
        self._parts, self._pause, self._next = parts, pause, -inf

    def due(self, now: float) -> bool:
        return now >= self._next

    def spent(self, now: float, seconds: float) -> None:
        self._next = now + max(self._parts * seconds, self._pause)


class Pacer:
    """Finds how long to train between two frames, from what frames have lately cost to show."""

    def __init__(self) -> None:
        self._cost = self._stage_cost = 0.8 * _CHEAP  # of any frame, and of one that redraws only the stage
        self._frames = 1  # averaged so far, of which that guess is the first

    def shown_in(self, seconds: float, stage_only: bool) -> None:
        seconds = min(seconds, self._cost + FRAME)  # one long stall says little about the frames to come
        self._frames = min(self._frames + 1, _MEMORY)
        self._cost += (seconds - self._cost) / self._frames
        if stage_only:
            self._stage_cost += (seconds - self._stage_cost) / _MEMORY

    @property
    def training_time(self) -> float:
        """What is left of a quick frame, or else of an ordinary one. Pictures too costly for both come less often."""
        if self._stage_cost <= _CHEAP and self._cost <= 0.6 * QUICK_FRAME:
            return QUICK_FRAME - self._cost
        return max(FRAME - self._cost, 2 * self._cost - FRAME)
