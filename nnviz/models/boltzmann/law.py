"""Boltzmann's law written out as a table: each state's energy, its factor, their sum Z, and the probabilities."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from nnviz.core.figures import Quantity, RichText, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.scene import Arrow, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.boltzmann.distribution import energies, every_state, state_numbers
from nnviz.models.boltzmann.rule import Boltzmann

MOST_UNITS = 3  # every state has a row
_ROWS = Rect(20, 52, 640, 320)
_STATE, _ENERGY, _FACTOR, _CHANCE = 80, 235, 385, 510  # the middle of the first column, and the others' right ends


def law_table(model: Boltzmann) -> Scene:
    """Return the table. While the machine runs freely, its present state is outlined."""
    return Scene(list(_items(model)), (680, 410), legend={tr("units"): Scale.upward(1)})


def _items(model: Boltzmann) -> Iterator[Item]:
    states = every_state(model.size).astype(float)
    energy, chances = energies(model.matrix(), states), model.law()[0]
    with np.errstate(over="ignore"):
        factors = np.exp(-energy / model.temperature)
    e, p, z, t = map(Symbol, "EPZT")
    factor = Symbol("e", sup="−E/T")
    headings: tuple[tuple[float, str, RichText], ...] = (
        (_STATE, tr("state"), Symbol("s")),
        (_ENERGY - 26, tr("energy"), [e, "(", Symbol("s"), ")"]),
        (_FACTOR - 26, tr("factor"), ["exp(−", e, "/", t, ")"]),
        (_CHANCE + 30, tr("probability"), [p, "(", Symbol("s"), ") = exp(−", e, "/", t, ") / ", z]),
    )
    for x, word, formula in headings:
        yield Label((x, 10), word, size=15)
        yield Label((x, 34), formula, size=19, ink="text")
    columns = {_ENERGY: (e, energy), _FACTOR: (factor, factors), _CHANCE: (p, chances)}
    bits = Quantity(lambda _, unit: indexed("s", unit), states)
    for k in range(len(states)):
        row = _ROWS.cell((len(states), 1), k, 0)
        y = row.centre[1]
        yield Grid(Rect.around((_STATE, y), 35 * model.size, 33), quantity=bits, index=k, scale=Scale.upward(1))
        for x, (symbol, values) in columns.items():
            number = Quantity(partial(_same, symbol), values)
            yield Label((x, y), quantity=number, index=(k,), size=20, ink="text", align=1, decimals=3, width=110)
        bar, chance = Rect(_CHANCE + 14, y - 12, 128, 24), Quantity(partial(_same, p), chances)
        yield Gauge(bar, quantity=chance, index=(k,), number=False, key=("chance", k))
    if model.settings["task"] == "sample":
        now = _ROWS.cell((len(states), 1), int(state_numbers(model.states[:, 0])), 0)
        yield Plate(now, filled=False, focus=True, key="now")
    yield Arrow(((_ENERGY + 30, 376), (_CHANCE + 6, 376)), heads=0, width=1.5)
    totals: tuple[tuple[float, RichText, Symbol, float], ...] = (
        (_STATE + 42, [t, " = "], t, model.temperature),
        (_FACTOR, [f"{tr('their sum')}  ", z, " = "], z, factors.sum()),
        (_CHANCE, [], Symbol("ΣP"), chances.sum()),
    )
    for x, text, symbol, value in totals:
        total = Quantity(partial(_same, symbol), np.asarray(value, float))
        yield Label((x, 394), text, quantity=total, size=20, ink="text", align=1, decimals=3, key=str(symbol))


def _same(symbol: Symbol, *_: int) -> Symbol:
    return symbol
