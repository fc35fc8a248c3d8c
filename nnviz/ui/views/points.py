"""A plot's points. On the screen each look is drawn once, and stamped wherever a point has it."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from nnviz.core.arrays import Array
from nnviz.core.figures import Points
from nnviz.ui.kit.theme import packed, theme
from nnviz.ui.views.base import is_exporting
from nnviz.ui.views.batches import draw_stamps
from nnviz.ui.views.legend import FAINT, class_shape, star_shape

_SIZES = {"solid": 10, "hollow": 6, "small": 6.5, "faint": 6, "outlined": 9, "ring": 19, "star": 17, "ghost": 10}
_FEW = 12  # more rings than this hug their points
_ROUND = 1  # the class whose shape is a circle


class _Look(NamedTuple):
    shape: int | None  # a class's number, or None for a star
    size: float
    rim_width: float
    rim: int  # as RGBA, like the fill
    fill: int

    def draw(self, painter: QPainter, centre: QPointF) -> None:
        painter.save()
        painter.translate(centre)
        painter.scale(self.size, self.size)
        painter.setPen(QPen(QColor.fromRgba(self.rim), self.rim_width / self.size) if self.rim else Qt.PenStyle.NoPen)
        painter.setBrush(QColor.fromRgba(self.fill) if self.fill else Qt.BrushStyle.NoBrush)
        painter.drawPath(star_shape() if self.shape is None else class_shape(self.shape))
        painter.restore()


def diameters(mark: Points) -> Array:
    """Return each point's size in pixels."""
    return np.broadcast_to(_SIZES[mark.style] if mark.sizes is None else mark.sizes, len(mark.xy))


def _look(mark: Points, zoom: float, number: int, size: int, shade: int) -> _Look:
    """Return the look of a point of a class, size and colour. Each is −1 where the mark gives none."""
    colours, usual = theme(), _SIZES[mark.style]
    if mark.style == "ring" and len(mark.xy) > _FEW and mark.classes is None:
        usual = 10
    ink, card = colours.ink(mark.ink if number < 0 else number).rgba(), colours.ink("card").rgba()
    if mark.style in ("hollow", "ring"):
        width, rim, fill = (1.6 if usual > 10 else 1.2) * round(zoom, 1), ink, 0 if mark.style == "ring" else card
    elif mark.style in ("faint", "ghost"):
        width, rim, fill = 0.0, 0, int(255 * FAINT) << 24 | ink & 0xFFFFFF
    else:
        width, rim, fill = (
            1.2 if usual > 7 else 0.6,
            colours.ink("text").rgba() if mark.style == "outlined" else card,
            ink,
        )
    shape = None if mark.style == "star" else _ROUND if number < 0 else number
    return _Look(shape, max(usual if size < 0 else size, 0.01) * zoom, width, rim, fill if shade < 0 else shade)


def _looks(mark: Points, zoom: float) -> tuple[tuple[_Look, ...], Array]:
    """Return the mark's different looks, and which of them each point has. Rounding keeps them few."""
    if mark.classes is None and mark.sizes is None and mark.colours is None:
        return (_look(mark, zoom, -1, -1, -1),), np.zeros(len(mark.xy), int)
    traits = np.full((len(mark.xy), 3), -1, np.int64)
    if mark.classes is not None:
        traits[:, 0] = mark.classes
    if mark.sizes is not None:
        traits[:, 1] = np.round(mark.sizes)
    if mark.colours is not None:
        traits[:, 2] = packed(np.round(mark.colours * 7) * 255 / 7)
    _, first, which = np.unique(traits @ (1 << 46, 1 << 34, 1), return_index=True, return_inverse=True)
    return tuple(_look(mark, zoom, *each) for each in traits[first].tolist()), which


def _columns(looks: tuple[_Look, ...]) -> int:
    """Return the columns of a square sheet. One long row could be wider than Qt can paint."""
    return math.ceil(math.sqrt(len(looks)))


@lru_cache(maxsize=64)
def _sheet(looks: tuple[_Look, ...], sharpness: float) -> QPixmap:
    """Return the looks in rows of squares."""
    # Even, so that the stamps of all marks round to the same pixel, and a ring stays centred on its point.
    side = 2 * math.ceil(sharpness * max(0.65 * look.size + look.rim_width for look in looks))
    sheet = QPixmap(side * _columns(looks), side * math.ceil(len(looks) / _columns(looks)))
    sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sheet) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(sharpness, sharpness)
        for k, look in enumerate(looks):
            row, column = divmod(k, _columns(looks))
            look.draw(painter, QPointF(column + 0.5, row + 0.5) * side / sharpness)
    return sheet


def draw_points(painter: QPainter, mark: Points, centres: Array, zoom: float, room: tuple[float, float]) -> None:
    """Draw those of the points that reach into a view of this width and height."""
    if not len(centres):
        return
    looks, which = _looks(mark, zoom)
    reach = max(look.size for look in looks)
    seen = ((centres > -reach) & (centres < np.add(room, reach))).all(1)
    if is_exporting():
        for (x, y), k in zip(centres[seen].tolist(), which[seen].tolist(), strict=True):
            looks[k].draw(painter, QPointF(x, y))
    else:
        sharpness = painter.deviceTransform().m11()  # the screen's, times a presentation's
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        draw_stamps(painter, _sheet(looks, sharpness), _columns(looks), centres[seen], which[seen], 1 / sharpness)
