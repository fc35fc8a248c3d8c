"""A plane to paint rows on."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from nnviz.core.figures import Axis, Plot, Points
from nnviz.core.text import shown
from nnviz.data import editing
from nnviz.data.table import Table
from nnviz.ui.views.base import Hit
from nnviz.ui.views.plot import PlotView

MOST_PAINTED = 5000
_SPACING, _RUBBER = 14, 12  # pixels


def plane_of(table: Table) -> list[int] | None:
    """Return the two columns of numbers that span the plane: two inputs, or one input and its target."""
    inputs = table.having("input")
    places = inputs if len(inputs) == 2 else inputs + table.having("target")
    flat = len(places) == 2 and all(table.columns[place].categories is None for place in places)
    return places if flat and len(table) <= MOST_PAINTED else None


def class_column(table: Table) -> int | None:
    return next((place for place in table.having("target") if table.columns[place].categories), None)


class PaintingView(PlotView):
    """A plane to paint points on. Its axes stay put, and the right button always erases."""

    painted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.tool, self.brush = "add", 0
        self._moving: int | None = None
        self._last: QPointF | None = None
        self._spans: list[tuple[float, float]] = []

    def show_table(self, table: Table, refit: bool = False) -> None:
        self.table, places, label = table, plane_of(table), class_column(table)
        assert places
        xy = table.cells[:, places]
        whole = xy[~np.isnan(xy).any(1)]
        outside = (
            self._spans and len(whole) and ((whole < np.min(self._spans, 1)) | (whole > np.max(self._spans, 1))).any()
        )
        if refit or outside or not self._spans:
            low, high = (whole.min(0), whole.max(0)) if len(whole) else (np.full(2, -1.0), np.ones(2))
            room = np.where(high > low, (high - low) * 0.2, 1)
            self._spans = list(zip((low - room).tolist(), (high + room).tolist(), strict=True))
        axes = [Axis(shown(table.columns[place].name), span) for place, span in zip(places, self._spans, strict=True)]
        self._rows = np.flatnonzero(~np.isnan(xy).any(1))
        classes = None if label is None else np.nan_to_num(table.cells[self._rows, label], nan=-1).astype(int)
        names = [] if label is None else [shown(name) for name in table.columns[label].categories or ()]
        self.display(Plot(axes[0], axes[1], (Points(whole, classes=classes, class_names=names, ink="accent"),)), 4)

    def _values(self, point: QPointF) -> dict[int, float]:
        """Return a point's values by column, to the digits that a pixel can tell apart."""
        digits = [int(3 - np.floor(np.log10(high - low))) for low, high in self._spans]
        return dict(zip(plane_of(self.table) or (), map(round, self.to_values(point), digits), strict=True))

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        near = self.nearest(point)
        self._before, self._last = self.table, None
        self._moving = int(self._rows[near[1]]) if near and self.tool != "erase" else None
        if self._moving is None or event.button() == Qt.MouseButton.RightButton:
            self.drag(point, point, None, event)

    def _has_room(self, point: QPointF) -> bool:
        apart = self._last is None or (point - self._last).manhattanLength() >= _SPACING
        return apart and self.area.contains(point) and len(self.table) < MOST_PAINTED

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        table, label = self.table, class_column(self.table)
        if self.tool == "erase" or event.buttons() & Qt.MouseButton.RightButton:
            reach = np.hypot(*(self.to_pixels(self._xy[0]) - (point.x(), point.y())).T)
            table = editing.without_rows(table, self._rows[reach < _RUBBER]) if (reach < _RUBBER).any() else table
        elif self._moving is not None:
            cells, values = table.cells.astype(float), self._values(point)
            cells[self._moving, list(values)] = list(values.values())
            table = editing.with_cells(table, cells)
        elif self.tool == "add" and self._has_room(point):
            self._last = point
            table = editing.with_row(table, self._values(point) | ({} if label is None else {label: self.brush}))
        self.show_table(table)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self.figure is not None and self.table is not self._before:
            self.painted.emit(self.table)
