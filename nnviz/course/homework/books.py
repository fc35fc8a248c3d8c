"""Small formatted workbooks, in which text is never a formula or a link."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from nnviz.core.files import save_bytes
from nnviz.core.text import text_width
from nnviz.course.documents.blocks import printable
from nnviz.engine.workbook_file import LETTERS, write_text

_STYLES: dict[str, dict[str, Any]] = {
    "text": {"num_format": "@", "valign": "top", "text_wrap": True},
    "line": {"num_format": "@"},
    "bold": {"num_format": "@", "bold": True},
    "number": {"valign": "top", "align": "left"},
    # Under a number's format, a spreadsheet reads a typed 1/2 as a half and not as a date.
    "answer": {"num_format": "0.0###########", "bg_color": "#FFF6D5", "border": 1, "align": "left"},
}


class Book:
    """A workbook in memory. The same content always gives the same bytes."""

    def __init__(self) -> None:
        from xlsxwriter import Workbook

        self._buffer = BytesIO()
        self._book = Workbook(self._buffer, {"in_memory": True})
        self._book.set_properties({"created": datetime(2000, 1, 1)})
        self._styles = {name: self._book.add_format(style) for name, style in _STYLES.items()}

    def sheet(self, name: str, widths: Sequence[int]) -> None:
        """Start a sheet, to which the following rows go."""
        self._sheet, self._widths, self._row = self._book.add_worksheet(name), widths, 0
        self._sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def hidden_sheet(self, name: str, texts: Iterable[str]) -> None:
        self.sheet(name, [])
        self._sheet.hide()
        for text in texts:
            self.row([text], "line")

    def row(self, cells: Sequence[str | float | None], *styles: str) -> None:
        """Add a row. The last of the styles goes on to its end."""
        for column, value in enumerate(cells):
            style = styles[min(column, len(styles) - 1)] if styles else "text" if isinstance(value, str) else "number"
            if isinstance(value, str) and value:
                write_text(self._sheet, (self._row, column), printable(value)[: LETTERS.most], self._styles[style])
            else:
                self._sheet.write(self._row, column, value, self._styles[style])
        self._row += 1

    def header(self, cells: Sequence[str], fixed_columns: int = 0) -> None:
        self.row(cells, "bold")
        self._sheet.freeze_panes(self._row, fixed_columns)

    def paragraph(self, text: str) -> None:
        """Add text across the whole sheet. A merged row does not find its own height."""
        self._sheet.merge_range(self._row, 0, self._row, len(self._widths) - 1, "", self._styles["text"])
        self._sheet.set_row(self._row, 16 * (1 + int(text_width(text) * 1.1) // sum(self._widths)))
        self.row([text])

    def closed(self) -> bytes:
        self._book.close()
        return self._buffer.getvalue()


@contextmanager
def saved_book(path: Path) -> Iterator[Book]:
    book = Book()
    yield book
    save_bytes(book.closed(), path)
