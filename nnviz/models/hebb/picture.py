"""Conditioning as a picture: the links from the stimuli to the response, beside the trials and what they left."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Button, Quantity, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.hebb.panels import output_name
from nnviz.models.hebb.rule import TRIALS_KEPT, Adapt, Hebb, Respond
from nnviz.parts.one_layer.presenter import OneLayerPresenter

_COLUMNS = 40  # trials on view
_OUTPUT = Rect.around((180, 142), 56)
_EVENTS, _WEIGHTS = Rect(276, 46, 400, 84), Rect(276, 160, 400, 104)
_ON_OFF = Scale(-1, 0, 1)


def switch(x: Array, i: int) -> Act:
    """Return the edit that holds these stimuli, with one of them switched."""
    stimuli = x.tolist()
    stimuli[i] = 1 - stimuli[i]
    return Act("hold", stimuli)


def stimulus_buttons(names: list[str]) -> tuple[Button, ...]:
    """Return buttons that hold each stimulus alone, all or none, and one that goes back to the table."""
    choices = list(zip(names, np.eye(len(names)).tolist(), strict=True))
    if len(names) > 1:
        choices.append((tr("together"), [1.0] * len(names)))
    choices.append((tr("rest"), [0.0] * len(names)))
    tip = tr("Every trial from now on has these stimuli.")
    held = [Button(label, Act("hold", stimuli), tip) for label, stimuli in choices]
    return *held, Button(tr("follow the table"), Act("hold"))


class TrialsPicture:
    """Lays out the trial so far, after the latest ones and before those that the table has in store."""

    def __init__(self, presenter: OneLayerPresenter[Hebb]) -> None:
        self.presenter, self.model = presenter, presenter.model
        self.names = [feature.name for feature in presenter.data.features]
        self.respond, self.adapt = presenter.passed(Respond), presenter.passed(Adapt)
        self.first = max(presenter.step + 1 - _COLUMNS, 0)
        self.now = presenter.step - self.first  # the column of this trial
        past = self.model.trials[np.arange(self.first, presenter.step) % TRIALS_KEPT]
        this = [*presenter.x, self.respond.y if self.respond else 0, *self.model.weights[0]]
        self.stimuli, self.outputs, self.weights = np.hsplit(
            np.vstack([past, this]), [len(self.names), len(self.names) + 1]
        )
        if not (self.model.held or presenter.data.shuffle):
            coming = np.arange(presenter.step + 1, _COLUMNS) % len(self.model.inputs)
            self.stimuli = np.vstack([self.stimuli, self.model.inputs[coming]])

    def scene(self) -> Scene:
        """Return the scene."""
        here = Rect(self._across(self.now) - 1, _EVENTS.y - 3, _EVENTS.width / _COLUMNS + 2, _EVENTS.height + 6)
        items = [*self._circuit(), *self._spans(), *self._events(), *self._strengths()]
        items.append(Plate(here, ink="error", filled=False))
        return Scene(items, legend={}, buttons=stimulus_buttons(self.names))

    def _circuit(self) -> Iterator[Item]:
        """Draw the stimuli, their links and the response. A link flashes while both its ends fire."""
        presenter, count, y = self.presenter, len(self.names), self.respond.y if self.respond else 0
        x, weights = Quantity(partial(indexed, "x"), presenter.x, part=INPUT), presenter.links().weights
        for i, name in enumerate(self.names):
            unit = Rect.around((34, 20 + 250 * (i + 0.42) / count), min(56, 150 / count))
            together = bool(self.model.plastic[i] and presenter.x[i] * y > 0)
            ends = [unit.right(3), (_OUTPUT.x - 2, _OUTPUT.centre[1] + (unit.centre[1] - _OUTPUT.centre[1]) / 5)]
            width = 1.5 + 7 * min(abs(weights.values[i, 0]), 1.5)
            if together:
                yield Arrow(ends, width=width + 14, heads=0, focus=True, faint=True)
            flow = isinstance(presenter.phase, Respond) and bool(presenter.x[i])
            yield Arrow(ends, width=width, quantity=weights, index=(i, 0), focus=together, flow=flow)
            yield Disc(unit, quantity=x, index=(i,), tip=name, press=switch(presenter.x, i))
            yield Label(unit.bottom(11), name, size=15, ink="text", bold=True, width=66)
            middle = (ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2
            side = 1 if unit.centre[1] > _OUTPUT.centre[1] else -1
            point = middle[0] + 12, middle[1] + side * (30 if count <= 2 else 0)
            text = "" if self.model.plastic[i] else tr("innate") + " "
            yield Label(
                point,
                text,
                size=14,
                ink="text",
                bold=True,
                pill=count > 2,
                quantity=weights,
                index=(i, 0),
                focus=together,
            )
            if together:
                yield Label((110, 14), tr("Both ends fire"), size=14, pill=True, focus=True, pick=Pick(WEIGHTS, (i, 0)))
        output = Quantity(lambda _: Symbol("y"), np.array([y]), part=UNIT) if self.respond else None
        yield Disc(
            _OUTPUT, quantity=output, index=(0,), pick=Pick(UNIT, (0,)), focus=isinstance(presenter.phase, Respond)
        )
        yield Label(_OUTPUT.bottom(11), output_name(presenter.data), size=15, ink="text", bold=True)

    def _across(self, column: float) -> float:
        return _EVENTS.x + _EVENTS.width * column / _COLUMNS

    def _span_name(self, stimuli: tuple[float, ...]) -> str:
        active = [name for name, on in zip(self.names, stimuli, strict=True) if on]
        if len(active) > 1:
            return tr("together") if all(stimuli) else " + ".join(active)
        return active[0] if active else tr("rest")

    def _spans(self) -> Iterator[Item]:
        """Name each run of like trials, on the lower of two lines where there is room."""
        start, taken = 0, {27: 0.0, 10: 0.0}
        for stimuli, run in groupby(map(tuple, self.stimuli.tolist())):
            end, name = start + len(list(run)), self._span_name(stimuli)
            left, right = self._across(start), self._across(end)
            width = max(right - left, 36)
            x = min((left + right) / 2, 680 - width / 2)
            yield Arrow([(left + 2, 39), (right - 2, 39)], heads=0, width=2, tip=name)
            line = next((y for y, edge in taken.items() if edge <= x - width / 2), None)
            if line is not None and (end - start > 1 or len(self.stimuli) == 1):
                yield Label((x, line), name, size=14, ink="text", bold=start <= self.now < end, width=width)
                taken[line] = x + width / 2 - 8
            start = end

    def _history(self, letter: str, values: Array, *index: int) -> Quantity:
        """Return one number for each column, written with its trial."""
        return Quantity(lambda column: indexed(letter, *index, sup=f"({self.first + column + 1})"), values.copy())

    def _events(self) -> Iterator[Item]:
        """Draw a row of cells for each stimulus, and one for the response. Trials to come are faint."""
        answered = self.outputs[: self.now + bool(self.respond), 0]
        lines = [(name, self._history("x", self.stimuli[:, i], i)) for i, name in enumerate(self.names)]
        lines.append((output_name(self.presenter.data), self._history("y", answered)))
        grid = len(lines), _COLUMNS
        for row, (name, values) in enumerate(lines):
            yield Label(_EVENTS.cell(grid, row, 0).left(6), name, ink="text", align=1, width=52)
            done = min(self.now + 1, len(values.values))
            for start, end in ((0, done), (done, len(values.values))):
                if end > start:
                    rect = _EVENTS.cell(grid, row, start, columns=end - start)
                    cells = Grid(rect, scale=_ON_OFF, numbers=False, tip=name, faint=start > self.now)
                    yield replace(cells, quantity=values, index=np.s_[start:end])

    def _strengths(self) -> Iterator[Item]:
        """Draw a bar for the picked link's weight after each trial, against the threshold."""
        settings, i = self.model.settings, self.presenter.feature()
        if not self.model.plastic[i]:
            i = int(self.model.plastic.argmax())
        values = self._history("w", self.weights[:, i], i)
        theta = settings["threshold"] if settings["response"] == "threshold" else None
        levels = np.append(values.values, [0, 1, theta or 0])
        low, high = float(levels.min()), float(levels.max())

        def height(level: float) -> float:
            return _WEIGHTS.y + _WEIGHTS.height * (high - level) / (high - low)

        title = tr("The link from “{input}” after each trial", input=self.names[i])
        yield Label((_WEIGHTS.x, _WEIGHTS.y - 12), title, ink="text", align=0, width=_WEIGHTS.width)
        for column in range(_COLUMNS):
            bar = Gauge(_WEIGHTS.cell((1, _COLUMNS), 0, column).grown(-0.5), span=(low, high), number=False)
            if column < self.now:
                bar = replace(bar, quantity=values, index=(column,))
            elif column == self.now and self.adapt:
                start = float(self.presenter.before[WEIGHTS][0, i])
                bar = replace(
                    bar, quantity=values, index=(column,), start=start, focus=True, pick=Pick(WEIGHTS, (i, 0))
                )
            yield bar
            if (self.first + column + 1) % 10 == 0:
                yield Label((min(bar.rect.centre[0], 664), 275), str(self.first + column + 1), size=12, width=32)
        yield Label((_WEIGHTS.x - 6, 275), tr("Trial"), size=12, align=1)
        for level in (low, high):
            if theta is None or abs(height(level) - height(theta)) > 13:
                yield Label(
                    (_WEIGHTS.x - 6, height(level) + (5 if level == high else -5)), f"{level:.3g}", size=12, align=1
                )
        if theta is not None:
            y = height(theta)
            yield Arrow(
                [(_WEIGHTS.x, y), (_WEIGHTS.right()[0], y)], ink="text", width=2, heads=0, tip=tr("Threshold θ")
            )
            yield Label((_WEIGHTS.x - 6, y), f"θ = {theta:g}", ink="text", align=1, bold=True)
