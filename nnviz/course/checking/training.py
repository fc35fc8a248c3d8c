"""Lets a student's `train` run freely, once the steps agree, and watches what it hands to them."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from inspect import signature
from itertools import islice
from time import monotonic
from types import FrameType
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.program import Call, Index, Observed, Place
from nnviz.core.text import Phrase, tr
from nnviz.course.checking.calling import Result, called, close, fitted, numbers, scale_of
from nnviz.course.checking.reference import entry, finite_calls
from nnviz.course.checking.student import FILE, Student
from nnviz.course.checking.verdict import Difference, Verdict, differing
from nnviz.course.programs.start import program_of
from nnviz.engine.run import Run

_MOST_POINTS = 2000


def indexed(name: str, index: Index) -> str:
    """Return an entry as Python names it. The pictures count from 1."""
    return tr("{entry} (counting from 0)", entry=f"{name}[{', '.join(map(str, index))}]") if index else name


class _Halt(BaseException):
    """Ends `train` from inside a step, with a verdict or because its time is up."""

    def __init__(self, verdict: Verdict | None, curve: Any = None) -> None:
        self.verdict, self.curve = verdict, curve


def _callers() -> Iterator[FrameType]:
    """Yield the student's frames, the innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_filename == FILE:
            yield frame
        frame = frame.f_back


class Training:
    def __init__(
        self, student: Student, names: dict[str, Any], run: Run, steps: int, alive: Callable[[], object]
    ) -> None:
        """Prepare to train with the file's `names`, whose first `steps` are known to agree."""
        self.student, self.names, self.run, self.steps, self.alive = student, names, run, steps, alive
        self.program = program_of(run)
        self.loose = min(self.program.tolerance * 1000, 1e-2)
        self._calls = islice(finite_calls(self.program), steps)
        self._done, self._drifted, self._scored, self._end = 0, False, False, 0.0
        epochs = names.get("EPOCHS")
        self._epochs = max(epochs if isinstance(epochs, int) else 0, run.epochs) + 1

    def verdict(self, seconds: float) -> Verdict:
        if not callable(train := self.names.get("train")):
            return self._agreement(None, tr("The file has no function train(), so there is no curve."))
        for name in self._step_names():
            self.names[name] = partial(self._step, name, self.names[name])
        if callable(score := self.names.get("score")):
            self.names["score"] = partial(self._score, score)
        self._end = monotonic() + seconds
        try:
            result = called(train, {}, watched=False)
        except _Halt as halt:
            note = tr(
                "Your training was stopped after {seconds} seconds, to keep the check short.", seconds=f"{seconds:g}"
            )
            return halt.verdict or self._agreement(halt.curve, note)
        if result.error:
            return replace(self.student.failure(result.error), steps=self.steps)
        curve = result.returned[1] if isinstance(result.returned, tuple) and len(result.returned) == 2 else None
        return self._agreement(curve)

    def _step_names(self) -> set[str]:
        found = {"step"}
        for call in islice(finite_calls(program_of(self.run)), self.steps):
            if call.function == "step":
                break
            found.add(call.function)
        return {name for name in found if callable(self.names.get(name))}

    def _go_on(self) -> None:
        """Halt a training that has passed its last epoch, or has used its time."""
        self.alive()
        late = monotonic() > self._end
        trains = [frame for frame in _callers() if frame.f_code.co_name == "train"] if late else []
        curve = trains[0].f_locals.get("curve") if trains else None
        points = len(curve) if isinstance(curve, list) and not self._done else 0
        if self._done > self._epochs * self.run.model.steps_per_epoch or points > self._epochs:
            line = self.student.loop_around([frame.f_lineno for frame in _callers()])
            raise _Halt(Verdict("timeout", tr("train() goes on after the last epoch."), self.steps, line=line))
        if late:
            raise _Halt(None, curve)

    def _score(self, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        """Call the student's `score`, and halt if need be. A `train` with its formulas inline calls no `step`."""
        if self._scored:  # so that the curve has its first point
            self._go_on()
        self._scored = True
        return function(*given, **named)

    def _step(self, name: str, function: Callable[..., Any], *given: Any, **named: Any) -> Any:
        self._go_on()
        call = None if self._drifted else next(self._calls, None)
        if call and call.function == name:
            self._compare_arguments(call, list(signature(function).bind(*given, **named).arguments.values()))
        returned = function(*given, **named)
        if call:
            # This step agrees when it starts from our numbers, so a gap here is rounding that has piled up.
            got = Result(returned).returns(call)
            self._drifted = not all(close(got.get(each.name), each.value, self.loose / 100) for each in call.returns)
        self._done += 1
        return returned

    def _compare_arguments(self, call: Call, given: list[Any]) -> None:
        for (name, value), theirs in zip(call.arguments.items(), given, strict=False):
            ours = numbers(value)
            if ours is None or (got := fitted(numbers(theirs), ours)) is None or close(got, ours, self.loose):
                continue
            difference = entry(self._done, Observed(name, ours, lambda _: Place(0)), got, self.loose * scale_of(ours))
            verdict = differing(difference, indexed(name, difference.index))
            note = Phrase(
                "Your {function} agrees, but train() gives it another {name}. Look at the constants, the data and the "
                "order of the rows, and for an array that is changed in place."
            )
            line = next((frame.f_lineno for frame in _callers()), None)
            raise _Halt(replace(verdict, line=line, notes=(tr(note, function=call.function, name=name),)))

    def _agreement(self, curve: Any, *notes: str) -> Verdict:
        message = tr("Every step that was compared agrees: {count} in all.", count=self.steps)
        values = numbers(curve)
        if values is None or values.ndim != 1 or not len(values):
            lacking = tr("train() should return the weights and the curve, for the curve to be drawn.")
            return Verdict("agrees", message, self.steps, notes=notes or (lacking,))
        key = "train_" * self.program.scores_rows + self.program.metric
        if wrong := self._compare_curve(key, values):
            return wrong
        if self._drifted:
            notes = (*notes, tr("Over many steps, rounding can still move the two curves apart."))
        epochs = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int))
        points = np.column_stack([epochs, values[epochs]])
        return Verdict("agrees", message, self.steps, notes=notes, curves={key: points[np.isfinite(points[:, 1])]})

    def _compare_curve(self, key: str, values: Array) -> Verdict | None:
        """Compare the first points of the curve, which rounding has had no time to move."""
        run = Run(self.run.record())
        for epoch, got in enumerate(values[: 1 if self._drifted else 2]):
            step = epoch * run.model.steps_per_epoch
            if step > self.steps:
                break
            self.alive()
            run.advance(step, rules=False)
            expected = run.metrics.get(key)
            if run.step == step and expected is not None and not close(got, np.array(expected), self.loose):
                difference = Difference(max(step - 1, 0), "curve", Place(0), (epoch,), expected, float(got))
                note = tr("Your steps agree, but your curve does not. Look at score() and train().")
                line = self.student.line_of_name("score" if self._done else "train")
                return replace(differing(difference, f"curve[{epoch}]"), line=line, notes=(note,))
        return None
