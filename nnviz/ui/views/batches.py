"""Hands Qt whole arrays of lines, boxes and stamps, since a Python object for each costs more than painting it."""

from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter, QPixmap, QPolygonF
from shiboken6 import Shiboken

from nnviz.core.arrays import Array


def _draw_rows(draw: Any, kind: type, rows: Array, *more: object) -> None:
    """Call a painter's method for arrays. Each row holds the doubles of one `kind`, in the order of its fields."""
    rows = np.ascontiguousarray(rows, np.float64)
    if len(rows):
        draw(Shiboken.wrapInstance(rows.ctypes.data, kind), len(rows), *more)


def draw_segments(painter: QPainter, segments: Array) -> None:
    """Draw rows of x1, y1, x2, y2 as lines."""
    _draw_rows(painter.drawLines, QLineF, segments)


def draw_boxes(painter: QPainter, boxes: Array) -> None:
    """Draw rows of left, top, width, height as rectangles."""
    _draw_rows(painter.drawRects, QRectF, boxes)


def draw_stamps(painter: QPainter, sheet: QPixmap, columns: int, centres: Array, which: Array, scale: float) -> None:
    """Draw one of a sheet's square cells about each centre. The cells are counted along the rows."""
    side = sheet.width() // columns
    rows = np.tile([0.0, 0.0, 0.0, 0.0, side, side, scale, scale, 0.0, 1.0], (len(centres), 1))  # turn and opacity last
    rows[:, :2], rows[:, 2], rows[:, 3] = centres, which % columns * side, which // columns * side
    _draw_rows(painter.drawPixmapFragments, QPainter.PixmapFragment, rows, sheet)


def polygon(points: Array) -> QPolygonF:
    """Return rows of x, y as a polygon."""
    made = QPolygonF()
    if len(points):
        made.resize(len(points))
        memory: Any = Shiboken.VoidPtr(made.data(), 16 * len(points), True)  # type: ignore[call-arg]
        np.frombuffer(memory, np.float64).reshape(-1, 2)[:] = points
    return made
