"""Pairs the columns of new rows with those of the training table."""

import re
from dataclasses import replace

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.reading import units
from nnviz.data.reading.grid import CellGrid, Cells
from nnviz.data.reading.names import places_in, unique
from nnviz.data.table import Column, Table, missing_column

_INK = re.compile(r"[^\s\0]")
_UNNAMED = re.compile(r"V\d+|x[₀-₉]*|r\d+c\d+")


def is_empty(cells: Cells) -> bool:
    return isinstance(cells, str) and not _INK.search(cells)


def without_padding(grid: CellGrid) -> CellGrid:
    """Drop the columns that have neither a name nor a cell."""
    return grid.take(_filled(grid))


def _filled(grid: CellGrid) -> list[int]:
    return [k for k, cells in enumerate(grid.columns) if (grid.names and grid.names[k]) or not is_empty(cells)]


def matched(grid: CellGrid, like: Table) -> tuple[CellGrid, list[Column | None]]:
    """Return the grid with a name on every column, and the training column that each one is."""
    inputs = like.having("input")
    if grid.names is not None:
        grid = without_padding(grid)
        names = unique(grid.names or [])
        places = places_in(like, names)
        absent = [like.columns[place].name for place in sorted(set(inputs).difference(places))]
        if not absent:
            return replace(grid, names=names), [None if place is None else like.columns[place] for place in places]
        _check_headers(absent, [name for name, place in zip(names, places, strict=True) if place is None])
        if len(absent) < len(inputs) or not all(map(_UNNAMED.fullmatch, absent)):
            raise missing_column(absent[0], names)
        grid.notes.append(tr("The training columns had no names, so these columns are taken in order."))
    return _by_position(grid, like)


def _check_headers(absent: list[str], spare: list[str]) -> None:
    """Refuse “weight (g)” in place of “weight (kg)”."""
    given = dict(map(units.split_header, spare))
    for name in absent:
        quantity, trained = units.split_header(name)
        unit = given.get(quantity, "")
        if unit and trained and unit != trained and (units.is_unit(unit) or units.is_unit(trained)):
            raise units.other_unit(quantity, unit, trained)


def as_given(table: Table, grid: CellGrid, like: Table) -> Table:
    """Return new rows with their cells as they were written, once their units are checked against training's."""
    if grid.in_file:
        table = replace(table, written=tuple(map(grid.written, range(len(grid.columns)))))
    table = units.with_unit_row(table, grid)
    return replace(table, notes=(*table.notes, *units.check_units(table, like)))


def layouts(like: Table) -> dict[int, list[Column]]:
    """Return what unnamed columns stand for, by their number."""
    choices = (("input", "target"), ("input", "ignored"), ("input",), ("input", "target", "ignored"))
    return {len(found := [c for c in like.columns if c.role in roles]): found for roles in choices}


def _by_position(grid: CellGrid, like: Table) -> tuple[CellGrid, list[Column | None]]:
    known, cells = layouts(like), grid.columns
    end = len(cells)
    while end and is_empty(cells[end - 1]):
        end -= 1
    for kept in (list(range(end)), list(range(len(cells))), _filled(grid)):
        if columns := known.get(len(kept)):
            return replace(grid.take(kept), names=[column.name for column in columns]), list(columns)
    inputs = [shown(like.columns[place].name) for place in like.having("input")]
    message = Phrase("These rows have {count} columns and no names. Give the {expected} inputs in order: {names}.")
    listed = ", ".join(inputs[:20] + ["…"] * (len(inputs) > 20))
    raise UserError(tr(message, count=end, expected=len(inputs), names=listed))
