"""Writes a document as PDF. All of it may run off the window's thread."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from nnviz.core.progress import Progress
from nnviz.course.documents.blocks import (
    TEXT_WIDTH,
    Bold,
    Document,
    Draw,
    Equation,
    Heading,
    Illustration,
    Paragraph,
    RichText,
    Room,
    TextTable,
    pieces,
)
from nnviz.ui.export.pages import PRINT, Pages, TextLine, a4, wrapped

_MARGIN = 72 * (21 - TEXT_WIDTH) / 2 / 2.54  # in points
_HEADINGS = {1: (19, 20), 2: (15, 12), 3: (13, 8)}  # size, and the space before
_BODY, _SMALL, _PAD = 13, 12, 5
_SHORT_TABLE = 330  # a table that is no taller stays on one page


def save_pdf(document: Document, path: Path, draw: Draw, progress: Progress = lambda _: None) -> None:
    with a4(path, document.title, PRINT, _MARGIN) as page:
        page.numbered = True
        page.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        write_document(page, document, draw, progress)


def write_document(page: Pages, document: Document, draw: Draw, progress: Progress = lambda _: None) -> None:
    page.paragraph(Bold(document.title), 24, align=0.5)
    page.paragraph(document.subtitle, 15, align=0.5)
    page.reserve(10)
    section, headings = 0, list[tuple[Bold, int, int]]()

    def begin(height: float) -> None:
        """Write the headings that are waiting, on the page that has room for this much under them."""
        page.reserve(0, min(height + sum(2 * size + before for _, size, before in headings), 800))
        for text, size, before in headings:
            page.reserve(before if page.y else 0)
            page.paragraph(text, size)
        headings.clear()

    for block, number in document.with_captions(progress):
        match block:
            case Heading():
                section += block.level == 1
                text = f"{section}  {block.text}" if document.numbered and block.level == 1 else block.text
                headings.append((Bold(text), *_HEADINGS[block.level]))
            case Paragraph():
                begin(45 if block.style == "body" else 70)
                page.reserve(3)
                words = Bold(block.text) if block.style == "label" else block.text
                page.paragraph(words, _BODY if block.style == "body" else _SMALL)
            case Equation():
                begin(30)
                page.formula(block.printed)
            case TextTable():
                rows = _wrapped_rows(block, page.width)
                whole = sum(map(_height, rows))
                begin(50 + (whole if whole < _SHORT_TABLE else sum(map(_height, rows[:3]))))
                page.reserve(10)
                page.paragraph((Bold(f"{number}  "), block.caption), _SMALL, align=0.5)
                _draw_table(page, block, rows)
            case Illustration():
                image = QImage.fromData(draw(block))
                width = page.width * block.size[0] / TEXT_WIDTH
                height = width * image.height() / image.width()
                begin(height + 52)
                top = page.reserve(height + 10) + 10
                page.painter.drawImage(QRectF((page.width - width) / 2, top, width, height), image)
                page.paragraph((Bold(f"{number}  "), block.caption), _SMALL, align=0.5)
                page.reserve(4)
            case Room():
                begin(28 * block.lines)
                for _ in range(block.lines):
                    page.rule(0, page.width, page.reserve(28) + 28, "border")
    begin(0)


def _wrapped_rows(table: TextTable, width: float) -> list[list[list[TextLine]]]:
    """Return the lines of each cell, with the header first."""
    rows: list[Sequence[RichText]] = list(table.rows)
    if table.header:
        rows.insert(0, [tuple(Bold(p) if isinstance(p, str) else p for p in pieces(cell)) for cell in table.header])
    widths = [share * width - 2 * _PAD for share in table.shares()]
    return [[wrapped(cell, _SMALL, room) for cell, room in zip(row, widths, strict=True)] for row in rows]


def _height(cells: list[list[TextLine]]) -> float:
    return max(sum(line.height for line in lines) for lines in cells) + 2


def _draw_table(page: Pages, table: TextTable, rows: list[list[list[TextLine]]]) -> None:
    """Draw a table with three rules, and repeat its header on each page."""
    edges = [page.width * share for share in accumulate(table.shares(), initial=0.0)]
    numeric = [table.is_numeric(column) for column in range(len(edges) - 1)]

    def draw_row(cells: list[list[TextLine]]) -> None:
        top = page.reserve(_height(cells))
        for column, lines in enumerate(cells):
            y = top + 1
            for line in lines:
                x = edges[column + 1] - _PAD - line.width if numeric[column] else edges[column] + _PAD
                page.draw_line(line, x, y)
                y += line.height

    def draw_head() -> None:
        page.rule(0, page.width, page.reserve(3) + 2, "text", 1.3)
        if table.header:
            draw_row(rows[0])
            page.rule(0, page.width, page.y, "text")

    draw_head()
    for cells in rows[1:] if table.header else rows:
        if not page.fits(_height(cells)):
            page.rule(0, page.width, page.y, "text")
            page.new_page()
            draw_head()
        draw_row(cells)
    page.rule(0, page.width, page.y, "text", 1.3)
    page.y += 6
