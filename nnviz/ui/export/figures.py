"""Draws figures for a page. Like all widgets, they can be drawn only on the main thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import shiboken6
from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollBar, QWidget

from nnviz.core.errors import UserError
from nnviz.core.figures import Figure
from nnviz.core.files import save_bytes
from nnviz.core.page import SCREEN_DPI, ChartAndTable, Page, for_print
from nnviz.core.text import tr
from nnviz.session.pages import Formulas, Pseudocode
from nnviz.ui.export.pictures import image_of, keep_off_screen, picture_bytes
from nnviz.ui.kit.application import headless, palette_of, style_sheet_of
from nnviz.ui.kit.theme import PAPER, font, painting_in
from nnviz.ui.panes.algorithm import AlgorithmPane
from nnviz.ui.panes.formula import FormulaView
from nnviz.ui.views.any import StackView
from nnviz.ui.views.base import FigureView

Child = TypeVar("Child", bound=QWidget)
_MARGIN = 6
_CENTRED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


class _Sheet(QWidget):
    """A page's title, its figure and its caption, one above the other."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        keep_off_screen(self)
        self.setFixedSize(*page.pixels(SCREEN_DPI))
        room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._texts = []
        for text, lettering, above in ((page.title, font(14, bold=True), True), (page.caption, font(11), False)):
            if text:
                height = min(QFontMetrics(lettering).boundingRect(room, _CENTRED, text).height(), room.height() // 3)
                top = room.top() if above else room.bottom() - height
                self._texts.append((text, lettering, QRect(room.left(), top, room.width(), height)))
                room.adjust(0, height + 4 if above else 0, 0, 0 if above else -height - 4)
        self.room = room  # for the figure
        self.show()

    def add(self, figure: Figure, room: QRect, decimals: int) -> None:
        if isinstance(figure, ChartAndTable):
            rows = len(figure.table.rows) + 1
            table = min(21 * rows, max(room.height() // 2, 17 * rows))
            if table > room.height() - 100:
                raise UserError(tr("The table does not fit. Choose a greater height."))
            self.add(for_print(figure.chart), room.adjusted(0, 0, 0, -table - 4), decimals)
            self.add(figure.table, room.adjusted(0, room.height() - table, 0, 0), decimals)
        elif isinstance(figure, Formulas):
            self._placed(FormulaView(), room).display(figure.lines, figure.sentence)
        elif isinstance(figure, Pseudocode):  # ordinary widgets, which would take the window's theme
            self.setPalette(palette_of(PAPER))
            self.setStyleSheet(f"* {{ color: black }} {style_sheet_of(PAPER)}")
            pane = self._placed(AlgorithmPane(), room)
            for _ in range(3):  # text wraps, and the layout settles, over a few rounds
                pane.display(figure.listing, figure.settings, figure.notation)
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for control in (*pane.findChildren(QAbstractButton), *pane.findChildren(QScrollBar)):
                control.hide()
        else:
            self._placed(StackView(), room).display(figure, decimals)

    def _placed(self, view: Child, room: QRect) -> Child:
        view.setParent(self)
        view.setGeometry(room)
        view.show()
        return view

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(PAPER.ink("text"))
            for text, lettering, box in self._texts:
                painter.setFont(lettering)
                painter.drawText(box, _CENTRED, text)


@contextmanager
def _laid_out(page: Page) -> Iterator[QWidget]:
    headless()
    with painting_in(PAPER):
        sheet = _Sheet(page)
        try:
            sheet.add(for_print(page.figure, page.phase), sheet.room, page.decimals)
            yield sheet
        finally:
            shiboken6.delete(sheet)  # there may be no event loop to do it later


def page_image(page: Page, progress: float = 1.0) -> QImage:
    """Return the page as pixels. `progress` is how far whatever moves in it has come."""
    with _laid_out(page) as sheet:
        for view in sheet.findChildren(FigureView):
            view.show_progress(progress)
        return image_of(sheet, page.dpi / SCREEN_DPI, QSize(*page.pixels(page.dpi)))


def page_bytes(page: Page, suffix: str = ".png") -> bytes:
    """Return the page as the contents of a PNG, SVG or PDF file."""
    with _laid_out(page) as sheet:
        return picture_bytes(sheet, suffix, page.dpi / SCREEN_DPI, QSize(*page.pixels(page.dpi)))


def save_page(page: Page, path: Path) -> None:
    save_bytes(page_bytes(page, path.suffix), path)
