"""Reads a user's table: bytes become rows, rows a grid of cells, and the grid a table with kinds and roles."""

from dataclasses import dataclass
from pathlib import Path

from nnviz.core import limits
from nnviz.core.files import opening
from nnviz.core.settings import Settings
from nnviz.data.reading import arff_file, delimited, idx_file, workbook
from nnviz.data.reading.arrays import from_python
from nnviz.data.reading.assembly import ColumnError, assemble
from nnviz.data.reading.decoding import encoding_notes, file_bytes, to_utf8
from nnviz.data.reading.grid import no_rows
from nnviz.data.reading.idx_file import files_beside
from nnviz.data.reading.image_files import held_out_folder, is_picture, read_pictures
from nnviz.data.reading.layout import lay_out
from nnviz.data.reading.numerals import decimal_mark
from nnviz.data.reading.options import IMAGE_SIZE, READING, reading_options
from nnviz.data.reading.units import with_unit_row
from nnviz.data.table import Table

__all__ = [
    "READING",
    "ColumnError",
    "Reading",
    "files_beside",
    "from_python",
    "held_out_beside",
    "holds_images",
    "read_bytes",
    "read_table",
]


@dataclass(frozen=True)
class Reading:
    """A table, and what was found or chosen. Each can go back in as an option; None does not apply to this file."""

    table: Table
    sheets: tuple[str, ...]
    sheet: str | None
    header: bool
    encoding: str | None
    separator: str | None
    decimal: str


def read_table(path: Path, options: Settings, like: Table | None = None) -> Table:
    """Read a file or a folder. `like` is the training table, when these rows are to be predicted or held out."""
    if holds_images(path):
        return _read_images(path, reading_options(options), like)
    return read_bytes(file_bytes(path, limits.TABLE_BYTES), path.name, options, like).table


def holds_images(path: Path) -> bool:
    """Return whether it is a folder, a picture or an IDX file. These are read by their path, not from their bytes."""
    with opening(path):
        return path.is_dir() or (path.is_file() and (is_picture(path) or idx_file.is_idx(path)))


def held_out_beside(path: Path) -> Path | None:
    """Return the test images that come with these training images, if any do."""
    return idx_file.held_out_beside(path) or (held_out_folder(path) if path.is_dir() else None)


def _read_images(path: Path, options: Settings, like: Table | None) -> Table:
    idx = None
    if path.is_dir():
        idx = idx_file.images_in(path, held_out=like is not None)
    elif not is_picture(path):
        idx = path
    longest = options.get(IMAGE_SIZE.key, IMAGE_SIZE.default)
    table = idx_file.read_idx(idx, like) if idx else read_pictures(path, longest, like)
    return table.with_target(options["target"]) if "target" in options else table


def read_bytes(raw: bytes, title: str, options: Settings, like: Table | None = None) -> Reading:
    """Read a workbook, ARFF or delimited text."""
    limits.TABLE_BYTES.check(len(raw))
    options = reading_options(options)
    sheets: tuple[str, ...] = ()
    sheet = encoding = separator = None
    if workbook.is_workbook(raw):
        found = workbook.read_sheet(raw, title, options.get("sheet"), with_formats=like is not None)
        sheets, sheet = found.names, found.name
        grid = found.with_displayed(lay_out(found.rows, options.get("header"), like))
        grid.notes[:0] = found.notes
    else:
        known = [word for column in like.columns for word in (column.name, *(column.categories or ()))] if like else []
        text, encoding = to_utf8(raw, title, options.get("encoding"), known)
        if arff_file.is_arff(text):
            grid = arff_file.read_arff(text.decode(), title)
            options = {**options, "decimal": "."}
        else:
            rows, separator = delimited.read_rows(text, options.get("separator"), options.get("decimal"))
            grid = lay_out(rows, options.get("header"), like, separator)
        if "encoding" not in options:
            grid.notes[:0] = encoding_notes(raw, encoding)
    if not len(grid.lines):
        raise no_rows(title)
    decimal = options.get("decimal") or decimal_mark(grid.sample()) or ("." if separator == "," else None)
    table = assemble(grid, title, options, like, decimal)
    table = with_unit_row(table, grid) if like is None else table
    return Reading(table, sheets, sheet, grid.names is not None, encoding, separator, decimal or ".")
