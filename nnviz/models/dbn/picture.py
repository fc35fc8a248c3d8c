"""The stack as cards, from the bottom up: each with its states, some of its features, and its own learning curve."""

from collections.abc import Iterator
from functools import partial, reduce
from math import ceil, sqrt
from typing import Any

import numpy as np

from nnviz.core.figures import Ink, Network, Quantity, RichText, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import DELTA, HIDDEN, TARGET, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.dbn.rule import DBN, HandOver
from nnviz.models.rbm import rule as rbm
from nnviz.models.rbm.contrastive import DATA, VISIBLE, ContrastivePresenter
from nnviz.models.rbm.panels import ON_OFF
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient, Sample, Update
from nnviz.parts.panels.samples import output_names

_SLOTS = 116, 184, 252, 320  # the middles of the pictures of states
_FEATURES, _CURVE = (358, 216), (586, 84)  # left and width
_SIGNED = Scale(-1, 0, 1)
_MOST_POINTS = 40


class StackPicture:
    """Lays out the stack. The machine that is learning has the tallest card."""

    def __init__(self, presenter: Presenter[DBN], inner: Presenter[Any]) -> None:
        self.inner: Any = inner  # the presenter of this stage
        self.presenter, self.model, self.phase = presenter, presenter.model, presenter.phase
        self.learning, self.count = self.model.learning(presenter.step), len(self.model.machines)
        network = presenter.network()
        assert isinstance(network, Network)
        self.groups, self.curves = network.groups, presenter.curves()
        self.gap = 9 if self.count <= 4 else 5
        self.top = Rect(1, 1, 678, 24 if self.learning else 52)
        bottom, self.cards = 283.0, {}
        room = bottom - self.top.height - 22 - self.gap * (self.count - 1)
        shares = [1.9 if k == self.learning else 1 for k in self.model.machines]
        for k, share in enumerate(shares, 1):
            height = room * share / sum(shares)
            self.cards[k] = Rect(1, bottom - height, 678, height)
            bottom -= height + self.gap

    def scene(self) -> Scene:
        """Return the scene."""
        items = list(self._output())
        for k in self.cards:
            items += self._card(k)
        for k in self.cards:
            items += self._states(k)
        if self.cards:
            y = self.top.bottom(11)[1]
            headings = (_FEATURES, tr("what some units look for")), ((566, 112), tr("reconstruction error"))
            items += [Label((x + width / 2, y), text, size=12, width=width) for (x, width), text in headings]
        return Scene(items, legend={tr("units"): ON_OFF, tr("features, scaled"): _SIGNED})

    def _shape(self, layer: int) -> tuple[int, int]:
        size = self.model.net.sizes[layer]
        if not layer and self.presenter.data.image:
            return self.presenter.data.image
        columns = ceil(sqrt(size))
        return ceil(size / columns), columns

    def _names(self, layer: int) -> list[str]:
        data = self.presenter.data
        return [] if layer or data.image else [feature.name for feature in data.features]

    def _slot(self, k: int, place: int) -> Rect:
        card = self.cards[k]
        if k == self.learning:
            return Rect.around((_SLOTS[place], card.centre[1] - 8), min(card.height - 24, 52))
        return Rect.around((_SLOTS[place], card.centre[1]), min(card.height - 6, 52))

    def _card(self, k: int) -> Iterator[Item]:
        card, is_open = self.cards[k], k == self.learning
        waiting = self.learning is not None and k > self.learning
        yield Plate(card, focus=is_open, dashed=waiting, filled=not waiting, key=("card", k))
        if self.learning:
            title = tr("RBM {layer}", layer=k)
            state = tr("Waiting") if waiting else tr("Learning") if is_open else tr("Frozen")
            if is_open and isinstance(self.phase, HandOver):
                state = tr("finished")
        else:
            title, state = tr("Layer {layer}", layer=k), ""
        y, rise = card.centre[1], min(9, card.height / 4.4) if state else 0
        size = 15 if card.height > 40 else 12
        yield Label((9, y - rise), title, size=size, ink="muted" if waiting else "text", bold=True, align=0, width=78)
        yield Label((9, y + rise), state, size=max(size - 2, 11), align=0, focus=is_open, width=78)
        if not waiting:
            yield from self._features(k)
            yield from self._curve(k)

    def _tile(self, k: int, place: int, quantity: Quantity | None, active: bool, scale: Scale = ON_OFF) -> Grid:
        """Return a picture of states. Pictures in even places are of the layer below, but for a gradient term."""
        layer = k - 1 if place == 0 or (place == 2 and self.learning) else k
        origin = None
        if active and place:
            origin = self._slot(k, place - 1)
        elif active and k > 1:
            origin = self._slot(k - 1, 1)
        return Grid(
            self._slot(k, place).fitted(self._shape(layer)),
            quantity=quantity,
            shape=self._shape(layer),
            scale=scale,
            names=self._names(layer),
            numbers=False,
            focus=active,
            origin=origin,
            key=(k, place),
        )

    def _across(self, k: int, place: int, active: bool) -> Arrow:
        return Arrow((self._slot(k, place - 1).right(2), self._slot(k, place).left(2)), width=2, focus=active)

    def _states(self, k: int) -> Iterator[Item]:
        """Yield what a card is given and what it makes of it, and the way up from the card below."""
        inner, phase = self.inner, self.phase
        if self.learning and k > self.learning:
            return
        if k > 1:
            start, end = self._slot(k - 1, 1).top(), self._slot(k, 0).right(1)
            y = self.cards[k].bottom(self.gap / 2)[1]
            x, foot = end[0] - self._slot(k, 0).width / 2, self._slot(k, 0).bottom(17 if k == self.learning else 0)[1]
            yield Arrow((start, (start[0], y), (x, y), (x, foot)), width=1.5, heads=0)
        if isinstance(inner, ContrastivePresenter):
            if k == self.learning:
                yield from self._chain(k, inner)
                return
            row = self.presenter.data.train.inputs[inner.batch()[inner.member]]
            for place, layer in enumerate((k - 1, k)):
                states = Quantity(partial(self.inner.names.output, layer), self.model.up(row, layer).copy())
                yield self._tile(k, place, states, False)
            yield self._across(k, 1, False)
            return
        forward = isinstance(phase, Forward) and phase.layer == k
        yield self._tile(k, 0, self.groups[k - 1].value, k == 1 and isinstance(phase, Sample))
        yield self._across(k, 1, forward)
        yield self._tile(k, 1, self.groups[k].value, forward)
        if terms := self._note(k, DELTA.of(k)):
            back = isinstance(phase, HiddenGradient) and phase.layer == k
            yield self._tile(k, 2, terms, back, Scale.signed(terms.values))
            card, x = self.cards[k], self._slot(k, 2).right(12)[0]
            yield Arrow(((x, card.y + 3), (x, card.bottom(-3)[1])), ink="error", flow=back)
            yield Label((x + 8, card.centre[1]), tr("error"), size=12, align=0, width=58)

    def _note(self, layer: int, part: str) -> Quantity | None:
        return next((note for note in self.groups[layer].notes if note.part == part), None)

    def _chain(self, k: int, inner: ContrastivePresenter) -> Iterator[Item]:
        """Yield the open machine's trip up, down and up again."""
        rounds = inner.machine.k
        trip = (
            (rbm.Data, "v", 0, DATA),
            (rbm.Hidden, "h", 0, HIDDEN),
            (rbm.Reconstruction, "v", rounds, VISIBLE),
            (rbm.HiddenAgain, "h", rounds, HIDDEN),
        )
        for place, (kind, letter, time, part) in enumerate(trip):
            phase, quantity = inner.passed(kind), None
            if isinstance(phase, rbm.HalfStep) and phase.r is None:  # it draws no state
                letter = "p" if letter == "h" else "q"
            if isinstance(phase, rbm.Data | rbm.HalfStep):
                values = phase.probability if letter in "pq" and isinstance(phase, rbm.HalfStep) else phase.state
                quantity = Quantity(partial(inner.at_round, letter, time), inner.own(values), part=part)
            active, symbol = phase is self.phase, inner.at_round(letter, time, 0)
            if place and not (place == 2 and inner.machine.persistent):
                yield self._across(k, place, active)
            yield self._tile(k, place, quantity, active)
            caption: RichText = Symbol(symbol.base, sup=symbol.sup)
            yield Label(self._slot(k, place).bottom(9), caption, size=14, focus=active, ink="text")

    def _features(self, k: int) -> Iterator[Item]:
        """Yield some units, each as its weights multiplied down to the inputs."""
        model, card, inner, (left, width) = self.model, self.cards[k], self.inner, _FEATURES
        side = min(card.height - 6, 62)
        across, size = int(width // (side + 9)), model.net.sizes[k]
        chosen = inner.unit(HIDDEN)[0] if isinstance(inner, ContrastivePresenter) and k == self.learning else None
        first = (chosen or 0) // across * across
        weights = [
            model.machines[layer].weights if self.learning else model.parameters[WEIGHTS.of(layer)]
            for layer in range(k, 0, -1)
        ]
        patterns = reduce(lambda above, w: w @ above, weights[1:], weights[0][:, first : first + across]).T
        patterns = np.nan_to_num(patterns / np.abs(patterns).max(1, keepdims=True))
        for place, unit in enumerate(range(first, min(first + across, size))):
            slot = Rect(left, card.y, width, card.height).cell((1, across), 0, place)
            part = UNIT.of(k) if not self.learning else HIDDEN if k == self.learning else None
            yield Grid(
                Rect.around(slot.centre, side).fitted(self._shape(0)),
                quantity=Quantity(partial(indexed, "f"), patterns[place]),
                shape=self._shape(0),
                names=self._names(0),
                numbers=False,
                tip=tr("Unit {unit}: its weights, multiplied down to the inputs and scaled", unit=unit + 1),
                pick=Pick(part, (unit,)) if part else None,
                focus=unit == chosen and isinstance(self.phase, rbm.Update),
                key=("feature", k, place),
            )

    def _curve(self, k: int) -> Iterator[Item]:
        """Yield the machine's reconstruction error over its own stage, on an axis that starts at zero."""
        span, card, name = self.model.stage_steps, self.cards[k], f"reconstruction_{k}"
        points = self.curves.get(name, np.empty((0, 2)))
        end = min(k * span, self.presenter.step + isinstance(self.phase, rbm.Update | HandOver))
        points = points[(points[:, 0] >= (k - 1) * span) & (points[:, 0] <= end) & np.isfinite(points[:, 1])]
        if not (span and len(points)):
            return
        points = points[np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).astype(int))]
        rect = Rect.around((_CURVE[0] + _CURVE[1] / 2, card.centre[1]), _CURVE[1], min(card.height - 10, 70))
        floor = rect.y + rect.height
        x = rect.x + rect.width * (points[:, 0] / span - (k - 1))
        y = floor - rect.height * points[:, 1] / (points[:, 1].max() or 1)
        yield Arrow(((rect.x, rect.y), (rect.x, floor), (rect.x + rect.width, floor)), heads=0, width=1, ink="border")
        if len(points) > 1:
            yield Arrow(list(zip(x, y, strict=True)), heads=0, width=2.5, ink="text")
        latest = Quantity(lambda: Symbol("E"), np.asarray(points[-1, 1]))
        at = rect.x + rect.width, rect.y + 5
        yield Label(at, quantity=latest, size=12, align=1, decimals=3, tip=tr("Reconstruction error"), key=name)

    def _output(self) -> Iterator[Item]:
        """Yield the output layer's card: idle in pre-training, and then its answers over the targets."""
        card, phase, depth = self.top, self.phase, self.count + 1
        yield Plate(card, dashed=bool(self.learning), filled=not self.learning, key="output")
        ink: Ink = "muted" if self.learning else "text"
        yield Label((9, card.centre[1]), tr("Output"), size=15, bold=True, align=0, ink=ink)
        if self.learning:
            yield Label(card.centre, tr("waits for fine-tuning: no target is used yet"), size=13)
            return
        size = self.model.net.sizes[depth]
        answers, targets = self.groups[depth].value, self._note(depth, TARGET)
        names, width = output_names(self.presenter.data, size), min(70 * size, 420)
        scale = self.groups[depth].scale if self.presenter.data.task == "regression" else ON_OFF
        rows = (
            (tr("answer"), answers, isinstance(phase, Forward) and phase.layer == depth),
            (tr("target"), targets, isinstance(phase, Error | OutputGradient)),
        )
        for row, (caption, quantity, active) in enumerate(rows):
            rect = Rect(150, 4 + 24 * row, width, 22)
            yield Label(rect.left(6), caption, size=12, align=1, focus=active)
            yield Grid(rect, quantity=quantity, shape=(1, size), scale=scale, names=names, focus=active, key=caption)
        if self.cards:
            start = self._slot(self.count, 1).top(1)
            yield Arrow((start, (start[0], card.bottom(1)[1])), width=2)
        if isinstance(phase, Update):
            yield Label((626, card.centre[1]), tr("Update"), pill=True, focus=True)
