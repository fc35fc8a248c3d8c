"""Curves, weights and predictions as CSV or xlsx files that a spreadsheet opens correctly."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Matrix, Sheet, Stack, drawn_parameters
from nnviz.core.files import replacing
from nnviz.core.notation import NOTATIONS
from nnviz.core.text import shown, tr
from nnviz.data.reading.numerals import MISSING, folded, numeral
from nnviz.engine import workbook_file
from nnviz.engine.data_rows import CHUNK, typed_cells
from nnviz.engine.prediction import Prediction

Row = Sequence[Any]
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+$)\s*[=+\-@＝＋－＠]")
_SHOWN_NUMBER = re.compile(r"[−-]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
TABLES = (".csv", ".xlsx")


def _is_formula(text: str) -> bool:
    """Return whether a spreadsheet might run the text. A signed number such as -5% and a lone dash are safe."""
    if not _FORMULA.match(text):
        return False
    plain = folded(text)
    return not (plain in MISSING or plain == "+" or numeral(plain))


def inert(cell: Any) -> Any:
    """Return the cell so that a spreadsheet will not run it: text such as =1+1 gets an apostrophe."""
    if isinstance(cell, str):
        return "'" + cell if _is_formula(cell) else cell
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def print_csv(rows: Iterable[Row], file: TextIO, line_end: str = "\n") -> None:
    csv.writer(file, lineterminator=line_end).writerows(map(inert, row) for row in rows)


def write_csv(rows: Iterable[Row], path: str | PathLike[str]) -> None:
    # Without the byte-order mark, Excel reads Chinese as mojibake.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        print_csv(rows, file, "\r\n")


def is_workbook(path: str | PathLike[str] | None) -> bool:
    return Path(path or "").suffix.lower() == ".xlsx"


def check_fits(path: str | PathLike[str] | None, count: int) -> None:
    """Refuse, before any work, more rows than the file can hold under its header."""
    if is_workbook(path):
        workbook_file.ROWS.check(count + 1)


def write_table(rows: Iterable[Row], path: str | PathLike[str], count: int = 0) -> None:
    """Write a header and rows as CSV or xlsx, by the file's suffix. Give the `count` of rows if they may be many."""
    check_fits(path, count)
    if is_workbook(path):
        with replacing(path) as draft:
            workbook_file.write_workbook(rows, draft)
    else:
        write_csv(rows, path)


def curve_rows(
    curves: Mapping[str, Array], pins: Mapping[str, Mapping[str, Array]] | None = None, against: str = "epochs"
) -> Iterator[Row]:
    """Yield a row for each epoch, update or time. The curves of each pinned run follow, with its name in brackets."""
    pinned = {f"{metric} ({name})": curve for name, each in (pins or {}).items() for metric, curve in each.items()}
    columns = [dict(curve.tolist()) for curve in (*curves.values(), *pinned.values())]
    yield [{"epochs": "epoch", "updates": "update"}.get(against, against), *curves, *pinned]
    for epoch in sorted({epoch for column in columns for epoch in column}):
        yield [epoch, *(column.get(epoch) for column in columns)]


def _entries(values: Array) -> Iterator[tuple[int, int | None, float]]:
    """Yield each row, column and value. They count from 1; axes past the second run on along the columns."""
    for row, cells in enumerate(np.reshape(values, (len(np.atleast_1d(values)), -1)) if values.size else (), 1):
        for column, value in enumerate(cells.tolist(), 1):
            yield row, column if values.ndim > 1 else None, value


def weight_rows(parameters: Mapping[str, Array]) -> Iterator[Row]:
    """Yield one value a row, as the model stores them: with biases, not thresholds."""
    yield ["parameter", "row", "column", "value"]
    for name, values in parameters.items():
        yield from ([name, *entry] for entry in _entries(values))


def notation_weight_rows(parameters: Mapping[str, Array], network: Figure, notation: str) -> Iterator[Row]:
    """Yield one value a row, with the sign and the symbol that it has in the drawing of the network."""
    drawn, book = drawn_parameters(network), tr(NOTATIONS[notation].title)
    yield ["parameter", "row", "column", "value", "symbol", "notation"]
    for name, values in parameters.items():
        quantity = drawn.get(name)
        sign = quantity.sign if quantity else 1.0
        title = name.replace("biases", "thresholds").replace("bias", "threshold") if sign < 0 else name
        order = -1 if quantity and quantity.transposed else 1
        for row, column, value in _entries(values):
            symbol = ""
            if quantity and quantity.values.shape[::order] == values.shape:
                at = (row - 1,) if column is None else (row - 1, column - 1)
                symbol = str(quantity.symbol(*at[::order]))
            yield [title, row, column, sign * value + 0.0, symbol, book]


def has_table(figure: Figure) -> bool:
    parts = [part for _, part in figure.figures] if isinstance(figure, Stack) else [figure]
    return any(isinstance(part, Matrix | Sheet) for part in parts)


def figure_rows(figure: Figure) -> Iterator[Row]:
    """Yield the tables and matrices in a figure, one under another."""
    if isinstance(figure, Stack):
        for title, part in figure.figures:
            if has_table(part):
                yield from ([title], *figure_rows(part), [])
    elif isinstance(figure, Matrix):
        rows, columns = figure.cells.values.shape
        yield [f"{figure.row_axis} / {figure.column_axis}", *(figure.column_names or range(1, columns + 1))]
        for name, cells in zip(figure.row_names or range(1, rows + 1), figure.cells.values.tolist(), strict=False):
            yield [name, *cells]
    elif isinstance(figure, Sheet):
        yield figure.header
        for row in figure.rows:
            yield [float(cell.replace("−", "-")) if _SHOWN_NUMBER.fullmatch(cell) else cell for cell in row]


def _rounded(answer: Any) -> Any:
    """Round away the last bits of a product, which depend on how many rows were multiplied together."""
    return float(f"{answer:.12g}") if isinstance(answer, float) else answer


def prediction_rows(prediction: Prediction, path: str | PathLike[str] | None = None) -> Iterator[Row]:
    """Yield the user's own columns but for pixels, then the answers. For a workbook, numbers become numbers."""
    table, results = prediction.table, prediction.results
    places = [k for k, column in enumerate(table.columns) if not (table.image and column.role == "input")]
    yield [*(shown(table.columns[place].name) for place in places), *results]
    columns = [typed_cells(table, k) if is_workbook(path) else partial(prediction.given, k) for k in places]
    for start in range(0, len(table), CHUNK):
        part = slice(start, start + CHUNK)
        given = [cells(part) for cells in columns]
        yield from zip(*given, *(map(_rounded, values[part].tolist()) for values in results.values()), strict=True)
