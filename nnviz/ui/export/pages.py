"""Text and formulas flowing down A4 pages. All of it may run off the window's thread."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter, QPen

from nnviz.core.formula import Line
from nnviz.core.markup import Node, terms
from nnviz.course.documents.blocks import Bold, RichText, pieces, printable
from nnviz.ui.export.pictures import pdf_writer, saved
from nnviz.ui.kit.formulas import set_line
from nnviz.ui.kit.theme import LIGHT, Theme, font, metrics, painting_in, theme
from nnviz.ui.kit.typeset import Box, typeset

PRINT = replace(LIGHT, text="black", muted="#444", accent="black", error="black", positive="black", negative="black")
_CLOSING = "，。；：、）！？”,.;:)!? "  # no line starts with one
# Lines break after a space or a Chinese character.
_WORD = re.compile(rf"[（“]?(?:[\u2e80-\u9fff]|[^\u2e80-\u9fff（“ ]{{1,40}})[{_CLOSING}]{{0,4}}|.")


@dataclass
class TextLine:
    """One line of words and mathematics, each with its distance from the left."""

    size: int
    width: float = 0.0
    parts: list[tuple[float, str | Box]] = field(default_factory=list)

    @property
    def ascent(self) -> float:
        return max([1.2 * self.size, *(part.ascent + 2 for _, part in self.parts if isinstance(part, Box))])

    @property
    def height(self) -> float:
        return self.ascent + max([0.45 * self.size, *(p.descent + 2 for _, p in self.parts if isinstance(p, Box))])


def _advance(part: str | Box, size: int) -> float:
    return part.width if isinstance(part, Box) else metrics(size, isinstance(part, Bold)).horizontalAdvance(part)


def _unbreakable(piece: str | Node, size: int, width: float) -> Iterator[str | Box]:
    """Yield the parts of a piece of text between which a line may break."""
    if isinstance(piece, Node):
        whole = typeset(piece, size + 1)
        yield from [whole] if whole.width < width / 2 else (typeset(term, size + 1) for term in terms(piece))
        return
    style = Bold if isinstance(piece, Bold) else str
    for word in _WORD.findall(printable(piece)):
        yield from map(style, [word] if _advance(style(word.rstrip(" ")), size) <= width else word)


def wrapped(text: RichText, size: int, width: float) -> list[TextLine]:
    """Return a text as lines of at most this width."""
    lines = [TextLine(size)]
    x = 0.0
    for part in (part for piece in pieces(text) for part in _unbreakable(piece, size, width)):
        advance = _advance(part, size)
        visible = advance if isinstance(part, Box) else _advance(type(part)(part.rstrip(" ")), size)
        if x and x + visible > width and not (isinstance(part, str) and part[0] in _CLOSING and len(part) == 1):
            lines.append(TextLine(size))
            x = 0.0
        lines[-1].parts.append((x, part))
        lines[-1].width = x + visible
        x += advance
    return lines


class Pages:
    """The pages of a PDF file, and how far down the present one is filled."""

    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self.writer, self.painter, self.width, self.y = writer, painter, writer.width(), 0.0
        self.footer = ""  # of the page in hand, and of those that follow
        self.numbered, self._number = False, 1

    def write_footer(self) -> None:
        """Write the page's footer and number."""
        self.write(self.footer, 0, self.writer.height() - 4, 11, "muted")
        if self.numbered:
            self.write(str(self._number), self.width / 2 - 4, self.writer.height() - 4, 11, "muted")

    def new_page(self) -> None:
        """Start a fresh page, unless this is one."""
        if self.y:
            self.write_footer()
            self.writer.newPage()
            self.y = 0.0
            self._number += 1

    def fits(self, height: float) -> bool:
        return self.y + height <= self.writer.height() - (24 if self.footer or self.numbered else 0)

    def reserve(self, height: float, following: float = 0) -> float:
        """Reserve this height and return its top, on a new page unless `following` more would fit too."""
        if not self.fits(height + following):
            self.new_page()
        self.y += height
        return self.y - height

    def write(self, text: str, x: float, baseline: float, size: int, ink: str = "text") -> None:
        self.painter.setFont(font(size, isinstance(text, Bold)))
        self.painter.setPen(theme().ink(ink))
        self.painter.drawText(QPointF(x, baseline), text)

    def rule(self, left: float, right: float, y: float, ink: str = "muted", thickness: float = 0.7) -> None:
        self.painter.setPen(QPen(theme().ink(ink), thickness))
        self.painter.drawLine(QLineF(left, y, right, y))

    def draw_line(self, line: TextLine, left: float, top: float, ink: str = "text") -> None:
        baseline = top + line.ascent
        for x, part in line.parts:
            if isinstance(part, Box):
                part.draw(self.painter, left + x, baseline)
            else:
                self.write(part, left + x, baseline, line.size, ink)

    def paragraph(self, text: RichText, size: int, ink: str = "text", align: float = 0.0) -> None:
        """Write words and mathematics. `align` is 0 for the left, and 0.5 for the centre."""
        for line in wrapped(text, size, self.width):
            self.draw_line(line, align * (self.width - line.width), self.reserve(line.height), ink)

    def text(self, text: str, size: int, ink: str = "text", bold: bool = False, before: float = 3) -> None:
        """Write words after a gap. Bold ones are a heading, and stay with what follows."""
        self.y = max(self.y + before - 0.44 * size, 0)  # a line has that much space of its own
        self.reserve(0, 110 + 1.7 * size if bold else 1.7 * size)
        self.paragraph(Bold(text) if bold else text, size, ink)

    def formula(self, line: Line) -> None:
        box = set_line(line, 14, self.width - 16, 34)
        scale = min((self.width - 16) / box.width, 1)
        top = self.reserve(box.height * scale + 7)
        self.painter.save()
        self.painter.translate(16, top + 7)
        self.painter.scale(scale, scale)
        box.draw(self.painter, 0, box.ascent)
        self.painter.restore()


@contextmanager
def a4(path: Path, title: str, colours: Theme = LIGHT, margin: float = 50) -> Iterator[Pages]:
    """Yield empty pages, and then write them to the file. The margin is in points."""
    with saved(path) as buffer, painting_in(colours):
        writer = pdf_writer(buffer, QPageSize(QPageSize.PageSizeId.A4), margin)
        writer.setTitle(printable(title))
        with QPainter(writer) as painter:
            page = Pages(writer, painter)
            yield page
            page.write_footer()
