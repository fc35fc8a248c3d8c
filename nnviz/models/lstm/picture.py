"""One unit as a belt with valves, over strips that show it at every time step."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.figures import Axis, Ink, Path, Plot, Points, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import INPUT, Pick
from nnviz.core.scene import Arrow, Disc, Grid, Item, Label, Plate, Point, Rect, Scene
from nnviz.core.text import shown, tr
from nnviz.models.lstm import rule
from nnviz.models.lstm.diagram import SIGNED, CellDiagram
from nnviz.models.lstm.formulas import PARTS, TITLES, symbol_of, tint_of
from nnviz.parts.descent.phases import Error, Sample
from nnviz.parts.recurrent.blocks import layer_grid
from nnviz.parts.recurrent.diagram import at_time
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS, Output, OutputGradient

_SIZE = 702, 304
_BELT, _BUS = 40, 176  # the heights of the memory's line, and of the line that brings x and h
_STRIPS = Rect(96, 190, 600, 112)
_MOST_TIMES = 41  # in the strips
_MOST_WRITTEN = 10  # time steps whose cells have room for a long number
_MOST_CURVES = 32


def memories(diagram: CellDiagram) -> Plot:
    """Draw the memory of each unit against time, as far as the step has come."""
    formulas, name, chosen = diagram.formulas, diagram.formulas.cell.memory, diagram.focus.hidden
    times = [time for time in range(-1, formulas.length) if diagram.is_known(name, time)]
    values = np.array([formulas.values(name, time) for time in (times[:1] if diagram.presenter.view.quiz else times)])
    curves = [np.column_stack([np.arange(len(values)), own]) for own in values.T]
    others = (Path(curve, ink="muted", style="thin") for curve in curves[:_MOST_CURVES])
    own = Path(curves[chosen], name=tr("Hidden unit {unit}", unit=chosen + 1), style="bold")
    reach = 1.1 * max(float(np.abs(values).max()), 1)
    axes = Axis(tr("time step"), (0, formulas.length)), Axis(tr(TITLES[name]), (-reach, reach))
    return Plot(*axes, (*others, own, Points(curves[chosen][-1:], ink="accent")))


class CellPicture:
    def __init__(self, diagram: CellDiagram) -> None:
        self.diagram, self.formulas, self.phase = diagram, diagram.formulas, diagram.presenter.phase
        self.time, self.unit = diagram.focus.time, diagram.focus.hidden
        self.memory = self.formulas.cell.memory
        self.backward = isinstance(self.phase, rule.StateGradient | rule.GateGradient)
        first = max(min(self.time - _MOST_TIMES // 2, self.formulas.length - _MOST_TIMES), 0)
        self._times = range(first, min(first + _MOST_TIMES, self.formulas.length))

    def scene(self) -> Scene:
        cell = self._lstm() if self.formulas.is_lstm else self._gru()
        fields = {"unit": self.unit + 1, "units": self.formulas.model.units, "time": self.time + 1}
        note = tr("Unit {unit} of {units}, at time step {time}. A full valve is open. Click one for its sum.", **fields)
        legend, error = {"": SIGNED}, "δ" + self.memory
        if any(self.diagram.is_known(error, time) for time in self._times) and not self.diagram.presenter.view.quiz:
            legend[tr("its error")] = self._scale(error)
        return Scene([*cell, *self._layers(), *self._strips()], _SIZE, note=note, legend=legend)

    # The parts of a cell

    def _showing(self, name: str, time: int | None = None) -> dict[str, Any]:
        """Return the options by which an item shows a value of the unit, or picks it while it is unknown."""
        time = self.time if time is None else time
        return {
            "quantity": self.diagram.known(name, time),
            "index": (self.unit,),
            "pick": Pick(at_time(PARTS[name], max(time, 0)), (self.unit,)),
            "focus": time == self.time and self.diagram.in_question(name),
        }

    def _pipe(self, *points: Point, now: bool = False, **options: Any) -> Arrow:
        """Return a line along which a signal travels in this phase, if `now`. Error travels the other way."""
        line = Arrow(points[::-1] if self.backward else points, ink="border", width=4, heads=0, flow=now)
        return replace(line, **options)

    def _carrying(self, name: str, *points: Point, now: bool, time: int | None = None, **options: Any) -> Arrow:
        """Return a pipe with the colour of the sign of what it carries, or with that of the error."""
        time = self.time if time is None else time
        ink: Ink = "border"
        if self.backward and now:
            ink = "error"
        elif self.diagram.is_known(name, time) and not self.diagram.presenter.view.quiz:
            value = self.formulas.values(name, time)[self.unit]
            ink = "positive" if value > 0 else "negative" if value < 0 else "border"
        return self._pipe(*points, now=now, ink=ink, **options)

    def _valve(self, gate: str, centre: Point, label: Point, align: float = 0) -> Iterator[Item]:
        yield Disc(Rect.around(centre, 42), dial=True, tip=tr(TITLES[gate]), key=gate, **self._showing(gate))
        yield Label(label, f"{tr(TITLES[gate])} ", size=14, ink="text", align=align, width=130, **self._showing(gate))

    def _candidate(self, x: float) -> Iterator[Item]:
        rect = Rect.around((x, 144), 58, 28)
        yield Disc(rect, square=True, tip=tr(TITLES["g"]), key="g", **self._showing("g"))
        yield Label(rect.right(6), tr(TITLES["g"]), size=13, align=0, width=104, focus=self.diagram.in_question("g"))

    def _state(self, name: str, point: Point, time: int, align: float) -> Label:
        text: list[Any] = [symbol_of(name, time, self.unit), " = "]
        if not self.diagram.is_known(name, time):
            text.append("?")
        options: dict[str, Any] = self._showing(name, time) | {"decimals": None if tint_of(name) else 2}
        return Label(point, text, size=15, ink="error" if tint_of(name) else "text", align=align, bold=True, **options)

    def _belt(self, valve: float, plus: float, now: bool) -> Iterator[Item]:
        """Yield the memory's line, with the gate that keeps it and the sum that writes to it."""
        name, time = self.memory, self.time
        left, right = ((6, _BELT), (plus, _BELT)), ((plus, _BELT), (520, _BELT))
        now = now or self.backward
        yield self._carrying(name, *left, now=now, time=time - 1, width=9, heads=int(self.backward))
        yield self._carrying(name, *right, now=now, width=9, heads=int(not self.backward))
        yield Disc(Rect.around((plus, _BELT), 28), "+", tip=tr(TITLES[name]))
        gate = self.formulas.gates[0]
        yield from self._valve(gate, (valve, _BELT), (valve + 24, 12))
        yield self._state(name, (6, 16), time - 1, 0)
        yield self._state("δ" + name if self.backward else name, (524, 16), time, 1)

    def _bus(self, *taps: Point) -> Iterator[Item]:
        """Yield the line that brings the input and the earlier hidden state to each gate."""
        now = isinstance(self.phase, rule.Gates | rule.GateGradient)
        yield self._pipe((6, _BUS), (max(x for x, _ in taps), _BUS), now=now)
        yield from (self._pipe((x, _BUS), (x, y), now=now) for x, y in taps)
        yield Label((6, _BUS - 13), tr("x, and h before"), align=0, width=104)

    def _lstm(self) -> Iterator[Item]:
        writing = isinstance(self.phase, rule.Memory | rule.GateGradient)
        reading = isinstance(self.phase, rule.Hidden | rule.StateGradient)
        yield from self._bus((140, _BELT), (280, 158), (430, 128))
        yield self._pipe((226, _BUS), (226, 92), (280, 92), now=isinstance(self.phase, rule.Gates | rule.GateGradient))
        yield self._carrying("g", (280, 130), (280, _BELT), now=writing)
        yield self._carrying("c", (430, _BELT), (430, 60), now=reading)
        yield self._carrying("c", (430, 84), (430, 116), now=reading)
        yield self._carrying("h", (430, 116), (520, 116), now=reading, heads=1, width=5)
        yield from self._belt(140, 280, isinstance(self.phase, rule.Memory))
        yield from self._candidate(280)
        yield from self._valve("i", (280, 92), (288, 62))
        yield Plate(Rect.around((430, 72), 46, 24))
        yield Label((430, 72), "tanh", ink="text")
        yield from self._valve("o", (430, 116), (438, 152))
        yield replace(self._state("δh" if self.backward else "h", (458, 94), self.time, 0), width=108)

    def _gru(self) -> Iterator[Item]:
        writing = isinstance(self.phase, rule.Hidden | rule.GateGradient)
        reading = isinstance(self.phase, rule.Candidate | rule.GateGradient)
        yield from self._bus((124, 92), (260, _BELT), (390, 158))
        yield self._carrying("h", (70, _BELT), (70, 92), (124, 92), now=reading, time=self.time - 1)
        yield self._carrying("h", (124, 92), (200, 92), (200, 144), (360, 144), now=reading, time=self.time - 1)
        yield self._pipe((260, 92), (390, 92), dashed=True, width=2, ink="muted")
        yield self._carrying("g", (390, 130), (390, _BELT), now=writing)
        yield from self._belt(260, 390, isinstance(self.phase, rule.Hidden))
        yield from self._candidate(390)
        yield from self._valve("r", (124, 92), (116, 126), align=1)
        z = None if self.diagram.presenter.view.quiz else self.diagram.known("z", self.time)
        rest = z and Quantity(lambda _: Name("1 − z"), 1 - z.values)
        options: dict[str, Any] = self._showing("z") | {"quantity": rest, "focus": False}
        yield Disc(Rect.around((390, 92), 42), dial=True, key="rest", **options)
        yield Label((416, 92), "1 − z = " if rest else "1 − z", size=14, ink="text", align=0, **options)

    # The whole layer, and every time step

    def _layers(self) -> Iterator[Item]:
        """Yield the hidden state of all units, in which a click chooses one, and the output."""
        answer = self.diagram.output(self.time, 0)
        hidden = layer_grid(replace(self.diagram.layer("h", 0), focus=self.unit), Rect(569, 22, 118, 52), "hidden")
        if 1 < hidden.grid[1] <= 4:  # wide enough for a minus sign
            hidden = replace(hidden, rect=Rect.around(hidden.rect.centre, 35 * hidden.grid[1], hidden.rect.height))
        output = layer_grid(answer, Rect(556, 116, 144, 48), "output", faint=not self.formulas.has_target(self.time))
        now = isinstance(self.phase, Output)
        yield Label(hidden.rect.top(11), tr("h of all units"), width=124)
        yield Arrow(
            (hidden.rect.bottom(3), output.rect.top(3)),
            tr("output"),
            width=4,
            focus=now,
            flow=now,
            pick=Pick(OUTPUT_WEIGHTS, (self.unit, 0)),
        )
        yield from (hidden, output)
        if len(answer.notes) > 1:
            unit, target = self.diagram.focus.output, answer.notes[1]
            text: list[Any] = [f"{tr('target')} ", target.symbol(unit), " = "]
            focus = isinstance(self.phase, Error | OutputGradient)
            label = Label((628, 176), text, quantity=target, index=(unit,), focus=focus, width=124)
            if self.diagram.presenter.data.classes and len(answer.names) > 1 and not focus:
                name = answer.names[int(target.values.argmax())]
                label = Label(label.point, tr("target {name}", name=name), ink="text", width=124)
            yield label

    def _strips(self) -> Iterator[Item]:
        times, first = self._times, self._times.start
        names = [*self.formulas.gates[:-1], self.memory]
        if not self.formulas.model.forward_only:
            names.append("δ" + self.memory)
        area, shape = _STRIPS._replace(width=min(_STRIPS.width, 66 * len(times))), (len(names) + 1, len(times))
        yield Label((area.x - 8, area.cell(shape, 0, 0).centre[1]), tr("input"), align=1, width=86)
        for column, time in enumerate(times):
            yield self._input(area.cell(shape, 0, column), time)
        for row, name in enumerate(names, 1):
            rect = area.cell(shape, row, 0, columns=len(times))
            title = tr("its error") if tint_of(name) else tr(TITLES[name])
            yield Label(rect.left(8), title, align=1, width=86)
            yield from self._strip(name, rect)
        yield Plate(area.cell(shape, 0, self.time - first, rows=shape[0]).grown(1), filled=False, focus=True, key="now")

    def _input(self, rect: Rect, time: int) -> Label:
        """Return a time step's input as its symbol or its number, or else the time step's own number."""
        presenter, inputs = self.diagram.presenter, self.formulas.quantity("x", time)
        data, names = presenter.data, presenter.model.timetable.names
        own = len(data.outputs) if data.clock else len(names)
        unit = int(inputs.values[:own].argmax())
        label = Label(rect.centre, ink="text", bold=True, width=rect.width, pick=Pick(at_time(INPUT, time), (unit,)))
        label = replace(label, focus=isinstance(self.phase, Sample) and time == self.time)
        if own > 1 and inputs.values[:own].any() and (data.classes if data.clock else all(names)):
            return replace(label, text=shown(names[unit]))
        if own == 1 and rect.width > 28:
            return replace(label, quantity=inputs, index=(0,), decimals=2 if rect.width > 40 else 1)
        return replace(label, text=f"t={time + 1}" if rect.width > 40 else "·", ink="muted", bold=False)

    def _reach(self, name: str) -> float:
        """Return the largest size of a strip's values."""
        values = self.formulas.arrays[name][self._times.start : self._times.stop, self.unit, self.formulas.sequence]
        return float(np.abs(values).max())

    def _is_tiny(self, name: str) -> bool:
        """Return whether a strip holds errors that would all read 0.00."""
        return bool(tint_of(name)) and self._reach(name) < 0.01

    def _scale(self, name: str) -> Scale:
        """Return a strip's colours. Tiny errors stay pale where their numbers can tell them apart."""
        least = 0.1 * (self._is_tiny(name) and len(self._times) <= _MOST_WRITTEN) if tint_of(name) else 1
        return Scale.signed(np.array([self._reach(name), least]))

    def _strip(self, name: str, rect: Rect) -> Iterator[Item]:
        times, unit, tiny = self._times, self.unit, self._is_tiny(name)
        blank = np.array([not self.diagram.is_known(name, time) for time in times])
        values = self.formulas.arrays[name][:, :, self.formulas.sequence].copy()
        quantity = Quantity(partial(symbol_of, name), values, tint=tint_of(name))
        picks = [Pick(at_time(PARTS[name], time), (unit,)) for time in times]
        yield Grid(
            rect,
            quantity=quantity,
            index=np.s_[times.start : times.stop, unit],
            scale=self._scale(name),
            blank=blank,
            numbers=not tiny,
            picks=picks.__getitem__,
        )
        if tiny and len(times) <= _MOST_WRITTEN:
            decimals = next((places for places in range(4, 8) if self._reach(name) >= 10.0 ** (1 - places)), None)
            for column in np.flatnonzero(~blank).tolist():
                cell = rect.cell((1, len(times)), 0, column)
                label = Label(cell.centre, size=10, ink="text", width=cell.width - 4, decimals=decimals)
                yield replace(label, quantity=quantity, index=(times[column], unit), pick=picks[column])
