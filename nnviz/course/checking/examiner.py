"""Runs a student's functions beside the rule. This executes their code, so `process` gives it a process of its own.

Each step is called with our arguments, so rounding cannot pile up, and only what it returns can make it wrong.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from time import monotonic
from types import ModuleType
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.program import Call
from nnviz.core.text import tr
from nnviz.course.checking.calling import Result, called, close, fitted, numbers, scale_of
from nnviz.course.checking.reference import Mistaken, Reference, entry, finite_calls, in_our_shapes, sole_mistake
from nnviz.course.checking.student import Student, syntax_verdict
from nnviz.course.checking.training import Training, indexed
from nnviz.course.checking.verdict import Difference, Verdict, differing
from nnviz.course.programs.start import program_of
from nnviz.engine.run import Run

MOST_STEPS = 2000
_LEAST_STEPS, _PROBES = 3, 12
_MODULE = "student_program"


@dataclass(frozen=True)
class Allowance:
    """How long the parts of a check go on while all is well, in seconds."""

    comparing: float = 3.0
    training: float = 10.0
    naming: float = 3.0


def examine(source: str, path: Path, run: Run, allowance: Allowance, alive: Callable[[], object]) -> Verdict:
    """Check a program against a run at step 0. `alive` is called between one piece of work and the next."""
    try:
        student = Student(source, path)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return replace(syntax_verdict(error, source), source=source)
    with np.errstate(all="ignore"):
        return replace(_Examiner(student, run, allowance, alive).verdict(), source=source)


class _Examiner:
    def __init__(self, student: Student, run: Run, allowance: Allowance, alive: Callable[[], object]) -> None:
        self.student, self.run, self.allowance, self.alive = student, run, allowance, alive
        self.program = program_of(run)
        self.reference, self.tolerance = Reference(self.program), self.program.tolerance
        self.names: dict[str, Any] = {}

    def verdict(self) -> Verdict:
        verdict = self._load() or self._compare_steps()
        if verdict.agrees:  # loading it again clears whatever its steps have kept in globals
            training = self._load() or Training(self.student, self.names, self.run, verdict.steps, self.alive)
            verdict = training if isinstance(training, Verdict) else training.verdict(self.allowance.training)
        return replace(verdict, notes=(*verdict.notes, *self._changed_constants()))

    def _load(self) -> Verdict | None:
        self.alive()
        module = sys.modules[_MODULE] = ModuleType(_MODULE)  # a dataclass looks for its module there
        self.names = vars(module)
        error = called(lambda: self.student.load(module), {}, watched=False).error
        return self.student.failure(error) if error else None

    def _changed_constants(self) -> Iterator[str]:
        for name, ours in self.reference.constants.items():
            theirs = self.names.get(name, ours)
            if isinstance(theirs, int | float) and theirs != ours:
                yield tr(
                    "{name} is {got} in your file, and {expected} in the run.", name=name, got=theirs, expected=ours
                )

    def _compare_steps(self) -> Verdict:
        calls, end, done = finite_calls(self.program), monotonic() + self.allowance.comparing, 0
        for call in islice(calls, min(max(self.run.final_step, 1), MOST_STEPS)):
            self.alive()
            if not callable(function := self.names.get(call.function)):
                wanted = f"{call.function}({', '.join(call.arguments)})"
                return Verdict("exception", tr("The file needs a function {function}.", function=wanted))
            result = called(function, call.arguments, watched=False)
            got = result.returns(call)
            agrees = all(close(got.get(each.name), each.value, self.tolerance) for each in call.returns)
            if not (agrees or (got and self.reference.allows(call, got))):
                self.alive()
                watched = replace(called(function, call.arguments), returned=result.returned, error=result.error)
                return replace(self._explain(done, call, watched, calls), steps=done)
            done += 1
            # A network's first stage may be long, and says nothing of its `step`.
            if monotonic() > end and done >= _LEAST_STEPS and call.function == "step":
                break
        return Verdict("agrees", "", done)

    # What went wrong

    def _explain(self, step: int, call: Call, result: Result, later: Iterator[Call]) -> Verdict:
        failure = self._failure(call, result)
        if failure and failure.outcome != "blank":
            return (failure.outcome == "shape" and self._transposed(step, call, result)) or failure
        got = in_our_shapes(call, result.values(call))
        if not failure and any(each.name not in got for each in call.returns):
            return self._transposed(step, call, result) or self._wrong_shape(step, call, result)
        difference = self._first_difference(step, call, got)
        if difference is None:
            assert failure
            agreed = tr("So far these agree: {names}.", names=", ".join(self._agreeing(call, got)))
            return replace(failure, notes=(agreed,) if self._agreeing(call, got) else ())
        matching = self._matching(call, result, difference.quantity, later)
        variable, mistake = difference.quantity, sole_mistake(matching)
        if mistake and (traced := self._traced(step, call, result, matching)):
            difference, variable = traced
        verdict = differing(difference, indexed(variable, difference.index))
        notes = [] if mistake else self._unseen(call, got, difference.quantity)
        line = self._line(call, result, difference.quantity, variable)
        if difference.got and line and line == self.student.line_that_set(variable, result):
            # Of several lines that fill one array, find the one that gave this entry its value.
            self.alive()
            line = (
                called(self.names[call.function], call.arguments, entry=(variable, difference.index)).changed_in or line
            )
        return replace(verdict, mistake=mistake, line=line, notes=(*verdict.notes, *notes))

    def _agreeing(self, call: Call, got: dict[str, Array]) -> list[str]:
        return [each.name for each in call.quantities if close(got.get(each.name), each.value, self.tolerance)]

    def _first_difference(self, step: int, call: Call, got: dict[str, Array]) -> Difference | None:
        allowed = {each.name: self.tolerance * scale_of(each.value) for each in (*call.quantities, *call.returns)}
        return self.reference.first_difference(step, call, got, allowed)

    def _failure(self, call: Call, result: Result) -> Verdict | None:
        """Return the verdict on a call that gave nothing to compare."""
        if result.error:
            verdict = self.student.failure(result.error)
            if verdict.line:
                return verdict
            wanted = tr(
                "The file needs a function {function}.", function=f"{call.function}({', '.join(call.arguments)})"
            )
            return replace(verdict, line=self.student.line_of_name(call.function), notes=(wanted,))
        got = result.returns(call)
        in_another_order = len(got) > 1 and all(
            any(close(value, each.value, self.tolerance) for value in got.values()) for each in call.returns
        )
        if got and result.returned is not None and not in_another_order:
            return None
        return self._wrong_return(call, result)

    def _wrong_return(self, call: Call, result: Result) -> Verdict:
        names = ", ".join(each.name for each in call.returns)
        message = tr("{function} should end with: return {names}", function=call.function, names=names)
        return Verdict("shape", message, line=self.student.line_that_returned(result))

    def _line(self, call: Call, result: Result, quantity: str, variable: str) -> int | None:
        returned = [each.name for each in call.returns]
        if quantity in returned:
            return self.student.line_that_returned(result, returned.index(quantity))
        return self.student.line_that_set(variable, result)

    def _transposed(self, step: int, call: Call, result: Result) -> Verdict | None:
        values = result.values(call)
        for each in (*call.quantities, *call.returns):
            got = values.get(each.name)
            if got is not None and got.ndim == each.value.ndim == 2 and got.shape != each.value.shape:
                # A batch may well be kept in columns, but a change has to fit its weights.
                fits_weights = each.name.removeprefix("delta_") in self.reference.weights
                if (
                    fits_weights
                    and close(got.T, each.value, self.tolerance)
                    and self._is_spoilt(call, result, each.name)
                ):
                    return replace(self._misshapen(step, call, result, each.name), mistake="transposed")
        return None

    def _is_spoilt(self, call: Call, result: Result, name: str) -> bool:
        """Return whether the weights that a change is for come out wrong, or not at all."""
        weight = name.removeprefix("delta_")
        ours = next(each.value for each in call.returns if each.name == weight)
        return not close(result.returns(call).get(weight, numbers(result.variables.get(weight))), ours, self.tolerance)

    def _wrong_shape(self, step: int, call: Call, result: Result) -> Verdict:
        values = result.values(call)
        wrong = [each for each in call.returns if fitted(values[each.name], each.value) is None]
        fine = {each.name for each in call.quantities if getattr(values[each.name], "shape", None) == each.value.shape}
        suspects = self.reference.sources(call, (each.name for each in wrong), fine)
        earlier = [each for each in call.quantities if each.name in suspects and values[each.name] is not None]
        return self._misshapen(step, call, result, [*earlier, *wrong][0].name)

    def _misshapen(self, step: int, call: Call, result: Result, name: str) -> Verdict:
        ours, got = (
            next(each for each in (*call.quantities, *call.returns) if each.name == name),
            result.values(call)[name],
        )
        words = {"step": step + 1, "name": name, "expected": ours.value.shape}
        if got is None:
            message = tr(
                "In step {step}, your {name} is not an array of numbers. It needs the shape {expected}.", **words
            )
        else:
            message = tr(
                "In step {step}, your {name} has the shape {got}, and nnviz's has {expected}.", got=got.shape, **words
            )
        difference = Difference(step, name, ours.locate((0,) * ours.value.ndim))
        return Verdict("shape", message, step, difference, line=self._line(call, result, name, name))

    def _unseen(self, call: Call, got: dict[str, Array], quantity: str) -> list[str]:
        """Return a note on the earlier quantities that could not be compared, in which the cause may lie."""
        sources = self.reference.sources(call, [quantity], got.keys() - {quantity})
        if names := ", ".join(each.name for each in call.quantities if each.name in sources - got.keys()):
            return [
                tr("The cause may be earlier. These would be compared too, under these names: {names}.", names=names)
            ]
        return []

    # Which usual mistake it is

    def _probes(self, call: Call, later: Iterator[Call]) -> Iterator[tuple[Call, Result]]:
        """Yield more calls with the student's results. Another rate tells a lost rate of ½ from a factor of 2."""
        end, function = monotonic() + self.allowance.naming, self.names[call.function]
        scaled = {name: 0.77 * call.arguments[name] for name in ("eta", "sigma") if name in call.arguments}
        kept, other = dict(self.names), replace(call, arguments={**call.arguments, **scaled})
        self.names |= {"ETA": scaled["eta"]} if "eta" in scaled else {}  # which a student may read in its place
        result = called(function, other.arguments)
        self.names |= kept
        yield other, result
        for other in islice(later, _PROBES):
            self.alive()
            if other.function == call.function and monotonic() < end:
                yield other, called(function, other.arguments)

    def _matching(self, call: Call, result: Result, quantity: str, later: Iterator[Call]) -> list[Mistaken]:
        """Return the mistakes that give the student's results in every trial; or failing that, this quantity."""

        def matches(mistaken: Mistaken, trial: Call, theirs: Result, names: list[str]) -> bool:
            self.alive()
            ours, got = mistaken.run(trial).values(trial), theirs.values(trial)
            return all(close(got.get(name), ours.get(name), min(self.tolerance, 1e-7)) for name in names)

        candidates, trials = list(self.reference.mistaken(call.function)), [(call, result), *self._probes(call, later)]
        for names in ([each.name for each in call.returns], [quantity]):
            if found := [each for each in candidates if all(matches(each, *trial, names) for trial in trials)]:
                return found
        return []

    def _traced(self, step: int, call: Call, result: Result, matching: list[Mistaken]) -> tuple[Difference, str] | None:
        """Return where the mistake first shows, and the student's variable that holds it under any name."""
        variables = {name: numbers(value) for name, value in result.variables.items() if name not in call.arguments}
        found = []
        for mistaken in matching:
            values = in_our_shapes(call, mistaken.run(call).values(call))
            first = self._first_difference(step, call, values)
            for ours in (each for each in call.quantities if first and each.name == first.quantity):
                holders = [name for name, value in variables.items() if close(value, values[ours.name], self.tolerance)]
                holders = [name for name in holders if name == ours.name or name not in values]
                if ours.name in holders or (len(holders) == 1 and values[ours.name].any() and ours.value.ndim):
                    name = ours.name if ours.name in holders else holders[0]
                    got = np.reshape(variables[name], ours.value.shape)  # type: ignore[arg-type]
                    found.append((entry(step, ours, got, self.tolerance * scale_of(ours.value)), name))
        return min(found, key=lambda each: each[0].place.phase, default=None)
