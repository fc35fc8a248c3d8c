"""A model's past: its checkpoints, edits and curves. It can be extended, rewound and forked, always between steps."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import ceil, inf
from time import perf_counter
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.edits import Assign, Change
from nnviz.core.errors import UserError
from nnviz.core.model import Model, Stop
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.engine.checkpoints import Checkpoints
from nnviz.engine.clock import Clock
from nnviz.engine.history import Curves, History
from nnviz.engine.record import Bookmark, Record
from nnviz.engine.stepper import Event, Stepper, all_finite
from nnviz.engine.training import train_steps

_TOO_LARGE = Phrase("The numbers are too large to compute with. Scale the data, or use smaller weights.")
_BLOCK_SECONDS = 0.006  # between looks at the clock, and between checkpoints unless they are costly
_LEG_SECONDS = 0.25
_TRAINING_PER_CHECKPOINT = 15  # at least this many times as long as the checkpoint took


class Timeline:
    """Every step that a model has reached. Call `begin` or `resume` before anything else."""

    def __init__(self, new_model: Callable[[], Model], data: Dataset) -> None:
        self._new_model = new_model
        self.events: list[Event] = []
        self.stepper = self.new_stepper()
        # A threshold or a softmax would keep such an input out of the metrics, but not out of the formulas.
        if not all_finite([float(extreme(data.train.inputs, initial=0)) for extreme in (np.min, np.max)]):
            raise UserError(tr(_TOO_LARGE))
        self.sample = data.thinned(self.stepper.model.curve_rows)  # the rows that the curves use
        self.checkpoints = Checkpoints([])
        self.history = History()
        self.clock = Clock()
        self.former: Curves = {}  # the curves that the last fork left behind
        self.bookmarks: tuple[Bookmark, ...] = ()  # in the order of time
        self.reached = 0  # the furthest step
        self.diverges_at: int | None = None  # the step that cannot be taken
        self.edits = 0  # counts the forks, so that what was cached before one can be told apart
        self._measured: tuple[int, dict[str, float]] | None = None  # a step, and the metrics there
        self._pace = inf  # seconds a step
        self._checkpoint_due = -inf

    def begin(self, parameters: Mapping[str, Any]) -> None:
        """Start at step 0, with these parameters set by hand."""
        for name, values in parameters.items():
            self.stepper.apply(Assign(name, (), values))
        self.stepper.model.derive_from(parameters)
        self._check_finite()
        self.checkpoints.add(self.stepper.checkpoint())
        self.history.add(0, self.measured)

    def resume(self, record: Record) -> None:
        """Take over a recorded past, and go to the step where it was left."""
        self.events += record.events
        self.checkpoints, self.history = Checkpoints(record.checkpoints), History(record.curves)
        self.former, self.reached, self.diverges_at = record.former, record.reached, record.diverges_at
        self.clock, self.bookmarks = Clock(record.clock), record.bookmarks
        self.place(self.stepper, record.step)

    def new_stepper(self) -> Stepper:
        """Return a twin of the model at step 0, which replays this timeline's events."""
        with np.errstate(all="ignore"):
            return Stepper(self._new_model(), self.events)

    @property
    def step(self) -> int:
        return self.stepper.step

    @property
    def measured(self) -> dict[str, float]:
        """The metrics at this step, on the rows that the curves use."""
        if self._measured is None or self._measured[0] != self.step:
            with np.errstate(all="ignore"):
                self._measured = self.step, self.stepper.model.measure(self.sample)
        return self._measured[1]

    def is_finite(self) -> bool:
        """Return whether no metric has overflowed at this step."""
        return all_finite(self.measured.values())

    def _check_finite(self) -> None:
        if not self.is_finite():
            raise UserError(tr(_TOO_LARGE))

    # Going on

    def advance(self, until: float, time_left: Callable[[], float], rules: Settings | None) -> Stop | None:
        """Train to step `until` or while there are seconds left. Return the reason if training must stop."""
        until = until if self.diverges_at is None else min(until, self.diverges_at)
        stop = None
        with self._whole_steps():
            while not stop and self.step < until:
                left = time_left()
                # The last block is one step, which leaves a checkpoint for showing that step's phases.
                if left <= self._pace or perf_counter() >= self._checkpoint_due:
                    stop = self._take_checkpoint()
                steps = max(min(_BLOCK_SECONDS, left) // self._pace, 1)
                stop = stop or self._train_block(int(min(self.step + steps, until)), rules)
                if left <= self._pace:
                    break
            return self._take_checkpoint() or stop

    def settle(self) -> Stop | None:
        """Measure the model, and step back if its numbers have overflowed."""
        if self.is_finite():
            return None
        with self._whole_steps():
            return self._back_to_finite()

    @contextmanager
    def _whole_steps(self) -> Iterator[None]:
        """Go back to a checkpoint if an exception, such as Ctrl-C, leaves the model in the middle of a step."""
        try:
            with np.errstate(all="ignore"):
                yield
        except BaseException:
            self._restore(self.step)
            raise
        finally:
            self.reached = max(self.reached, self.step)

    def _train_block(self, until: int, rules: Settings | None) -> Stop | None:
        began, start = perf_counter(), self.step
        stop = train_steps(self.stepper, until, rules, last_point=self.history.last, add_point=self._add_point)
        seconds = perf_counter() - began
        self._pace = seconds / max(self.step - start, 1)
        self.clock.add(start, self.step, seconds)
        return self._back_to_finite() if stop is Stop.DIVERGED else stop

    def _add_point(self) -> bool:
        if not self.is_finite():
            return False
        self.history.add(self.step, self.measured)
        return True

    def _take_checkpoint(self) -> Stop | None:
        """Take a checkpoint here if there is none, or step back if its numbers have overflowed."""
        if self.checkpoints.before(self.step).step == self.step:
            return None
        began = perf_counter()
        checkpoint = self.stepper.checkpoint()
        if not checkpoint.is_finite():
            return self._back_to_finite()
        self.checkpoints.add(checkpoint)
        self._checkpoint_due = began + (1 + _TRAINING_PER_CHECKPOINT) * (perf_counter() - began)
        return None

    def _back_to_finite(self) -> Stop:
        """End the timeline at its last finite step, which is found a step at a time from a finite checkpoint."""
        overflowed = self.step
        self._restore(overflowed - 1)
        while self.step and not self.is_finite():
            self._restore(self.step - 1)
        good = self.stepper.checkpoint()
        while self.step < overflowed:
            self.stepper.run_to(self.step + 1)
            checkpoint = self.stepper.checkpoint()
            if not (checkpoint.is_finite() and self.is_finite()):
                break
            good = checkpoint
        self._drop_after(good.step)
        self.checkpoints.add(good)
        self._restore(good.step)
        self.diverges_at = good.step
        return Stop.DIVERGED

    # Going back

    def seek(self, step: int) -> None:
        """Go to a step already reached. Going on from there gives the same weights, bit for bit."""
        self.place(self.stepper, step)

    def way_to(self, step: int, patience: float) -> list[int]:
        """Return the steps to seek in turn: this one alone, if it is within `patience` seconds of a checkpoint.

        Otherwise the way begins just after that checkpoint, and has a stop every quarter of a second or so.
        """
        end = min(max(step, 0), self.reached)
        start = self.checkpoints.before(end).step
        if (seconds := self.clock.between(start, end)) <= patience:
            return [step]
        return [*range(start + 1, end, ceil((end - start) * min(_LEG_SECONDS / seconds, 1))), step]

    def place(self, stepper: Stepper, step: int) -> None:
        """Replay a stepper to a step already reached, leaving checkpoints that make nearby steps quick too."""
        stepper.restore(self.checkpoints.before(step))
        with np.errstate(all="ignore"):
            for back in (4096, 512, 64, 8, 1, 0):
                if step - back > stepper.step:
                    stepper.run_to(step - back)
                    self.checkpoints.add(stepper.checkpoint())

    def _restore(self, step: int) -> None:
        self.stepper.restore(self.checkpoints.before(step))
        self._measured = None

    def _drop_after(self, step: int) -> None:
        self.checkpoints.drop_after(step)
        self.history.drop_after(step)
        self.clock.drop_after(step)
        self.events[:] = [event for event in self.events if event.step <= step]  # the steppers share this list
        self.bookmarks = tuple(bookmark for bookmark in self.bookmarks if bookmark.step <= step)
        self.reached, self.diverges_at = step, None

    def fork(self, change: Change) -> None:
        """Make a change at this step. Any later steps are dropped, and their curves kept as `former`."""
        self._try(change)
        if self.reached > self.step:
            self.former = self.history.curves()
        self._drop_after(self.step)
        if self.history.last == self.step:
            self.history.drop_after(self.step - 1)
            self.history.add(self.step, self.measured)
        event = Event(self.step, change)
        if self.events and event.overwrites(self.events[-1]):  # of a drag's many values, the last is enough
            self.events.pop()
        self.events.append(event)
        self.checkpoints.add(self.stepper.checkpoint())
        self.edits += 1

    def _try(self, change: Change) -> None:
        """Change the model, or leave it as it was if the change is refused."""
        before = self.stepper.checkpoint()
        self._measured = None
        try:
            with np.errstate(all="ignore"):
                self.stepper.apply(change)
            self._check_finite()
        except BaseException:
            self.stepper.restore(before)
            self._measured = None
            raise
