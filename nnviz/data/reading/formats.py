"""Tells a file's format by its content, and finds its cells, with those of its target file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.data.reading import arff_file, delimited, libsvm_file, text_pictures, transposing, tsplib_file, workbook
from nnviz.data.reading.array_file import ArrayFile, is_array_file
from nnviz.data.reading.decoding import encoding_notes, file_bytes, to_utf8
from nnviz.data.reading.grid import CellGrid, no_rows
from nnviz.data.reading.pairing import with_targets
from nnviz.data.reading.transposing import upright
from nnviz.data.table import Table

# The ways to read a target file. One column of words does not show whether the first is a name.
_WAYS: tuple[Settings, ...] = (
    {"transpose": False},
    {"transpose": False, "header": False},
    {"transpose": True},
    {"transpose": True, "header": False},
)


@dataclass(frozen=True)
class FileCells:
    """A file's cells, and how they were found."""

    grid: CellGrid
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # where the format fixes it

    @property
    def may_have_header(self) -> bool:
        return self.decimal is None


def cells_in(raw: bytes, title: str, options: Settings, like: Table | None) -> FileCells | Table:
    """Return a file's cells; or a finished table, if it holds patterns drawn in text."""
    limits.TABLE_BYTES.check(len(raw))
    if is_array_file(raw):
        arrays = ArrayFile(raw, title)
        sheet = arrays.chosen(options.get("sheet"), new_rows=like is not None)
        grid = arrays.grid(sheet, options, like)
        grid.notes[:0] = [] if "sheet" in options else arrays.notes(sheet)
        found: FileCells | Table = FileCells(grid, tuple(arrays.sheets), sheet, decimal=".")
    elif workbook.is_workbook(raw):
        book = workbook.read_sheet(raw, title, options.get("sheet"), with_formats=like is not None)
        grid = upright(book.rows, options.get("transpose"), options.get("header"), like)
        grid.notes[:0] = book.notes
        found = FileCells(grid if grid.transposed else book.with_displayed(grid), book.names, book.name)
    else:
        found = _cells_in_text(raw, title, options, like)
    if isinstance(found, FileCells) and not len(found.grid.lines):
        raise no_rows(title)
    return found


def _cells_in_text(raw: bytes, title: str, options: Settings, like: Table | None) -> FileCells | Table:
    known = [word for column in like.columns for word in (column.name, *(column.categories or ()))] if like else []
    text, encoding = to_utf8(raw, title, options.get("encoding"), known)
    is_table = bool(options.keys() & {"separator", "header", "transpose", "target_file"})
    if arff_file.is_arff(text):
        found = FileCells(arff_file.read_arff(text.decode(), title), encoding=encoding, decimal=".")
    elif tsplib_file.is_tsplib(text):
        found = FileCells(tsplib_file.read_tsplib(text, title), decimal=".")
    elif "separator" not in options and libsvm_file.is_libsvm(text):
        found = FileCells(libsvm_file.read_libsvm(text, like), decimal=".")
    elif not is_table and (table := text_pictures.drawn_table(text, title, like)):
        return table
    else:
        rows, separator = delimited.read_rows(text, options.get("separator"), options.get("decimal"))
        grid = upright(rows, options.get("transpose"), options.get("header"), like, separator)
        found = FileCells(grid, encoding=encoding, separator=separator)
    if "encoding" not in options:
        found.grid.notes[:0] = encoding_notes(raw, encoding)
    return found


def with_target_file(found: FileCells, raw: bytes, title: str, options: Settings, like: Table | None) -> FileCells:
    """Return the cells with those of the target file. Each file is read in the way that gives them as many rows."""
    path = Path(options["target_file"])
    if found.grid.targets:
        raise UserError(tr("“{title}” has its own targets, so it takes no “target_file”.", title=title))
    readings, errors = [], []
    stored = file_bytes(path, limits.TABLE_BYTES)
    numbered = (found.grid.names or [])[:2] == ["0", "1"]  # by pandas, which then heads the targets with 0
    for way in (*_WAYS, {"transpose": False, "header": True}) if numbered else _WAYS:
        try:
            targets = cells_in(stored, path.name, way, None)
        except UserError as error:
            errors.append(error)
            continue
        assert isinstance(targets, FileCells)
        readings.append(targets.grid)
        if _fits(targets.grid, found.grid):
            return replace(found, grid=with_targets(found.grid, targets.grid, path.name, like))
    if not readings:
        raise errors[0]
    if "transpose" not in options:
        with suppress(UserError):
            turned = cells_in(raw, title, {**options, "transpose": not found.grid.transposed}, like)
            assert isinstance(turned, FileCells)
            for grid in (grid for grid in readings if _fits(grid, turned.grid)):
                turned.grid.notes += [transposing.note()] if turned.grid.transposed else []
                return replace(turned, grid=with_targets(turned.grid, grid, path.name, like))
    return replace(found, grid=with_targets(found.grid, readings[0], path.name, like))


def _fits(targets: CellGrid, inputs: CellGrid) -> bool:
    """Return whether there are targets for each sample, and they are not more in number than the samples."""
    return len(targets.lines) == len(inputs.lines) >= len(targets.columns) - 1
