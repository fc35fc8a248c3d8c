"""The moments of a run that a lesson's script can name, and how to train up to one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Self

from nnviz.core.errors import UserError, unknown
from nnviz.core.presenter import View
from nnviz.core.text import in_every_language, tr
from nnviz.session.cursor import Cursor
from nnviz.session.pair import Playhead

_FORMS = ("stop", "epoch 20", "step 3", "phase Update", "stage", "train_loss < 0.01")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class Moment:
    """A stop, an epoch, a step, a phase, the beginning of a stage, or a metric passing a value."""

    text: str  # as it was written
    kind: str  # "stop", "epoch", "step", "phase", "stage", or a comparison such as "<"
    name: str = ""  # of the phase, the stage or the metric
    value: float = 0

    @classmethod
    def read(cls, text: str) -> Self:
        text = text.strip()
        if text in ("stop", "stage"):
            return cls(text, text)
        if match := re.fullmatch(r"(epoch|step) +(\d{1,12})", text):
            return cls(text, match[1], value=int(match[2]))
        if match := re.fullmatch(rf"(\w+) *([<>])(=?) *({_NUMBER})", text):
            return cls(text, match[2] + match[3], match[1], float(match[4]))
        if match := re.fullmatch(r"(phase|stage) +(.+)", text):
            return cls(text, match[1], match[2])
        raise unknown(tr("moment"), text, _FORMS)


def phases_named(cursor: Cursor, name: str) -> list[int]:
    """Return the places in the cursor's step of the phases that have this title, or this name in the JSON."""
    outline, titles = cursor.outline(), in_every_language(name)
    presenter = cursor.presenter(View(), cursor.phase)
    return [k for k, phase in enumerate(outline) if phase.name == name or presenter.title(phase) in titles]


def _stage(cursor: Cursor) -> str:
    return cursor.presenter(View(), cursor.phase).stage()


class Approach:
    """Trains a run or a pair up to a moment. It arrives at the same place however the way is cut up.

    A pair's stop, epoch or step is that of its clock. Any other moment is the followed run's.
    """

    def __init__(self, playhead: Playhead, moment: Moment) -> None:
        cursor, run = playhead.followed, playhead.followed.run
        self.playhead, self._cursor, self._moment = playhead, cursor, moment
        self._judged = playhead if moment.kind in ("stop", "step", "epoch") else cursor
        self.arrived = False
        self._start = cursor.step, cursor.index
        self._stage = _stage(cursor) if moment.kind == "stage" else ""
        self._step = {"step": moment.value, "epoch": moment.value * run.model.steps_per_epoch}.get(moment.kind, inf)
        if self._step <= playhead.done:
            playhead.seek(int(self._step))
            self.arrived = True
        elif moment.kind == "phase":
            self.arrived = self._has_come()
        if not self.arrived:
            playhead.allow_more_epochs()
        self.ended = self.arrived  # it has arrived, or the run has stopped

    def advance(self, limit: float, time_left: Callable[[], float]) -> None:
        """Train towards the moment, but not past step `limit`, while there are seconds left."""
        playhead, judged = self.playhead, self._judged
        while not self.ended and playhead.done < limit:
            check = self._next_check()
            playhead.play(min(check, limit), time_left)
            self.arrived = (judged.done == check or judged.stopped) and self._has_come()
            self.ended = self.arrived or judged.stopped
            if time_left() <= 0:
                break

    def _next_check(self) -> float:
        run = self._cursor.run
        if self._moment.kind in ("stop", "step", "epoch"):
            return self._step
        every = 1 if self._moment.kind in ("phase", "stage") else run.model.measure_every
        return (run.step // every + 1) * every

    def _has_come(self) -> bool:
        """Return whether the moment is in the step that is showing. A phase is then gone to."""
        cursor, moment = self._cursor, self._moment
        match moment.kind:
            case "stop":
                return True
            case "step" | "epoch":
                return self.playhead.done == self._step
            case "phase":
                places = [k for k in phases_named(cursor, moment.name) if (cursor.step, k) > self._start]
                if places:
                    self.playhead.go_to_phase(places[0])
                return bool(places)
            case "stage":
                before, self._stage = self._stage, _stage(cursor)
                return self._stage != before and (not moment.name or self._stage in in_every_language(moment.name))
        measured = cursor.run.measured
        if moment.name not in measured:
            raise unknown(tr("metric"), moment.name, measured)
        if measured[moment.name] == moment.value:
            return moment.kind.endswith("=")
        return bool(measured[moment.name] < moment.value) == moment.kind.startswith("<")

    def check_arrival(self) -> None:
        if not self.arrived:
            raise UserError(tr("The run stopped before “{moment}”.", moment=self._moment.text))
