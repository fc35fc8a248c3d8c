"""Views made of text: a small table, and running words."""

from html import escape

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QWheelEvent

from nnviz.core.figures import Prose, Sheet
from nnviz.core.markup import Maths
from nnviz.core.picks import Pick
from nnviz.ui.kit.theme import metrics, theme
from nnviz.ui.kit.typeset import typeset
from nnviz.ui.views.base import LEFT, FigureView, Hit, write


def _width(cell: str) -> float:
    return typeset(cell.node, 14).width if isinstance(cell, Maths) else metrics(12).horizontalAdvance(cell)


def _write_cell(painter: QPainter, box: QRectF, cell: str, size: int, ink: str) -> None:
    if not isinstance(cell, Maths):
        return write(painter, box, cell, size, ink)
    maths = typeset(cell.node, size + 2)  # its letters are smaller than those of text
    return maths.draw(painter, box.center().x() - maths.width / 2, box.center().y() + 0.3 * size, theme().ink(ink))


class SheetView(FigureView):
    """The wheel scrolls a table that is too long."""

    figure: Sheet
    _first = 0
    grows = False  # its rows and lettering fill a large room

    def _rows(self) -> tuple[range, float]:
        count = len(self.figure.rows)
        height = min(max(self.height() / (count + 1), 17), max(30, self.width() / 11 * self.grows))
        room = max(int(self.height() / height + 1e-6) - 1, 1)
        self._first = max(min(self._first, count - room), 0)
        return range(self._first, min(self._first + room, count)), height

    def paint(self, painter: QPainter) -> None:
        figure, (visible, height) = self.figure, self._rows()
        lines = [figure.header, *(figure.rows[k] for k in visible)]
        wanted = [max(map(_width, column)) + 8 for column in zip(*lines, strict=False)]
        widths = [width * self.width() / sum(wanted) for width in wanted]
        largest = max(int(height * 0.46), 14) if height > 24 else 12
        size = max(min(int(12 * self.width() / (sum(wanted) or 1)), largest), 9)
        for place, (number, cells) in enumerate(zip([-1, *visible], lines, strict=True)):
            box = QRectF(0, place * height, self.width(), height)
            if number in figure.marked:
                painter.fillRect(box, theme().ink("wash"))
            painter.fillRect(QRectF(0, box.bottom() - 1, self.width(), 1), theme().ink("border"))
            for cell, width in zip(cells, widths, strict=False):
                box.setWidth(width)
                _write_cell(painter, box, cell, size, "text" if place else "muted")
                box.translate(width, 0)
        if len(visible) < len(figure.rows):
            share = self.height() / len(figure.rows)
            painter.fillRect(
                QRectF(self.width() - 3, visible[0] * share, 3, len(visible) * share), theme().ink("muted", 0.5)
            )

    def hit(self, point: QPointF) -> Hit | None:
        visible, height = self._rows()
        row = self._first + int(point.y() / height) - 1
        if row not in visible:
            return None
        tip = "<br>".join(escape(f"{a}: {b}") for a, b in zip(self.figure.header, self.figure.rows[row], strict=False))
        return Hit(tip, Pick(self.figure.part, (self.figure.first + row,)) if self.figure.part else None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._first -= round(event.angleDelta().y() / 60)
        self.update()


class ProseView(FigureView):
    figure: Prose

    def paint(self, painter: QPainter) -> None:
        x, y, size = 0.0, 0.0, 15
        for word, ink in self.figure.words:
            bold = ink not in ("text", "muted")
            width = metrics(size, True).horizontalAdvance(word)  # as if bold, so that words do not shift
            if x and x + width > self.width():
                x, y = 0.0, y + size * 1.6
            if y + size * 1.6 > self.height():
                break
            write(painter, QRectF(x, y, width, size * 1.6), word, size, theme().ink(ink), LEFT, bold)
            x += width + size * 0.25
