"""A layer of a scene, folded into a block of cells."""

from dataclasses import replace
from math import ceil, sqrt
from typing import Any

from nnviz.core.figures import Group, Scale
from nnviz.core.picks import Pick
from nnviz.core.scene import Grid, Rect


def block(size: int, room: Rect, largest: float = 56) -> tuple[tuple[int, int], Rect]:
    """Return the rows and columns into which so many cells fold, and their place in the room."""
    columns = min(ceil(sqrt(size * room.width / room.height)), size)
    if size <= 4 and room.width > 2 * room.height:
        columns = size
    elif size <= 12 and room.height > 2 * room.width:
        columns = 1
    rows = ceil(size / columns)
    columns = ceil(size / rows)
    side = min(room.width / columns, room.height / rows, largest)
    return (rows, columns), Rect.around(room.centre, side * columns, side * rows)


def layer_grid(group: Group, room: Rect, key: Any, **options: Any) -> Grid:
    """Return a layer's units as one block of cells."""
    shape, rect = block(group.size, room)
    marked = () if group.focus is None else (group.focus,)
    names = group.names if group.size > 1 and any(group.names) else ()
    pick = None if group.value else Pick(group.part, (0,))
    scale = Scale(-group.scale.high, 0, group.scale.high)  # so that 0 has one colour in every layer
    cells = Grid(rect, quantity=group.value, shape=shape, scale=scale, names=names, marked=marked, pick=pick, key=key)
    return replace(cells, **options)
