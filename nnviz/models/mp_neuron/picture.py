"""Each unit drawn as a nerve cell: lit inputs, a sum that fills towards the threshold, and an axon that fires."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.figures import Button, Ink, Quantity, Scale
from nnviz.core.markup import Symbol
from nnviz.core.picks import TARGET, UNIT, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Item, Label, Point, Rect, Scene
from nnviz.core.text import tr
from nnviz.maths.dense import with_ones
from nnviz.models.mp_neuron.rule import Compare, MPNeuron
from nnviz.parts.layers.diagram import layer_group, layer_links
from nnviz.parts.panels.samples import input_scale
from nnviz.parts.threshold.network import Forward, Sample
from nnviz.parts.threshold.presenter import UnitsPresenter

_SIZE = 668, 280
_TOP, _HEIGHT = 26, 250
# By depth: where each layer's outputs are, and the middles of the cell bodies between them.
_OUTPUTS = {1: (100, 608), 2: (82, 368, 622)}
_BODIES = {1: (352,), 2: (258, 516)}


def fits(sizes: list[int]) -> bool:
    """Return whether layers of these sizes leave room to draw each unit as a cell."""
    if len(sizes) == 2:
        return sizes[0] <= 6
    return len(sizes) == 3 and sizes[0] <= 3 and sizes[1] <= 2


def _towards(start: Point, angle: float, length: float) -> Point:
    return start[0] + length * np.cos(angle), start[1] + length * np.sin(angle)


class CellPicture:
    """Lays out the step so far."""

    def __init__(self, presenter: UnitsPresenter[MPNeuron]) -> None:
        self.presenter, self.sizes, self.depth = presenter, presenter.model.sizes, presenter.names.depth
        self.radius = 86 if self.depth == 1 else 59
        signals = [*presenter.signals, None, None]
        self.groups = [
            layer_group(presenter.model, presenter.names, layer, signals[layer], presenter.targets)
            for layer in range(self.depth + 1)
        ]

    def scene(self, buttons: tuple[Button, ...]) -> Scene:
        """Return the scene."""
        cells = [(layer, unit) for layer in range(1, self.depth + 1) for unit in range(self.sizes[layer])]
        items = [*self._headings()]
        for draw in (self._outline, self._links, self._sum):
            items += [item for cell in cells for item in draw(*cell)]
        items += [*self._signals(), *self._verdict()]
        return Scene(items, _SIZE, legend={}, buttons=buttons)

    def _output_at(self, layer: int, unit: int) -> Point:
        return _OUTPUTS[self.depth][layer], _TOP + _HEIGHT * (unit + 0.5) / self.sizes[layer]

    def _body(self, layer: int, unit: int) -> Rect:
        return Rect.around((_BODIES[self.depth][layer - 1], self._output_at(layer, unit)[1]), 2 * self.radius)

    def _synapse_at(self, layer: int, source: int, unit: int) -> Point:
        (left, start), (right, end) = self._output_at(layer - 1, source), self._body(layer, unit).left()
        if self.depth == 1:
            return left + 96, start
        return right - 32, end + (start - end) * (0.24 if layer < self.depth else 0.75)

    def _is_computing(self, layer: int) -> bool:
        return isinstance(phase := self.presenter.phase, Forward) and phase.layer == layer

    def _is_explained(self, layer: int, unit: int) -> bool:
        return self._is_computing(layer) and self.presenter.unit(layer)[0] == unit

    def _headings(self) -> Iterator[Item]:
        headings = {80: tr("inputs"), 258: tr("Hidden layer"), 560: tr("output")}
        if self.depth == 1:
            headings = {
                80: tr("inputs"),
                196: tr("synapses: weights"),
                362: tr("cell body: sum, threshold"),
                560: tr("axon: output"),
            }
        for x, text in headings.items():
            yield Label((x, 11), text, size=14, width=190)

    def _outline(self, layer: int, unit: int) -> Iterator[Item]:
        """Yield the cell itself: its dendrites, its axon and its body."""
        body, end = self._body(layer, unit), self._output_at(layer, unit)
        fibre = partial(Arrow, ink="border", heads=0)
        for source in range(self.sizes[layer - 1]):
            yield fibre((self._synapse_at(layer, source, unit), body.centre), width=self.radius / 4)
        yield fibre((body.centre, end), width=self.radius / 5)
        if self.depth == 1:
            for angle in np.radians([-126, -44, 44, 126]):  # spare dendrites, by which it is known for a nerve cell
                fork = _towards(body.centre, angle, 112)
                yield fibre((body.centre, _towards(body.centre, angle, 115)), width=14)
                for turn in (-0.6, 0.6):
                    yield fibre((fork, _towards(fork, angle + turn, 22)), width=6)
            for x in (464, 506, 548):  # the myelin sheath
                yield Disc(Rect.around((x, end[1]), 38, 32), ink="border", square=True)
            yield Label((body.centre[0] + 112, 52), tr("dendrites"), size=14, align=0)
        yield Disc(body, ink="border")

    def _links(self, layer: int, unit: int) -> Iterator[Item]:
        """Yield the weights into a unit. A link is lit while it carries a signal."""
        presenter, body = self.presenter, self._body(layer, unit)
        weights = layer_links(presenter.model, presenter.names, layer).weights
        scale, reached = Scale.signed(weights.values), layer <= len(presenter.forwards)
        for source in range(self.sizes[layer - 1]):
            start, synapse = self._output_at(layer - 1, source), self._synapse_at(layer, source, unit)
            is_on = layer <= len(presenter.signals) and bool(presenter.signals[layer - 1][source])
            yield Arrow((start, synapse), ink="positive" if is_on else "border", width=6 if is_on else 3, heads=0)
            own: dict[str, Any] = {"quantity": weights, "index": (source, unit)}
            if is_on and reached and weights.values[source, unit]:
                way = np.subtract(synapse, body.centre)
                end = tuple(body.centre + way * (self.radius - 9) / np.hypot(*way))
                yield Arrow((synapse, end), width=5, flow=self._is_computing(layer), **own)
            yield Disc(
                Rect.around(synapse, 44 if self.depth == 1 else 34, 32 if self.depth == 1 else 26),
                scale=scale,
                square=True,
                focus=self._is_explained(layer, unit) and presenter.unit(layer)[1] == source,
                **own,
            )
        if reached and presenter.signals[layer][unit]:
            end = Rect.around(self._output_at(layer, unit), self._diameter(layer)).left(1)
            yield Arrow((body.right(-8), end), ink="positive", width=7, flow=self._is_computing(layer))

    def _sum(self, layer: int, unit: int) -> Iterator[Item]:
        """Yield the gauge that fills with the weighted sum, and the level at which the unit fires."""
        presenter, body, radius = self.presenter, self._body(layer, unit), self.radius
        model, thresholds = presenter.model, presenter.notation.thresholds
        bias, pick = self.groups[layer].notes[0], Pick(UNIT.of(layer), (unit,))
        level = float(bias.values[unit]) if thresholds else 0.0
        below = model.responses(presenter.sample.train.thinned(200).inputs)[layer - 1]
        sums = [0, level, *(with_ones(below) @ model.layers[layer - 1][:, unit] + level)]
        total = None
        if layer <= len(presenter.forwards):
            received = presenter.received(layer, unit)
            total = Quantity(lambda: received.symbol, np.array(float(received.value)))
            sums.append(float(received.value))
        low, high = min(sums), max(sums) + (np.ptp(sums) / 10 or 1)
        size, (x, y) = 18 if self.depth == 1 else 13, body.centre
        tube = Rect.around((x - 0.36 * radius, y - 0.13 * radius), 0.4 * radius, radius)
        yield Disc(body.grown(-radius / 12), focus=self._is_explained(layer, unit), pick=pick, key=pick)
        yield Gauge(
            tube,
            quantity=total,
            span=(low, high),
            mark=level,
            number=False,
            start=0 if self._is_computing(layer) else None,
            pick=pick,
        )
        write = partial(Label, size=size, ink="text", bold=True)
        height = tube.y + tube.height * (high - level) / (high - low)
        beside = tube.right(8)[0], float(np.clip(height, y - 0.45 * radius, y + 0.3 * radius))
        given = partial(write, quantity=bias, index=(unit,), align=0, width=0.78 * radius)
        if thresholds:
            yield given(beside, [Symbol("θ"), " = "])
        else:
            yield write((beside[0], height), "0", align=0)
            far = y + 0.2 * radius if height < tube.centre[1] else y - 0.42 * radius
            yield given((beside[0], far), [bias.symbol(unit), " = "])
        yield write((x, y + 0.6 * radius), "Σ = " if total else "Σ = ?", quantity=total, pick=pick, width=1.2 * radius)

    def _diameter(self, layer: int) -> float:
        return min(56 if self.depth == 1 else 42, _HEIGHT / self.sizes[layer] - 5)

    def _signals(self) -> Iterator[Item]:
        """Yield the inputs and the units' outputs, which are lit at 1."""
        presenter, data = self.presenter, self.presenter.data
        for layer, group in enumerate(self.groups):
            scale = Scale.upward(1) if layer else input_scale(data, presenter.signals[0])
            for unit in range(group.size):
                rect, pick = Rect.around(self._output_at(layer, unit), self._diameter(layer)), Pick(group.part, (unit,))
                focus = self._is_explained(layer, unit)
                if layer == 0:
                    focus = isinstance(presenter.phase, Sample) and presenter.unit(0)[0] == unit
                    name = data.features[unit].name
                    yield Label(rect.left(6), name, size=16, ink="text", align=1, width=rect.x - 8)
                else:
                    yield Label(rect.top(15), presenter.names.output(layer, unit), size=16, ink="text")
                yield Disc(
                    rect, quantity=group.value, index=(unit,), scale=scale, pick=pick, focus=focus, key=("output", pick)
                )

    def _verdict(self) -> Iterator[Item]:
        """Yield whether the unit fired, the output that is wanted, and whether the two agree."""
        presenter, (x, y) = self.presenter, self._output_at(self.depth, 0)
        if len(presenter.forwards) == self.depth:
            fired = bool(presenter.signals[-1][0])
            text = tr("fires") if fired else tr("silent")
            yield Label((x, y - 68), text, size=20, ink="positive" if fired else "muted", bold=True)
        compared = presenter.passed(Compare)
        yield Label(
            (x - 8, y + 52),
            f"{tr('wanted')} ",
            quantity=self.groups[-1].notes[1],
            index=(0,),
            size=16,
            ink="text",
            focus=bool(compared),
            key=TARGET,
        )
        if compared:
            text = "✗ " + tr("wrong") if compared.error else "✓ " + tr("right")
            ink: Ink = "alarm" if compared.error else "text"
            yield Label((x - 8, y + 84), text, size=15, ink=ink, pill=True, pick=Pick(TARGET, (0,)))
