"""A plot's marks as pyqtgraph items. Each is redrawn only when its figure has really changed."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QTransform

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Band, Bars, Field, Mark, Path, Points, Shade, Vector
from nnviz.ui.kit.theme import font, legible_on, metrics, packed, picture, theme
from nnviz.ui.views.base import is_exporting
from nnviz.ui.views.legend import FAINT, SPREAD, class_shape, patterned, star_shape
from nnviz.ui.views.shapes import Lettering, draw_arrow, route

_SIZES = {"solid": 10, "hollow": 6, "small": 6.5, "faint": 6, "outlined": 9, "ring": 19, "star": 17, "ghost": 10}
_FEW = 12  # more rings than this hug their points, and more labels get one try at a place
_FIELD_STRENGTH = 0.55  # paler than the points that lie on it


def same(one: Mark | None, other: Mark) -> bool:
    def equal(a: Any, b: Any) -> bool:
        return (
            a is b
            or callable(a)
            or (np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b)
        )

    return type(one) is type(other) and all(equal(getattr(one, f.name), getattr(other, f.name)) for f in fields(other))


def diameters(mark: Points) -> Array:
    """Return each point's size in pixels."""
    return np.broadcast_to(_SIZES[mark.style] if mark.sizes is None else mark.sizes, len(mark.xy))


def _holds_labels(mark: Points) -> bool:
    """Return whether the points are large enough to have their labels, which are short, within them."""
    short = all(len(label) <= 2 for label in mark.labels)
    return mark.style == "solid" and short and diameters(mark).min(initial=99) >= 18


def depth(marks: Sequence[Mark], place: int) -> float:
    """Return a mark's depth: its order, except that a crowd of hollow points goes under fewer points."""
    mark = marks[place]
    if isinstance(mark, Annotation):
        return len(marks) + place
    if isinstance(mark, Points) and mark.style == "hollow" and not mark.part:
        first, points = next((k, each) for k, each in enumerate(marks) if isinstance(each, Points))
        if len(points.xy) < len(mark.xy):
            return first - 0.5
    return place


class FieldItem(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.area = QRectF()

    def set_mark(self, mark: Field, area: QRectF) -> None:
        colours = theme()
        if mark.classes is None:
            pixels = colours.coloured(mark.values, mark.scale, _FIELD_STRENGTH)
        else:
            share = np.clip(mark.values / (mark.scale.high or 1), 0, 1)[..., None] * 0.4 + 0.1
            pixels = packed(
                colours.classes[mark.classes % len(colours.classes)] * share + colours.rgb("neutral") * (1 - share)
            )
        if area != self.area:
            self.prepareGeometryChange()
        self.image, self.area = picture(pixels), area
        self.update()

    def boundingRect(self) -> QRectF:
        return self.area

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.area, self.image)


# pyqtgraph knows its sprites by the identity of their pens and brushes, so a new one means drawing them anew.
@cache
def _pen(rgba: int, width: float) -> QPen:
    return pg.mkPen(QColor.fromRgba(rgba), width=width) if width else pg.mkPen(None)


@cache
def _brush(rgba: int | None) -> QBrush:
    return pg.mkBrush(None if rgba is None else QColor.fromRgba(rgba))


class PointsItem(pg.ScatterPlotItem):
    zoom = 1.0

    def set_mark(self, mark: Points, xy: Array) -> None:
        colours, size = theme(), _SIZES[mark.style]
        if mark.style == "ring" and len(xy) > _FEW and mark.classes is None:
            size = 10
        sizes = size if mark.sizes is None else np.round(mark.sizes)  # each size is a sprite of its own
        numbers = np.full(len(xy), -1) if mark.classes is None else mark.classes
        found, which = np.unique(numbers, return_inverse=True)
        inks = [colours.ink(mark.ink if number < 0 else int(number)) for number in found]
        if mark.style in ("hollow", "ring"):
            pens = [_pen(ink.rgba(), (1.6 if size > 10 else 1.2) * round(self.zoom, 1)) for ink in inks]
            brushes = [_brush(None if mark.style == "ring" else colours.ink("card").rgba())] * len(inks)
        elif mark.style in ("faint", "ghost"):
            pens = [_pen(0, 0)] * len(inks)
            brushes = [_brush(int(255 * FAINT) << 24 | ink.rgb() & 0xFFFFFF) for ink in inks]
        else:
            rim = colours.ink("text" if mark.style == "outlined" else "card")
            pens = [_pen(rim.rgba(), 1.2 if size > 7 else 0.6)] * len(inks)
            brushes = [_brush(ink.rgba()) for ink in inks]
        if colours.printed:  # a cosmetic pen would thin out as the resolution rises
            pens = [
                QPen(pen.brush(), pen.widthF() / (float(np.max(sizes, initial=1)) * self.zoom), pen.style())
                for pen in pens
            ]
        shapes = [star_shape() if mark.style == "star" else "o" if k < 0 else class_shape(int(k)) for k in found]
        pen, brush, symbol = (
            each[0] if len(each) == 1 else [each[k] for k in which] for each in (pens, brushes, shapes)
        )
        if mark.colours is not None:
            # A few hundred shades at most, since each is a sprite of its own.
            shades, shade = np.unique(packed(np.round(mark.colours * 7) * 255 / 7), return_inverse=True)
            palette = [_brush(QColor(int(pixel)).rgba()) for pixel in shades]
            brush = [palette[k] for k in shade]
        if len(xy):
            self.setData(
                xy[:, 0], xy[:, 1], size=sizes * self.zoom, pen=pen, brush=brush, symbol=symbol, antialias=True
            )
        else:
            self.clear()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        self._exportOpts = {"antialias": True} if is_exporting() else False  # setExportMode would repaint for ever
        super().paint(painter, *rest)

    def boundingRect(self) -> QRectF:
        view = self.viewRect()
        return view if view is not None else QRectF()


class _InPixels(pg.GraphicsObject):
    """An item that may paint anywhere in the view."""

    zoom = 1.0

    def to_pixels(self, painter: QPainter, xy: Array) -> Array:
        """Return the points in pixels, and leave the painter drawing in pixels too."""
        t = painter.transform()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return np.clip(xy * (t.m11(), t.m22()) + (t.dx(), t.dy()), -2e4, 2e4)

    def boundingRect(self) -> QRectF:
        view = self.viewRect()
        return view if view is not None else QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()


class LabelsItem(_InPixels):
    """The labels of all the points, above every mark, each on the side where it covers fewest labelled points."""

    def __init__(self) -> None:
        super().__init__()
        self.labelled: list[tuple[Points, Array]] = []
        self.annotations: list[tuple[Annotation, Array]] = []  # which no label may cover

    def paint(self, painter: QPainter, *_: Any) -> None:
        for mark, xy in filter(lambda each: _holds_labels(each[0]), self.labelled):
            painter.save()
            places = self.to_pixels(painter, xy) / self.zoom
            covered = np.triu(np.abs(places[:, None] - places).max(-1) < 13, 1).any(1)  # by a later point
            painter.scale(self.zoom, self.zoom)
            for k in np.flatnonzero(~covered[: len(mark.labels)]).tolist():
                fill = theme().ink(mark.ink if mark.classes is None else int(mark.classes[k]))
                Lettering(mark.labels[k], 12, bold=True).draw(painter, QPointF(*places[k]), legible_on(fill.rgb()))
            painter.restore()
        found = [
            (text, *at, size / 2 + 2, metrics(11).horizontalAdvance(text))
            for mark, xy in self.labelled
            if not _holds_labels(mark)
            for text, at, size in zip(mark.labels[:150], xy[:150].tolist(), diameters(mark).tolist(), strict=False)
            if text
        ]
        if not found:
            return
        t = painter.transform() * QTransform.fromScale(1 / self.zoom, 1 / self.zoom)
        texts, *columns = zip(*found, strict=True)
        view, (x, y, gap, width) = t.mapRect(self.viewRect()), np.array(columns)[..., None]
        x, y = x * t.m11() + t.dx(), y * t.m22() + t.dy()
        # Their centres: to the right, to the left, above and below.
        across, down = x + (gap + width / 2) * (1, -1, 0, 0), y + (gap + 6) * (0, 0, -1, 1)
        under = (abs(across[..., None] - x.T) < width[..., None] / 2 + 1) & (abs(down[..., None] - y.T) < 8)
        cut = abs(across - view.center().x()) + width / 2 > view.width() / 2
        cut |= abs(down - view.center().y()) + 5 > view.height() / 2
        sides = (under.sum(-1) + len(texts) * cut).argsort(1, kind="stable")[:, : 4 if len(texts) <= _FEW else 1]
        tried = np.arange(len(texts))[:, None], sides
        painter.setTransform(QTransform.fromScale(self.zoom, self.zoom))
        painter.setFont(font(11))
        painter.setPen(theme().ink("text"))
        taken: list[QRectF] = []
        for note, xy in self.annotations:
            box = QRectF(0, 0, metrics(note.size, True).horizontalAdvance(str(note.text)) + 14, note.size + 8)
            box.moveCenter(t.map(QPointF(*xy[0])) + QPointF(*note.offset))
            taken.append(box)
        places = np.dstack([across[tried] - width / 2, down[tried] - 7, cut[tried]]).tolist()
        for text, wide, choices in zip(texts, width[:, 0].tolist(), places, strict=True):
            for left, top, clipped in choices:
                box = QRectF(left, top, wide, 13)
                if not clipped and not any(map(box.intersects, taken)):
                    taken.append(box)
                    painter.fillRect(box.adjusted(0, 1, 0, 0), theme().ink("card", 0.8))
                    painter.drawText(box, Qt.TextFlag.TextDontClip, text)
                    break


class _Shape(_InPixels):
    """An item that paints its mark from the mark's points."""

    def set_mark(self, mark: Any, xy: Array) -> None:
        self.mark, self.xy = mark, xy
        self.update()

    def page(self, painter: QPainter) -> QRectF:
        """Return the view in pixels, before they are zoomed."""
        view = painter.transform().mapRect(self.boundingRect())
        return QRectF(view.topLeft() / self.zoom, view.size() / self.zoom)


class PathItem(_Shape):
    """Drawn as separate segments in pixels: Qt strokes a long, wide, antialiased path many times slower."""

    def paint(self, painter: QPainter, *_: Any) -> None:
        if len(self.xy) < 2:
            return
        mark, points = self.mark, self.to_pixels(painter, self.xy)
        if mark.join == "curve":
            # Neighbours within a pixel and a half add nothing.
            keep = np.r_[True, (np.diff(np.round(points / 1.5), axis=0) != 0).any(1)]
            points = points[keep | (np.arange(len(points)) == len(points) - 1)]
        strokes, most = (np.diff(points, axis=0), 3000) if mark.join == "curve" else (points[1::2] - points[::2], 12000)
        tangled = len(points) > 600 or np.abs(strokes).sum() > most * self.zoom
        width = 1.0 if mark.style in ("thin", "faint") or tangled else 2.0 * self.zoom
        if mark.style == "bold" and not tangled:
            width *= 1.6
        pen = QPen(theme().ink(mark.ink, FAINT if mark.style in ("faint", "ghost") else 1), width)
        pen.setCosmetic(width == 1 and not theme().printed)
        # Caps close the joints of a wide line, but on a thin one they overlap and show as beads.
        pen.setCapStyle(Qt.PenCapStyle.FlatCap if width == 1 else Qt.PenCapStyle.SquareCap)
        dashed = mark.style in ("dashed", "ghost")
        if dashed:
            pen = QPen(pen.color(), 1.5 * self.zoom, Qt.PenStyle.DashLine)
        painter.setPen(patterned(pen, mark.pattern))
        if mark.join == "curve" and (dashed or mark.pattern or width == 1 or is_exporting()):
            painter.drawPolyline(pg.functions.arrayToQPolygonF(points[:, 0], points[:, 1]))
            return
        segments = np.hstack([points[:-1], points[1:]]) if mark.join == "curve" else points.reshape(-1, 4)
        draw_segments(
            painter, np.vstack([segments, *_barbs(segments, 8 * self.zoom)]) if mark.join == "arrows" else segments
        )


class VectorItem(_Shape):
    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.page(painter)
        mark, ends = self.mark, [QPointF(x, y) for x, y in (self.to_pixels(painter, self.xy) / self.zoom).tolist()]
        painter.scale(self.zoom, self.zoom)
        pen = QPen(theme().ink(mark.ink), mark.width, Qt.PenStyle.DotLine if mark.dashed else Qt.PenStyle.SolidLine)
        draw_arrow(painter, route(ends), pen, mark.heads)
        lettering, line = Lettering(mark.text, 13, bold=True), QLineF(*(ends[::-1] if mark.flipped else ends))
        if mark.text and view.intersects(QRectF(*ends).normalized().adjusted(-1, -1, 1, 1)):
            _write_within(painter, view, lettering, lettering.beside(line, mark.width + 3, mark.pill), mark)


class AnnotationItem(_Shape):
    def paint(self, painter: QPainter, *_: Any) -> None:
        view, mark = self.page(painter), self.mark
        point = QPointF(*(self.to_pixels(painter, self.xy)[0] / self.zoom + mark.offset))
        painter.scale(self.zoom, self.zoom)
        _write_within(painter, view, Lettering(mark.text, mark.size, mark.pill, view.width() - 20), point, mark)


def _write_within(painter: QPainter, view: QRectF, lettering: Lettering, point: QPointF, mark: Any) -> None:
    """Write a mark's text as near to a point as the view allows, on a plate that keeps it legible."""
    box = lettering.box(point, pill=mark.pill)
    box.moveLeft(max(min(box.left(), view.right() - box.width() - 2), view.left() + 2))
    box.moveTop(max(min(box.top(), view.bottom() - box.height() - 2), view.top() + 2))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme().ink("card", 0 if mark.pill else 0.75))
    painter.drawRoundedRect(box.adjusted(-2, 0, 2, 0), 4, 4)
    lettering.draw(painter, box.center(), theme().ink(mark.ink), pill=mark.pill)


class BandItem(_Shape):
    def paint(self, painter: QPainter, *_: Any) -> None:
        if len(self.xy):
            points = self.to_pixels(painter, self.xy)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().ink(self.mark.ink, SPREAD))
            painter.drawPolygon(pg.functions.arrayToQPolygonF(points[:, 0], points[:, 1]))


def _barbs(segments: Array, longest: float) -> list[Array]:
    back = segments[:, :2] - segments[:, 2:]
    length = np.hypot(*back.T)[:, None]
    back = back / np.maximum(length, 1e-9) * np.minimum(length / 2, longest)
    return [
        np.hstack([segments[:, 2:], segments[:, 2:] + back + side * back[:, ::-1] * (1, -1)]) for side in (0.45, -0.45)
    ]


def draw_segments(painter: QPainter, segments: Array) -> None:
    """Draw rows of x1, y1, x2, y2 as lines, in one call."""
    lines = pg.Qt.internals.PrimitiveArray(pg.QtCore.QLineF, 4)
    lines.resize(len(segments))
    if len(segments):
        lines.ndarray()[:] = segments
        painter.drawLines(*lines.drawargs())


class BarsItem(pg.BarGraphItem):
    def __init__(self) -> None:
        super().__init__(x=[0], height=[0], width=1)

    def set_mark(self, mark: Bars, xy: Array) -> None:
        self.setVisible(len(xy) > 0)
        if len(xy):
            # Gaps of less than a pixel would show as false stripes, so many bars touch.
            width = mark.width if len(xy) <= 60 else np.ptp(xy[:, 0]) / (len(xy) - 1)
            self.setOpts(x=xy[:, 0], height=xy[:, 1], width=width, brush=theme().ink(mark.ink, 0.8), pen=pg.mkPen(None))


ITEMS: dict[type, Any] = {
    Field: FieldItem,
    Points: PointsItem,
    Path: PathItem,
    Vector: VectorItem,
    Annotation: AnnotationItem,
    Shade: BandItem,
    Band: BandItem,
    Bars: BarsItem,
}
