"""Plays a script with no clock, and stops at each moment that is worth a picture."""

from collections.abc import Iterator
from math import inf

import numpy as np

from nnviz.session.moments import Approach, Moment
from nnviz.session.performer import Pauses, Performer

STILLS = 10  # of a stretch of training


class Recorder(Performer):
    """A performer whose moments depend on the script alone, and not on the computer's speed."""

    def next_beat(self) -> Iterator[None]:
        """Play the next beat, and yield at each moment before its end."""
        self.click(1)
        while self._player.task:
            yield
            self._player.take_turn(self._turn)

    def _run_until(self, moment: Moment, seconds: float) -> Pauses:
        """Train up to a moment. The early steps get more stills, since most changes then."""
        playhead, limits = self._player.playhead, list[int]()
        if seconds and not self._hurried:
            scout = Approach(self._copy(), moment)
            while not scout.ended:
                scout.advance(inf, lambda: inf)
            steps = scout.playhead.done - playhead.done
            shares = np.linspace(0, 1, STILLS, endpoint=False)[1:] ** 2
            limits = sorted({playhead.done + int(done) for done in np.ceil(shares * steps) if 0 < done < steps})
        approach = Approach(playhead, moment)
        for limit in (*limits, inf):
            while playhead.done < limit and not approach.ended:
                approach.advance(limit, lambda: inf)
            if not approach.ended:
                yield seconds
        approach.check_arrival()
