"""Turns a table's columns into a network's inputs and targets. It learns from the training rows alone."""

from dataclasses import dataclass, replace

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Feature, Scaling
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, spellings, tr
from nnviz.data.table import Column, Table, missing_column, number_text

UNSEEN = -1.0
_DUST = 1e-13  # a column that varies by less than this share of its size is constant


@dataclass(frozen=True)
class Encoder:
    columns: tuple[Column, ...]  # with only the categories that training saw
    fills: Array  # for missing cells: the mean, or the commonest category
    one_hot: bool

    @classmethod
    def fit(cls, table: Table, rows: Array, one_hot: bool) -> "Encoder":
        """Learn the categories and the filling from these rows."""
        columns, fills = [], []
        places = table.having("input")
        known = table.cells[rows].T[places]
        for place, cells in zip(places, known, strict=True):
            column, cells = table.columns[place], cells[~np.isnan(cells)]
            if column.categories is None:
                fills.append(cells.mean(dtype=float) if len(cells) else 0.0)
            else:
                seen, counts = np.unique(cells.astype(int), return_counts=True)
                column = replace(column, categories=tuple(column.categories[code] for code in seen))
                fills.append(counts.argmax() if len(seen) else UNSEEN)
            columns.append(column)
        return cls(tuple(columns), np.array(fills, dtype=float), one_hot)

    def with_columns(self, columns: tuple[Column, ...]) -> "Encoder":
        """Return the encoder for the same columns with their categories in another order."""
        fills = self.fills.copy()
        for k, (old, new) in enumerate(zip(self.columns, columns, strict=True)):
            if old.categories and new.categories:
                fills[k] = new.categories.index(old.categories[int(fills[k])])
        return replace(self, columns=columns, fills=fills)

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(
            Feature(column.name, category)
            for column in self.columns
            for category in (column.categories if self.one_hot and column.categories is not None else [None])
        )

    def encode(self, table: Table) -> tuple[Array, list[str]]:
        """Return the unscaled inputs of any table that has these columns, and notes on what had to be made up."""
        limits.ENCODED_VALUES.check(len(table) * len(self.features))
        cells, notes = aligned(table, self.columns), []
        missing = np.isnan(cells)
        if count := int(missing.sum()):
            notes.append(tr("Missing cells filled from the training rows: {count}", count=count))
            cells = np.where(missing, self.fills, cells)
        if all(column.categories is None for column in self.columns):
            return cells, notes
        blocks = []
        for column, values, fill in zip(self.columns, cells.T, self.fills, strict=True):
            if column.categories is None:
                blocks.append(values)
                continue
            if len(new := np.flatnonzero(values == UNSEEN)) and column.categories:
                notes.append(unseen_note(table, column, new))
            if self.one_hot:
                blocks.append(values[:, None] == np.arange(len(column.categories)))
            else:
                blocks.append(np.where(values == UNSEEN, fill, values))
        return np.column_stack(blocks).astype(float), notes


def unseen_note(table: Table, column: Column, rows: Array) -> str:
    """Return the note on rows whose category in this column is new."""
    value = table.values(_place(table, column), slice(rows[0], rows[0] + 1))[0]
    message = Phrase("Training never saw “{value}” in column “{column}” (rows like it: {count}).")
    return tr(message, value=value, column=column.name, count=len(rows))


def _place(table: Table, column: Column) -> int:
    place = table.place(column.name)
    if place is None:
        raise missing_column(column.name, [other.name for other in table.columns])
    return place


def aligned(table: Table, columns: tuple[Column, ...]) -> Array:
    """Return the table's cells in the order and coding of `columns`; a category that they lack is UNSEEN."""
    by_name = {column.name: place for place, column in enumerate(table.columns)}
    places = [by_name[c.name] if c.name in by_name else _place(table, c) for c in columns]
    cells = table.cells.take(np.array(places, dtype=int), 1).astype(float, order="C", copy=False)
    for k, (column, place) in enumerate(zip(columns, places, strict=True)):
        names = table.columns[place].categories
        if names != column.categories:
            present = ~np.isnan(cells[:, k])
            found, inverse = np.unique(cells[present, k], return_inverse=True)
            texts = [number_text(v) if names is None else names[int(v)] for v in found]
            cells[present, k] = _recoded(texts, column)[inverse]
    return cells


def _recoded(texts: list[str], column: Column) -> Array:
    if column.categories is None:
        try:
            return np.array(texts, dtype=float)
        except ValueError as error:
            message = Phrase("Column “{column}” should hold numbers: {reason}")
            raise UserError(tr(message, column=column.name, reason=str(error))) from None
    exact = {spelling: code for code, name in enumerate(column.categories) for spelling in spellings(name)}
    loose = {spelling.casefold(): code for spelling, code in exact.items()}
    return np.array([exact.get(text, loose.get(text.casefold(), UNSEEN)) for text in texts], dtype=float)


def fit_scaling(raw: Array, method: str, scalable: Array | None = None, together: bool = False) -> Scaling:
    """Fit the scaling. `together` gives every column one scale, as the pixels of an image need."""
    centre, spread = np.zeros(raw.shape[1]), np.ones(raw.shape[1])
    if method == "none" or not raw.size:
        return Scaling(centre, spread)
    axis = None if together else 0
    low, high = raw.min(axis), raw.max(axis)
    size = np.maximum(np.abs(low), np.abs(high))
    constant = high - low <= _DUST * size
    if method == "standard":
        unit = np.where(size > 0, size, 1)  # squares of very large or small numbers would not fit a float
        shrunk = raw / unit
        middle, width = shrunk.mean(axis) * unit, shrunk.std(axis) * unit
    elif method == "unit":
        middle, width = low, high - low
    else:
        middle, width = low / 2 + high / 2, high / 2 - low / 2
    chosen = slice(None) if scalable is None else scalable
    centre[chosen] = np.broadcast_to(middle, centre.shape)[chosen]
    # A constant column's own size is its unit where that is large, so a new value cannot blow it up.
    spread[chosen] = np.broadcast_to(np.where(constant, np.maximum(size, 1), width), spread.shape)[chosen]
    return Scaling(centre, spread)
