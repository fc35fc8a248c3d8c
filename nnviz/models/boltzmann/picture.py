"""The machine drawn large, beside one unit's draw and the ladder of energies, or beside the two counts of learning."""

from collections.abc import Iterator
from functools import partial
from math import ceil, cos, pi, sin, sqrt
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Quantity, RichText, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import WEIGHTS, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Item, Label, Plate, Point, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.boltzmann.distribution import energies, every_state, state_numbers
from nnviz.models.boltzmann.panels import CORRELATIONS
from nnviz.models.boltzmann.rule import Anneal, Boltzmann, Clamp, Count, Flip, Turn, Update, sigmoid

_MOST_WIRED, _RUNGS, _PATTERNS = 10, 8, 8
_MACHINE = Rect(2, 24, 186, 216)
_STATES = Scale.upward(1)


def _number(symbol: Symbol, value: float) -> Quantity:
    return Quantity(lambda: symbol, np.asarray(value, float))


class MachinePicture:
    """Lays out the step so far. The formulas are about `unit`, or the weight that joins `pair`."""

    def __init__(
        self,
        presenter: Presenter[Boltzmann],
        states: Quantity,
        weights: Quantity,
        unit: int,
        pair: tuple[int, int],
        clamped: bool,
    ) -> None:
        self.presenter, self.model, self.phase = presenter, presenter.model, presenter.phase
        self.states, self.weights = states, weights
        self.pair, self.clamped = pair, clamped
        self.unit = unit if isinstance(self.phase, Turn | Flip | Anneal) else None
        visible = self.model.visible
        self.halves = self.model.settings["links"] == "halves" and visible > 1
        columns = visible if visible <= 4 else ceil(visible / 2 if self.halves and visible <= 16 else sqrt(visible))
        self.shape = presenter.data.image or (ceil(visible / columns), columns)
        self.legend: dict[str, Scale] = {tr("units"): _STATES}

    def scene(self) -> Scene:
        """Return the scene."""
        presenter, phase, items = self.presenter, self.phase, list(self._machine())
        if turn := presenter.passed(Turn):
            drawn = (phase.p, phase.r) if isinstance(phase, Flip) else None
            items += [*self._draw(226, turn.unit, turn.delta_e, drawn), *self._ladder(turn.unit)]
            return Scene(items, legend=self.legend)
        counts = {each.free: each for each in presenter.phases if isinstance(each, Count)}
        items += [*self._count(False, counts.get(False)), *self._count(True, counts.get(True))]
        if isinstance(phase, Anneal) and phase.turns and self.unit is not None:
            net, p, r = (values[presenter.member] for values in phase.turns[self.unit])
            items += self._draw(512, self.unit, net * self.model.temperature, (p, r), width=122)
        else:
            items += self._gap(counts)
        return Scene(items, legend=self.legend)

    # The machine

    def _machine(self) -> Iterator[Item]:
        model, presenter = self.model, self.presenter
        title = tr("Clamped to the data") if self.clamped else tr("Left to itself")
        yield Label(_MACHINE.top(14), title, size=14, ink="text", width=_MACHINE.width)
        wired = model.size <= _MOST_WIRED and not presenter.data.image
        yield from self._wired() if wired else self._folded()
        if model.exact and not presenter.passed(Turn):
            yield Label(_MACHINE.bottom(14), tr("how often each is on"), size=12, width=_MACHINE.width)
        if model.size > model.visible:
            yield Label(_MACHINE.bottom(32), tr("□ visible   ○ hidden"), size=12)

    def _disc(self, unit: int, centre: Point, side: float) -> Disc:
        visible, counted = unit < self.model.visible, isinstance(self.phase, Count | Update)
        return Disc(
            Rect.around(centre, side),
            quantity=self.states,
            index=(unit,),
            scale=_STATES,
            square=visible,
            focus=unit in self.pair if counted else unit == self.unit,
            key=("unit", unit),
        )

    def _places(self) -> list[Point]:
        """Return the units' centres: on a ring, or in three columns where the hidden units join two halves."""
        model, (x, y) = self.model, _MACHINE.centre
        if self.halves:
            half = model.visible // 2
            columns = (-58, half), (58, model.visible - half), (0, model.size - model.visible)
            return [(x + dx, _MACHINE.cell((n, 1), k, 0).centre[1]) for dx, n in columns for k in range(n)]
        drop = 26 if model.size == 3 else 0  # a triangle's top needs room for its name
        turns = [2 * pi * (unit + 0.5) / model.size + pi for unit in range(model.size)]
        return [(x + 70 * sin(turn), y + drop - 80 * cos(turn)) for turn in turns]

    def _wired(self) -> Iterator[Item]:
        model, places, values = self.model, self._places(), self.weights.values
        side = 58 if model.size <= 3 else 42 if model.size <= 7 else 36
        if self.halves:
            side = min(36, int(_MACHINE.height / max(ceil(model.visible / 2), model.size - model.visible)) - 4)
        largest = np.abs(values).max() or 1
        for i, j in np.argwhere(np.triu(model.present)).tolist():
            chosen = isinstance(self.phase, Count | Update) and (i, j) == self.pair
            own: dict[str, Any] = {"quantity": self.weights, "index": (i, j), "focus": chosen}
            bend = 9 * (j - i - 1) if self.halves and places[i][0] == places[j][0] else 0
            bend *= -1 if places[i][0] < _MACHINE.centre[0] else 1
            width = 1 + (6 if model.size <= 4 else 3) * abs(values[i, j]) / largest
            yield Arrow((places[i], places[j]), heads=0, width=width, bend=bend, **own)
        for unit, place in enumerate(places):
            yield self._disc(unit, place, side)
            if model.size <= 3:
                away = 41 if place[1] > _MACHINE.centre[1] else -41
                yield Label((place[0], place[1] + away), indexed("s", unit), size=14, focus=unit == self.unit)

    def _folded(self) -> Iterator[Item]:
        model, hidden = self.model, self.model.size - self.model.visible
        room = Rect(_MACHINE.x + 6, 92, _MACHINE.width - 12, 148) if hidden else _MACHINE.grown(-6)
        rect = room.fitted(self.shape)
        about = self.pair if isinstance(self.phase, Count | Update) else (self.unit,)
        yield Grid(
            rect,
            quantity=self.states,
            index=np.s_[: model.visible],
            shape=self.shape,
            scale=_STATES,
            marked=tuple(unit for unit in set(about) if unit is not None and unit < model.visible),
            key="visible",
        )
        for k in range(hidden):
            slot = Rect(_MACHINE.x, 26, _MACHINE.width, 40).cell((1, hidden), 0, k)
            yield Arrow((slot.bottom(1), (slot.centre[0], rect.y - 2)), heads=2, width=1.5)
            yield self._disc(model.visible + k, slot.centre, min(38, slot.width - 2))

    # One unit's turn

    def _draw(
        self, left: float, unit: int, delta_e: float, drawn: tuple[float, float] | None, width: float = 150
    ) -> Iterator[Item]:
        """Yield the sigmoid, the unit's place on it, the random number, and the temperature."""
        temperature, plot = self.model.temperature, Rect(left, 50, width, 140)
        reach, floor, middle = max(3.0, 1.15 * abs(delta_e)), plot.y + plot.height, plot.centre[0]

        def at(gap: float, p: float) -> Point:
            return middle + gap / reach * width / 2, floor - p * plot.height

        title = tr("Unit {unit} draws", unit=unit + 1)
        yield Label((middle + 14, 10), title, size=14, ink="text", width=width + 36)
        for level in (0, 1):
            yield Arrow((at(-reach, level), at(reach, level)), heads=0, width=1, ink="border")
            yield Label((left - 7, at(0, level)[1]), str(level), size=11)
        yield Arrow((at(0, 0), at(0, 1)), heads=0, width=1, ink="border")
        gaps = reach * np.linspace(-1, 1, 41) ** 3
        curve = [at(gap, p) for gap, p in zip(gaps, sigmoid(gaps / temperature), strict=True)]
        yield Arrow(curve, heads=0, width=3, ink="text", key="sigmoid")
        name, turning = indexed("ΔE", unit), isinstance(self.phase, Turn)
        yield Label(plot.bottom(15), [name, " = "], quantity=_number(name, delta_e), size=15, focus=turning, ink="text")
        bar, chance = Rect(left + width + 6, plot.y, 18, plot.height), indexed("P", unit)
        if not self.presenter.view.quiz:  # its place would give the answer away
            spot = at(delta_e, drawn[0] if drawn else 0)
            way = [at(delta_e, 0), spot, (bar.x, spot[1])]
            if drawn:
                yield Arrow(way, heads=0, width=1.5, dashed=True, focus=True)
            yield Disc(Rect.around(spot, 13), ink="accent", key="spot", tip=title)
        if drawn is None:
            yield Gauge(bar, number=False)
        else:
            p, r = drawn
            yield Gauge(bar, quantity=_number(chance, p), number=False, start=0)
            y = at(0, r)[1]
            yield Arrow(((bar.x - 5, y), (bar.right(5)[0], y)), heads=0, width=3, ink="text", key="r")
            yield Label((bar.right(12)[0], y), Symbol("r"), size=15, ink="text")
            yield Label((left - 8, 34), [chance, " = "], quantity=_number(chance, p), size=14, align=0, focus=True)
            random = _number(Symbol("r"), r)
            yield Label((bar.right(12)[0], 34), [Symbol("r"), " = "], quantity=random, size=14, align=1, ink="text")
            if not self.presenter.view.quiz:
                outcome = tr("P > r: on") if p > r else tr("P ≤ r: off")
                yield Label((middle + 12, 229), outcome, size=14, pill=True, focus=True)
        heat = _number(Symbol("T"), temperature)
        yield Label((middle + 12, 254), [f"{tr('temperature')} ", Symbol("T"), " = "], quantity=heat, ink="text")
        span = 0, max(temperature, 5)
        yield Gauge(Rect(left, 267, width + 24, 11), quantity=heat, span=span, ink="muted", number=False, key="heat")

    def _ladder(self, unit: int) -> Iterator[Item]:
        """Yield the unit's two choices and the lowest other states, by energy, with how often each is visited."""
        model, now = self.model, self.model.states[:, 0]
        states = np.array([now, now])
        states[:, unit] = 0, 1
        law = seen = None
        if model.enumerable:
            law, seen, choices = model.law()[0], model.seen(), state_numbers(states).tolist()
            lowest = [k for k in np.argsort(-law, kind="stable")[:_RUNGS].tolist() if k not in choices]
            numbers = np.array([*choices, *lowest[: _RUNGS - 2]])
            states, law = every_state(model.size)[numbers], law[numbers]
            seen = np.zeros(len(numbers)) if seen is None else seen[numbers]
        energy = energies(model.matrix(), states)
        rows, quiz = Rect(492, 42, 186, 224), self.presenter.view.quiz
        whole = len(states) == 2**model.size
        title = tr("Every state, by energy") if whole else tr("Some states, by energy")
        yield Label((560, 10), title, size=14, ink="text", width=230)
        yield Arrow(((456, 266), (456, 40)), width=1.5)
        yield Label((456, 31), Symbol("E"))
        if law is not None:
            yield Label((640, 31), tr("visits"), size=12)
            yield Label((678, 276), tr("lines: Boltzmann's law"), size=11, align=1)
        for place, k in enumerate(np.lexsort((*states.T, -energy)).tolist()):
            row, name = rows.cell((len(states), 1), place, 0), states[k].tobytes()
            y = row.centre[1]
            height = 56 + 200 * (energy.max() - energy[k]) / (np.ptp(energy) or 1)
            here = not quiz and bool((states[k] == now).all())
            rung = ((449, height), (466, height), (row.x - 2, y))
            yield Arrow(rung, heads=0, width=3 if here else 1.2, focus=here)
            if not quiz and k < 2:
                card = Rect.around(row.centre, row.width, 26)
                yield Plate(card, focus=here, dashed=not here, filled=False, ink="muted", key=("choice", here))
            cells = Rect(row.x + 4, y - 10, 62, 20)
            bits = Quantity(partial(indexed, "s"), states[k].astype(float))
            yield Grid(cells, quantity=bits, scale=_STATES, numbers=model.size <= 4)
            if not quiz:
                yield Label((row.x + 108, y), quantity=_number(Symbol("E"), energy[k]), size=12, align=1, ink="text")
            if law is not None and seen is not None:
                share, span = _number(Symbol("f"), seen[k]), (0, min(1, 1.3 * law.max()))
                bar = Rect(row.x + 114, y - 7, 68, 14)
                yield Gauge(bar, quantity=share, span=span, mark=law[k], number=False, tip=tr("visits"), key=name)

    # Learning

    def _patterns(self, count: Count) -> tuple[Array, Array]:
        """Return the commonest states of the visible units, and their shares."""
        visible = self.model.visible
        if count.p is not None:
            states, shares = every_state(visible), count.p.reshape(2**visible, -1).sum(1)
        else:
            states, times = np.unique(count.s[:visible].T.astype(bool), axis=0, return_counts=True)
            shares = times / times.sum()
        kept = np.sort(np.argsort(-shares, kind="stable")[:_PATTERNS])
        return states[kept].astype(float), shares[kept]

    def _matrix(self, rect: Rect, tile: int, values: Array | None, name: str, sup: str, **options: Any) -> Grid:
        """Return one of the three tables of correlations, whose cells pick a pair of units."""
        quantity, size, (i, j) = None, self.model.size, self.pair
        if values is not None:

            def symbol(_: int, i: int, j: int) -> Symbol:
                return indexed(name, *sorted({i, j}), sup=sup)

            quantity = Quantity(symbol, np.broadcast_to(values, (3, size, size)), part=CORRELATIONS)
        marked = (i * size + j,) if values is not None and isinstance(self.phase, Count | Update) else ()
        return Grid(rect, quantity=quantity, index=tile, marked=marked, key=name + sup, **options)

    def _count(self, free: bool, count: Count | None) -> Iterator[Item]:
        """Yield one phase's card: the patterns that it met, and its correlations."""
        card, sign = Rect(196, 145 if free else 1, 298, 138), "−" if free else "+"
        active = not isinstance(self.phase, Update) and free != self.clamped
        yield Plate(card, tr("Free: its own patterns") if free else tr("Clamped: the data's patterns"), focus=active)
        room, table = Rect(card.x + 4, card.y + 25, 184, 110), Rect(card.x + 192, card.y + 30, 100, 100)
        met = count
        if not met and not free and (clamp := self.presenter.passed(Clamp)):
            met = Count(False, np.zeros(0), clamp.s)
        elif not met and free and isinstance(self.phase, Anneal) and self.phase.free:
            met = Count(True, np.zeros(0), self.phase.trail[-1])
        if met:
            states, shares = self._patterns(met)
            bits = Quantity(lambda _, unit: indexed("s", unit), states)
            for k, share in enumerate(shares):
                slot = room.cell((2, 4), *divmod(k, 4))
                tile = Rect(slot.x + 2, slot.y + 2, slot.width - 4, 36).fitted(self.shape)
                yield Grid(tile, quantity=bits, index=k, shape=self.shape, scale=_STATES, numbers=False)
                yield Label(tile.bottom(9), quantity=_number(Symbol("P", sup=sign), share), size=12, ink="text")
        counting = count is self.phase
        yield Label(table.top(14), Symbol("ρ", sup=sign), size=16, ink="text", focus=counting)
        origin = room if counting else None
        yield self._matrix(table, int(free), count.rho if count else None, "ρ", sign, scale=_STATES, origin=origin)

    def _gap(self, counts: dict[bool, Count]) -> Iterator[Item]:
        model, rect, active, gap = self.model, Rect(532, 70, 144, 144), isinstance(self.phase, Update), None
        scale = _STATES
        if active:
            gap = (counts[False].rho - counts[True].rho) * (model.present | np.eye(model.size, dtype=bool))
            scale = self.legend[tr("Gap")] = Scale.signed(np.append(gap, 0.5))  # so that a small gap is pale
        for y, end in ((80, 120), (224, 166)):
            yield Arrow(((498, y), (rect.x - 5, end)), focus=active, flow=active)
        difference: RichText = [f"{tr('Gap')}  ", Symbol("ρ", sup="+"), " − ", Symbol("ρ", sup="−")]
        yield Label(rect.top(16), difference, size=15, ink="text", focus=active)
        yield self._matrix(rect, 2, gap, "Δρ", "", scale=scale, focus=active)
        pick = Pick(WEIGHTS, self.pair)
        yield Label(rect.bottom(16), tr("each weight follows its gap"), size=12, width=150, pick=pick)
