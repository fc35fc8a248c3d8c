"""The input and output layers of a recurrent network on the canvas, at one time step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Group, Quantity, Scale
from nnviz.core.markup import Symbol, Tint
from nnviz.core.picks import DELTA, INPUT, OUTPUT, TARGET, Part, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.text import shown, tr
from nnviz.parts.panels.samples import output_names
from nnviz.parts.recurrent.formulas import RecurrentFormulas, when
from nnviz.parts.recurrent.model import OUTPUT_BIAS, Output, OutputGradient

OUTPUT_DELTA = Part("output_delta")


def at_time(part: Part, time: int) -> Part:
    """Return a part at one time step. Unrolled, time steps are layers, which count from 1."""
    return part.of(time + 1)


class Focus(NamedTuple):
    """The time step, the units and the weight that the formulas are about."""

    time: int
    input: int
    hidden: int
    output: int
    weight: Pick | None


@dataclass
class RecurrentDiagram:
    presenter: Presenter[Any]
    formulas: RecurrentFormulas[Any]
    focus: Focus

    def is_now(self, kind: type, time: int) -> bool:
        return isinstance(self.presenter.phase, kind) and time == self.focus.time

    def _quantity(self, part: Part, time: int, symbol: Callable[..., Symbol], values: Array) -> Quantity:
        """Return one time step of an array, for the sequence in question."""
        tint: Tint = "error" if part in (DELTA, OUTPUT_DELTA) else ""
        return Quantity(symbol, values[time, :, self.formulas.sequence].copy(), part=at_time(part, time), tint=tint)

    def _bias(self, name: Part) -> Quantity:
        sign, symbol = self.presenter.notation.sign, partial(self.formulas.symbol, name)
        return Quantity(symbol, sign * self.presenter.model.parameters[name], part=name, parameter=name, sign=sign)

    def input(self, time: int, column: int) -> Group:
        value = self._quantity(INPUT, time, partial(self.formulas.names.output, 0, sample=when(time)), self.formulas.x)
        reach, names = max(float(np.abs(value.values).max()), 1), list(map(shown, self.presenter.model.timetable.names))
        group = Group(value.part, tr("Input"), len(names), column=column, detail=f"t={time + 1}", names=names)
        return replace(group, value=value, scale=Scale(-reach, 0, reach))

    def output(self, time: int, column: int) -> Group:
        presenter, formulas, names = self.presenter, self.formulas, self.formulas.names
        size, notes = len(formulas.y), [self._bias(OUTPUT_BIAS)]
        part = at_time(OUTPUT, time)
        learnt = presenter.data.features[0]
        units = (
            [learnt.name]
            if learnt.difference.lag
            else output_names(presenter.data, size)
            if presenter.data.outputs
            else []
        )
        group = Group(part, tr("Output"), size, column=column, names=units)
        if formulas.has_target(time):
            if presenter.data.outputs:
                notes.append(self._quantity(TARGET, time, names.target, formulas.targets))
            if presenter.passed(Output):
                value = self._quantity(OUTPUT, time, partial(names.output, 2), formulas.outputs)
                reach = max(float(np.abs(value.values).max()), 1)
                bounds = presenter.model.f_out.bounds or (-reach, reach)
                group = replace(group, value=value, scale=Scale.between(*bounds))
            if presenter.passed(OutputGradient):
                notes.append(
                    self._quantity(
                        OUTPUT_DELTA, time, partial(names.delta, 2), formulas.delta_sign * formulas.output_deltas
                    )
                )
        now = self.is_now(Output, time) or self.is_now(OutputGradient, time)
        return replace(group, notes=tuple(notes), focus=self.focus.output if now else None)
