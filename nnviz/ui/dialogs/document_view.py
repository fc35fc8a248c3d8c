"""A document on the screen, set by the code that sets it for PDF."""

from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPicture, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from nnviz.core.formula import Line
from nnviz.course.documents.blocks import Document, Illustration
from nnviz.ui.export.pages import Pages
from nnviz.ui.export.pdf import write_document
from nnviz.ui.kit.theme import theme

_MARGIN, _STRIP = 12, 600


class _Strips(Pages):
    """One endless page, recorded in strips so that only those in sight are painted."""

    def __init__(self, width: int) -> None:
        self.width, self.y, self.painter = width, 0.0, QPainter()
        self.strips: list[tuple[float, QPicture]] = []  # each with its top
        self._begin_strip()

    def _begin_strip(self) -> None:
        self.strips.append((self.y, QPicture()))
        self.painter.begin(self.strips[-1][1])
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def fits(self, height: float) -> bool:
        return True

    def formula(self, line: Line) -> None:
        if self.y - self.strips[-1][0] > _STRIP:
            self.painter.end()
            self._begin_strip()
        super().formula(line)


class DocumentView(QAbstractScrollArea):
    """Shows a document's text, formulas and tables. Its pictures are left out."""

    def __init__(self) -> None:
        super().__init__()
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(24)
        self.document: Document | None = None
        self._strips: list[tuple[float, QPicture]] = []
        self._height, self._set_for = 0.0, (0, "")

    def display(self, document: Document) -> None:
        blocks = tuple(block for block in document.blocks if not isinstance(block, Illustration))
        self.document, self._set_for = replace(document, blocks=blocks), (0, "")
        self.verticalScrollBar().setValue(0)
        self._set()
        self.viewport().update()

    def go_to_end(self) -> None:
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _set(self) -> None:
        # In steps, so that dragging the window's edge does not set a long solution again for every pixel.
        width = max((self.viewport().width() - 2 * _MARGIN) // 24 * 24, 240)
        if self.document and self.isVisible() and (width, theme().name) != self._set_for:
            page = _Strips(width)
            try:
                write_document(page, self.document, lambda _: b"")
            finally:
                page.painter.end()
            self._strips, self._height, self._set_for = page.strips, page.y + 2 * _MARGIN, (width, theme().name)
        self.verticalScrollBar().setRange(0, max(int(self._height) - self.viewport().height(), 0))
        self.verticalScrollBar().setPageStep(self.viewport().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._set()
        top = self.verticalScrollBar().value() - _MARGIN
        ends = [*(start for start, _ in self._strips[1:]), self._height]
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), theme().ink("card"))
            left = (self.viewport().width() - self._set_for[0]) // 2
            for (start, picture), end in zip(self._strips, ends, strict=False):
                if end >= top and start <= top + self.viewport().height():
                    painter.drawPicture(QPoint(left, -top), picture)
