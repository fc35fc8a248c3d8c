"""The network through time: a loop under the tape that it reads, or unrolled with a column for each time step."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Group, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import DELTA, INPUT, OUTPUT, Part, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Item, Label, Plate, Point, Rect, Scene
from nnviz.core.text import shown, tr
from nnviz.models.elman import rule
from nnviz.models.elman.diagram import ElmanDiagram
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, INPUT_WEIGHTS
from nnviz.parts.descent.phases import Error, Sample, Update
from nnviz.parts.panels.samples import class_names
from nnviz.parts.recurrent.blocks import block, layer_grid
from nnviz.parts.recurrent.diagram import at_time
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS, Output, OutputGradient

_TAPE, _TAPE_TURN = 12, 9  # cells in view; the tape stands still while this many are read
_COLUMNS = 9  # time steps in view when unrolled


def time_scene(diagram: ElmanDiagram) -> Scene:
    """Return the picture, folded or unrolled as chosen."""
    chooser, picture = diagram.chooser(), TimePicture(diagram)
    scene = picture.folded() if chooser.current == "folded" else picture.unrolled()
    return replace(scene, choosers=(chooser,))


class TimePicture:
    """Lays out the layers that the diagram has made, with each matrix of weights as one bundle."""

    def __init__(self, diagram: ElmanDiagram) -> None:
        self.diagram, self.formulas, self.focus = diagram, diagram.formulas, diagram.focus
        self.presenter, self.model, self.phase = diagram.presenter, diagram.presenter.model, diagram.presenter.phase
        self.time = self.focus.time

    # What both ways share

    def _bundle(self, name: Part, start: Point, end: Point, time: int, **options: Any) -> Arrow:
        """Return a matrix of weights as it is used at one time step. It turns round while error returns over it."""
        now, formulas = self.diagram.is_now, self.formulas
        forward = now(Output if name == OUTPUT_WEIGHTS else rule.Hidden, time)
        back = name == OUTPUT_WEIGHTS and now(rule.HiddenGradient, time) and formulas.has_target(time)
        if name == CONTEXT_WEIGHTS:
            back = now(rule.HiddenGradient, time - 1) and formulas.returns(time - 1)
        chosen = bool(self.focus.weight and self.focus.weight.part == name)
        arrow = Arrow(
            (end, start) if back else (start, end),
            width=5,
            focus=forward or back or (chosen and isinstance(self.phase, Update)),
            flow=forward or back,
            pick=Pick(name, (0, 0)),
            tip=tr("{count} weights. Click to see them.", count=self.model.parameters[name].size),
            key=(name, back, time if "bend" not in options else None),
        )
        arrow = replace(arrow, **options)
        return replace(arrow, bend=-arrow.bend) if back else arrow

    def _opened(self, room: Rect) -> Iterator[Item]:
        """Yield the weights of the bundle that is picked, and the value of the one in question."""
        weight = self.focus.weight
        if weight is None or len(weight.at) == 1:
            return
        matrix = self.formulas.matrix(weight.part)
        rows, columns = matrix.values.shape
        rect, (source, unit) = room.fitted((rows, columns)), weight.at
        rect = Rect.around(rect.centre, min(rect.width, 34 * columns), min(rect.height, 34 * rows))
        scale, marked = Scale.signed(matrix.values), (source * columns + unit,)
        yield Grid(rect, quantity=matrix, scale=scale, marked=marked, numbers=False, key=("matrix", weight.part))
        text: list[Any] = [matrix.symbol(source, unit), " = "]
        yield Label(rect.bottom(12), text, quantity=matrix, index=weight.at, focus=True, decimals=None)

    def _with_errors(self, hidden: Group) -> Group:
        """Return a hidden layer that shows its gradient terms in place of its outputs."""
        return replace(hidden, value=hidden.notes[-1], scale=Scale.signed(hidden.notes[-1].values))

    def _symbol(self, rect: Rect, inputs: Quantity, **options: Any) -> Item:
        """Return one time step's inputs as the symbol that they stand for, or else as numbers."""
        own = len(self.presenter.data.outputs) if self.presenter.data.clock else len(inputs.values)
        names, values = self.model.timetable.names[:own], inputs.values[:own]
        is_symbol = bool(self.presenter.data.classes) if self.presenter.data.clock else all(names)
        if is_symbol and own > 1 and values.any():
            unit = int(values.argmax())
            return Disc(rect, shown(names[unit]), quantity=inputs, index=(unit,), square=True, **options)
        scale = Scale.signed(np.append(values, 1))
        if own == 1:
            return Disc(rect, quantity=inputs, index=(0,), scale=scale, square=True, **options)
        shape, rect = block(own, rect)
        return Grid(rect, quantity=inputs, index=np.s_[:own], shape=shape, scale=scale, **options)

    def _inputs(self, time: int) -> Quantity:
        inputs = self.diagram.input(time, 0).value
        assert inputs
        return inputs

    def _target_notes(self, output: Group, point: Point) -> Iterator[Item]:
        """Yield the target of the output in question, and its gradient term."""
        unit, kinds = self.focus.output, (Error, OutputGradient)
        for line, (note, kind) in enumerate(zip(output.notes[1:], kinds, strict=False)):
            text: list[Any] = [f"{tr('target')} " if kind is Error else "", note.symbol(unit), " = "]
            place, focus = (point[0], point[1] + 20 * line), isinstance(self.phase, kind)
            yield Label(place, text, quantity=note, index=(unit,), focus=focus, key=kind, width=130)

    # Folded

    def folded(self) -> Scene:
        """Return the loop at the time step in question, under the tape."""
        diagram, time, copying = self.diagram, self.time, isinstance(self.phase, rule.Copy)
        state, title, waiting = diagram.hidden(time, 1), tr("hidden"), isinstance(self.phase, Sample)
        if copying:
            state = diagram.hidden_before(time, self.formulas.contexts[time, :, self.formulas.sequence])
        elif waiting and time == 0 and self.model.continues(self.presenter.step):
            state = diagram.hidden_before(0, self.presenter.before["context"])
        elif isinstance(self.phase, rule.HiddenGradient):
            state, title = self._with_errors(state), tr("hidden gradient terms")
        answer = diagram.output(time, 2)
        inputs = layer_grid(diagram.input(time, 0), Rect.around((62, 138), 104, 70), "input")
        hidden = layer_grid(state, Rect.around((335, 138), 220, 62), "hidden")
        output = layer_grid(answer, Rect.around((596, 138), 104, 70), "output")
        room = Rect.around((285, 246), 220, 62)
        context = layer_grid(diagram.context(time), room, "context", origin=hidden.rect if copying else None)
        x, b, y, c = (cells.rect.grown(6) for cells in (inputs, hidden, output, context))
        used_at = time + 1 if isinstance(self.phase, rule.HiddenGradient) else time
        items: list[Item] = [
            *self._tape(),
            *(Plate(rect) for rect in (x, b, y, c)),
            self._bundle(INPUT_WEIGHTS, x.right(4), b.left(4), time),
            self._bundle(OUTPUT_WEIGHTS, b.right(4), y.left(4), time),
            self._bundle(CONTEXT_WEIGHTS, c.left(4), (b.x - 4, b.y + b.height - 8), used_at, bend=34),
            Arrow(
                ((b.x + b.width - 14, b.y + b.height + 4), c.right(4)),
                width=5,
                bend=24,
                focus=copying,
                flow=copying,
                pick=Pick(diagram.context(time).part, (0,)),
                key="copy",
            ),
            Label((462, 232), tr("copied, one step later"), pill=True, focus=copying, align=0, key="copied"),
            inputs,
            hidden,
            output,
            context,
            Label(x.top(11), tr("input"), size=14),
            Label(b.top(11), title, size=14),
            Label(
                y.top(11), tr("guess of the next") if self.presenter.data.clock else tr("output"), size=14, width=124
            ),
            Label(c.bottom(11), tr("context: the hidden layer a moment ago"), size=14),
            *self._target_notes(answer, y.bottom(14)),
            *self._opened(Rect(14, 196, 96, 80)),
        ]
        return Scene(items, (660, 304))

    def _tape(self) -> Iterator[Item]:
        """Yield the stretch of the sequence round the time step in question, and in a series the guesses at it."""
        start, length = 0, self.formulas.length
        if self.model.series:
            start, length = self.presenter.batch()[0], len(self.presenter.data.train)
        now = start + self.time
        first = max(min(now // _TAPE_TURN * _TAPE_TURN, (length - _TAPE + 2) // 3 * 3), 0)
        places = range(first, min(first + _TAPE, length))
        gap = 10 if self.presenter.data.name == "temporal-xor" else 0  # between its triples
        guesses = self._guesses(places, start) if self.presenter.data.clock else {}
        yield Label((62, 22), tr("heard"), size=14, align=1, width=60)
        if self.presenter.data.clock:
            yield Label((62, 56), tr("guessed"), size=14, align=1, width=60)
        for column, place in enumerate(places):
            time, rect = place - start, Rect(72 + 46 * column + column // 3 * gap, 2, 40, 40)
            if 0 <= time < self.formulas.length:
                inputs = self._inputs(time)
            else:
                number = self.presenter.data.train.numbers[place] - (0 if self.presenter.data.in_time else 1)
                name = Name(tr("Value {number}", number=number))
                inputs = Quantity(lambda _, name=name: name, self.presenter.data.train.inputs[place].copy())
            yield self._symbol(rect, inputs, faint=place > now, key=("tape", place))
            if place == now:
                yield Plate(rect.grown(2), ink="text", filled=False, focus=isinstance(self.phase, Sample), key="head")
            if place - 1 in guesses:
                yield self._guess(rect.bottom(14), guesses[place - 1], time - 1)

    def _guesses(self, places: range, start: int) -> dict[int, Array]:
        """Return the outputs by row: this step's own once it has them, and earlier ones under the present weights."""
        earlier = range(max(places.start - 1, 0), min(start, places.stop))
        rows = self.presenter.data.train.take(slice(earlier.start, earlier.stop))
        guesses = dict(zip(earlier, self.model.predict_rows(rows), strict=True)) if earlier else {}
        if self.presenter.passed(Output):
            guesses |= dict(enumerate(self.formulas.outputs[:, :, 0], start))
        return guesses

    def _guess(self, point: Point, outputs: Array, time: int) -> Item:
        """Return the guess that was made at a time step. Those of earlier steps have negative times."""
        unit = int(outputs.argmax())
        label = Label(point, ink="text", size=14, width=44, focus=self.diagram.is_now(Output, time))
        if time >= 0:
            label = replace(label, pick=Pick(at_time(OUTPUT, time), (unit,)), bold=True)
        else:
            label = replace(label, ink="muted", tip=tr("Guessed again, with the weights as they are now"))
        if len(outputs) > 1 and self.presenter.data.classes:
            return replace(label, text=class_names(self.presenter.data)[unit])
        symbol = self.formulas.names.output
        return replace(label, quantity=Quantity(lambda j: symbol(2, j), outputs.copy()), index=(0,))

    # Unrolled

    def unrolled(self) -> Scene:
        """Return a column for each time step round the one in question."""
        diagram, length, series = self.diagram, self.formulas.length, self.model.series
        first = max(min(self.time - _COLUMNS // 2, length - _COLUMNS), 0)
        times = range(first, min(first + _COLUMNS, length))
        pitch = min(490 / len(times), 150)
        items: list[Item] = [Label((54, 258), tr("input"), size=14, align=1, width=54)]
        before, roomy = None, pitch > 120
        if roomy and first == 0:
            context = layer_grid(diagram.context(0), Rect.around((27, 152), 44, 124), "context")
            before = context.rect.grown(3)
            items += [Plate(before), context, Label(before.top(11), tr("context"), size=14, width=54)]
        else:
            items.append(Label((54, 152), tr("hidden"), size=14, align=1, width=54))
        for column, time in enumerate(times):
            x, state = 56 + pitch * (column + 0.5), diagram.hidden(time, 0)
            if returning := diagram.is_now(rule.HiddenGradient, time):
                state = self._with_errors(state)
            hidden = layer_grid(state, Rect.around((x, 152), min(pitch - 28, 52), 124), ("hidden", time))
            if roomy:
                title = tr("gradient terms") if returning else tr("hidden")
                items.append(
                    Label((x + 8, hidden.rect.y - 13), title, size=14, focus=returning, align=0, width=pitch - 20)
                )
            b, symbol = hidden.rect.grown(3), Rect.around((x, 258), 38)
            now = isinstance(self.phase, Sample) and time == self.time
            items += [
                Plate(b),
                hidden,
                self._symbol(symbol, self._inputs(time), focus=now, key=(INPUT, time)),
                self._named(self._bundle(INPUT_WEIGHTS, symbol.top(2), b.bottom(1), time, width=3), roomy),
                Label(symbol.bottom(12), f"t = {time + 1}", focus=time == self.time, size=12),
            ]
            if before:
                link = self._named(self._bundle(CONTEXT_WEIGHTS, before.right(1), b.left(1), time, width=4), pitch > 90)
                items.append(replace(link, focus=True, flow=True) if diagram.is_now(rule.Copy, time) else link)
            if self.formulas.has_target(time):
                items += self._answer(time, b, pitch)
            before = b
        if series:
            items.append(Label((54, 36), tr("output"), size=14, align=1, width=54))
        else:
            items += self._returned(times, pitch)
        items += self._opened(Rect(566, 4, 76, 58))
        return Scene(items, (660, 300), note=diagram.unrolled_note(times))

    def _named(self, bundle: Arrow, roomy: bool) -> Arrow:
        """Return a bundle with the name of the weight in question, if that is one of its own."""
        weight = self.focus.weight
        if not (roomy and weight and bundle.pick and weight.part == bundle.pick.part):
            return bundle
        return replace(bundle, text=self.formulas.symbol(weight.part, *weight.at))

    def _answer(self, time: int, hidden: Rect, pitch: float) -> Iterator[Item]:
        """Yield the output: over each time step of a series, or else after the last."""
        group = self.diagram.output(time, 0)
        if self.model.series:
            output = layer_grid(group, Rect.around((hidden.centre[0], 36), min(pitch - 8, 52), 52), (OUTPUT, time))
            yield self._bundle(OUTPUT_WEIGHTS, hidden.top(1), output.rect.bottom(2), time, width=3)
            notes: Point = 600, 152
            if time == self.time and not self.model.forward_only:
                yield Label((600, 132), f"t = {time + 1}")
        else:
            output = layer_grid(group, Rect.around((hidden.right(70)[0], 152), 52, 124), (OUTPUT, time))
            yield self._bundle(OUTPUT_WEIGHTS, hidden.right(1), output.rect.left(2), time, width=4)
            if not self.focus.weight:
                yield Label(output.rect.top(11), tr("output"), size=14)
            notes = output.rect.bottom(16)
            if self.presenter.data.classes and output.grid == (len(self.presenter.data.classes), 1):
                yield from self._classes(output, notes)
                if not isinstance(self.phase, Error | OutputGradient):
                    yield output
                    return
                notes = output.rect.bottom(38)
        yield output
        if time == self.time or not self.model.series:
            yield from self._target_notes(group, notes)

    def _classes(self, output: Grid, point: Point) -> Iterator[Item]:
        """Yield the class beside each output, with the target framed and named."""
        names = class_names(self.presenter.data)
        true = int(self.presenter.data.train.labels[self.presenter.batch()[self.formulas.sequence]])
        for unit, name in enumerate(names):
            cell = output.rect.cell(output.grid, unit, 0)
            room = 656 - cell.right(6)[0]
            yield Label(cell.right(6), name, size=min(15, int(cell.height)), bold=unit == true, align=0, width=room)
        yield Plate(output.rect.cell(output.grid, true, 0).grown(1), ink="text", filled=False)
        yield Label(point, tr("target: {name}", name=names[true]), size=15, ink="text", bold=True, width=100)

    def _returned(self, times: range, pitch: float) -> Iterator[Item]:
        """Yield the size of each time step's gradient terms, as a share of the last one's."""
        back = self.presenter.passed(rule.HiddenGradient)
        if back is None:
            return
        sizes = np.linalg.norm(self.formulas.deltas[:, :, self.formulas.sequence], axis=1)
        name = Name(tr("relative size of the error"))
        shares = Quantity(lambda _: name, np.nan_to_num(sizes / (sizes[-1] or 1)))
        yield Label((54, 52), tr("error"), size=14, align=1, width=54)
        for column, time in enumerate(times):
            if time >= back.time or not self.model.through_time:
                now = self.diagram.is_now(rule.HiddenGradient, time)
                yield Gauge(
                    Rect.around((56 + pitch * (column + 0.5), 50), 24, 60),
                    quantity=shares,
                    index=(time,),
                    span=(0, max(float(shares.values.max()), 1)),
                    ink="negative",
                    focus=now,
                    start=0 if now else None,
                    pick=Pick(at_time(DELTA, time), (self.focus.hidden,)),
                )
