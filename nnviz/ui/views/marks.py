"""Paints a plot's marks, within its axes."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Band, Bars, Field, Mark, Path, Points, Shade, Vector
from nnviz.ui.kit.theme import font, legible_on, metrics, packed, picture, theme
from nnviz.ui.views.base import is_exporting
from nnviz.ui.views.batches import draw_boxes, draw_segments, polygon
from nnviz.ui.views.legend import FAINT, SPREAD, patterned
from nnviz.ui.views.points import diameters, draw_points
from nnviz.ui.views.shapes import Lettering, draw_arrow, route

Span = tuple[float, float]
PlacedMark = tuple[Mark, Array]  # with its points on the axes: a field has its two corners
_FEW = 12  # more labels than this get one try at a place
_FIELD_STRENGTH = 0.55  # paler than the points that lie on it


def same(one: Mark, other: Mark) -> bool:
    """Return whether two marks look alike."""

    def equal(a: Any, b: Any) -> bool:
        return (
            a is b
            or callable(a)
            or (np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b)
        )

    return type(one) is type(other) and all(equal(getattr(one, f.name), getattr(other, f.name)) for f in fields(other))


def _holds_labels(mark: Points) -> bool:
    """Return whether the points are large enough to have their labels, which are short, within them."""
    short = all(len(label) <= 2 for label in mark.labels)
    return mark.style == "solid" and short and diameters(mark).min(initial=99) >= 18


def _depth(marks: Sequence[Mark], place: int) -> float:
    """Return a mark's depth: its order, except that a crowd of hollow points goes under fewer points."""
    mark = marks[place]
    if isinstance(mark, Annotation):
        return len(marks) + place
    if isinstance(mark, Points) and mark.style == "hollow" and not mark.part:
        first, points = next((k, each) for k, each in enumerate(marks) if isinstance(each, Points))
        if len(points.xy) < len(mark.xy):
            return first - 0.5
    return place


def _barbs(segments: Array, longest: float) -> list[Array]:
    back = segments[:, :2] - segments[:, 2:]
    length = np.hypot(*back.T)[:, None]
    back = back / np.maximum(length, 1e-9) * np.minimum(length / 2, longest)
    return [
        np.hstack([segments[:, 2:], segments[:, 2:] + back + side * back[:, ::-1] * (1, -1)]) for side in (0.45, -0.45)
    ]


class MarkPainter:
    """Paints marks in a view of this size, whose edges are the ends of the spans. `zoom` enlarges pens and text."""

    def __init__(self, painter: QPainter, size: QSizeF, spans: tuple[Span, Span], zoom: float) -> None:
        (left, right), (bottom, top) = spans
        self.painter, self.size, self.zoom = painter, size, zoom
        self.page = QRectF(QPointF(), size / zoom)  # the view, for what is painted zoomed
        self._corner = np.array([left, top])
        self._scale = np.array([size.width() / (right - left), size.height() / (bottom - top)])

    def _pixels(self, xy: Array) -> Array:
        return ((xy - self._corner) * self._scale).clip(-2e4, 2e4)

    def paint(self, placed: Sequence[PlacedMark]) -> None:
        marks = [mark for mark, _ in placed]
        for k in sorted(range(len(marks)), key=lambda k: _depth(marks, k)):
            if len(placed[k][1]):
                self.painter.save()
                try:
                    self._mark(*placed[k])
                finally:
                    self.painter.restore()
        if labelled := [(mark, xy) for mark, xy in placed if isinstance(mark, Points) and mark.labels and len(xy)]:
            self.painter.scale(self.zoom, self.zoom)
            for mark, xy in labelled:
                if _holds_labels(mark):
                    self._labels_within(mark, self._pixels(xy) / self.zoom)
            notes = [self._room_of(mark, xy) for mark, xy in placed if isinstance(mark, Annotation)]
            self._labels_beside([each for each in labelled if not _holds_labels(each[0])], notes)

    def _mark(self, mark: Mark, xy: Array) -> None:
        painter, points = self.painter, self._pixels(xy)
        match mark:
            case Field():
                self._field(mark, points)
            case Points():
                draw_points(painter, mark, points, self.zoom, (self.size.width(), self.size.height()))
            case Path():
                self._path(mark, points)
            case Vector():
                self._vector(mark, points / self.zoom)
            case Annotation():
                painter.scale(self.zoom, self.zoom)
                lettering = Lettering(mark.text, mark.size, mark.pill, self.page.width() - 20)
                self._write_within(lettering, QPointF(*(points[0] / self.zoom + mark.offset)), mark)
            case Band() | Shade():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme().ink(mark.ink, SPREAD))
                painter.drawPolygon(polygon(points))
            case Bars():
                self._bars(mark, xy)

    def _field(self, mark: Field, corners: Array) -> None:
        colours = theme()
        if mark.classes is None:
            pixels = colours.coloured(mark.values, mark.scale, _FIELD_STRENGTH)
        else:
            share = np.clip(mark.values / (mark.scale.high or 1), 0, 1)[..., None] * 0.4 + 0.1
            pixels = packed(
                colours.classes[mark.classes % len(colours.classes)] * share + colours.rgb("neutral") * (1 - share)
            )
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])).normalized(), picture(pixels[::-1]))

    def _path(self, mark: Path, points: Array) -> None:
        """Draw a wide line as separate segments, since Qt strokes a long, wide, antialiased path many times slower."""
        painter = self.painter
        if len(points) < 2:
            return
        if mark.join == "curve":
            # Neighbours within a pixel and a half add nothing.
            keep = np.r_[True, (np.diff(np.round(points / 1.5), axis=0) != 0).any(1)]
            points = points[keep | (np.arange(len(points)) == len(points) - 1)]
        strokes, most = (np.diff(points, axis=0), 3000) if mark.join == "curve" else (points[1::2] - points[::2], 12000)
        allowance = 3 if mark.style == "bold" else 1  # a bold line is what the plot is about
        tangled = len(points) > 600 * allowance or np.abs(strokes).sum() > most * allowance * self.zoom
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
            painter.drawPolyline(polygon(points))
            return
        segments = np.hstack([points[:-1], points[1:]]) if mark.join == "curve" else points.reshape(-1, 4)
        draw_segments(
            painter, np.vstack([segments, *_barbs(segments, 8 * self.zoom)]) if mark.join == "arrows" else segments
        )

    def _vector(self, mark: Vector, points: Array) -> None:
        ends = [QPointF(x, y) for x, y in points.tolist()]
        self.painter.scale(self.zoom, self.zoom)
        pen = QPen(theme().ink(mark.ink), mark.width, Qt.PenStyle.DotLine if mark.dashed else Qt.PenStyle.SolidLine)
        draw_arrow(self.painter, route(ends), pen, mark.heads)
        if mark.text and self.page.intersects(QRectF(*ends).normalized().adjusted(-1, -1, 1, 1)):
            lettering, line = Lettering(mark.text, 13, bold=True), QLineF(*(ends[::-1] if mark.flipped else ends))
            self._write_within(lettering, lettering.beside(line, mark.width + 3, mark.pill), mark)

    def _bars(self, mark: Bars, xy: Array) -> None:
        # Gaps of less than a pixel would show as false stripes, so many bars touch.
        width = mark.width if len(xy) <= 60 else np.ptp(xy[:, 0]) / (len(xy) - 1)
        feet, heads = self._pixels(xy * (1, 0) - (width / 2, 0)), self._pixels(xy + np.array([width / 2, 0]))
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(theme().ink(mark.ink, 0.8))
        draw_boxes(self.painter, np.hstack([np.minimum(feet, heads), np.abs(heads - feet)]))

    def _write_within(self, lettering: Lettering, point: QPointF, mark: Vector | Annotation) -> None:
        """Write a mark's text as near to a point as the view allows, on a plate that keeps it legible."""
        painter, view, box = self.painter, self.page, lettering.box(point, pill=mark.pill)
        box.moveLeft(max(min(box.left(), view.right() - box.width() - 2), view.left() + 2))
        box.moveTop(max(min(box.top(), view.bottom() - box.height() - 2), view.top() + 2))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().ink("card", 0 if mark.pill else 0.75))
        painter.drawRoundedRect(box.adjusted(-2, 0, 2, 0), 4, 4)
        lettering.draw(painter, box.center(), theme().ink(mark.ink), pill=mark.pill)

    def _room_of(self, note: Annotation, xy: Array) -> QRectF:
        """Return the room that an annotation keeps clear of labels. One with mathematics keeps none."""
        if not isinstance(note.text, str):
            return QRectF()
        box = QRectF(0, 0, metrics(note.size, True).horizontalAdvance(note.text) + 14, note.size + 8)
        box.moveCenter(QPointF(*(self._pixels(xy)[0] / self.zoom + note.offset)))
        return box

    def _labels_within(self, mark: Points, places: Array) -> None:
        covered = np.triu(np.abs(places[:, None] - places).max(-1) < 13, 1).any(1)  # by a later point
        for k in np.flatnonzero(~covered[: len(mark.labels)]).tolist():
            fill = theme().ink(mark.ink if mark.classes is None else int(mark.classes[k]))
            Lettering(mark.labels[k], 12, bold=True).draw(self.painter, QPointF(*places[k]), legible_on(fill.rgb()))

    def _labels_beside(self, labelled: list[tuple[Points, Array]], taken: list[QRectF]) -> None:
        """Write each label on the side where it covers fewest labelled points, unless that place is taken."""
        found = [
            (text, *at, size / 2 + 2, metrics(11).horizontalAdvance(text))
            for mark, xy in labelled
            for text, at, size in zip(
                mark.labels[:150], (self._pixels(xy[:150]) / self.zoom).tolist(), diameters(mark).tolist(), strict=False
            )
            if text
        ]
        if not found:
            return
        texts, *columns = zip(*found, strict=True)
        painter, view, (x, y, gap, width) = self.painter, self.page, np.array(columns)[..., None]
        # Their centres: to the right, to the left, above and below.
        across, down = x + (gap + width / 2) * (1, -1, 0, 0), y + (gap + 6) * (0, 0, -1, 1)
        under = (abs(across[..., None] - x.T) < width[..., None] / 2 + 1) & (abs(down[..., None] - y.T) < 8)
        cut = abs(across - view.center().x()) + width / 2 > view.width() / 2
        cut |= abs(down - view.center().y()) + 5 > view.height() / 2
        sides = (under.sum(-1) + len(texts) * cut).argsort(1, kind="stable")[:, : 4 if len(texts) <= _FEW else 1]
        tried = np.arange(len(texts))[:, None], sides
        painter.setFont(font(11))
        painter.setPen(theme().ink("text"))
        places = np.dstack([across[tried] - width / 2, down[tried] - 7, cut[tried]]).tolist()
        for text, wide, choices in zip(texts, width[:, 0].tolist(), places, strict=True):
            for left, top, clipped in choices:
                box = QRectF(left, top, wide, 13)
                if not clipped and not any(map(box.intersects, taken)):
                    taken.append(box)
                    painter.fillRect(box.adjusted(0, 1, 0, 0), theme().ink("card", 0.8))
                    painter.drawText(box, Qt.TextFlag.TextDontClip, text)
                    break
