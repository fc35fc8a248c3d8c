"""Text, pills and arrows, as scenes and plots draw them."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from nnviz.core.figures import RichText
from nnviz.core.markup import Maths, Node, Symbol, plain
from nnviz.ui.kit.eliding import shortened
from nnviz.ui.kit.theme import font, legible_on, metrics
from nnviz.ui.kit.typeset import typeset

_LEAST_SHRINK = 0.8


def _pieces(text: RichText) -> list[str | Node]:
    pieces = text if isinstance(text, list) else [text]
    return [piece.node if isinstance(piece, Symbol | Maths) else piece for piece in pieces]


def plain_text(text: RichText) -> str:
    """Return the text with its mathematics spelt out."""
    return "".join(piece if isinstance(piece, str) else plain(piece) for piece in _pieces(text))


@lru_cache(maxsize=4096)
def _advance(piece: str | Node, size: int, bold: bool) -> float:
    if isinstance(piece, str):
        return metrics(size, bold).horizontalAdvance(piece)
    return typeset(piece, size + 2).width  # its letters are smaller than those of text


class Lettering:
    """A line of words and mathematics about a point. Where it is wider than its room, it shrinks and is then cut."""

    def __init__(self, text: RichText, size: int, bold: bool = False, room: float | None = None) -> None:
        self.pieces, self.size, self.bold = _pieces(text), size, bold
        self._widths = [_advance(piece, size, bold) for piece in self.pieces]
        self.width, self.shrink = sum(self._widths), 1.0
        if room is not None and self.width > room > 0:
            if len(self.pieces) == 1 and isinstance(words := self.pieces[0], str):
                self.pieces[0], self.width, _ = shortened(words, size, bold, int(room / _LEAST_SHRINK))
            self.shrink = room / max(self.width, room)

    def box(self, point: QPointF, align: float = 0.5, pill: bool = False) -> QRectF:
        """Return the room that it takes."""
        width = self.width * self.shrink + (1.2 * self.size if pill else 0)
        height = self.size * (1.75 if pill else 1.3)
        return QRectF(point.x() - align * width, point.y() - height / 2, width, height)

    def draw(self, painter: QPainter, point: QPointF, colour: QColor, align: float = 0.5, pill: bool = False) -> None:
        """Draw it. The painter's pen, brush and font may change."""
        box = self.box(point, align, pill)
        if pill:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
            colour = legible_on(colour.rgb())
        if self.shrink < 1:
            painter.save()
            painter.scale(self.shrink, self.shrink)
            self._write(painter, box.center() / self.shrink, colour)
            painter.restore()
        else:
            self._write(painter, box.center(), colour)

    def _write(self, painter: QPainter, centre: QPointF, colour: QColor) -> None:
        x, baseline = centre.x() - self.width / 2, centre.y() + 0.36 * self.size
        for piece, width in zip(self.pieces, self._widths, strict=True):
            if isinstance(piece, str):
                painter.setFont(font(self.size, self.bold))
                painter.setPen(colour)
                painter.drawText(QPointF(x, baseline), piece)
            else:
                typeset(piece, self.size + 2).draw(painter, x, baseline, colour)
            x += width

    def beside(self, line: QLineF, gap: float, pill: bool = False) -> QPointF:
        """Return its centre when it stands clear of a line's middle, to the left of the line's way."""
        box, away = self.box(QPointF(), pill=pill), _direction(line.normalVector())
        return line.center() + away * (gap + (abs(away.x()) * box.width() + abs(away.y()) * box.height()) / 2)


def _direction(line: QLineF) -> QPointF:
    return QPointF(line.dx(), line.dy()) / (line.length() or 1)


def route(points: list[QPointF], bend: float = 0) -> QPainterPath:
    """Return the path through the points, or the curve between the first and the last that bows out by `bend`."""
    path = QPainterPath(points[0])
    if bend:
        chord = QLineF(points[0], points[-1])
        path.quadTo(chord.center() + _direction(chord.normalVector()) * 2 * bend, points[-1])
    else:
        for point in points[1:]:
            path.lineTo(point)
    return path


def draw_arrow(painter: QPainter, path: QPainterPath, pen: QPen, heads: int = 1, strands: int = 1) -> None:
    """Draw a path with solid heads. The strands of a bundle lie side by side, within the pen's width."""
    length, width = path.length(), pen.widthF()
    if length < 0.5:
        return
    head = min(5 + 2 * width, length / (heads + 0.5))
    shaft = path
    if heads:  # it stops short, or it would blunt the point
        first, last = 0.8 * head * (heads - 1), length - 0.8 * head
        if path.elementCount() > 1 and path.elementAt(1).isCurveTo():
            start, end = _share(path, first), _share(path, last)  # slow on a curve, so found for the ends alone
            shaft = route([path.pointAtPercent(share) for share in np.linspace(start, end, 21).tolist()])
        else:
            corners = [QPointF(path.elementAt(k).x, path.elementAt(k).y) for k in range(1, path.elementCount() - 1)]
            shaft = route([_along(path, first), *corners, _along(path, last)])
    pen = QPen(pen)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    pen.setWidthF(width / (2 * strands - 1))
    across = _direction(QLineF(path.pointAtPercent(0), path.currentPosition()).normalVector()) * 2 * pen.widthF()
    for strand in range(strands):
        painter.strokePath(shaft.translated(across * (strand - (strands - 1) / 2)), pen)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(pen.color())
    for tip, base in ((length, length - head), (0, head))[:heads]:
        line = QLineF(_along(path, base), _along(path, tip))
        side = _direction(line.normalVector()) * 0.48 * head
        painter.drawPolygon(QPolygonF([line.p2(), line.p1() + side, line.p1() - side]))


def _share(path: QPainterPath, length: float) -> float:
    return min(max(path.percentAtLength(length), 0), 1)


def _along(path: QPainterPath, length: float) -> QPointF:
    return path.pointAtPercent(_share(path, length))
