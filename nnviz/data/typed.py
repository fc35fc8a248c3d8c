"""Rows typed into an experiment file."""

from typing import Any

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.table import Column, Role, Table, class_order, coded, default_names, number_text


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


def typed_table(inputs: Any, targets: Any = None, names: list[str] | None = None) -> Table:
    """Return typed rows as a table. A column with any text holds categories; an empty text is a missing cell."""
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
