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
        """Train up to a moment, and then go back for the stills. The early steps get more, since most changes then."""
        playhead, start = self._player.playhead, self._player.playhead.done
        approach = self._approached(moment)
        steps = playhead.done - start
        shares = np.linspace(0, 1, STILLS, endpoint=False)[1:] ** 2
        stills = sorted({start + int(done) for done in np.ceil(shares * steps) if 0 < done < steps})
        if stills and seconds and not self._hurried:
            for step in stills:
                playhead.seek(step)
                yield seconds
            approach = self._approached(moment)
        approach.check_arrival()

    def _approached(self, moment: Moment) -> Approach:
        approach = Approach(self._player.playhead, moment)
        while not approach.ended:
            approach.advance(inf, lambda: inf)
        return approach
