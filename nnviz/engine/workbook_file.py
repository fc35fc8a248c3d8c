"""Writes rows as an xlsx workbook, in which numbers are numbers and text is never a formula."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nnviz.core.limits import Limit
from nnviz.core.text import Phrase

ROWS = Limit(1_048_576, Phrase("rows for an xlsx file (a CSV file has no limit)"))
COLUMNS = Limit(16_384, Phrase("columns for an xlsx file (a CSV file has no limit)"))
LETTERS = Limit(32_767, Phrase("characters in a cell of an xlsx file (a CSV file has no limit)"))


def write_workbook(rows: Iterable[Sequence[Any]], path: Path) -> None:
    """Write one sheet, whose first row is its header. The rows are not all held in memory."""
    from xlsxwriter import Workbook

    with (
        TemporaryDirectory() as scratch,
        path.open("wb") as file,
        Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        text, heading = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
        for row, cells in enumerate(rows):
            ROWS.check(row + 1)
            if not row:
                COLUMNS.check(len(cells))
                sheet.set_column(0, len(cells) - 1, 15)
            for column, cell in enumerate(cells):
                if isinstance(cell, Real) and math.isfinite(cell):
                    sheet.write_number(row, column, float(cell))
                elif cell is not None and cell != "":
                    write_text(sheet, (row, column), str(cell), text if row else heading)


def write_text(sheet: Any, at: tuple[int, int], text: str, style: Any) -> None:
    """Write a cell that stays text, whatever it starts with."""
    LETTERS.check(len(text))
    if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
        sheet.write_rich_string(*at, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(*at, text, style)
