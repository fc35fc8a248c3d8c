"""Draws whole arrays of lines, boxes and stamps through pyqtgraph, with no Python object for each."""

from typing import Any

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter, QPixmap, QPolygonF

from nnviz.core.arrays import Array


def _draw_rows(draw: Any, kind: type, rows: Array, *more: object) -> None:
    """Call a painter's method for arrays. Each row holds the doubles of one `kind`, in the order of its fields."""
    if len(rows):
        rows = np.reshape(rows, (len(rows), -1))
        batch = PrimitiveArray(kind, rows.shape[1])
        batch.resize(len(rows))
        batch.ndarray()[:] = rows
        draw(*batch.drawargs(), *more)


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
    return arrayToQPolygonF(*np.reshape(points, (-1, 2)).T)
