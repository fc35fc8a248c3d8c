"""A run's bookmarks, as flags on its curves."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from nnviz.engine.record import Bookmark
from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.views.plot import PlotView

_HEIGHT, _WIDEST, _BARE = 16, 110, 9  # of a flag; a bare one has no room for its name


class Flags(QWidget):
    """Lies over a plot. Each flag takes the highest row that has room for it."""

    def __init__(self, plot: PlotView) -> None:
        super().__init__(plot)
        self._plot, self._places = plot, dict[Bookmark, float]()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def display(self, places: Mapping[Bookmark, float]) -> None:
        """Show the bookmarks at these places on the x-axis."""
        self._places = dict(places)
        self.setGeometry(self._plot.rect())
        self.setVisible(bool(places))
        self.update()

    def boxes(self) -> dict[Bookmark, tuple[float, QRectF]]:
        """Return where each bookmark's pole stands, and its flag."""
        area, boxes = self._plot.area, dict[Bookmark, tuple[float, QRectF]]()
        rows = range(max(min(int(area.height() / 2 / _HEIGHT), 3), 1))
        for bookmark, place in self._places.items():
            x = float(self._plot.to_pixels(np.array([place, 0]))[0])
            named = min(metrics(11).horizontalAdvance(bookmark.name) + 9, _WIDEST, area.width() / 2)
            tried = [
                QRectF(x if x + width <= area.right() else x - width, area.top() + row * (_HEIGHT + 1), width, _HEIGHT)
                for width in (named, _BARE)
                for row in rows
            ]
            free = (box for box in tried if not any(box.intersects(other) for _, other in boxes.values()))
            boxes[bookmark] = x, next(free, tried[-1])
        return boxes

    def at(self, point: QPointF) -> Bookmark | None:
        return next((bookmark for bookmark, (_, box) in reversed(self.boxes().items()) if box.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        boxes, accent = self.boxes(), theme().ink("accent")
        with QPainter(self) as painter:
            painter.setPen(QPen(accent, 1, Qt.PenStyle.DotLine))
            for x, box in boxes.values():
                painter.drawLine(QPointF(x, box.top()), QPointF(x, self._plot.area.bottom()))
            painter.setFont(font(11))
            painter.setPen(accent)
            painter.setBrush(theme().ink("wash"))
            for bookmark, (_, box) in boxes.items():
                painter.drawRect(box)
                name = metrics(11).elidedText(bookmark.name, Qt.TextElideMode.ElideRight, box.width() - 6)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
