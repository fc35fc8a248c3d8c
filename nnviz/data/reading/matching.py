"""Pairs the columns of new rows with those of the training table."""

import re
from dataclasses import replace

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.reading.grid import Cells, Grid, distinct, first
from nnviz.data.reading.names import places_in, unique
from nnviz.data.table import Column, Table

_UNNAMED = re.compile(r"V\d+|x[₀-₉]*|r\d+c\d+")


def is_empty(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray) or "".join(first(cells, 20)).strip():
        return False
    return not "".join(distinct(cells)[0]).strip()


def without_padding(grid: Grid) -> Grid:
    """Drops the columns that have neither a name nor a cell."""
    kept = [k for k, cells in enumerate(grid.columns) if (grid.names and grid.names[k]) or not is_empty(cells)]
    names = None if grid.names is None else [grid.names[k] for k in kept]
    kinds = {new: grid.kinds[old] for new, old in enumerate(kept) if old in grid.kinds}
    return replace(grid, names=names, columns=[grid.columns[k] for k in kept], kinds=kinds)


def matched(grid: Grid, like: Table) -> tuple[Grid, list[Column | None]]:
    """The grid with a name on every column, and the training column that each one is."""
    inputs = like.having("input")
    if grid.names is not None:
        grid = without_padding(grid)
        names = unique(grid.names or [])
        places = places_in(like, names)
        absent = [like.columns[place].name for place in sorted(set(inputs).difference(places))]
        if not absent:
            return replace(grid, names=names), [None if place is None else like.columns[place] for place in places]
        if len(absent) < len(inputs) or not all(map(_UNNAMED.fullmatch, absent)):
            message = Phrase("The table has no column “{column}”. Its columns are: {names}.")
            raise UserError(tr(message, column=absent[0], names=", ".join(names[:20])))
        grid.notes.append(tr("The training columns had no names, so these columns are taken in order."))
    return _by_position(grid, like)


def layouts(like: Table) -> dict[int, list[Column]]:
    """What unnamed columns stand for, by their number."""
    choices = (("input", "target"), ("input", "ignored"), ("input",), ("input", "target", "ignored"))
    return {len(found := [c for c in like.columns if c.role in roles]): found for roles in choices}


def _by_position(grid: Grid, like: Table) -> tuple[Grid, list[Column | None]]:
    known, cells = layouts(like), grid.columns
    end = len(cells)
    while end and is_empty(cells[end - 1]):
        end -= 1
    for kept in (cells[:end], cells, without_padding(grid).columns):
        if columns := known.get(len(kept)):
            return replace(grid, names=[column.name for column in columns], columns=kept), list(columns)
    inputs = [shown(like.columns[place].name) for place in like.having("input")]
    message = Phrase("These rows have {count} columns and no names. Give the {expected} inputs in order: {names}.")
    listed = ", ".join(inputs[:20] + ["…"] * (len(inputs) > 20))
    raise UserError(tr(message, count=end, expected=len(inputs), names=listed))
