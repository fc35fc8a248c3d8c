"""Compares a table of numbers, from a program in any language, with the rule. No code of the student's is run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.program import Call, Index, Observed, Place
from nnviz.core.text import tr
from nnviz.course.checking.calling import numbers, scale_of
from nnviz.course.checking.numbers_file import Cell, Numbers, Record, read_numbers
from nnviz.course.checking.reference import Mistaken, Reference, entry, finite_calls, in_our_shapes, sole_mistake
from nnviz.course.checking.verdict import Difference, Verdict, differing
from nnviz.course.programs.start import program_of
from nnviz.engine.run import Run

MOST_STEPS, _MOST_VALUES = 1000, 10_000_000
_DRIFT = 1e-6  # that each step may add, since a C program may well compute in float
_CLEAR = 10  # times the rounding, by which numbers must differ for a mistake to be named
_NAMING_STEPS = 30


class Given(NamedTuple):
    """A record in our shape. An entry that the table lacks holds our value."""

    value: Array
    allowed: Array
    lines: Array
    given: Array


Table = dict[int, dict[str, Given]]  # by step, from 0


def first_calls(run: Run, count: int) -> list[Call]:
    """Return the calls of the first steps, or as many as fit in memory."""
    calls, size = [], 0
    for call in islice(finite_calls(program_of(run)), count):
        calls.append(call)
        if (size := size + sum(each.value.size for each in observed(call))) > _MOST_VALUES:
            break
    return calls


def inputs(call: Call) -> list[Observed]:
    """Return the arguments of a step that it does not return."""
    returned = {each.name for each in (*call.quantities, *call.returns)}
    given = {name: numbers(value) for name, value in call.arguments.items() if name not in returned}
    return [Observed(name, value, lambda _: Place(0)) for name, value in given.items() if value is not None]


def observed(call: Call) -> list[Observed]:
    return [*inputs(call), *call.quantities, *call.returns]


def check_numbers(run: Run, path: Path) -> Verdict:
    """Check a file of numbers against a run at step 0."""
    program, calls = program_of(run), first_calls(run, min(max(run.final_step, 1), MOST_STEPS))
    shapes = {each.name: each.value.shape for call in reversed(calls) for each in observed(call)}
    shapes |= {name: values.shape for name, values in program.weights().items()}
    found = read_numbers(path, shapes, list(program.weights()), run.model.steps_per_epoch)
    with np.errstate(all="ignore"):
        readings = [_Comparison(Reference(program), calls, found, shift) for shift in _shifts(found)]
        verdicts = [(reading.verdict(), reading) for reading in readings if reading.records]
        if not verdicts:
            raise UserError(
                tr(
                    "The table has none of the steps from 1 to {last}, which are those that are compared.",
                    last=len(calls),
                )
            )
        verdict, reading = max(verdicts, key=lambda each: (each[0].agrees, each[1].agreed))
        mistake = reading.mistake(verdict.difference) if verdict.outcome == "differs" and verdict.difference else None
    notes = [tr("These names are not nnviz's, and were not compared: {names}.", names=", ".join(found.unknown[:12]))]
    return replace(verdict, mistake=mistake, notes=(*verdict.notes, *notes * bool(found.unknown)))


def _shifts(found: Numbers) -> list[int]:
    """Return what to add to the file's steps to count them from 0. A file may begin with the initial weights."""
    if not found.numbered:
        return [-1, -2]
    return [-1, 0] if min(record.step for record in found.records) == 0 else [-1]


def _rounding(cells: Iterable[Cell]) -> tuple[int, int]:
    """Return the most decimals and the most significant digits. Trailing zeros are often not written."""
    written = [cell.value.as_tuple() for cell in cells if cell.value.is_finite()]
    return max((-int(each.exponent) for each in written), default=0), max(
        (len(each.digits) for each in written), default=1
    )


class _Comparison:
    """One reading of which step is which."""

    def __init__(self, reference: Reference, calls: Sequence[Call], found: Numbers, shift: int) -> None:
        self.reference, self.calls, self.agreed = reference, calls, 0
        self.records: dict[int, list[Record]] = defaultdict(list)
        self.initial = [record for record in found.records if record.step + shift == -1]
        self.beyond = any(record.step + shift >= len(calls) for record in found.records)
        by_name: dict[str, list[Cell]] = defaultdict(list)
        for record in found.records:
            by_name[record.name] += record.cells
            if 0 <= record.step + shift < len(calls):
                self.records[record.step + shift].append(record)
        whole = _rounding(cell for cells in by_name.values() for cell in cells)
        own = {name: _rounding(cells) for name, cells in by_name.items()}
        self.rounding = {name: digits if digits[0] > 2 else whole for name, digits in own.items()}
        self.origin = 0 if any(0 in index for record in found.records for index in record.entries) else 1

    def _allowed(self, name: str, step: int, got: Array, ours: Array) -> Array:
        decimals, digits = self.rounding[name]
        size = np.floor(np.log10(np.abs(np.nan_to_num(got)) + 1e-300))
        written = np.maximum(10.0 ** -max(decimals, 2), 10.0 ** (size + 1 - max(digits, 3)))
        return 0.51 * written + (self.reference.tolerance + _DRIFT * (step + 2)) * scale_of(ours)

    def _layouts(self, record: Record, shape: Index) -> Iterator[list[tuple[Index, Cell]]]:
        """Yield the ways to put a record's cells into our shape: by rows as in C, or by columns as in MATLAB."""
        if record.rows and len(record.cells) == prod(shape):
            yield list(zip(np.ndindex(shape), record.cells, strict=True))
            yield list(zip((at[::-1] for at in np.ndindex(shape[::-1])), record.cells, strict=True))
        long = [axis for axis, size in enumerate(shape) if size > 1]
        for order in (1, -1) if record.entries else ():
            placed = []
            for index, cell in record.entries.items():
                at = [each - self.origin for each in index[::order]]
                if len(at) != len(shape):  # axes of length 1 may be left out or added
                    at = [0] * len(shape) if not any(at) else at
                    at = [max(at) * (axis in long) for axis in range(len(shape))] if len(long) == 1 else at
                placed.append((tuple(at), cell))
            if all(
                len(at) == len(shape) and all(0 <= i < n for i, n in zip(at, shape, strict=True)) for at, _ in placed
            ):
                yield placed

    def _given(self, record: Record, step: int, ours: Array) -> Given | None:
        found = []
        for placed in self._layouts(record, ours.shape):
            value, lines, given = ours.astype(float), np.zeros(ours.shape, int), np.zeros(ours.shape, bool)
            for at, cell in placed:
                value[at], lines[at], given[at] = float(cell.value), cell.line or 0, True
            if (ours.dtype.kind in "iu" or record.name == "i") and (value == ours + 1).all():
                value = ours.astype(float)  # MATLAB numbers the units from 1
            found.append(Given(value, self._allowed(record.name, step, value, ours), lines, given))
        # A change that was transposed by mistake passes here, and then shows in the weights.
        return min(found, key=lambda each: np.abs(each.value - ours).sum(), default=None)

    def _at(self, step: int) -> Iterator[tuple[Observed, Record, Given | None]]:
        ours = {each.name: each for each in observed(self.calls[step])}
        for record in self.records.get(step, ()):
            if each := ours.get(record.name):
                yield each, record, self._given(record, step, each.value)

    def verdict(self) -> Verdict:
        if wrong := self._wrong_start():
            return wrong
        compared, steps = dict[str, None](), 0
        for step in sorted(self.records):
            found = list(self._at(step))
            if wrong := self._wrong_at(step, found):
                gap = tr("The table lacks some earlier steps, so the first difference may lie in one of those.")
                return replace(wrong, steps=steps, notes=(*wrong.notes, *[gap] * (steps < step)))
            compared |= dict.fromkeys(ours.name for ours, _, _ in found)
            steps += bool(found)
        if not steps:
            return Verdict("shape", tr("The table has none of the quantities that nnviz computes in those steps."))
        notes = [tr("These were compared, to the digits that the table gives: {names}.", names=", ".join(compared))]
        notes += [tr("Steps after step {last} were not compared.", last=len(self.calls))] * self.beyond
        return Verdict(
            "agrees", tr("Every step that was compared agrees: {count} in all.", count=steps), steps, notes=tuple(notes)
        )

    def _wrong_start(self) -> Verdict | None:
        for record in self.initial:
            ours = numbers(self.calls[0].arguments.get(record.name)) if record.name in self.reference.weights else None
            given = None if ours is None else self._given(record, 0, ours)
            if ours is None or given is None or not (np.abs(given.value - ours) <= given.allowed).all():
                self.agreed = -1
                return Verdict("differs", tr("Your initial {name} is not the one that was exported.", name=record.name))
            self.agreed += 1
        return None

    def _wrong_at(self, step: int, found: list[tuple[Observed, Record, Given | None]]) -> Verdict | None:
        call, table = self.calls[step], {ours.name: given for ours, _, given in found if given}
        wrong = [
            ours
            for ours, _, given in found
            if not (given and (np.abs(given.value - ours.value) <= given.allowed).all())
        ]
        self.agreed += len(found) - len(wrong)
        results = {each.name for each in call.returns}
        if not wrong or (results <= table.keys() and not results & {each.name for each in wrong}):
            return None
        fed = [each for each in wrong if each.name in table and each.name in {given.name for given in inputs(call)}]
        values = {name: given.value for name, given in table.items()}
        difference = self.reference.first_difference(step, call, values, {name: g.allowed for name, g in table.items()})
        if fed:
            difference = entry(step, fed[0], table[fed[0].name].value, table[fed[0].name].allowed)
        if difference:
            index = f"({', '.join(str(each + 1) for each in difference.index)})" if difference.index else ""
            line = int(table[difference.quantity].lines[difference.index])
            verdict = differing(difference, difference.quantity + index)
            where = [tr("It is in line {line} of the table.", line=line)] * bool(line)
            return replace(verdict, line=line or None, notes=(*where, *verdict.notes))
        for ours, record in ((ours, record) for ours, record, given in found if given is None):
            message = tr(
                "In step {step}, the {count} numbers of your {name} do not fit its shape, {expected}.",
                step=step + 1,
                count=len(record.cells),
                name=ours.name,
                expected=ours.value.shape,
            )
            difference = Difference(step, ours.name, ours.locate((0,) * ours.value.ndim))
            return Verdict("shape", message, step, difference, line=record.cells[0].line)
        return None

    def mistake(self, difference: Difference) -> str | None:
        """Return the usual mistake that gives the table's numbers, if they are exact enough to tell."""
        last = difference.step + _NAMING_STEPS
        table = {
            step: {ours.name: given for ours, _, given in self._at(step) if given}
            for step in self.records
            if step <= last
        }
        whole = {
            step: {name: row[name] for name in row if name in self.reference.weights} for step, row in table.items()
        }
        alone = {difference.step: {difference.quantity: table[difference.step][difference.quantity]}}
        candidates = list(self.reference.mistaken(self.calls[difference.step].function))
        for part in ({step: row | alone.get(step, {}) for step, row in whole.items()}, alone):
            if self._is_clear(part) and (matching := [each for each in candidates if self._matches(each, part)]):
                return sole_mistake(matching)
        return None

    def _is_clear(self, table: Table) -> bool:
        """Return whether at least two numbers are plainly wrong, or one is so by many digits."""
        gaps = [
            (np.abs(row[each.name].value - each.value) / row[each.name].allowed).ravel()
            for step, row in table.items()
            for each in observed(self.calls[step])
            if each.name in row
        ]
        gap = np.concatenate(gaps)
        return bool((gap > _CLEAR).sum() > 1 or (gap > _CLEAR**2).any())

    def _matches(self, mistaken: Mistaken, table: Table) -> bool:
        """Return whether a program with this mistake, run from the start, gives the table."""
        carried: dict[str, Any] = {}
        memory = deepcopy(self.calls[0].arguments.get("memory"))
        for step, call in enumerate(self.calls[: max(table) + 1]):
            arguments = {name: carried.get(name, value) for name, value in call.arguments.items()}
            result = mistaken.run(replace(call, arguments=arguments | ({"memory": memory} if memory else {})))
            values = in_our_shapes(call, result.values(call))
            for name, given in table.get(step, {}).items():
                if name not in values or not (np.abs(values[name] - given.value) <= given.allowed)[given.given].all():
                    return False
            carried |= {name: values[name] for name in self.reference.weights if name in values}
            carried |= {each.name: values[each.name] for each in call.returns if each.name in values}
            memory = result.variables.get("memory")
        return True
