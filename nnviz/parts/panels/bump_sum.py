"""A plane of inputs, and beside it the weighted bumps that add up to the output there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Plot, Quantity, RichText, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import Pick
from nnviz.core.scene import Arrow, Grid, Inset, Item, Label, Rect, Scene
from nnviz.core.text import tr
from nnviz.parts.panels.plane import Plane

_MOST, _ACROSS = 10, 5
_PLANE, _TERMS = Rect(0, 0, 320, 284), Rect(326, 0, 354, 284)


class Bump(NamedTuple):
    """A picture over the plane, top row first, with its heading and its numbers. The layout places the labels."""

    heading: Label
    picture: Array
    pick: Pick
    numbers: Sequence[Label]  # the first is left in where there is room for only one
    focus: bool = False


def heaviest(weights: Array, picked: int | None) -> list[int]:
    """Return the units that there is room for, in order: the picked one and those with the largest weights."""
    size = np.abs(weights)
    if picked is not None:
        size[picked] = np.inf
    return sorted(np.argsort(-size, kind="stable")[:_MOST].tolist())


def stated(quantity: Quantity, *index: int, focus: bool = False) -> Label:
    """Return a label that gives a value after its symbol."""
    symbol = quantity.symbol(*index)
    text: RichText = [symbol, " = "]
    return Label((0, 0), text, quantity=quantity, index=index, size=12, ink="text", focus=focus, key=str(symbol))


def bump_sum(plot: Plot, plane: Plane, bumps: Sequence[Bump], total: Bump, scale: Scale, *, count: int) -> Scene:
    """Return the plot beside some of `count` bumps and their total, which is coloured by `scale`."""
    width, height = np.ptp(plane.spans, axis=1) if plane.equal else (1, 1)
    items = [Inset(_PLANE, replace(plot, note="", choosers=())), *_sum(bumps, total, scale, count, width / height)]
    return Scene(items, legend={}, note=plot.note, choosers=plot.choosers)


def _tile(bump: Bump, rect: Rect, scale: Scale, name: str) -> Grid:
    quantity = Quantity(lambda *_: Name(name), bump.picture)
    return Grid(rect, quantity=quantity, scale=scale, smooth=True, pick=bump.pick, focus=bump.focus, key=bump.pick)


def _sum(bumps: Sequence[Bump], total: Bump, scale: Scale, count: int, aspect: float) -> Iterator[Item]:
    rows = ceil(len(bumps) / _ACROSS)
    columns, lines = ceil(len(bumps) / rows), 2 if rows == 1 else 1
    own = Scale.signed(0.7 * np.array([bump.picture for bump in bumps]))
    room = Rect(_TERMS.x, 0, _TERMS.width, 136 if rows == 1 else 166)
    for place, bump in enumerate(bumps):
        cell = room.cell((rows, columns), *divmod(place, columns))
        side = min(cell.width - 16, cell.height - 22 - 17 * lines)
        tile = Rect.around((cell.centre[0], cell.y + 21 + side / 2), min(side, side * aspect), min(side, side / aspect))
        yield replace(bump.heading, point=tile.top(11), width=cell.width - 2)
        yield _tile(bump, tile, own, tr("height"))
        for line, label in enumerate(bump.numbers[:lines]):
            yield replace(label, point=tile.bottom(12 + 17 * line), width=cell.width - 8, decimals=lines + 1)
        if place % columns:
            yield Label((cell.x, tile.centre[1]), "+", size=16, ink="text")
    top = room.height + 26
    side = _TERMS.height - top - 2
    wide = min(side * aspect, 150)
    tile = Rect.around((_TERMS.centre[0], top + side / 2), wide, wide / aspect)
    arrow = Arrow((room.bottom(), tile.top(4)), width=4)
    yield replace(arrow, focus=total.focus, flow=total.focus)
    if count > len(bumps):
        more = tr("and {count} more", count=count - len(bumps))
        yield Label((room.centre[0] + 16, room.height + 12), more, size=12, align=0)
    yield _tile(total, tile, scale, tr("sum"))
    beside = (_TERMS.width - tile.width) / 2 - 10
    yield replace(total.heading, point=tile.left(8), align=1, width=beside)
    for line, label in enumerate(total.numbers):
        y = tile.centre[1] + 19 * (line - (len(total.numbers) - 1) / 2)
        yield replace(label, point=(tile.right(8)[0], y), align=0, width=beside, decimals=3)
