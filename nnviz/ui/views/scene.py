"""Paints the items of a scene in the scene's own coordinates, and finds the one under the pointer."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QTransform

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Ink, RichText, Scale
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Inset, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.ui.kit.theme import legible_on, picture, theme
from nnviz.ui.views.base import LEFT, Hit, eased
from nnviz.ui.views.cells import cell_at
from nnviz.ui.views.legend import Key, class_shape
from nnviz.ui.views.shapes import Lettering, draw_arrow, plain_text, route

_FAINT = 0.35
_MOST_ROUNDED = 150  # cells that are drawn one by one
_SMALLEST_TYPE = 8  # pixels
_NO_PEN, _NO_BRUSH = QPen(Qt.PenStyle.NoPen), QBrush()  # quicker to pass to Qt than their styles


def legend_keys(scene: Scene) -> list[Key]:
    """Return the scene's own legend, or else its one scale, or else a scale with no numbers."""
    if scene.legend is not None:
        return [
            Key(name, scale=shown) if isinstance(shown, Scale) else Key(name, shown)
            for name, shown in scene.legend.items()
        ]
    scales = {item.scale for item in scene.items if isinstance(item, Grid | Disc) and item.quantity}
    if len(scales) > 1:
        low = -1 if any(scale.low < scale.middle for scale in scales) else 0
        return [Key("", scale=Scale(low, 0, 1), words=(tr("low"), tr("high")))]
    return [Key("", scale=scale) for scale in scales]


def _mixed(start: Any, end: Any, share: float) -> Any:
    return np.add(start, share * np.subtract(end, start, dtype=float))


def _on_its_way(item: Item, former: Item | None, share: float) -> Item:
    """Return the item when it has come this share of the way from its origin, or from its former self."""
    origin = item.origin
    if isinstance(item, Arrow):
        starts = former.points if isinstance(former, Arrow) else item.points
        if origin is not None:
            starts = [origin.centre if isinstance(origin, Rect) else origin] * len(item.points)
        return replace(item, points=_mixed(starts, item.points, share)) if len(starts) == len(item.points) else item
    if isinstance(item, Label):
        start = origin or (former.point if isinstance(former, Label) else item.point)
        return replace(item, point=_mixed(start.centre if isinstance(start, Rect) else start, item.point, share))
    assert isinstance(item, Grid | Disc | Plate | Gauge | Inset)
    start = origin or getattr(former, "rect", item.rect)
    if not isinstance(start, Rect):
        start = Rect.around(start, item.rect.width, item.rect.height)
    return replace(item, rect=Rect(*_mixed(start, item.rect, share).tolist()))


def _route(arrow: Arrow) -> QPainterPath:
    return route([QPointF(x, y) for x, y in arrow.points], arrow.bend)


def _short(value: float, decimals: int = 2) -> str:
    """Return a number as briefly as a picture needs. The tooltip has the rest."""
    if value.is_integer() or abs(value) >= 1e5:
        return numbers.show(value, decimals)
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def _lettering(label: Label, decimals: int) -> Lettering:
    text = label.text
    if label.values is not None:
        value = float(label.values.item())
        number = numbers.show(value, decimals) if label.decimals is None else _short(value, label.decimals)
        text = [*(text if isinstance(text, list) else [text]), number]
    return Lettering(text, label.size, label.bold or label.pill or label.focus, label.width)


class ScenePainter:
    """Paints a scene at one moment of its animation. `zoom` is the pixels in one of its units."""

    def __init__(self, painter: QPainter, zoom: float, decimals: int, progress: float) -> None:
        self.painter, self.zoom, self.decimals, self.progress = painter, zoom, decimals, progress
        self.colours, self.share = theme(), eased(progress)

    def paint(self, scene: Scene, before: Scene | None) -> None:
        formers = {item.key: item for item in before.items if item.key is not None} if before else {}
        items = scene.items
        if self.share < 1:  # what travels passes over what stays
            items = sorted(items, key=lambda item: item.origin is not None and not isinstance(item, Plate))
        for item in items:
            former, values = formers.get(item.key), item.values
            if self.share < 1 and (former or item.origin is not None):
                item = _on_its_way(item, former, self.share)
            self.painter.setOpacity(_FAINT if item.faint else 1)
            self._item(item, values, self._fill(item, former))
            if scene.faulty and isinstance(item, Grid | Disc | Gauge) and item.picked in scene.faulty:
                self._box(item.rect.grown(3), None, QPen(self.colours.ink("alarm"), 2.4, Qt.PenStyle.DotLine))
        self.painter.setOpacity(1)

    def _fill(self, item: Item, former: Item | None) -> Any:
        """Return the values that colour or fill an item now. Its numbers are always the true ones."""
        values, start = item.values, former.values if former else None
        if isinstance(item, Gauge) and item.start is not None:
            start = np.asarray(item.start)
        if values is None or start is None or self.share >= 1 or start.shape != values.shape:
            return values
        return _mixed(start, values, self.share)

    def _item(self, item: Item, values: Any, fill: Any) -> None:
        match item:
            case Grid():
                self._cells(item, values, fill)
            case Disc():
                self._disc(item, values, fill)
            case Plate():
                self._plate(item)
            case Arrow():
                self._arrow(item, values)
            case Gauge():
                self._gauge(item, values, fill)
            case Label():
                lettering = _lettering(item, self.decimals)
                lettering.draw(self.painter, QPointF(*item.point), self._ink(item, item.ink), item.align, item.pill)

    def _ink(self, item: Item, ink: Ink) -> QColor:
        return self.colours.ink("error" if item.focus else ink)

    def _box(self, rect: Rect, fill: QColor | None, pen: QPen | None = None, radius: float = 6) -> None:
        self.painter.setPen(_NO_PEN if pen is None else pen)
        self.painter.setBrush(_NO_BRUSH if fill is None else fill)
        radius = min(radius, rect.width / 2, rect.height / 2)
        self.painter.drawRoundedRect(QRectF(*rect), radius, radius)

    def _dashes(self) -> QPen:
        return QPen(self.colours.ink("muted", 0.55), 1, Qt.PenStyle.DashLine)

    def _ring(self, rect: Rect, radius: float = 6, width: float = 2.2) -> None:
        self._box(rect, None, QPen(self.colours.ink("error"), width), radius)

    def _write_in(self, rect: Rect, text: RichText, colour: QColor, largest: int = 16) -> None:
        """Write in the middle of a cell, as large as fits, unless that is too small to read."""
        lettering = Lettering(text, 12, bold=True)
        size = int(min(0.46 * rect.height, largest, 12 * 0.86 * rect.width / max(lettering.width, 1)))
        if size * self.zoom >= _SMALLEST_TYPE and size >= 7:
            Lettering(text, size, bold=True).draw(self.painter, QPointF(*rect.centre), colour)

    def _cells(self, item: Grid, values: Array | None, fill: Array) -> None:
        rect, grid = item.rect, item.grid
        side = min(rect.height / max(grid[0], 1), rect.width / max(grid[1], 1))
        if values is None or not values.size:
            self._box(rect, None, self._dashes(), 4)
        else:
            pixels = self.colours.coloured(np.ravel(fill), item.scale)
            if item.smooth or values.size > _MOST_ROUNDED or side * self.zoom < 9 or (side < 9 and values.size > 30):
                self._picture(item, pixels)
            else:
                self._separate_cells(item, values.ravel().tolist(), pixels.tolist(), side)
        for cell in item.marked:
            self._ring(rect.cell(grid, *divmod(cell, grid[1])), min(side / 6, 5), min(max(side / 8, 1.2), 2.2))
        if item.focus:
            self._ring(rect.grown(2.5))

    def _picture(self, item: Grid, pixels: Array) -> None:
        if item.blank is not None:
            pixels = np.where(item.blank.ravel(), self.colours.ink("card").rgb(), pixels)
        whole = np.full(item.grid, self.colours.ink("card").rgb(), np.uint32)
        whole.flat[: len(pixels)] = pixels
        is_fine = item.rect.width * self.zoom < item.grid[1]
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, item.smooth or is_fine)
        self.painter.drawImage(QRectF(*item.rect), picture(whole))
        self._box(item.rect, None, QPen(self.colours.ink("border"), 1), 1)

    def _separate_cells(self, item: Grid, values: list[float], pixels: list[int], side: float) -> None:
        painter, (rows, columns), gap = self.painter, item.grid, min(side / 22, 1.5)
        x, y, width, height = item.rect.cell(item.grid, 0, 0).grown(-gap)
        across, down = item.rect.width / columns, item.rect.height / rows
        radius = min(side / 7, 5, width / 2, height / 2)
        corners = [(x + k % columns * across, y + k // columns * down) for k in range(len(values))]
        blank = [False] * len(values) if item.blank is None else item.blank.ravel().tolist()
        painter.setPen(_NO_PEN)
        for corner, pixel, is_blank in zip(corners, pixels, blank, strict=False):
            if not is_blank:
                painter.setBrush(QColor(pixel))
                painter.drawRoundedRect(QRectF(*corner, width, height), radius, radius)
        if not (item.names or item.numbers or any(blank)):
            return
        for number, (value, pixel) in enumerate(zip(values, pixels, strict=True)):
            cell = Rect(*corners[number], width, height)
            if blank[number]:
                self._box(cell, None, self._dashes(), radius)
                continue
            if item.names and min(cell.width / 44, cell.height / 30) >= 1:
                name = Lettering(item.names[number], 11, room=cell.width - 4)
                name.draw(self.painter, QPointF(*cell.top(-0.27 * cell.height)), legible_on(pixel))
                cell = cell.cell((3, 1), 1, 0, rows=2)
            if item.numbers and cell.height >= 15:
                text = _short(float(value))
                self._write_in(cell, text, legible_on(pixel), int(min(max(cell.width / 3.1, 11), 16)))

    def _disc(self, item: Disc, value: Array | None, fill: Array) -> None:
        rect, colours = item.rect, self.colours
        colour = colours.ink("card" if item.ink is None else item.ink)
        if value is not None and item.ink is None and not item.dial:
            colour = QColor(int(colours.coloured(np.ravel(fill), item.scale)[0]))
        pen = QPen(colours.ink("error"), 2.6) if item.focus else QPen(colours.ink("muted", 0.7), 1)
        if item.shaped and isinstance(item.ink, int):
            self.painter.setPen(pen)
            self.painter.setBrush(colour)
            self.painter.drawPath(QTransform(rect.width, 0, 0, rect.height, *rect.centre).map(class_shape(item.ink)))
        else:
            self._box(rect, colour, pen, rect.height / (6 if item.square else 2))
        if item.dial and value is not None:
            self.painter.setPen(_NO_PEN)
            self.painter.setBrush(self._ink(item, "positive"))
            self.painter.drawPie(QRectF(*rect.grown(-2.5)), 90 * 16, round(-360 * 16 * np.clip(fill, 0, 1).item()))
        elif item.text:
            self._write_in(rect, item.text, legible_on(colour.rgb()), 24)
        elif value is not None:
            self._write_in(rect, _short(float(value.item())), legible_on(colour.rgb()), 20)

    def _plate(self, item: Plate) -> None:
        colours, fill = self.colours, None
        pen = QPen(colours.ink("border"), 1.2)
        if item.focus or item.ink is not None:
            pen = QPen(self._ink(item, "muted" if item.ink is None else item.ink), 2)
        if item.dashed:
            pen = QPen(pen.color(), 1.5, Qt.PenStyle.DashLine) if pen.widthF() == 2 else self._dashes()
        if item.filled:
            fill = colours.ink("page", 0.7) if item.ink is None else colours.ink(item.ink, 0.12)
        self._box(item.rect, fill, pen, min(8, item.rect.height / 5))
        title = Lettering(item.title, 12, item.focus, item.rect.width - 16)
        title.draw(self.painter, QPointF(item.rect.x + 8, item.rect.y + 12), self._ink(item, "muted"), LEFT)

    def _arrow(self, item: Arrow, value: Array | None) -> None:
        ink = item.ink
        if value is not None and value.item():
            ink = "positive" if value.item() > 0 else "negative"
        path, colour = _route(item), self._ink(item, ink)
        pen = QPen(colour, item.width, Qt.PenStyle.DotLine if item.dashed else Qt.PenStyle.SolidLine)
        draw_arrow(self.painter, path, pen, item.heads, item.strands)
        if item.text:
            lettering = Lettering(item.text, 12, item.focus)
            way = QLineF(path.pointAtPercent(0.49), path.pointAtPercent(0.51))
            if item.bend < 0 or (not item.bend and way.dx() < 0):  # outside a curve, and above a line
                way = QLineF(way.p2(), way.p1())
            lettering.draw(self.painter, lettering.beside(way, item.width / 2 + 4), colour)
        if item.flow and self.progress < 1:
            radius = 3 + item.width / 2
            self.painter.setPen(QPen(self.colours.ink("card"), 1.2))
            self.painter.setBrush(colour)
            self.painter.drawEllipse(path.pointAtPercent(self.progress * 2 % 1), radius, radius)

    def _gauge(self, item: Gauge, value: Array | None, fill: Array) -> None:
        rect, (low, high) = item.rect, item.span
        upright = rect.height > rect.width

        def between(*ends: float) -> Rect:
            first, last = sorted(min(max((end - low) / (high - low or 1), 0), 1) for end in ends)
            if upright:
                return Rect(rect.x, rect.y + (1 - last) * rect.height, rect.width, (last - first) * rect.height)
            return Rect(rect.x + first * rect.width, rect.y, (last - first) * rect.width, rect.height)

        self._box(rect, self.colours.ink("neutral"), radius=3)
        if value is not None:
            ink: Ink = "positive" if fill.item() >= 0 else "negative"
            self._box(between(0, fill.item()), self._ink(item, ink if item.ink is None else item.ink), radius=3)
            if item.number:
                number = Lettering(_short(float(value.item())), 13, item.focus)
                point, align = (rect.top(9), 0.5) if upright else (rect.right(5), LEFT)
                number.draw(self.painter, QPointF(*point), self._ink(item, "text"), align)
        if item.mark is not None:
            mark = between(item.mark, item.mark)
            ends = (mark.left(4), mark.right(4)) if upright else (mark.top(4), mark.bottom(4))
            self.painter.setPen(QPen(self.colours.ink("text"), 2))
            self.painter.drawLine(QPointF(*ends[0]), QPointF(*ends[1]))
            point, align = (mark.right(8), LEFT) if upright else (mark.top(14), 0.5)
            Lettering(item.mark_text, 13).draw(self.painter, QPointF(*point), self.colours.ink("text"), align)


def _covers(item: Item, point: QPointF, decimals: int) -> bool:
    if isinstance(item, Arrow):
        return QPainterPathStroker(QPen(QColor(), item.width + 6)).createStroke(_route(item)).contains(point)
    if isinstance(item, Label):
        return _lettering(item, decimals).box(QPointF(*item.point), item.align, item.pill).contains(point)
    if isinstance(item, Gauge):
        return QRectF(*item.rect.grown(3)).contains(point)
    return isinstance(item, Grid | Disc | Plate) and QRectF(*item.rect).contains(point)


def _hit(item: Item, point: QPointF, decimals: int) -> Hit | None:
    number, heading, edit, values = 0, item.tip, item.press, item.values
    if isinstance(item, Grid) and values is not None:
        row, column = cell_at(QRectF(*item.rect), item.grid, point) or (0, 0)
        number = row * item.grid[1] + column
        if number >= values.size or (item.blank is not None and item.blank.flat[number]):
            return None
        heading = " · ".join(filter(None, [item.tip, item.names[number] if item.names else ""]))
        edit = item.on_press(number) if item.on_press else edit
    if item.quantity:
        hit = Hit.of(item.quantity, item.place(number), decimals, heading)
        pick = item.picks(number) if isinstance(item, Grid) and item.picks else item.pick or hit.pick
        return replace(hit, pick=pick, edit=edit)
    if isinstance(item, Label) and item.width is not None:  # it may have been cut short
        heading = heading or plain_text(item.text)
    return Hit(escape(heading), item.pick, edit) if heading or item.pick or edit else None


def hit_in(scene: Scene, point: QPointF, decimals: int) -> Hit | None:
    """Return the answer of the topmost item at this point that has one."""
    hits = (_hit(item, point, decimals) for item in reversed(scene.items) if _covers(item, point, decimals))
    return next(filter(None, hits), None)
