"""The step as pictures: up, down and up again, and under them the subtraction that changes one filter."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil, sqrt
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Quantity, RichText, Scale
from nnviz.core.markup import Symbol, Written, operator, row
from nnviz.core.picks import HIDDEN, WEIGHTS, Part, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.rbm.contrastive import DATA, VISIBLE, ContrastivePresenter
from nnviz.models.rbm.rule import Data, Gibbs, HalfStep, Hidden, HiddenAgain, Reconstruction, Update, named

HIDDEN_AGAIN = Part("hidden_again")
_PAGE = 4  # hidden units that are shown at once
_SIZE = 680, 284
_DATA, _REBUILT = Rect(6, 36, 124, 124), Rect(362, 36, 124, 124)
_HIDDEN, _AGAIN = Rect(172, 21, 148, 154), Rect(528, 21, 148, 154)
_TERMS = [Rect.around((x, 229), 68) for x in (68, 216, 364, 602)]
_FAINTEST_CHANGE = 0.05  # of the largest that is possible; a smaller one is pale
_UNITS = Scale(-1, 0, 1)


class StepPicture:
    """Lays out the step so far, for the chosen sample and hidden unit."""

    def __init__(self, presenter: ContrastivePresenter[Any]) -> None:
        self.presenter, self.machine, self.phase = presenter, presenter.machine, presenter.phase
        data, columns = presenter.data, ceil(sqrt(self.machine.visible))
        self.shape = data.image or (ceil(self.machine.visible / columns), columns)
        self.names = [] if data.image else [feature.name for feature in data.features]
        self.unit = presenter.unit(HIDDEN)[0]
        first = self.unit // _PAGE * _PAGE
        self.units = range(first, min(first + _PAGE, self.machine.hidden))
        self.weights = presenter.weights()
        self.scale = Scale.signed(self.weights.values[:, self.units])
        self.update = presenter.passed(Update)
        self.change = named(self.update.change)[WEIGHTS][:, self.unit].copy() if self.update else None
        largest = self.machine.eta * (1 if self.machine.averaged else len(presenter.batch()))
        self.change_scale = Scale.signed(
            np.append([] if self.change is None else self.change, [_FAINTEST_CHANGE * largest])
        )

    def scene(self) -> Scene:
        """Return the scene."""
        presenter, time = self.presenter, self.machine.k
        rebuilt, again = presenter.passed(Reconstruction), presenter.passed(HiddenAgain)
        v, v1 = presenter.own(presenter.presented.state), presenter.own(rebuilt.state) if rebuilt else None
        last: HalfStep | None = again
        if isinstance(self.phase, Gibbs):  # the chain on its way
            time, v1, last = time - 1, presenter.own(self.phase.v), self.phase
        items = [
            *self._arrows(),
            *self._visible(_DATA, tr("data"), v, 0),
            *self._hidden(_HIDDEN, HIDDEN, presenter.passed(Hidden), 0),
            *self._visible(_REBUILT, tr("rebuilt"), v1, time),
            *self._hidden(_AGAIN, HIDDEN_AGAIN, last, time),
            *self._pages(),
            *self._subtraction(v, v1),
        ]
        legend = {tr("units"): _UNITS, tr("filters"): self.scale}
        if self.change is not None:
            legend["Δw"] = self.change_scale
        return Scene(items, _SIZE, legend=legend)

    def _name(self, letter: str, time: int) -> Symbol:
        """Return the symbol of a whole layer."""
        symbol = self.presenter.at_round(letter, time, 0)
        return Symbol(symbol.base, sup=symbol.sup)

    def _cells(self, rect: Rect, quantity: Quantity | None, **options: Any) -> Grid:
        return Grid(rect.fitted(self.shape), quantity=quantity, shape=self.shape, names=self.names, **options)

    def _arrows(self) -> Iterator[Item]:
        ways = (
            (_DATA, _HIDDEN, isinstance(self.phase, Hidden)),
            (_HIDDEN, _REBUILT, isinstance(self.phase, Gibbs | Reconstruction)),
            (_REBUILT, _AGAIN, isinstance(self.phase, Gibbs | HiddenAgain)),
        )
        for source, target, active in ways:
            if not (source is _HIDDEN and self.machine.persistent):  # such a chain does not start from the data
                yield Arrow((source.right(5), target.left(4)), width=3, focus=active, flow=active, key=source)

    def _visible(self, rect: Rect, title: str, states: Array | None, time: int) -> Iterator[Item]:
        presenter, is_data = self.presenter, rect is _DATA
        active = isinstance(self.phase, Data if is_data else Reconstruction)
        unit, quantity = presenter.unit(VISIBLE)[0], None
        if states is not None:
            quantity = Quantity(partial(presenter.at_round, "v", time), states, part=DATA if is_data else VISIBLE)
        yield Label((rect.centre[0], 9), [f"{title} ", self._name("v", time)], size=14, focus=active, key=title)
        yield self._cells(
            rect,
            quantity,
            scale=_UNITS,
            numbers=bool(self.names),
            focus=active,
            marked=(unit,) if active else (),
            key=("visible", is_data),
            origin=Rect.around(_HIDDEN.centre, 30) if active and not (is_data or self.machine.persistent) else None,
        )
        if active and self.names:
            yield Label(rect.top(11), self.names[unit], size=11, focus=True, width=rect.width + 8)
        if is_data:
            caption = tr("Sample {row}", row=presenter.data.train.numbers[presenter.batch()[presenter.member]])
        elif self.machine.persistent:
            caption = tr("from the persistent chain")
        else:
            caption = tr("after round {time}", time=time) if self.machine.k > 1 else ""
        yield Label(rect.bottom(14), caption, size=12, width=rect.width + (8 if is_data else 56))

    def _hidden(self, rect: Rect, part: Part, phase: HalfStep | None, time: int) -> Iterator[Item]:
        """Yield each unit's filter, its probability, and the state that it drew."""
        presenter, active = self.presenter, phase is self.phase
        chances = states = None
        if phase:
            chances = Quantity(partial(presenter.at_round, "p", time), presenter.own(phase.probability), part=part)
        if phase and phase.r is not None:
            states = Quantity(partial(presenter.at_round, "h", time), presenter.own(phase.state), part=part)
        title: RichText = [f"{tr('hidden')} ", self._name("h", time)]
        yield Label((rect.centre[0], 9), title, size=14, focus=active, key=("title", part))
        for place, unit in enumerate(self.units):
            slot = rect.cell((min(self.machine.hidden, _PAGE), 1), place, 0)
            side, y = min(slot.height - 7, 46), slot.centre[1]
            tip, pick = tr("Hidden unit {unit}", unit=unit + 1), Pick(part, (unit,))
            if unit == self.unit:
                card = Rect.around(slot.centre, slot.width, side + 7)
                yield Plate(card, ink="muted", focus=active or bool(self.update), key=("chosen", part), pick=pick)
            tile = Rect(slot.x + 5, y - side / 2, side, side)
            yield self._cells(tile, self.weights, index=np.s_[:, unit], scale=self.scale, numbers=False, tip=tip)
            own: dict[str, Any] = {"index": (unit,), "pick": pick, "tip": tip}
            bar = Rect(tile.right(7)[0], y - 7, slot.width - side - 68, 14)
            yield Gauge(bar, quantity=chances, start=0 if active else None, **own)
            if states:
                yield Disc(Rect.around(slot.right(-12), 15), quantity=states, scale=_UNITS, **own)

    def _pages(self) -> Iterator[Item]:
        """Yield which hidden units are shown, where they are not all, and the ways to the others."""
        total, units, (x, y) = self.machine.hidden, self.units, _HIDDEN.bottom(9)
        if total > _PAGE:
            text = tr("{first}–{last} of {total}", first=units.start + 1, last=units.stop, total=total)
            yield Label((x, y), text, size=11, width=112)
            for side, sign, unit in ((-1, " ‹ ", (units.start - 1) % total), (1, " › ", units.stop % total)):
                yield Label((x + 66 * side, y - 1), sign, size=18, ink="accent", bold=True, pick=Pick(HIDDEN, (unit,)))

    def _subtraction(self, v: Array, v1: Array | None) -> Iterator[Item]:
        """Yield v p − v′ p′ for the chosen sample, and the change that the whole batch makes."""
        presenter, j, k = self.presenter, self.unit, self.machine.k
        hidden, again = presenter.passed(Hidden), presenter.passed(HiddenAgain)
        positive = v * presenter.own(hidden.probability)[j] if hidden else None
        negative = v1 * presenter.own(again.probability)[j] if again and v1 is not None else None
        difference = positive - negative if self.update and positive is not None and negative is not None else None

        def term(time: int, i: int, j: int) -> Symbol:
            return Written(row(presenter.at_round("v", time, i).node, presenter.at_round("p", time, j).node))

        def both(i: int, j: int) -> Symbol:
            return Written(row(term(0, i, j).node, operator("−"), term(k, i, j).node))

        columns: tuple[tuple[Array | None, Callable[..., Symbol], RichText, type, Rect], ...] = (
            (positive, partial(term, 0), [self._name("v", 0), " ", presenter.at_round("p", 0, j)], Hidden, _DATA),
            (
                negative,
                partial(term, k),
                [self._name("v", k), " ", presenter.at_round("p", k, j)],
                HiddenAgain,
                _REBUILT,
            ),
            (difference, both, tr("difference"), Update, _TERMS[0]),
            (
                self.change,
                partial(presenter.weight, prefix="Δ"),
                tr("change of filter {unit}", unit=j + 1),
                Update,
                _TERMS[2],
            ),
        )
        for rect, (values, symbol, caption, made_in, source) in zip(_TERMS, columns, strict=True):
            quantity, is_change = None, rect is _TERMS[-1]
            if values is not None:  # laid out like the weights, so that a click picks a weight
                quantity = Quantity(symbol, np.broadcast_to(values[:, None], self.weights.values.shape), part=WEIGHTS)
            i, about = presenter.focus()
            active = bool(self.update) and is_change
            yield self._cells(
                rect,
                quantity,
                index=np.s_[:, j],
                scale=self.change_scale if is_change else _UNITS,
                numbers=False,
                focus=active,
                marked=(i,) if self.update and i is not None and about == j else (),
                origin=source.fitted(self.shape) if isinstance(self.phase, made_in) else None,
                key=rect,
            )
            yield Label(rect.bottom(13), caption, focus=active, width=140, key=("caption", rect))
        for sign, x in (("−", 142), ("=", 290)):
            yield Label((x, _TERMS[0].centre[1]), sign, size=26, ink="text")
        count, active = len(presenter.batch()), bool(self.update)
        yield Arrow((_TERMS[2].right(14), _TERMS[3].left(14)), ["× ", Symbol("η")], width=3, focus=active, flow=active)
        if count > 1:
            batch = (
                tr("mean of {count} samples", count=count)
                if self.machine.averaged
                else tr("sum of {count} samples", count=count)
            )
            yield Label((483, _TERMS[0].centre[1] + 17), batch, size=12, width=124)
