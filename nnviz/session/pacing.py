"""How a racing run shares each frame's time between training and showing."""

from math import inf

FRAME, QUICK_FRAME = 1 / 31, 1 / 62  # seconds
_TRAINING = 1.2  # times as long as showing, which keeps over half of the speed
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
        self._cost = QUICK_FRAME / 3
        self._frames = 1  # averaged so far, of which that guess is the first

    def shown_in(self, seconds: float) -> None:
        seconds = min(seconds, self._cost + FRAME)  # one long stall says little about the frames to come
        self._frames = min(self._frames + 1, _MEMORY)
        self._cost += (seconds - self._cost) / self._frames

    @property
    def training_time(self) -> float:
        """Return the rest of a quick frame, or more where that would cost half of the speed.

        That lengthens a frame no further than to an ordinary one, unless its picture alone takes most of that.
        """
        wanted = max(QUICK_FRAME - self._cost, _TRAINING * self._cost)
        return max(min(wanted, FRAME - self._cost), 2 * self._cost - FRAME)
