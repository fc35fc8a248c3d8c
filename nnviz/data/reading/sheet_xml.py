"""What calamine does not tell of a sheet: how its cells are displayed, and which cells of an ods are merged."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from nnviz.data.reading.numerals import folded, numeral

Place = tuple[int, int]  # a row and a column, from 0
Range = tuple[Place, Place]  # its first and last cells

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_BUILT_IN = {"2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "15": "d-mmm-yy"}
_DECORATION = re.compile(r'\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')
_NUMBER_FORMAT = re.compile(r"([^#0]*)([#,]*)(0+)(?:\.(0*)#*)?([^#0,?/]*)")
_DATE_PART = re.compile(r"(?<=:)mm|mm?(?=:)|y+|m+|d+|h+|s+")


def column_number(letters: str) -> int:
    """Return 1 for A, 27 for AA, and so on."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()[:8])))


def formatted(value: Any, code: str) -> str | None:
    """Return a number or a date in a spreadsheet's format, or None for an unusual format. No digit is rounded away."""
    is_percentage = "%" in re.sub(r'"[^"]*"|\\.', "", code)  # a quoted sign is only text
    code = _DECORATION.sub(lambda found: found[1] or "", code.split(";")[0]).strip()
    if isinstance(value, date):
        return _formatted_date(value, code.lower())
    if not isinstance(value, int | float) or not (found := _NUMBER_FORMAT.fullmatch(code)):
        return None
    before, grouping, zeros, decimals, after = found.groups("")
    number = Decimal(f"{abs(value):.15g}").scaleb(2 if is_percentage else 0).normalize()
    whole, _, fraction = format(number, ",f" if "," in grouping else "f").partition(".")
    fraction = fraction.ljust(len(decimals), "0")
    digits = f"{whole.zfill(len(zeros))}.{fraction}".removesuffix(".")
    return ("-" if value < 0 else "") + before + digits + after


def _formatted_date(value: date, code: str) -> str | None:
    hour, minute, second = (getattr(value, name, 0) for name in ("hour", "minute", "second"))
    parts = {"yyyy": str(value.year), "yy": f"{value.year % 100:02}", "mmm": value.ctime()[4:7]}
    for letter, number in (("m", value.month), ("d", value.day), ("h", hour), ("s", second)):
        parts |= {letter: str(number), letter * 2: f"{number:02}"}
    found = _DATE_PART.findall(code)
    if not found or "am/pm" in code or not parts.keys() >= set(found):
        return None

    def part(match: re.Match[str]) -> str:
        beside_colon = ":" in code[max(match.start() - 1, 0) : match.end() + 1]
        return f"{minute:02}" if match[0][0] == "m" and beside_colon else parts[match[0]]

    return _DATE_PART.sub(part, code)


def _xlsx_formats(archive: ZipFile) -> dict[str, str]:
    """Return the number format of each style that has one."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    numbers = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(k): code for k, number in enumerate(numbers) if (code := own.get(number) or _BUILT_IN.get(number))}


def xlsx_part(archive: ZipFile, name: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    link = next(v for sheet in sheets if sheet.get("name") == name for k, v in sheet.items() if k.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _xlsx_displayed(archive: ZipFile, name: str, cells: Sequence[Sequence[Any]]) -> Iterator[tuple[Place, str]]:
    formats, row = _xlsx_formats(archive), -1
    with archive.open(xlsx_part(archive, name)) as file:
        for _, element in iterparse(file):
            if element.tag.rpartition("}")[2] != "row":
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = (column_number(cell.get("r", "").rstrip("0123456789")) or column + 2) - 1
                kind, stored = cell.get("t", "n"), cell.findtext("{*}v")
                if not stored or row >= len(cells) or column >= len(cells[row]):
                    continue
                if kind == "b":
                    yield (row, column), "TRUE" if stored == "1" else "FALSE"
                elif kind == "e" or (kind == "n" and len(stored) > 15 and stored.isdecimal()):
                    yield (row, column), stored
                elif (code := formats.get(cell.get("s", "0"))) and (text := formatted(cells[row][column], code)):
                    yield (row, column), text
            element.clear()


def _ods_cells(archive: ZipFile, name: str) -> Iterator[tuple[Place, Element]]:
    """Yield each cell of a sheet that has a value."""
    row, inside = 0, False
    with archive.open("content.xml") as file:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start" and element.tag == _TABLE + "table":
                row, inside = 0, element.get(_TABLE + "name") == name
            elif event == "end" and element.tag == _TABLE + "table-row":
                rows, column = _count(element, "rows-repeated"), 0
                for cell in element if inside else ():
                    columns = _count(cell, "columns-repeated")
                    if cell.get(_OFFICE + "value-type"):
                        for place in product(range(row, row + rows), range(column, column + columns)):
                            yield place, cell
                    column += columns
                row += rows
                element.clear()


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def ods_merged(archive: ZipFile, name: str) -> Iterator[Range]:
    if b"-spanned" not in archive.read("content.xml"):
        return
    for (row, column), cell in _ods_cells(archive, name):
        last = row + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1
        if last != (row, column):
            yield (row, column), last


def displayed(archive: ZipFile, name: str, cells: Sequence[Sequence[Any]]) -> dict[Place, str]:
    """Return the text that a spreadsheet shows, for the cells where it may differ from their values in `cells`."""
    if "xl/workbook.xml" in archive.namelist():
        return dict(_xlsx_displayed(archive, name, cells))
    if "content.xml" not in archive.namelist():
        return {}
    texts = {}
    for place, cell in _ods_cells(archive, name):
        kind, paragraph = cell.get(_OFFICE + "value-type"), cell.find("{*}p")
        text = "" if paragraph is None else "".join(paragraph.itertext())
        if kind in ("float", "percentage", "currency"):
            value, shown = float(cell.get(_OFFICE + "value", "nan")), numeral(folded(text))
            if not (shown and value in shown.values.values()):  # it is shown rounded
                text = (formatted(value, "0%") or "") if kind == "percentage" else ""
        if text and kind != "string":
            texts[place] = text
    return texts
