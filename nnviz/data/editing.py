"""Changing a table by hand. Each function returns a new one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width, typed_number
from nnviz.core.text import Phrase, shown, spellings, tr
from nnviz.data.reading.numerals import folded, numeral
from nnviz.data.sets.generated import PLANE
from nnviz.data.table import Column, Table, default_names

_EDITED = Phrase("Your data")


def empty_plane() -> Table:
    columns = (*PLANE, Column(Phrase("class"), "target", ("0", "1")))
    return Table(_EDITED, columns, np.empty((0, 3)), whole=True)


def blank_sheet(target: bool = True) -> Table:
    """Return a table for a hand calculation, which is used exactly as typed."""
    columns = (*PLANE, Column("y", "target")) if target else PLANE
    return Table(_EDITED, columns, np.zeros((1, len(columns))), exact=True)


def with_cells(table: Table, cells: Array, columns: Iterable[Column] | None = None) -> Table:
    columns = table.columns if columns is None else tuple(columns)
    image = table.image if len(columns) == len(table.columns) else None
    return replace(table, title=_EDITED, credit="", notes=(), cells=cells, columns=columns, image=image, written=())


def _number(text: str, unit: str) -> float | None:
    """Return a typed number, which may be followed by its column's own unit, such as %."""
    found = numeral(folded(text)) if unit else None
    return found.value(".") if found and found.unit == unit else typed_number(text)


def _rewritten(table: Table, rows: int) -> tuple[Array, ...]:
    """Return a copy of the cells as they were written, with blank rows added up to this count."""
    return tuple(np.append(texts.astype(object), [""] * (rows - len(texts))) for texts in table.written)


def _parsed(column: Column, text: str) -> tuple[Column, float]:
    """Return a typed cell's value, and its column with any new category."""
    text = text.strip()
    if not text:
        return column, np.nan
    if column.categories is not None:
        for code, name in enumerate(column.categories):
            if half_width(text).casefold() in (half_width(each).casefold() for each in spellings(name)):
                return column, code
        return replace(column, categories=(*column.categories, text)), len(column.categories)
    value = _number(text, column.unit)
    if value is None:
        raise UserError(
            tr("“{text}” is not a number, and column “{column}” holds numbers.", text=text, column=column.name)
        )
    return column, value


def with_texts(table: Table, row: int, place: int, block: Sequence[Sequence[str]]) -> Table:
    """Return the table with typed or pasted cells from that corner on. Rows are added as needed."""
    if place + max(map(len, block)) > len(table.columns):
        raise UserError(tr("The pasted cells do not fit here."))
    extra = np.full((max(row + len(block) - len(table), 0), len(table.columns)), np.nan)
    cells, columns = np.vstack([table.cells, extra]), list(table.columns)
    written = _rewritten(table, len(cells))
    for r, texts in enumerate(block, row):
        for c, text in enumerate(texts, place):
            columns[c], cells[r, c] = _parsed(columns[c], text)
            if written:
                written[c][r] = text
    return replace(with_cells(table, cells, columns), written=written)


def with_row(table: Table, values: dict[int, float] | None = None) -> Table:
    """Return the table with a new last row: these values, or else a copy of the row before."""
    row = table.cells[-1:].astype(float) if len(table) and not values else np.zeros((1, len(table.columns)))
    if values:
        row[:] = np.nan
        row[0, list(values)] = list(values.values())
    written = () if values else tuple(np.append(texts, texts[-1:]) for texts in table.written)
    return replace(with_cells(table, np.vstack([table.cells, row])), written=written)


def without_rows(table: Table, rows: Sequence[int] | Array) -> Table:
    return with_cells(table, np.delete(table.cells, np.asarray(rows, dtype=int), 0))


def with_column(table: Table, target: bool) -> Table:
    """Return the table with a column of zeros, after the others of its role."""
    taken, like = {column.name for column in table.columns}, table.having("target" if target else "input")
    names = (default_names("y" if target else "x", n)[-1] for n in count(len(like) + 1))
    place = like[-1] + 1 if like else len(table.columns)
    column = Column(next(name for name in names if name not in taken), "target" if target else "input")
    return with_cells(
        table, np.insert(table.cells, place, 0, 1), (*table.columns[:place], column, *table.columns[place:])
    )


def without_column(table: Table, place: int) -> Table:
    if len(table.columns) == 1:
        raise UserError(tr("A table needs at least one column."))
    return with_cells(table, np.delete(table.cells, place, 1), table.columns[:place] + table.columns[place + 1 :])


def with_column_changed(table: Table, place: int, column: Column) -> Table:
    others = table.columns[:place] + table.columns[place + 1 :]
    if not column.name or column.name in (shown(other.name) for other in others):
        raise UserError(tr("Each column needs a name of its own."))
    return with_cells(table, table.cells, (*others[:place], column, *others[place:]))


def with_class(table: Table) -> Table:
    place = table.having("target")[0]
    column = table.columns[place]
    names = column.categories or ()
    new = next(str(k) for k in count(len(names)) if str(k) not in names)
    return with_column_changed(table, place, replace(column, categories=(*names, new)))
