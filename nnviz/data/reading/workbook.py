"""Rows from xlsx, xls and ods workbooks."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import product
from typing import Any
from zipfile import ZipFile

import numpy as np

from nnviz.core import limits
from nnviz.core.errors import UserError, unknown
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading import sheet_xml
from nnviz.data.reading.grid import CellGrid, Rows, cell_text, no_rows
from nnviz.data.reading.heading import is_summary
from nnviz.data.reading.sheet_xml import Place, Range
from nnviz.data.table import numbered

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_ODS_PART = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*)?/?>")
_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")


def is_workbook(raw: bytes) -> bool:
    return raw.startswith((_ZIP, _COMPOUND))


@contextmanager
def damage_reported(title: str) -> Iterator[None]:
    try:
        yield
    except (UserError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # calamine's panics are not Exceptions
        message = Phrase(
            "“{title}” is damaged, locked with a password, or not a workbook. Save it again as xlsx or CSV."
        )
        raise UserError(tr(message, title=title)) from None


@dataclass(frozen=True)
class SheetRows:
    names: tuple[str, ...]  # of all the sheets
    name: str
    rows: Rows
    notes: list[str]
    displayed: dict[Place, str]  # by line, and by place in the row

    def with_displayed(self, grid: CellGrid) -> CellGrid:
        """Return a grid of these rows that also knows how their cells are displayed."""
        columns = {}
        for place in {place for _, place in self.displayed if place < len(grid.columns)}:
            cells = zip(grid.lines, grid.written(place).tolist(), strict=True)
            columns[place] = [self.displayed.get((line, place), text) for line, text in cells]
        return replace(grid, displayed=columns)


def read_sheet(raw: bytes, title: str, wanted: str | None, with_formats: bool = False) -> SheetRows:
    """Read the `wanted` sheet, or else the first that holds a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with damage_reported(title):
        if raw.startswith(_ZIP):
            check_unpacked(raw)
        book = CalamineWorkbook.from_filelike(BytesIO(raw))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        offered = [sheet_named(names, wanted)] if wanted else visible or names
        archive = ZipFile(BytesIO(raw)) if raw.startswith(_ZIP) else None
        ods = archive if archive and "content.xml" in archive.namelist() else None
        loaded = (book.get_sheet_by_name(name, load_merged_cells=not ods) for name in offered)
        filled = [sheet for sheet in loaded if sheet.height]
        if not filled:
            raise no_rows(title)
        sheet = max(filled, key=lambda sheet: (sheet.height > 1 and sheet.width > 1, sheet.height > 3))
        limits.TABLE_COLUMNS.check(sheet.width)
        cells, left = sheet.to_python(skip_empty_area=False), (sheet.start or (0, 0))[1]
        displayed = _plain_numbers(cells) if with_formats else {}
        if archive and with_formats:
            displayed |= sheet_xml.displayed(archive, sheet.name, cells)
        merged = list(sheet_xml.ods_merged(ods, sheet.name)) if ods else sheet.merged_cell_ranges
        _fill_merged(cells, merged, displayed)
    message = Phrase("Sheet “{sheet}” was read. The others are: {others}.")
    others = ", ".join(other.name for other in filled if other is not sheet)
    remedy = tr("Set “sheet” to read another.")
    notes: list[str] = [Note(tr(message, sheet=sheet.name, others=others), remedy)] if others else []
    rows = ((line, list(map(cell_text, row[left:]))) for line, row in enumerate(cells, 1) if row.count("") < len(row))
    by_line = {(row + 1, column - left): text for (row, column), text in displayed.items() if column >= left}
    return SheetRows(names, sheet.name, rows, notes, by_line)


def _plain_numbers(cells: list[list[Any]]) -> dict[Place, str]:
    """Return the numbers that are spelt otherwise for reading, which pads 0.125 and shortens a long id to 9e+17."""
    texts = {}
    for row, values in enumerate(cells):
        for column, value in enumerate(values):
            if isinstance(value, float) and (text := np.format_float_positional(value, trim="-")) != cell_text(value):
                texts[row, column] = text if len(text) < 30 else repr(value)
    return texts


def _fill_merged(cells: list[list[Any]], merged: list[Range], displayed: dict[Place, str]) -> None:
    """Copy each merged cell's value over its range. Titles, footnotes and “Total” stay one cell, as in a CSV."""
    counts = [len(row) - row.count("") for row in cells] if merged else []
    wide = Counter(top for (top, left), (_, right) in merged if right > left)
    area = 0
    for (top, left), (bottom, right) in merged:
        if top >= len(cells) or left >= len(cells[top]) or (value := cells[top][left]) == "":
            continue
        is_caption = isinstance(value, str) and (counts[top] <= wide[top] or is_summary(value))
        if right > left and is_caption:
            continue
        rows, columns = range(top, min(bottom + 1, len(cells))), range(left, min(right + 1, len(cells[top])))
        limits.ENCODED_VALUES.check(area := area + len(rows) * len(columns))
        for row, column in product(rows, columns):
            if counts[row]:  # a row with nothing of its own is only the lower part of a tall one
                cells[row][column] = value
                if (top, left) in displayed:
                    displayed[row, column] = displayed[top, left]


def sheet_named(names: tuple[str, ...], wanted: str) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if (place := numbered(wanted, len(names))) is not None:
        return names[place]
    raise unknown(tr("sheet"), wanted, names)


def check_unpacked(raw: bytes) -> None:
    """Refuse a workbook past the limits. calamine sets aside memory for every cell up to the farthest."""
    with ZipFile(BytesIO(raw)) as archive:
        limits.TABLE_BYTES.check(sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            with archive.open(part) as file:
                content = file.read(part.file_size + 1)
            rows, columns = _ods_extent(content) if part.filename == "content.xml" else _xlsx_extent(content)
            limits.TABLE_COLUMNS.check(columns)
            limits.TABLE_ROWS.check(rows - 1)
            limits.ENCODED_VALUES.check((rows - 1) * columns)


def _xlsx_extent(content: bytes) -> tuple[int, int]:
    rows, letters = 0, set()
    for cell in _XLSX_CELL.finditer(content):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    last = max((name.upper() for name in letters), key=lambda name: (len(name), name), default=b"")
    return rows, sheet_xml.column_number(last.decode())


def _ods_extent(content: bytes) -> tuple[int, int]:
    rows = columns = row = column = 0
    for part in _ODS_PART.finditer(content):
        repeats = int(found[1]) if (found := _REPEATS.search(part[0])) else 1
        if part[1] == b"table":
            row = 0
        elif part[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value" in part[0] or b"formula" in part[0]:
                rows, columns = max(rows, row), max(columns, column)
    return rows, columns
