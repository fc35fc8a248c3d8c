"""Rows typed into an experiment file."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.settings import Number, Several
from nnviz.core.text import Phrase, tr
from nnviz.data.table import Column, Role, Table, class_order, coded, default_names, number_text

_IMAGE = Phrase("The height and width of the picture that each row's inputs make, read row by row.")
IMAGE = Several(
    "image",
    Phrase("Image size"),
    [],
    _IMAGE,
    item=Number("image", Phrase("Image size"), 1, _IMAGE, low=1, high=10_000, whole=True),
    most=2,
)


def _grid(key: str, given: Any) -> list[list[Any]]:
    """Return typed rows, checked. A flat list is one column."""
    rows = [row if isinstance(row, list) else [row] for row in given] if isinstance(given, list) else []
    if not rows or not rows[0]:
        raise UserError(tr("“{key}” should be a list of rows, such as [[0, 1], [1, 0]].", key=key))
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            message = Phrase("Row {row} of “{key}” has {count} values, but row 1 has {expected}.")
            raise UserError(tr(message, row=number, key=key, count=len(row), expected=len(rows[0])))
        for cell in row:
            if not isinstance(cell, str) and not (isinstance(cell, int | float) and abs(cell) < 1e300):
                message = Phrase("Row {row} of “{key}” holds {value}; expected a finite number or text.")
                raise UserError(tr(message, row=number, key=key, value=repr(cell)[:40]))
    return rows


def with_image(table: Table, size: list[int]) -> Table:
    """Return the table with its inputs as pictures of this height and width. One number is a square's side."""
    height, width, inputs = size[0], size[-1], table.having("input")
    if height * width != len(inputs) or any(table.columns[place].categories for place in inputs):
        message = Phrase("An image of {height} × {width} needs {count} inputs in each row, all of them numbers.")
        raise UserError(tr(message, height=height, width=width, count=height * width))
    return replace(table, image=(height, width))


def _are_matrices(inputs: Any) -> bool:
    return isinstance(inputs, list) and any(
        isinstance(cell, list) for row in inputs if isinstance(row, list) for cell in row
    )


def _matrix_table(inputs: list[Any], targets: Any, names: list[str] | None) -> Table:
    """Return a table with a row for each typed matrix: an image, or the vectors of a sequence."""
    grids = [_grid("inputs", matrix) for matrix in inputs]
    if len({(len(grid), len(grid[0])) for grid in grids}) > 1:
        raise UserError(tr("The matrices in “inputs” should all have the same size."))
    rows = [[cell for row in grid for cell in row] for grid in grids]
    return with_image(typed_table(rows, targets, names), [len(grids[0]), len(grids[0][0])])


def as_one_image(table: Table) -> Table:
    """Return a table of one row, which is the picture that this table's cells make."""
    columns = [table.values(place) for place in table.having("input")]
    return typed_table([[["" if cell is None else cell for cell in row] for row in zip(*columns, strict=True)]])


def typed_table(inputs: Any, targets: Any = None, names: list[str] | None = None) -> Table:
    """Return typed rows as a table. A column with any text holds categories; an empty text is a missing cell."""
    if _are_matrices(inputs):
        return _matrix_table(inputs, targets, names)
    parts: list[tuple[Role, str, list[list[Any]]]] = [("input", "x", _grid("inputs", inputs))]
    if targets is not None:
        parts.append(("target", "y", _grid("targets", targets)))
        if len(targets) != len(inputs):
            message = Phrase("“targets” has {count} rows, but “inputs” has {expected}.")
            raise UserError(tr(message, count=len(targets), expected=len(inputs)))
    usual = [name for _, letter, rows in parts for name in default_names(letter, len(rows[0]))]
    names = usual if names is None else names
    if len(names) != len(usual) or len(set(names)) != len(usual):
        message = Phrase("“columns” should list {count} different names: the inputs, then the targets.")
        raise UserError(tr(message, count=len(usual)))

    columns: list[Column] = []
    cells = []
    for role, _, rows in parts:
        for values in zip(*rows, strict=True):
            categories = None
            if any(isinstance(value, str) and value for value in values):
                texts = [value if isinstance(value, str) else number_text(value) for value in values]
                present = [text for text in texts if text]
                categories = class_order(present) if role == "target" else tuple(dict.fromkeys(present))
                cells.append(coded(texts, categories))
            else:
                cells.append(np.array([np.nan if value == "" else value for value in values], dtype=float))
            columns.append(Column(names[len(columns)], role, categories))
    return Table(Phrase("Typed data"), tuple(columns), np.column_stack(cells), exact=True)
