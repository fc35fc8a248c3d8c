"""The cascade as a staircase. Signals run along level lines, and each unit reads the lines that its column crosses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnviz.core.figures import Group, Quantity, Scale
from nnviz.core.picks import HIDDEN, INPUT, OUTPUT, Part, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.cascade import diagram, panels
from nnviz.models.cascade.diagram import SCORE, Focus
from nnviz.models.cascade.panels import CANDIDATE
from nnviz.models.cascade.rule import CascadeCorrelation, Install, Recruit
from nnviz.parts.panels.bump_sum import stated
from nnviz.parts.panels.plane import Plane
from nnviz.parts.readout.presenter import ReadoutPresenter

_MOST_STEPS, _MOST_CANDIDATES, _MOST_INPUTS = 13, 8, 4
_POOL, _OUTPUT = Rect(2, 2, 300, 104), Rect(602, 18, 74, 74)
_LEFT, _RIGHT, _TOP, _BIAS_LINE = 130, 594, 104, 274
_WEIGHTS = Scale(-4, 0, 4)  # fixed, so that a frozen weight keeps its colour


class Line(NamedTuple):
    """A level line that carries one signal, or a bundle of several."""

    source: Part
    signals: range
    x: float  # where it starts
    y: float


class Staircase:
    """Lays out the diagram's groups and links as steps, with the candidates in a box above them."""

    def __init__(
        self, presenter: ReadoutPresenter[CascadeCorrelation], hidden: Focus, pool: Focus, output: Focus
    ) -> None:
        self.presenter, self.model = presenter, presenter.model
        self.focus = {HIDDEN: hidden, CANDIDATE: pool, OUTPUT: output}
        self.groups = diagram.groups(presenter, hidden, pool, output)
        self.links = {(each.source, each.target): each for each in diagram.all_links(presenter, hidden, pool, output)}
        self.pictures = dict(zip((HIDDEN, CANDIDATE, OUTPUT), panels.pictures(presenter, 32), strict=True))
        self.install = presenter.passed(Install)
        count = self.model.units + int(self.model.racing)
        self.first = max(count - _MOST_STEPS, 0)  # the units before it share one line
        self.steps = max(count - self.first, 3)
        self.roomy = self.steps <= 4  # each unit's output is then written beside it
        self.candidates = self._shown_candidates()
        self.lines = self._lowest_lines()
        self.floor = self.lines[-1].y
        self.rise = (self.floor - _TOP) / self.steps
        self.dot = min(self.rise - 1, 15 if len(self.lines) <= 2 else 10)
        for unit in range(self.first, self.model.units):
            tile = self._tile(unit)
            self.lines.append(Line(HIDDEN, range(unit, unit + 1), *tile.bottom()))

    def scene(self) -> Scene:
        items = [*self._signal_lines(), *self._output(), *self._pool(), *self._key()]
        for unit in range(self.first, self.model.units):
            items += self._unit(unit)
        if self.model.racing:
            items += self._vacancy()
        plane = Plane(self.presenter)
        return Scene(
            items,
            legend={},
            buttons=diagram.stage_buttons(self.model),
            choosers=plane.choosers,
            note=tr("Each picture is a slice through the mean of the data.") if plane.projected else "",
        )

    def _shown_candidates(self) -> list[int]:
        """Return the candidates that are drawn: all of a small pool, or else the best and the one in question."""
        scores = self.model.race[max(self.model.raced - 1, 0)].copy()
        scores[self.focus[CANDIDATE].unit] = np.inf
        return sorted(np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES].tolist())

    def _lowest_lines(self) -> list[Line]:
        """Return the inputs' lines from the bottom up, and then the one that the oldest units share."""
        inputs = self.model.inputs
        bundles = [(INPUT, range(k, k + 1)) for k in reversed(range(inputs))]
        if inputs > _MOST_INPUTS:
            bundles = [(INPUT, range(inputs))]
        if self.first:
            bundles.append((HIDDEN, range(self.first)))
        gap = 21 if len(bundles) <= 2 else 13
        return [Line(*bundle, _LEFT - 12, _BIAS_LINE - gap * (k + 1)) for k, bundle in enumerate(bundles)]

    def _tile(self, unit: int) -> Rect:
        """Return the place of a unit's picture, which stands on the start of its line."""
        right = _RIGHT - 50 if self.roomy else _RIGHT
        step, run = unit - self.first, (right - _LEFT) / self.steps
        side = min(run - 3, 62 if self.steps == 3 else 50)
        return Rect(_LEFT + (step + 0.5) * run - side / 2, self.floor - (step + 1) * self.rise - side, side, side)

    def _pool_tile(self, candidate: int) -> Rect:
        place = _POOL.grown(-4).cell((1, len(self.candidates)), 0, self.candidates.index(candidate))
        return Rect.around((place.centre[0], 51), min(place.width - 5, 52))

    def _picture(self, part: Part, unit: int, rect: Rect, tip: str) -> Grid:
        """Return a unit's output over the plane."""
        group, symbol = self.groups[part], self.focus[part].layer.output_symbol(unit)
        return Grid(
            rect,
            quantity=Quantity(lambda *_: symbol, self.pictures[part][unit]),
            scale=group.scale,
            smooth=True,
            tip=tip,
            pick=Pick(part, (unit,)),
            focus=group.focus == unit,
            key=(part, unit),
        )

    def _signal_lines(self) -> Iterator[Item]:
        end, inputs = _OUTPUT.centre[0], self.groups[INPUT]
        yield Arrow(((_LEFT - 12, _BIAS_LINE), (end, _BIAS_LINE)), heads=0, width=2, faint=True)
        yield Label((_LEFT - 18, _BIAS_LINE), "−1" if self.presenter.notation.thresholds else "1", align=1)
        for source, signals, x, y in self.lines:
            width = 2 if len(signals) == 1 else 6
            yield Arrow(((x, y), (end, y)), heads=0, width=width, faint=True, key=(source, signals))
            if source == INPUT and len(signals) == 1:
                label = _stated((x - 6, y), inputs.value, signals[0], align=1)
                yield replace(label, focus=inputs.focus == signals[0], tip=inputs.names[signals[0]])
            elif source == INPUT:
                yield Label((x - 6, y), tr("{count} inputs", count=len(signals)), align=1, width=90)
            elif x < _LEFT:
                text = tr("units 1–{last}", last=len(signals)) if len(signals) > 1 else tr("Unit {unit}", unit=1)
                yield Label((x - 6, y), text, size=12, align=1, width=90)

    def _column(self, target: Part, unit: int, tile: Rect) -> Iterator[Item]:
        """Yield the column under a unit's picture, with a weight where it crosses each line."""
        x, top = tile.bottom()
        frozen, group, focus = target == HIDDEN, self.groups[target], self.focus[target]
        flow, key = self.links[INPUT, target].flow, (target, unit if frozen else None)
        active = flow == "forward" and focus.unit == unit
        yield Arrow(
            ((x, _BIAS_LINE), (x, top + 1)),
            width=2,
            heads=int(self.rise > 25 or target == OUTPUT),
            dashed=target == CANDIDATE,
            focus=active,
            flow=flow == "forward",
            key=("column", key),
        )
        for source, signals, _, y in self.lines:
            if y <= top + 1:
                break
            links, rect = self.links[source, target], Rect.around((x, y), self.dot)
            if len(signals) == 1:
                at = signals[0], unit
                weight: Item = Disc(rect, quantity=links.weights, index=at, scale=_WEIGHTS, square=frozen)
            else:
                at, rect = (focus.source, unit), Rect.around((x, y), min(tile.width, 56), self.dot)
                index = slice(signals.stop), unit
                weight = Grid(rect, quantity=links.weights, index=index, scale=_WEIGHTS, numbers=False)
            yield replace(weight, focus=links.focus == at, key=(key, source, signals))
        biases = next(note for note in group.notes if note.part == focus.layer.bias_part)
        yield Disc(
            Rect.around((x, _BIAS_LINE), self.dot),
            quantity=biases,
            index=(unit,),
            scale=_WEIGHTS,
            square=frozen,
            focus=flow == "update" and focus.sources is None,
            key=(key, "bias"),
        )

    def _unit(self, unit: int) -> Iterator[Item]:
        tile, values = self._tile(unit), self.groups[HIDDEN].value
        yield from self._column(HIDDEN, unit, tile)
        picture = self._picture(HIDDEN, unit, tile, tr("Hidden unit {unit}", unit=unit + 1))
        if self.install and unit == self.model.units - 1:
            picture = replace(picture, origin=self._pool_tile(self.install.winner), focus=True)
            yield replace(_arrow_to(tile), focus=True)
        yield picture
        if self.roomy:
            yield Label(tile.left(5), str(unit + 1), align=1, size=14, bold=True)
        elif picture.origin is None:
            yield Label(tile.top(8), str(unit + 1), size=11, bold=True)
        if values and self.roomy:
            yield _stated((tile.right(5)[0], tile.bottom(-9)[1]), values, unit, align=0)

    def _vacancy(self) -> Iterator[Item]:
        """Yield the next step, with the weights of the candidate in question."""
        tile, candidate = self._tile(self.model.units), self.focus[CANDIDATE].unit
        yield from self._column(CANDIDATE, candidate, tile)
        tip = tr("The weights below are those of candidate {number}.", number=candidate + 1)
        yield Plate(tile, ink="muted", filled=False, dashed=True, tip=tip)
        yield Label(tile.centre, "?", size=int(tile.height / 2.2))
        yield _arrow_to(tile)

    def _pool(self) -> Iterator[Item]:
        if not (self.model.racing or self.install):
            yield Plate(_POOL, tr("Candidates"), filled=False, dashed=True)
            text = tr("They are recruited when the error stalls.")
            if self.model.units == len(self.model.installed) or self.model.verdict():
                text = tr("No more units will be added.")
            yield Label(_POOL.centre, text, width=_POOL.width - 16)
            return
        title, total = tr("Candidates, and their correlation S with the error"), len(self.model.v)
        if total > _MOST_CANDIDATES:
            title = tr("{count} of {total} candidates, and their correlation S", count=_MOST_CANDIDATES, total=total)
        yield Plate(_POOL, title, focus=isinstance(self.presenter.phase, Recruit))
        scores = next((note for note in self.groups[CANDIDATE].notes if note.part == SCORE), None)
        for candidate in self.candidates:
            tile, tip = self._pool_tile(candidate), tr("Candidate {number}", number=candidate + 1)
            picture = self._picture(CANDIDATE, candidate, tile, tip)
            if self.install:
                picture = replace(picture, focus=False, faint=True)
            if self.install and candidate == self.install.winner:
                picture = Grid(tile, tip=tip, focus=True)
            yield picture
            span = 0, float(scores.values.max()) if scores else 1
            bar = Rect(tile.x, tile.bottom(5)[1], tile.width, 7)
            gauge = Gauge(bar, quantity=scores, index=(candidate,), span=span, number=False, tip=tip)
            yield gauge if candidate == self.model.leader else replace(gauge, ink="muted")
            if scores:
                number = Label(bar.bottom(9), quantity=scores, index=(candidate,), size=12, width=tile.width + 2)
                decimals = 2 if span[1] < 10 else int(span[1] < 100)
                yield replace(number, ink="text", bold=candidate == self.model.leader, tip=tip, decimals=decimals)

    def _output(self) -> Iterator[Item]:
        group, unit = self.groups[OUTPUT], self.focus[OUTPUT].unit
        yield from self._column(OUTPUT, unit, _OUTPUT)
        yield self._picture(OUTPUT, unit, _OUTPUT, group.names[unit])
        yield from _output_name(group, unit)
        if group.value:
            yield _stated((_OUTPUT.x - 12, 10), group.value, unit, align=1)
            yield _stated((_OUTPUT.x - 12, 27), group.notes[-1], unit, align=1)

    def _key(self) -> Iterator[Item]:
        for y, text, square in ((130, tr("frozen"), True), (150, tr("can learn"), False)):
            yield Disc(Rect.around((12, y), 12), ink="muted", square=square)
            yield Label((24, y), text, align=0, size=12, width=76)


def _stated(point: tuple[float, float], quantity: Quantity | None, unit: int, align: float) -> Label:
    """Return a label that gives a unit's value after its symbol."""
    assert quantity
    return replace(stated(quantity, unit), point=point, align=align)


def _arrow_to(tile: Rect) -> Arrow:
    """Return the way from the pool to a step."""
    right, bottom = _POOL.right()[0], _POOL.bottom()[1]
    if tile.centre[0] < right:
        return Arrow(((tile.centre[0], bottom + 1), tile.top(4)), width=3)
    if tile.y > 76:
        return Arrow(((right + 3, 55), (tile.centre[0], 55), tile.top(4)), width=3)
    return Arrow(((right + 3, tile.y + 2), (tile.x - 5, tile.y + 2)), width=3)


def _output_name(group: Group, unit: int) -> Iterator[Item]:
    """Yield the output's name, and the ways to the other outputs."""
    if group.size == 1:
        yield Label(_OUTPUT.top(10), tr("Output"))
        return
    yield Label(_OUTPUT.top(10), group.names[unit], size=12, width=_OUTPUT.width - 20)
    for side, sign in ((-1, " ‹ "), (1, " › ")):
        pick = Pick(OUTPUT, ((unit + side) % group.size,))
        yield Label((_OUTPUT.centre[0] + 34 * side, 7), sign, size=16, ink="accent", bold=True, pick=pick)
