"""Reads a user's table: bytes become rows, rows a grid of cells, and the grid a table with kinds and roles."""

from dataclasses import dataclass, replace
from pathlib import Path

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.data.reading import idx_file
from nnviz.data.reading.array_file import ArrayFile, is_array_file
from nnviz.data.reading.arrays import from_python
from nnviz.data.reading.assembly import ColumnError, assemble
from nnviz.data.reading.decoding import file_bytes
from nnviz.data.reading.formats import cells_in, with_target_file
from nnviz.data.reading.idx_file import files_beside
from nnviz.data.reading.names import unique
from nnviz.data.reading.numerals import decimal_mark
from nnviz.data.reading.options import IMAGE_SIZE, READING, reading_options
from nnviz.data.reading.pixels import is_picture
from nnviz.data.reading.units import with_unit_row
from nnviz.data.stored import is_stored, read_stored
from nnviz.data.table import Table, pixel_columns

__all__ = [
    "READING",
    "ColumnError",
    "Reading",
    "files_beside",
    "from_python",
    "held_out_beside",
    "holds_images",
    "read_bytes",
    "read_held_out",
    "read_table",
]

_START = 1000  # bytes that tell a format


@dataclass(frozen=True)
class Reading:
    """A table, and what was found or chosen. Each can go back in as an option; None does not apply to this file."""

    table: Table
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    transpose: bool | None = None


def read_table(path: Path, options: Settings, like: Table | None = None) -> Table:
    """Read a file or a folder. `like` is the training table, when these rows are to be predicted or held out."""
    if is_stored(path):
        return read_stored(path, options)
    if holds_images(path):
        return _read_images(path, reading_options(options), like)
    return read_bytes(file_bytes(path, limits.TABLE_BYTES), path.name, options, like).table


def holds_images(path: Path) -> bool:
    """Return whether it is a folder, a picture or an IDX file. These are read by their path, not from their bytes."""
    with opening(path):
        return path.is_dir() or (path.is_file() and (is_picture(path) or idx_file.is_idx(path)))


def held_out_beside(path: Path) -> Path | None:
    """Return the test images that come with these training images, if any do."""
    from nnviz.data.reading.image_files import held_out_folder  # Pillow is slow to import, and a table needs none

    return idx_file.held_out_beside(path) or (held_out_folder(path) if path.is_dir() else None)


def _read_images(path: Path, options: Settings, like: Table | None) -> Table:
    from nnviz.data.reading.image_files import read_pictures

    for key in options.keys() & {"target_file", "transpose"}:
        raise UserError(tr("“{key}” does not apply to pictures.", key=key))
    idx = None
    if path.is_dir():
        idx = idx_file.images_in(path, held_out=like is not None)
    elif not is_picture(path):
        idx = path
    longest = options.get(IMAGE_SIZE.key, IMAGE_SIZE.default)
    table = idx_file.read_idx(idx, like) if idx else read_pictures(path, longest, like)
    return table.with_target(options["target"]) if "target" in options else table


def read_held_out(path: Path, options: Settings, like: Table) -> Table | None:
    """Return the test set that comes with this training data: beside its images, or among its arrays."""
    if holds_images(path):
        beside = held_out_beside(path)
        return read_table(beside, {}, like) if beside else None
    if not path.is_file() or "target_file" in options:
        return None
    with opening(path), path.open("rb") as file:
        if not is_array_file(file.read(_START)):
            return None
    arrays = ArrayFile(file_bytes(path, limits.TABLE_BYTES), path.name)
    if not (sheet := arrays.test_sheet(arrays.chosen(options.get("sheet"), new_rows=False))):
        return None
    kept = {key: options[key] for key in ("transpose", "header") if key in options}
    return assemble(arrays.grid(sheet, kept, like), path.name, {}, like, ".")


def read_bytes(raw: bytes, title: str, options: Settings, like: Table | None = None) -> Reading:
    """Read a workbook, a file of arrays, or text in any of the formats."""
    options = reading_options(options)
    found = cells_in(raw, title, options, like)
    if isinstance(found, Table):
        return Reading(found.with_target(options["target"]) if "target" in options else found)
    header = found.grid.names is not None if found.may_have_header else None
    if "target_file" in options:
        found = with_target_file(found, raw, title, options, like)
    grid = found.grid
    if found.decimal:
        options["decimal"] = found.decimal
    decimal = options.get("decimal") or decimal_mark(grid.sample()) or ("." if found.separator == "," else None)
    targets = grid.targets
    if like is None and grid.image and grid.names is None:
        grid.names, targets = [column.name for column in pixel_columns(*grid.image)], []
    if like is None and "target_file" in options and found.may_have_header and grid.names and targets:
        # A table of inputs may still have ids and dates, so the other roles are guessed.
        options.setdefault("target", [unique(grid.names)[place] for place in targets])
        targets = None
    table = assemble(grid, title, options, like, decimal, targets)
    if like is None:
        table = replace(with_unit_row(table, grid), image=grid.image, whole=grid.whole)
    decimal = (decimal or ".") if found.may_have_header else None
    return Reading(
        table,
        sheets=found.sheets,
        sheet=found.sheet,
        header=header,
        encoding=found.encoding,
        separator=found.separator,
        decimal=decimal,
        transpose=grid.transposed,
    )
