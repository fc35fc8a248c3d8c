"""Two runs on one clock.

The clock counts epochs, so at any moment both runs have been through their data equally often. A run that has stopped
waits at its end. A phase or a step is one of the followed run's, and the other run keeps up with it.
"""

from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from math import floor, inf
from time import perf_counter

import numpy as np

from nnviz.core.edits import Assign, Change, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.core.settings import EPOCHS
from nnviz.core.text import tr
from nnviz.engine.record import Pairing, Record
from nnviz.engine.run import endless
from nnviz.session.cursor import Cursor, Stride

_TURN_SECONDS = 0.01  # that both runs train for between looks at the time


def _per_epoch(cursor: Cursor) -> int:
    return cursor.run.model.steps_per_epoch


def _time_of(cursor: Cursor) -> Fraction:
    return Fraction(cursor.run.step, _per_epoch(cursor))


def _titles(cursor: Cursor) -> list[str]:
    phases = cursor.outline()
    return list(map(cursor.presenter(View(), 0).title, phases))


def _matching_phase(driver: Cursor, other: Cursor) -> int:
    """Return the other run's phase that has the title of the driver's, or else the last one that they shared."""
    theirs = _titles(other)
    blocks = SequenceMatcher(None, _titles(driver), theirs, autojunk=False).get_matching_blocks()
    shared = [b + k for a, b, size in blocks for k in range(size) if a + k <= driver.index]
    return min(max(shared, default=0), max(len(theirs) - 2, 0))  # showing the last phase would take the step


class Pair:
    """Moves two cursors together. It moves as one `Cursor` does, and counts in the followed run's steps."""

    def __init__(self, followed: Cursor, other: Cursor, keys: tuple[str, ...], side: int = 0) -> None:
        self.followed, self.other = followed, other
        self.keys = keys  # of what the runs differ in
        self.side = side  # of the followed run: 0 for A, and 1 for B
        self.time = max(map(_time_of, self.cursors))  # in epochs
        self._turn = 0.0  # the epochs that the next turn of training covers

    @property
    def cursors(self) -> tuple[Cursor, Cursor]:
        """The cursors of A and B."""
        return (self.other, self.followed) if self.side else (self.followed, self.other)

    def follow(self, side: int) -> None:
        if side != self.side:
            self.followed, self.other, self.side = self.other, self.followed, side

    def record(self) -> Record:
        """Return the followed run as a value, with the other inside it."""
        return replace(self.followed.record(), pairing=Pairing(self.other.record(), self.keys, self.side))

    @property
    def done(self) -> int:
        """The clock, in the followed run's steps."""
        return self._due(self.followed)

    @property
    def final_step(self) -> int:
        return max(cursor.run.rules[EPOCHS.key] for cursor in self.cursors) * _per_epoch(self.followed)

    @property
    def stopped(self) -> bool:
        return all(cursor.stopped for cursor in self.cursors)

    def _due(self, cursor: Cursor) -> int:
        """Return how many steps the run should have done by now."""
        return floor(self.time * _per_epoch(cursor))

    def waits(self, cursor: Cursor) -> bool:
        """Return whether the run has stopped, and the clock has gone on without it."""
        return cursor.stopped and cursor.run.step < self._due(cursor)

    def _movable(self) -> list[Cursor]:
        """Return the runs that stepping by hand moves, the followed one first. It ignores a stop that both came to."""
        both = self.followed, self.other
        return [each for each in both if not each.stopped] or [each for each in both if not self.waits(each)]

    def _beside(self, cursor: Cursor) -> Cursor:
        return self.other if cursor is self.followed else self.followed

    def allow_more_epochs(self) -> None:
        """Allow more epochs, once neither run has any left to go."""
        ended = [each for each in self.cursors if each.run.step >= each.final_step]
        if not all(each.stopped or each in ended for each in self.cursors):
            return
        alike = self.followed.run.rules[EPOCHS.key] == self.other.run.rules[EPOCHS.key]
        for cursor in [each for each in ended if not self.waits(each)]:
            cursor.allow_more_epochs()
            if alike:
                self._beside(cursor).run.apply(Retune({EPOCHS.key: cursor.run.rules[EPOCHS.key]}))

    # Changing

    def try_on_other(self, changes: list[Change]) -> None:
        """Refuse changes by hand that would not mean the same in the other run. Neither run is touched."""
        run, theirs = self.followed.run, self.other.run
        by_hand = [change for change in changes if not isinstance(change, Retune)]
        if not by_hand:
            return
        if theirs.kind is not run.kind:
            raise UserError(tr("They are different networks."))
        names = [change.name for change in by_hand if isinstance(change, Assign)]
        own, others = run.model.parameters, theirs.model.parameters
        if any(np.shape(others.get(name, 0)) != np.shape(own.get(name, 0)) for name in names):
            raise UserError(tr("Their weights have different shapes."))
        twin = theirs.timeline.new_stepper()
        theirs.timeline.place(twin, theirs.step)
        try:
            with np.errstate(all="ignore"):
                for change in by_hand:
                    twin.apply(change)
        except (IndexError, ValueError):
            raise UserError(tr("Their weights have different shapes.")) from None
        except LookupError:
            raise UserError(tr("The other run has no such action.")) from None

    def apply(self, change: Change, theirs: Change) -> None:
        """Change the followed run, and the other with `theirs`. A shared setting does not wake a run that waits."""
        for cursor, each in ((self.followed, change), (self.other, theirs)):
            stop = cursor.run.stopped if self.waits(cursor) and isinstance(each, Retune) and change == theirs else None
            cursor.apply(each)
            if stop:
                cursor.run.stopped = stop
                cursor.seek(cursor.run.step)

    # Going on

    def forward(self, stride: Stride, rules: bool = False) -> None:
        """Go on to the end of the next phase, step or epoch."""
        if rules:
            self._catch_up(list(self.cursors), endless, rules)
            if self.stopped:
                return
        driver, *others = self._movable()
        driver.forward(stride, rules)
        self.time = max(self.time, _time_of(driver))
        for other in others:
            if other.run.step < self._due(other):
                other.play(self._due(other), rules=rules)
            self._match_phase(driver, other)

    def play(
        self, until: float = inf, time_left: Callable[[], float] = endless, rules: bool = True, settle: bool = True
    ) -> None:
        """Train the runs in short turns, each of which ends with both at the same moment."""
        moving = list(self.cursors) if rules else self._movable()
        end = inf if until == inf else Fraction(int(until), _per_epoch(self.followed))
        going, last = self._catch_up(moving, time_left, rules), False
        while going and self.time < end and not last:
            finest, left, began = max(map(_per_epoch, going)), time_left(), perf_counter()
            steps = max(int(self._turn * finest * min(left / _TURN_SECONDS, 1)), 1)
            start, self.time = self.time, min(Fraction(floor(self.time * finest) + steps, finest), end)  # type: ignore[assignment]
            last = left <= _TURN_SECONDS or self.time == end
            for cursor in going:
                self._train(cursor, rules, last)
            covered = float(self.time - start)
            self._turn = min(covered * _TURN_SECONDS / max(perf_counter() - began, 1e-6), 4 * max(covered, self._turn))
            going = [cursor for cursor in going if not cursor.stopped]
        if settle or self.stopped:
            self.settle()

    def _train(self, cursor: Cursor, rules: bool, last: bool) -> None:
        """Train a run up to the clock. The `last` step is taken alone, which leaves a checkpoint for showing it."""
        due = self._due(cursor)
        if last and cursor.run.step < due - 1:
            cursor.play(due - 1, rules=rules, settle=False)
            if cursor.stopped:
                return
        if cursor.run.step < due:
            cursor.play(due, rules=rules, settle=False)

    def _catch_up(self, cursors: list[Cursor], time_left: Callable[[], float], rules: bool) -> list[Cursor]:
        """Bring up any run whose stop has been lifted. Return those that can go on, or none while one still lags."""
        for cursor in cursors:
            if not cursor.diverged:
                cursor.play(max(self._due(cursor), cursor.run.step), time_left, rules, settle=False)
        going = [cursor for cursor in cursors if not cursor.stopped]
        return going if all(cursor.run.step >= self._due(cursor) for cursor in going) else []

    def settle(self) -> None:
        """Measure both runs. Once both have stopped, the clock stands where the later one did."""
        for cursor in self.cursors:
            cursor.settle()
        if self.stopped:
            self.time = max(map(_time_of, self.cursors))

    # Going to a moment

    def back(self, stride: Stride) -> None:
        """Go back by a phase, or to the start of this step or epoch."""
        driver = self.other if self.waits(self.followed) else self.followed
        driver.back(stride)
        self._join(driver)

    def go_to_phase(self, index: int) -> None:
        self.followed.go_to_phase(index)
        self._join(self.followed)

    def go_to_row(self, row: int) -> int | None:
        place = self.followed.go_to_row(row)
        self._join(self.followed)
        return place

    def seek(self, step: int) -> None:
        """Go to where `step` steps are done, or as near as both runs have been."""
        furthest = max(Fraction(each.run.timeline.reached, _per_epoch(each)) for each in self.cursors)
        self.time = min(Fraction(max(step, 0), _per_epoch(self.followed)), furthest)
        for cursor in self.cursors:
            self._place(cursor)
        lagging = [each for each in self.cursors if each.run.step < self._due(each) and not each.stopped]
        if lagging:  # an edit has dropped its later steps
            self.time = min(map(_time_of, lagging))
            for cursor in self.cursors:
                self._place(cursor)

    def _place(self, cursor: Cursor) -> None:
        """Put a run at the clock, or at its furthest step. The last step is taken again, to learn if it stops there."""
        run, due = cursor.run, self._due(cursor)
        reached = run.timeline.reached
        if due < reached or (cursor.stopped and run.step == reached):
            cursor.seek(due)
        else:
            cursor.seek(reached - 1)
            cursor.play(reached + 1 if run.timeline.diverges_at == reached else reached)
            cursor.seek(reached)

    def _join(self, driver: Cursor) -> None:
        """Set the clock by a run that has been moved, and bring the other to it."""
        self.time, other = _time_of(driver), self._beside(driver)
        self._place(other)
        if other.run.step < self._due(other) and not other.stopped:
            other.play(self._due(other), rules=False)
        if not self.waits(other):
            self._match_phase(driver, other)

    def _match_phase(self, driver: Cursor, other: Cursor) -> None:
        """Show the other run's like phase, if it too takes exactly one step during the driver's."""
        due_next = (driver.run.step + 1) * _per_epoch(other) // _per_epoch(driver)
        if driver.phase is not None and due_next == other.run.step + 1 and not other.diverged:
            other.phase = 0
            other.phase = _matching_phase(driver, other)


Playhead = Cursor | Pair
