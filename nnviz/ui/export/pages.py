"""Text and formulas flowing down A4 pages. All of it may run off the window's thread."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from nnviz.core.formula import Line
from nnviz.core.markup import terms
from nnviz.course.wording import Wording
from nnviz.course.worked import WorkedStep
from nnviz.ui.export.pictures import pdf_writer, saved
from nnviz.ui.kit.formulas import set_line
from nnviz.ui.kit.jobs import Progress, reporting
from nnviz.ui.kit.theme import LIGHT, Theme, font, metrics, painting_in, theme
from nnviz.ui.kit.typeset import Box, typeset

_CLOSING = "，。；：、）！？,.;:)!? "  # no line starts with one
# Lines break after a space or a Chinese character.
_WORD = re.compile(rf"（?(?:[\u2e80-\u9fff]|[^\u2e80-\u9fff（ ]{{1,40}})[{_CLOSING}]*|.")


class Pages:
    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self.writer, self.painter, self.width, self.y = writer, painter, writer.width(), 0.0
        self.footer = ""  # of the current page, and of those that follow

    def sign(self) -> None:
        self.write(self.footer, 0, self.writer.height() - 4, 11, "muted")

    def turn(self) -> None:
        """Start a fresh page, unless this is one."""
        if self.y:
            self.sign()
            self.writer.newPage()
            self.y = 0.0

    def room(self, height: float, following: float = 0) -> float:
        """Reserve this height and return its top, on a new page unless `following` more would fit too."""
        if self.y + height + following > self.writer.height() - 24 * bool(self.footer):
            self.turn()
        self.y += height
        return self.y - height

    def write(self, text: str, x: float, baseline: float, size: int, ink: str = "text") -> None:
        self.painter.setFont(font(size))
        self.painter.setPen(theme().ink(ink))
        self.painter.drawText(QPointF(x, baseline), text)

    def text(self, text: str, size: int, ink: str = "text", bold: bool = False, before: float = 3) -> None:
        wrap, area = Qt.TextFlag.TextWordWrap, QRectF(0, 0, self.width, 1000)
        height = metrics(size, bold).boundingRect(area, wrap, text).height()
        top = self.room(height + before, 110 if bold else 0) + before
        self.painter.setFont(font(size, bold))
        self.painter.setPen(theme().ink(ink))
        self.painter.drawText(area.translated(0, top), wrap, text)

    def paragraph(self, wording: Wording, size: int) -> None:
        """Write a text that has mathematics in it."""
        pieces: list[str | Box] = []
        for part in wording:
            if isinstance(part, str):
                pieces += _WORD.findall(part)
            else:
                whole = typeset(part, size + 1)
                pieces += [whole] if whole.width < self.width / 2 else [typeset(t, size + 1) for t in terms(part)]
        x, baseline = float("inf"), 0.0
        for piece in pieces:
            width = metrics(size).horizontalAdvance(piece) if isinstance(piece, str) else piece.width
            if not baseline or (
                x + width > self.width - size and not (isinstance(piece, str) and piece[0] in _CLOSING)
            ):
                x, baseline = 0, self.room(1.7 * size) + 1.3 * size
            if isinstance(piece, str):
                self.write(piece, x, baseline, size)
            else:
                piece.draw(self.painter, x, baseline)
            x += width

    def formula(self, line: Line) -> None:
        box = set_line(line, 14, self.width - 16, 34)
        scale = min((self.width - 16) / box.width, 1)
        top = self.room(box.height * scale + 7)
        self.painter.save()
        self.painter.translate(16, top + 7)
        self.painter.scale(scale, scale)
        box.draw(self.painter, 0, box.ascent)
        self.painter.restore()


@contextmanager
def a4(path: Path, title: str, colours: Theme = LIGHT) -> Iterator[Pages]:
    with saved(path) as buffer, painting_in(colours):
        writer = pdf_writer(buffer, QPageSize(QPageSize.PageSizeId.A4), 50)
        writer.setTitle(title)
        with QPainter(writer) as painter:
            page = Pages(writer, painter)
            yield page
            page.sign()


def save_solution(
    head: tuple[str, str], steps: list[WorkedStep], path: Path, progress: Progress = lambda _: None
) -> None:
    with a4(path, head[0]) as page:
        page.text(head[0], 21, bold=True)
        page.text(head[1], 11, "muted")
        for step in reporting(steps, len(steps), progress):
            page.text(step.heading, 17, bold=True, before=16)
            for phase in step.phases:
                page.text(phase.title, 14, "accent", bold=True, before=10)
                page.text(phase.sentence, 11, "muted")
                for place, (line, _) in enumerate(phase.lines):
                    if name := step.label(phase, place):
                        page.text(name, 11, bold=True, before=6)
                    page.formula(line)
