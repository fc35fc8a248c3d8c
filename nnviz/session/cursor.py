"""A place in a run, to the phase.

Phases are replayed on a twin of the model, so nothing that looks at them can disturb training.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal, TypeVar

import numpy as np

from nnviz.core.edits import Change, Retune
from nnviz.core.errors import UserError
from nnviz.core.model import Phase, Stop
from nnviz.core.presenter import Concern, Presenter, View
from nnviz.core.text import tr
from nnviz.engine.record import Record
from nnviz.engine.run import Run, endless, lasting
from nnviz.engine.stepper import Stepper, all_finite

Stride = Literal["phase", "step", "epoch"]
T = TypeVar("T")
_LONGEST_SEARCH = 5  # seconds, during which the run answers nothing else


class Cursor:
    """A run, and the phase of it that is showing."""

    def __init__(self, run: Run, phase: int | None = None) -> None:
        self.run = run
        # Which phase of the run's next step is showing; None is the last phase of the step just done.
        self.phase = None if phase is None and run.step else 0
        self._twin = run.timeline.new_stepper()
        self._scratch: dict[Hashable, Any] = {}
        self._outline: tuple[tuple[int, int], list[Phase]] | None = None
        self._replayed: tuple[Hashable, Any] | None = None
        if phase:
            self.go_to_phase(phase)

    @property
    def step(self) -> int:
        """The step whose phase is showing."""
        return self.run.step - 1 if self.phase is None else self.run.step

    @property
    def index(self) -> int:
        """The place of the showing phase in its step."""
        return len(self.outline()) - 1 if self.phase is None else self.phase

    @property
    def cursors(self) -> tuple["Cursor"]:
        """Itself alone, where a `Pair` has two."""
        return (self,)

    @property
    def followed(self) -> "Cursor":
        return self

    @property
    def done(self) -> int:
        return self.run.step

    @property
    def final_step(self) -> int:
        return self.run.final_step

    @property
    def stopped(self) -> bool:
        return self.run.stopped is not None

    @property
    def diverged(self) -> bool:
        return self.run.stopped is Stop.DIVERGED

    def record(self) -> Record:
        self.settle()
        return self.run.record(self.phase)

    @property
    def _key(self) -> tuple[int, int]:
        """What tells this step apart in a cache: its number, and the edits so far."""
        return self.step, self.run.timeline.edits

    def outline(self) -> list[Phase]:
        """Return all the phases of this step; or only the first, if taking the step would overflow."""
        if self._outline is None or self._outline[0] != self._key:
            phases = list(self.presenter(View(), None).phases)
            if self.phase is not None and self.step >= self.run.timeline.reached and not self._twin_is_finite():
                phases = phases[:1]
            self._outline = self._key, phases
        return self._outline[1]

    def _twin_is_finite(self) -> bool:
        with np.errstate(all="ignore"):
            metrics = self._twin.model.measure(self.run.sample).values()
        return self._twin.checkpoint().is_finite() and all_finite(metrics)

    @cached_property
    def ahead(self) -> "Cursor":
        """A cursor with a twin of its own, which can replay a step while this one's presenter stays valid."""
        return Cursor(self.run)

    def presenter(self, view: View, index: int | None) -> Presenter[Any]:
        """Return a presenter paused after phase `index` of this step, or after its last.

        It is valid until the next is asked for.
        """
        self.run.timeline.place(self._twin, self.step)
        before = self.run.timeline.checkpoints.before(self.step).state
        with np.errstate(all="ignore"):
            phases = list(islice(self._twin.phases(), None if index is None else index + 1))
        if index is None and self.phase is None:
            self._outline = self._key, phases
        model, sample = self._twin.model, self.run.sample
        stop = self._key if self.run.stopped and index is None and self.phase is None else None
        paused = model, self.step, phases, before, view, sample, self._scratch
        return self.run.kind.presenter(*paused, stop=stop, curves=self.run.timeline.history.curves)

    def replayed(self, examine: Callable[[Stepper], T]) -> T:
        """Return what `examine` makes of the twin as it is about to take this step.

        It is asked once a step, and any earlier presenter is then no longer valid.
        """
        key = (self._key, examine)
        if self._replayed is None or self._replayed[0] != key:
            self.run.timeline.place(self._twin, self.step)
            with np.errstate(all="ignore"):
                self._replayed = key, examine(self._twin)
        return self._replayed[1]

    def answering(self, presenter: Presenter[Any]) -> int:
        """Return the phase that explains the latest pick: this one if it has a part in it, or else its own."""
        view, index = presenter.view, self.index
        if not (view.inspecting and view.picks):
            return index
        concerns = [presenter.concern(phase, view.picks[0]) for phase in self.outline()]
        return index if concerns[index] or max(concerns) == Concern.NONE else concerns.index(max(concerns))

    def _stride(self, stride: Stride) -> int:
        return self.run.model.steps_per_epoch if stride == "epoch" else 1

    def forward(self, stride: Stride, rules: bool = False) -> None:
        """Go on to the end of the next phase, step or epoch."""
        if stride != "phase":
            size = self._stride(stride)
            self.play((self.run.step // size + 1) * size, rules=rules)
        elif self.phase is None:
            if rules:
                self.run.advance(self.run.step)
            if not (rules and self.run.stopped):
                self.phase = 0
        elif self.phase + 2 < len(self.outline()):
            self.phase += 1
        else:
            self.play(self.run.step + 1, rules=rules)

    def play(
        self, until: float = np.inf, time_left: Callable[[], float] = endless, rules: bool = True, settle: bool = True
    ) -> None:
        """Train as `Run.advance` does, and show the last step taken."""
        start = self.run.step
        self.run.advance(until, time_left, rules, settle)
        self._show_step_after(start)

    def allow_more_epochs(self) -> None:
        """Double the epochs of a run that has used them all, since to play at the end means "more"."""
        run = self.run
        if run.step >= run.final_step and run.epochs < 5e8:
            run.apply(Retune({"epochs": max(2 * run.epochs, 1)}))

    def settle(self) -> None:
        """Measure the run, and follow it back if its numbers have overflowed."""
        start = self.run.step
        self.run.settle()
        self._show_step_after(start)

    def _show_step_after(self, start: int) -> None:
        if self.run.step != start:
            self.phase = None if self.run.step else 0

    def back(self, stride: Stride) -> None:
        """Go back by a phase, or to the start of this step or epoch."""
        if stride == "phase" and self.index > 0:
            self.go_to_phase(self.index - 1)
        else:
            size = self._stride(stride)
            self.seek(self.step // size * size)

    def seek(self, step: int) -> None:
        """Go to where `step` steps are done."""
        self.run.seek(step)
        self.phase = None if self.run.step else 0

    def go_to_phase(self, index: int) -> None:
        """Show a phase of this step. Showing its last takes the step."""
        step, last = self.step, len(self.outline()) - 1
        if index < last or last == 0:
            self.run.seek(step)
            self.phase = min(index, last)
        elif self.phase is not None:
            self.play(step + 1, rules=False)

    def go_to_row(self, row: int) -> int | None:
        """Go on to the next step that presents this training row, and return the row's place in its batch."""
        if (found := self._step_of(row)) is None:
            return None
        step, place = found
        if step != self.step:
            self.play(step, rules=False)
            if self.run.step != step:  # it diverged on the way
                return None
            self.phase = 0
        return place

    def _step_of(self, row: int) -> tuple[int, int] | None:
        """Return the next step that presents the row, and its place in the batch. It comes within two epochs."""
        run, twin = self.run, self._twin
        if row >= len(run.data.train):  # it was clicked in the picture of the run that was followed before
            return None
        if run.data.train.numbers[row] not in run.model.fitting(run.data.train).numbers:
            return None
        presenter, time_left = self.presenter(View(), 0), lasting(_LONGEST_SEARCH)
        run.timeline.place(twin, self.step)
        with np.errstate(all="ignore"):
            for step in range(self.step, self.step + 2 * run.model.steps_per_epoch):
                phases = twin.phases()
                batch = replace(presenter, step=step, phases=[next(phases)]).batch()
                if row in batch:
                    return step, batch.index(row)
                if time_left() < 0:
                    raise UserError(tr("This row's turn is too far ahead to go to by a click."))
                twin.finish(phases)
        return None

    def apply(self, change: Change) -> None:
        """Change the run, and show the step in progress again; or after a finished step, the next."""
        edits = self.run.timeline.edits
        self.run.apply(change)
        if self.run.timeline.edits != edits:
            self.phase = self.phase or 0
            self.phase = min(self.phase, max(len(self.outline()) - 2, 0))
