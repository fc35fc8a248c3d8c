"""The key under a figure: its colour scale, and its marks by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF, QTransform

from nnviz.core.figures import Ink, Scale
from nnviz.ui.kit.theme import metrics, picture, theme
from nnviz.ui.views.base import LEFT, write

ROW = 16
FAINT, SPREAD = 0.45, 0.17  # opacities
_RAMP, _GAP, _MOST_ROWS, _RING_ROOM = 44, 10, 3, 4
_SAMPLES = {"line": 19, "dashed": 19, "pattern": 33}  # widths, with the gap before the name
_CORNERS = ((4, 45), (0, 0), (3, 0), (4, 0), (3, 180), (5, 0), (6, 0), (3, 90), (3, 270), (5, 180))
_PATTERNS = ((), (4, 1.5), (1, 1), (5, 1, 1, 1), (2.2, 2.2), (8, 2), (4, 1, 1, 1, 1, 1))  # in widths of the pen


def patterned(pen: QPen, number: int) -> QPen:
    if dashes := _PATTERNS[number % len(_PATTERNS)]:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setDashPattern(dashes)
    return pen


@cache
def class_shape(number: int) -> QPainterPath:
    """Return a class's shape, in a unit square about the origin."""
    corners, turn = _CORNERS[number % len(_CORNERS)]
    path = QPainterPath()
    if corners:
        angles = np.radians(turn + np.arange(corners) * 360 / corners)
        path.addPolygon(QPolygonF([QPointF(0.62 * np.sin(a), -0.62 * np.cos(a)) for a in angles]))
        path.closeSubpath()
    else:
        path.addEllipse(QPointF(), 0.5, 0.5)
    return path


@cache
def star_shape() -> QPainterPath:
    angles, radii = np.arange(10) * np.pi / 5, np.tile([0.55, 0.25], 5)
    path = QPainterPath()
    path.addPolygon(QPolygonF([QPointF(r * np.sin(a), -r * np.cos(a)) for a, r in zip(angles, radii, strict=True)]))
    path.closeSubpath()
    return path


def draw_class(painter: QPainter, centre: QPointF, size: float, number: int, ink: Ink, hollow: bool = False) -> None:
    painter.save()
    painter.translate(centre)
    painter.scale(size, size)
    painter.setPen(QPen(theme().ink(ink), 1.3 / size) if hollow else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(theme().ink("card" if hollow else ink))
    painter.drawPath(class_shape(number))
    painter.restore()


@dataclass(frozen=True)
class Key:
    name: str
    ink: Ink = "text"
    style: str = "dot"  # or a style of points, or "bar", "class", "line", "dashed", "pattern", "band"
    scale: Scale | None = None
    words: tuple[str, str] | None = None  # at the scale's ends, in place of its numbers
    narrow: bool = False
    pattern: int = 0
    longest: float = 130  # room for the name; where it is infinite, the name is never cut, and never left out

    @cached_property
    def ends(self) -> tuple[str, str, str]:
        """Return the scale's labels: one value for a flat colour, and the middle too for a two-sided scale."""
        assert self.scale
        if self.words:
            return self.words[0], "", self.words[1]
        for digits in (2 if self.narrow else 3, 6, 12):
            low, middle, high = (f"{end + 0.0:.{digits}g}".replace("-", "−") for end in self.scale)
            if low != high and "e+0" not in low + high:
                break
        return ("", "", high) if low == high else (low, middle if low != middle and not self.narrow else "", high)

    @cached_property
    def width(self) -> float:
        advance = metrics(11).horizontalAdvance
        name = min(advance(self.name), self.longest)
        if self.scale:
            return name + 5 * bool(name) + self.bar + sum(advance(end) + 3 for end in self.ends[::2])
        return name + _SAMPLES.get(self.style, 13) + _RING_ROOM * (self.style == "ring")

    @cached_property
    def bar(self) -> float:
        return 14 if self.narrow else max(_RAMP, 3 * metrics(9).horizontalAdvance(self.ends[1]))

    def within(self, width: float) -> "Key | None":
        """Return the key fitted to a width. A scale drops its middle, a digit, and then its numbers whole."""
        if not self.scale or self.width <= width:
            return self
        narrow = replace(self, name="", narrow=True)
        forms = [narrow]
        if self.scale.middle == 0 and -self.scale.low == self.scale.high > 0:
            forms += [replace(narrow, words=("", f"±{narrow.ends[2]}")), replace(narrow, words=("−", "+"))]
        return next((form for form in forms if form.width <= width), None)


def class_keys(names: Sequence[str]) -> list[Key]:
    return [Key(name, number, "class") for number, name in enumerate(names[:12])]


def _wrapped(key: Key, width: float) -> list[Key]:
    """Return a key whose name must be whole, with what does not fit on further keys that have no sample."""
    if key.longest < np.inf or key.width <= width:
        return [key]
    parts = [replace(key, name="")]
    for word in key.name.split():
        longer = replace(parts[-1], name=f"{parts[-1].name} {word}".strip())
        if longer.width <= width or not parts[-1].name:
            parts[-1] = longer
        else:
            parts.append(replace(key, name=word, style="continued"))
    return parts


def _placed(keys: Sequence[Key], width: float) -> list[tuple[Key, float, int]]:
    places, x, row = [], 0.0, 0
    for key in filter(None, (part.within(width) for each in keys for part in _wrapped(each, width))):
        if x and (x + key.width > width or key.style == "continued"):
            x, row = 0.0, row + 1
        if row < _MOST_ROWS or key.longest == np.inf:
            places.append((key, x, row))
        x += key.width + _GAP
    return places


def fit_in_a_row(keys: Sequence[Key], width: float) -> bool:
    return sum(key.width + _GAP for key in keys) - _GAP <= width


def legend_height(keys: Sequence[Key], width: float) -> int:
    """Return the legend's height. A scale that is left out keeps its row, so that figures stay level."""
    return (max((row for *_, row in _placed(keys, width)), default=0) + 1) * ROW if keys else 0


def draw_legend(painter: QPainter, keys: Sequence[Key], area: QRectF) -> None:
    """Draw the keys along the bottom of the area."""
    top = area.bottom() - legend_height(keys, area.width())
    for key, offset, row in _placed(keys, area.width()):
        box = QRectF(area.left() + offset, top + row * ROW, key.width, ROW)
        middle = box.center().y()
        if key.scale:
            _draw_ramp(painter, key, box)
            continue
        if key.style in _SAMPLES:
            dashes = Qt.PenStyle.DotLine if key.style == "dashed" else Qt.PenStyle.SolidLine
            painter.setPen(patterned(QPen(theme().ink(key.ink), 2, dashes), key.pattern))
            painter.drawLine(QPointF(box.left() + 1, middle), QPointF(box.left() + _SAMPLES[key.style] - 5, middle))
            box.setLeft(box.left() + _SAMPLES[key.style] - 13)
        elif key.style == "band":
            painter.fillRect(QRectF(box.left(), middle - 5, 10, 10), theme().ink(key.ink, 2 * SPREAD))
        elif key.style == "ring":  # round a dot, so as not to pass for a hollow point
            centre = QPointF(box.left() + 7, middle)
            draw_class(painter, centre, 12, 1, key.ink, hollow=True)
            draw_class(painter, centre, 4, 1, key.ink)
            box.setLeft(box.left() + _RING_ROOM)
        elif key.style != "continued":
            _draw_mark(painter, key, QPointF(box.left() + 5, middle))
        write(painter, box.adjusted(13, 0, 0, 0), key.name, align=LEFT)


def _draw_mark(painter: QPainter, key: Key, centre: QPointF) -> None:
    if key.style in ("star", "outlined", "faint", "ghost"):
        size, shape = (11, star_shape()) if key.style == "star" else (8, class_shape(1))
        painter.setPen(QPen(theme().ink("text"), 1.4) if key.style == "outlined" else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(theme().ink(key.ink, 1 if key.style == "star" else FAINT))
        painter.drawPath(QTransform(size, 0, 0, size, centre.x(), centre.y()).map(shape))
        return
    number = key.ink if key.style == "class" and isinstance(key.ink, int) else int(key.style != "bar")
    draw_class(painter, centre, 8, number, key.ink, key.style == "hollow")


def _draw_ramp(painter: QPainter, key: Key, box: QRectF) -> None:
    assert key.scale
    low, middle, high = key.ends
    advance = metrics(11).horizontalAdvance
    left = box.right() - advance(high) - 3 - key.bar
    write(painter, QRectF(box.left(), box.top(), min(advance(key.name), key.longest), ROW), key.name, align=LEFT)
    write(painter, QRectF(left - advance(low) - 3, box.top(), advance(low), ROW), low, align=LEFT)
    write(painter, QRectF(left + key.bar + 3, box.top(), advance(high), ROW), high, align=LEFT)
    bar = QRectF(left, box.center().y() - 5, key.bar, 10)
    painter.drawImage(bar, picture(theme().coloured(np.linspace(key.scale.low, key.scale.high, 48)[None], key.scale)))
    if middle:  # in a gap, to be legible on any colour
        side = (key.bar - metrics(9).horizontalAdvance(middle)) / 2 - 2
        painter.fillRect(bar.adjusted(side, -1, -side, 1), theme().ink("card"))
    write(painter, bar, middle, 9, "text")
