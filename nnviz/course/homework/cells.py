"""The cells of a roster or of handed-in answers, from a workbook or from CSV."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from io import BytesIO
from typing import Any, NamedTuple
from unicodedata import normalize
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

from nnviz.core.limits import Limit
from nnviz.core.text import Phrase
from nnviz.course.documents.blocks import printable
from nnviz.data.reading import sheet_xml
from nnviz.data.reading.decoding import to_utf8
from nnviz.data.reading.delimited import read_rows
from nnviz.data.reading.workbook import check_unpacked, damage_reported, is_workbook

FILE_BYTES = Limit(20_000_000, Phrase("bytes in a roster or a file of answers"))
_DAY = timedelta(days=1)


class Row(NamedTuple):
    line: int
    shown: list[str]  # with the zeros that a cell's format puts before an ID
    values: list[str]  # a date is YYYY-MM-DD, and a formula that was never calculated is its own text


class Sheet(NamedTuple):
    name: str
    visible: bool
    rows: list[Row]


def folded(text: str) -> str:
    """Return a label or a name without what varies in typing it: width, case and spaces."""
    return re.sub(r"[\s\u200b-\u200f\ufeff]", "", normalize("NFKC", text)).casefold()


def cell(cells: Sequence[str], place: int | None) -> str:
    return "" if place is None or place >= len(cells) else " ".join(printable(cells[place]).split())


def _text(value: Any) -> str:
    """Spell a value. A small number in a cell that is formatted as a date or a time is that number again."""
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    elif isinstance(value, date) and value.year <= 1900:
        value = datetime.fromisoformat(value.isoformat()) - datetime(1899, 12, 31)
    if isinstance(value, timedelta):
        value = round(value / _DAY, 7)
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _without_values(archive: ZipFile, name: str) -> Iterator[tuple[sheet_xml.Place, str]]:
    """Yield the errors and the uncalculated formulas of a sheet, which would otherwise pass for empty cells."""
    if "xl/workbook.xml" not in archive.namelist():
        return
    for each in fromstring(archive.read(sheet_xml.xlsx_part(archive, name))).iterfind("{*}sheetData/*/*"):
        at, formula, value = re.fullmatch(r"([A-Z]+)(\d+)", each.get("r", "")), each.find("{*}f"), each.findtext("{*}v")
        failed, unworked = each.get("t") == "e", formula is not None and not value and each.get("t") != "str"
        if at and (failed or unworked):
            text = value or f"={each.findtext('{*}f')}"
            yield (int(at[2]) - 1, sheet_xml.column_number(at[1]) - 1), text


def _rows(cells: list[list[Any]], archive: ZipFile | None, name: str) -> list[Row]:
    values = [list(map(_text, row)) for row in cells]
    for (row, column), text in _without_values(archive, name) if archive else ():
        values += [[] for _ in range(row + 1 - len(values))]
        values[row] += [""] * (column + 1 - len(values[row]))
        values[row][column] = text
    displayed = sheet_xml.displayed(archive, name, cells) if archive else {}

    def shown(row: int, column: int, value: str) -> str:
        return text if (text := displayed.get((row, column), "")).isdecimal() else value

    return [Row(k + 1, [shown(k, *each) for each in enumerate(row)], row) for k, row in enumerate(values) if any(row)]


def read_sheets(raw: bytes, title: str) -> list[Sheet]:
    """Return every sheet of a file. No formula is calculated: its value is the one that was saved with it."""
    if not is_workbook(raw):
        rows = read_rows(to_utf8(raw, title, None, ("学号", "姓名"))[0], None, None)[0]
        return [Sheet("", True, [Row(line, row, row) for line, row in rows if "".join(row).strip()])]
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with damage_reported(title):
        archive = ZipFile(BytesIO(raw)) if raw.startswith(b"PK") and is_zipfile(BytesIO(raw)) else None
        if archive:
            check_unpacked(raw)
        book, sheets = CalamineWorkbook.from_filelike(BytesIO(raw)), []
        for each in book.sheets_metadata:
            if each.typ == SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(each.name, load_merged_cells=False).to_python(skip_empty_area=False)
                visible = each.visible == SheetVisibleEnum.Visible
                sheets.append(Sheet(each.name, visible, _rows(cells, archive, each.name)))
        return sheets
