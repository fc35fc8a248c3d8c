"""Curves, weights and predictions as CSV that a spreadsheet opens correctly."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, TextIO

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.files import replacing
from nnviz.core.text import shown
from nnviz.engine.prediction import Prediction

Row = Sequence[Any]
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+$)\s*[=+\-@＝＋－＠]")
_CHUNK = 5000


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text such as =1+1; after an apostrophe it stays text."""
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def print_csv(rows: Iterable[Row], file: TextIO, line_end: str = "\n") -> None:
    csv.writer(file, lineterminator=line_end).writerows(map(_inert, row) for row in rows)


def write_csv(rows: Iterable[Row], path: str | PathLike[str]) -> None:
    # Without the byte-order mark, Excel reads Chinese as mojibake.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        print_csv(rows, file, "\r\n")


def curve_rows(curves: Mapping[str, Array]) -> Iterator[Row]:
    columns = [dict(curve.tolist()) for curve in curves.values()]
    yield ["epoch", *curves]
    for epoch in sorted({epoch for column in columns for epoch in column}):
        yield [epoch, *(column.get(epoch) for column in columns)]


def weight_rows(parameters: Mapping[str, Array]) -> Iterator[Row]:
    """One value a row. Rows and columns count from 1; axes past the second run on along the columns."""
    yield ["parameter", "row", "column", "value"]
    for name, values in parameters.items():
        for row, cells in enumerate(np.reshape(values, (len(np.atleast_1d(values)), -1)) if values.size else (), 1):
            for column, value in enumerate(cells.tolist(), 1):
                yield [name, row, column if values.ndim > 1 else None, value]


def _rounded(answer: Any) -> Any:
    """The last bits of a product depend on how many rows were multiplied together."""
    return float(f"{answer:.12g}") if isinstance(answer, float) else answer


def prediction_rows(prediction: Prediction) -> Iterator[Row]:
    """The user's own columns but for pixels, then the answers."""
    table, results = prediction.table, prediction.answers | prediction.details
    places = [k for k, column in enumerate(table.columns) if not (table.image and column.role == "input")]
    yield [*(shown(table.columns[place].name) for place in places), *results]
    for start in range(0, len(table), _CHUNK):
        part = slice(start, start + _CHUNK)
        given = [table.values(place, part) for place in places]
        yield from zip(*given, *(map(_rounded, values[part].tolist()) for values in results.values()), strict=True)
