"""What a lecturer points with: a laser dot, a spotlight, and the line that a drag leaves for a moment."""

from typing import Literal

from PySide6.QtCore import QEasingCurve, QObject, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

Tool = Literal["", "laser", "spotlight"]
_RED, _SHADE = QColor(235, 30, 45), QColor(0, 0, 0, 170)
_FADING = 2500  # milliseconds


class Pointer(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tool: Tool = ""
        self.place = QPointF()
        self.radius = 90.0  # of the spotlight
        self.trail: list[QPointF] = []
        self._fade = QVariantAnimation(self, startValue=1.0, endValue=0.0, duration=_FADING)
        self._fade.setEasingCurve(QEasingCurve.Type.InCubic)
        self._fade.valueChanged.connect(self.changed)
        self._fade.finished.connect(self.trail.clear)

    def toggle(self, tool: Tool) -> None:
        self.tool = "" if tool == self.tool else tool
        self.changed.emit()

    def widen(self, factor: float) -> None:
        self.radius = min(max(self.radius * factor, 30), 300)
        self.changed.emit()

    def begin_trail(self, place: QPointF) -> None:
        self._fade.stop()
        self._fade.setCurrentTime(0)
        self.trail[:] = [place]

    def move(self, place: QPointF, dragging: bool) -> None:
        self.place = place
        drawing = dragging and self.trail and self._fade.state() == QVariantAnimation.State.Stopped
        if drawing:
            self.trail.append(place)
        if drawing or self.tool:
            self.changed.emit()

    def end_trail(self) -> None:
        if len(self.trail) > 1:
            self._fade.start()
        else:
            self.trail.clear()

    def paint(self, painter: QPainter, area: QRectF) -> None:
        if self.tool == "spotlight":
            shade = QPainterPath()
            shade.addRect(area.adjusted(-1, -1, 1, 1).united(self._around(self.radius)))
            shade.addEllipse(self._around(self.radius))
            painter.setClipRect(area)
            painter.fillPath(shade, _SHADE)
        if len(self.trail) > 1:
            painter.setOpacity(0.85 * self._fade.currentValue())
            painter.setPen(QPen(_RED, 4, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(QPolygonF(self.trail))
        if self.tool == "laser":
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_RED)
            for radius, opacity in ((17, 0.25), (7, 1.0)):
                painter.setOpacity(opacity)
                painter.drawEllipse(self._around(radius))

    def _around(self, radius: float) -> QRectF:
        return QRectF(self.place.x() - radius, self.place.y() - radius, 2 * radius, 2 * radius)
