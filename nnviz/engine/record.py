"""A run as an immutable value. Saving, undo and handing a run to the window all use it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Stop
from nnviz.core.settings import Settings
from nnviz.data.splitting import Split
from nnviz.engine.experiment import Experiment
from nnviz.engine.history import Curves
from nnviz.engine.stepper import Checkpoint, Event


class Bookmark(NamedTuple):
    """A named moment of a run."""

    step: int  # that are done
    phase: int | None  # of the next step; None is the end of the step just done
    name: str

    @property
    def moment(self) -> tuple[int, int]:
        """Return a key that sorts moments in time."""
        return self.step, -1 if self.phase is None else self.phase


class Pairing(NamedTuple):
    """The run that is side by side with a recorded one."""

    other: "Record"
    keys: tuple[str, ...]  # of what they differ in: settings, "seed", "model" or "data.KEY"
    side: int  # of the recorded run: 0 for A, and 1 for B


@dataclass(frozen=True, kw_only=True)
class Record:
    """All that is needed to carry on with a run."""

    experiment: Experiment  # with its rows
    split: Split
    settings: Settings  # all of them, as the run began, so that later defaults do not change it
    events: tuple[Event, ...]
    checkpoints: tuple[Checkpoint, ...]
    curves: Curves
    former: Curves
    step: int
    phase: int | None
    reached: int
    stopped: Stop | None
    diverges_at: int | None
    seconds: float
    clock: Array = field(default_factory=lambda: np.empty((0, 2)))  # rows of (step, seconds); format 1 has none
    bookmarks: tuple[Bookmark, ...] = ()
    pairing: Pairing | None = None

    @property
    def runs(self) -> tuple["Record", ...]:
        """This run, and any that is side by side with it."""
        return (self, self.pairing.other) if self.pairing else (self,)

    @property
    def total_seconds(self) -> float:
        return sum(run.seconds for run in self.runs)

    @property
    def by_hand(self) -> bool:
        """Whether it holds rows or weights that no file or bundled set could supply again."""
        edited = any(event.by_hand for run in self.runs for event in run.events)
        return edited or not all(run.experiment.data.keys() & {"name", "file", "inputs"} for run in self.runs)
