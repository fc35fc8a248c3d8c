"""The data as rows for a spreadsheet: as it was read, and as the network is given it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import shown, tr
from nnviz.data.reading import holds_images, read_table
from nnviz.data.reading.numerals import NO_NUMBER, folded, numeral
from nnviz.data.table import Table, number_text

CHUNK = 5000  # rows that are turned into cells at a time
_IDENTIFIER = re.compile(r"0\d+|\+?\d{16,}")  # a spreadsheet would drop its zeros, or its last digits
Cells = Callable[[slice], list[Any]]


def _is_plain(text: str) -> bool:
    """Return whether the text is a number that would be written the same way again."""
    with suppress(ValueError):
        return number_text(float(text)) == text and text[-1].isdigit()
    return False


def _is_amount(text: str) -> bool:
    plain = folded(text)
    return plain in NO_NUMBER or (not _IDENTIFIER.fullmatch(plain) and numeral(plain) is not None)


def typed_cells(table: Table, place: int) -> Cells:
    """Return a function from rows to a column's cells: numbers, or else the text as it was written."""
    names, written = table.columns[place].categories, table.written[place] if table.written else None
    if names is None:
        if written is None or all(map(_is_amount, set(written.tolist()))):
            return lambda rows: table.values(place, rows)
    elif all(map(_is_plain, names if written is None else set(written.tolist()) - {""})):
        return lambda rows: [None if cell is None else float(cell) for cell in table.values(place, rows)]
    return lambda rows: table.values(place, rows) if written is None else written[rows].tolist()


def with_spelling(table: Table, options: Settings) -> Table:
    """Return the table with its cells as its file writes them, if the file still holds these very rows."""
    with suppress(UserError):
        if "file" in options and not (table.written or table.is_text or holds_images(Path(options["file"]))):
            again = read_table(Path(options["file"]), options, like=table)
            places = [again.place(column.name) for column in table.columns]
            used = [(k, place) for k, place in enumerate(places) if table.columns[k].role == "input"]
            if not again.written or None in places or len(again) != len(table):
                return table
            if all(table.values(k) == again.values(place) for k, place in used):  # type: ignore[arg-type]
                return replace(table, written=tuple(again.written[place] for place in places))  # type: ignore[index]
    return table


def read_rows(table: Table, options: Settings) -> Iterator[list[Any]]:
    """Yield the header and every row of the table. `options` is the [data] that it was read by."""
    yield [shown(column.name) for column in table.columns]
    table = with_spelling(table, options)
    columns = [typed_cells(table, place) for place in range(len(table.columns))]
    for start in range(0, len(table), CHUNK):
        yield from map(list, zip(*(cells(slice(start, start + CHUNK)) for cells in columns), strict=True))


def encoded_rows(data: Dataset) -> Iterator[list[Any]]:
    """Yield each row's number, its set, and its inputs and targets after encoding and scaling."""
    inputs = [feature.name for feature in data.features]
    targets = [tr("target {name}", name=output.name) for output in data.outputs]
    yield ["row", "set", *inputs, *targets[: data.train.targets.shape[1]]]
    aside = set() if data.aside is None else set(data.aside.tolist())
    for name, rows in (("train", data.train), ("test", data.test)):
        for start in range(0, len(rows), CHUNK):
            part = rows.take(slice(start, start + CHUNK))
            values = np.hstack([part.inputs, part.targets]).tolist()
            for number, cells in zip(part.numbers.tolist(), values, strict=True):
                yield [number, "validation" if name == "train" and number in aside else name, *cells]
