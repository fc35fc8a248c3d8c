"""A problem's network as a line drawing for print, with every weight named."""

from collections import Counter

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from nnviz.core.markup import Symbol
from nnviz.course.problems import Sketch
from nnviz.ui.kit.theme import theme
from nnviz.ui.kit.typeset import typeset

_RADIUS, _PITCH, _NOTE = 17, 84, 26
_ALONG = (0.5, 0.28, 0.72, 0.2, 0.8, 0.38, 0.62)  # places for a link's name, the best first


def sketch_height(sketch: Sketch) -> float:
    rows = max(Counter(unit.column for unit in sketch.units.values()).values())
    return (rows - 1) * _PITCH + 2 * (_RADIUS + _NOTE) - _NOTE / 2


def _centres(sketch: Sketch, area: QRectF) -> dict[tuple[str, int], QPointF]:
    columns = sorted({unit.column for unit in sketch.units.values()})
    gap = min((area.width() - 2 * _RADIUS) / max(len(columns) - 1, 1), 200)
    centres = {}
    for across, column in enumerate(columns):
        keys = [key for key, unit in sketch.units.items() if unit.column == column]
        for down, key in enumerate(keys):
            offset = (across - (len(columns) - 1) / 2) * gap, (down - (len(keys) - 1) / 2) * _PITCH
            centres[key] = area.center() + QPointF(*offset)
    return centres


def _name(painter: QPainter, symbol: Symbol, at: QPointF, plate: bool = False) -> None:
    box = typeset(symbol.node, 14)
    area = QRectF(at.x() - box.width / 2, at.y() - box.height / 2, box.width, box.height)
    if plate:
        painter.fillRect(area.adjusted(-2, 0, 2, 0), theme().ink("card"))
    box.draw(painter, area.left(), area.top() + box.ascent)


def _clearest(line: QLineF, others: list[QLineF]) -> QPointF:
    def clearance(along: float) -> float:
        spot = line.pointAt(along)
        gaps = [abs(other.pointAt((spot.x() - other.x1()) / other.dx()).y() - spot.y()) for other in others]
        return min([*gaps, 24])

    return line.pointAt(max(_ALONG, key=clearance))


def draw_sketch(painter: QPainter, sketch: Sketch, area: QRectF) -> None:
    centres, ink = _centres(sketch, area), theme().ink("text")
    lines = [QLineF(centres[source], centres[target]) for source, target, _ in sketch.links]
    painter.setPen(QPen(ink, 0.9))
    painter.setBrush(ink)
    for line in lines:
        tip = line.pointAt(1 - _RADIUS / line.length())
        painter.drawLine(line)
        painter.drawPolygon(QPolygonF([tip, *(tip - QLineF.fromPolar(7, line.angle() + a).p2() for a in (-18, 18))]))
    for line, (*_, symbol) in zip(lines, sketch.links, strict=True):
        beside = [other for other in lines if other is not line and other.dx() and other.x1() == line.x1()]
        _name(painter, symbol, _clearest(line, beside), plate=True)
    for key, unit in sketch.units.items():
        painter.setPen(QPen(ink, 1.1))
        painter.setBrush(theme().ink("card"))
        painter.drawEllipse(centres[key], _RADIUS, _RADIUS)
        _name(painter, unit.name, centres[key])
        outward = -1 if centres[key].y() < area.center().y() - 1 else 1  # away from the links
        for note in unit.notes:
            _name(painter, note, centres[key] + QPointF(0, outward * (_RADIUS + _NOTE / 2)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
