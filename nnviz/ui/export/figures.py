"""Draws figures for a page. Like all widgets, they can be drawn only on the main thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import shiboken6
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nnviz.core.page import SCREEN_DPI, Page, for_print
from nnviz.ui.export.pictures import image_of, picture_bytes, save_bytes
from nnviz.ui.kit.application import headless
from nnviz.ui.kit.theme import PAPER, font, painting_in
from nnviz.ui.views.any import StackView
from nnviz.ui.views.canvas.view import NetworkView

_MARGIN = 6
_CENTRED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


class _Sheet(QWidget):
    """A page's title, its figure and its caption, one above the other."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.setFixedSize(*page.pixels(SCREEN_DPI))
        room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._texts = []
        for text, lettering, above in ((page.title, font(14, bold=True), True), (page.caption, font(12), False)):
            if text:
                height = min(QFontMetrics(lettering).boundingRect(room, _CENTRED, text).height(), room.height() // 3)
                top = room.top() if above else room.bottom() - height
                self._texts.append((text, lettering, QRect(room.left(), top, room.width(), height)))
                room.adjust(0, height + 4 if above else 0, 0, 0 if above else -height - 4)
        view = StackView()
        view.setParent(self)
        view.setGeometry(room)
        self.show()
        view.display(for_print(page.figure, page.phase), page.decimals)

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
            yield sheet
        finally:
            shiboken6.delete(sheet)  # there may be no event loop to do it later


def page_image(page: Page, progress: float = 1.0) -> QImage:
    """Return the page as pixels. `progress` is how far a network's signals have run."""
    with _laid_out(page) as sheet:
        for canvas in sheet.findChildren(NetworkView):
            canvas.progress = progress
        return image_of(sheet, page.dpi / SCREEN_DPI, QSize(*page.pixels(page.dpi)))


def page_bytes(page: Page, suffix: str = ".png") -> bytes:
    """Return the page as the contents of a PNG, SVG or PDF file."""
    with _laid_out(page) as sheet:
        return picture_bytes(sheet, suffix, page.dpi / SCREEN_DPI, QSize(*page.pixels(page.dpi)))


def save_page(page: Page, path: Path) -> None:
    save_bytes(page_bytes(page, path.suffix), path)
