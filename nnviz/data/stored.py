"""Tables as nnviz stores them, with nothing left to guess: in a saved run, or as a file in a packed lesson."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array, are_places
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.table import ROLES, Column, Table

SUFFIX = ".nntable"


def _text(name: str) -> Any:
    """Return a name for saving. Our own are marked, so that they are still translated when the run is opened."""
    return {"phrase": name} if isinstance(name, Phrase) else name


def _untext(stored: Any) -> str:
    return Phrase(stored["phrase"]) if isinstance(stored, dict) else str(stored)


def _describe_note(note: str) -> Any:
    return {"fact": note.fact, "remedy": note.remedy, "informs": note.informs} if isinstance(note, Note) else note


def _note(stored: Any) -> str:
    if isinstance(stored, dict):
        return Note(str(stored["fact"]), str(stored["remedy"]), bool(stored["informs"]))
    return str(stored)


def description_of(table: Table) -> dict[str, Any]:
    columns = [
        {
            "name": _text(c.name),
            "role": c.role,
            "categories": c.categories and list(map(_text, c.categories)),
            "unit": c.unit,
        }
        for c in table.columns
    ]
    notes = list(map(_describe_note, table.notes))
    plain = {"image": table.image, "whole": table.whole, "exact": table.exact, "notes": notes}
    return {"title": _text(table.title), "credit": _text(table.credit), "columns": columns} | plain


def table_from(stored: dict[str, Any], cells: Array) -> Table:
    columns = tuple(
        Column(
            _untext(c["name"]),
            c["role"],
            None if c["categories"] is None else tuple(map(_untext, c["categories"])),
            str(c["unit"]),
        )
        for c in stored["columns"]
    )
    if cells.shape[1:] != (len(columns),):
        raise ValueError("cells")
    cells = cells if cells.dtype == np.float32 else cells.astype(float, copy=False)
    for column, values in zip(columns, cells.T, strict=True):
        if column.role not in ROLES or (column.role != "ignored" and np.isinf(values).any()):
            raise ValueError("columns")
        if column.categories is not None and not are_places(values[~np.isnan(values)], len(column.categories)):
            raise ValueError("categories")
    image = (int(stored["image"][0]), int(stored["image"][1])) if stored["image"] else None
    if image and not (min(image) > 0 and math.prod(image) <= len(columns)):
        raise ValueError("image")
    title, credit, notes = (
        _untext(stored["title"]),
        _untext(stored["credit"]),
        tuple(map(_note, stored["notes"])),
    )
    return Table(title, columns, cells, image, bool(stored["whole"]), bool(stored["exact"]), credit, notes)


def is_stored(path: Path) -> bool:
    return path.suffix == SUFFIX


def write_stored(table: Table, path: Path) -> None:
    """Write a line of JSON, and then the cells."""
    single = table.cells.dtype == np.float32
    with path.open("wb") as file:
        file.write(json.dumps(description_of(table) | {"single": single}).encode() + b"\n")
        table.cells.astype("<f4" if single else "<f8", copy=False).tofile(file)


def read_stored(path: Path, options: Settings) -> Table:
    """Return a stored table, with the roles that the options give its columns."""
    try:
        with opening(path), path.open("rb") as file:
            limits.LESSON_BYTES.check(path.stat().st_size)
            stored = json.loads(file.readline())
            cells = np.fromfile(file, "<f4" if stored["single"] else "<f8")
        table = table_from(stored, cells.reshape(-1, len(stored["columns"])))
    except (ValueError, TypeError, LookupError, RecursionError, OverflowError) as error:
        if isinstance(error, UserError):
            raise
        raise UserError(tr("“{path}” is damaged.", path=str(path))) from None
    return table.with_options(options)
