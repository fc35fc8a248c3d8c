"""Paints a laid-out network, and notes what lies where for the pointer."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Quantity, Scale
from nnviz.core.markup import Node, row
from nnviz.ui.theme import legible_on, metrics, packed, picture, theme
from nnviz.ui.typeset import Box, typeset
from nnviz.ui.views.base import LEFT, RIGHT, Hit, short_number, write
from nnviz.ui.views.canvas.layout import HEADING, NOTE_ROW, Edges, Placed, text_size
from nnviz.ui.views.cells import draw_values
from nnviz.ui.views.marks import draw_segments

_SPOTS = np.array([0.68, 0.32, 0.78, 0.22, 0.6, 0.4, 0.87, 0.13])  # signals rest half-way
_LEVELS = 6  # of thickness, so that edges can be drawn in batches


def _relative(values: Array, least: float = 0.0) -> Array:
    return np.abs(values) / (max(float(np.abs(values).max(initial=0)), least) or 1)


def signals(edges: Edges) -> Array:
    links = edges.links
    if links.signal is None:
        return np.ones(len(edges.ends))
    return np.broadcast_to(links.signal, links.weights.values.shape)[edges.ends[:, 0], edges.ends[:, 1]]


def _stroke(painter: QPainter, edges: Edges, chosen: Array, pen: QPen) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if not edges.curved:
        draw_segments(painter, edges.curves[chosen][:, ::3].reshape(-1, 4))
        return
    for start, first, second, end in edges.curves[chosen].tolist():
        path = QPainterPath(QPointF(*start))
        path.cubicTo(*first, *second, *end)
        painter.drawPath(path)


class Painting:
    def __init__(self, painter: QPainter, placed: dict[str, Placed], view: QRectF, decimals: int, racing: bool) -> None:
        self.painter, self.placed, self.view, self.decimals, self.racing = painter, placed, view, decimals, racing
        self.colours = theme()
        self.size = text_size(view)
        self.labels: list[tuple[QRectF, Quantity, tuple[int, ...]]] = []
        self._taken: list[QRectF] = []
        self.buttons: list[tuple[QRectF, Hit]] = []

    def _stated(self, quantity: Quantity, at: tuple[int, ...], size: int, decimals: int | None = None) -> Box:
        value = numbers.show(float(quantity.values[at]), decimals or self.decimals)
        return typeset(row(quantity.symbol(*at).node, Node("mn", f" = {value}"), tint=quantity.tint), size)

    def _label(self, box: Box, x: float, y: float, quantity: Quantity, at: tuple[int, ...], ink: str = "muted") -> None:
        box.draw(self.painter, x, y + box.texts[0][3] * 0.3, self.colours.ink(ink))
        self.labels.append((QRectF(x, y - NOTE_ROW / 2, box.width, NOTE_ROW), quantity, at))
        self._taken.append(self.labels[-1][0])

    def _plate(self, area: QRectF, border: QColor | None = None, alpha: float = 0.88) -> None:
        self.painter.setPen(QPen(border, 1) if border is not None else QPen(Qt.PenStyle.NoPen))
        self.painter.setBrush(self.colours.ink("card", alpha))
        self.painter.drawRoundedRect(area, 5, 5)

    def _involved(self, edges: Edges) -> Array:
        """The links that the formula is about."""
        links, ends = edges.links, edges.ends
        source, target = self.placed[links.source].group, self.placed[links.target].group
        chosen = (ends == links.focus).all(1) if links.focus else np.zeros(len(ends), bool)
        if links.symmetric and source is target and source.focus is not None:
            return chosen | (ends == source.focus).any(1)
        backward = links.flow in ("error", "backward")
        unit = source.focus if backward else target.focus
        return chosen | (ends[:, int(not backward)] == unit) if links.flow and links.flow != "update" else chosen

    def edges(self, edges: Edges) -> None:
        links, ends = edges.links, edges.ends
        if edges.banded:
            self._band(edges)
        weights = links.weights.values[ends[:, 0], ends[:, 1]]
        level = np.ceil(
            np.sqrt(_relative(weights, 1.0 if len(ends) <= 60 and not edges.banded else 0.0)) * _LEVELS
        ).astype(int)
        frozen = links.frozen[ends[:, 0], ends[:, 1]] if links.frozen is not None else np.zeros(len(ends), bool)
        lit = self._involved(edges) & (not self.racing)
        plain = self.placed[links.source].grid is None and self.placed[links.target].grid is None
        thickest = (4.5 if len(ends) <= 24 and plain else 2.6 if len(ends) <= 100 else 1.6) * self.size / 12
        style = np.column_stack([lit, level, np.sign(weights), frozen]).astype(int)
        codes = style @ (1000, 10, 2, 1)
        for code in np.unique(codes):
            chosen = np.flatnonzero(codes == code)
            bright, strength, sign, held = style[chosen[0]].tolist()
            share = strength / _LEVELS
            ink = ("muted", "positive", "negative")[sign]
            alpha = 1.0 if bright else 0.2 + 0.35 * share
            width = max(thickest * share**2, 1.5 if bright else 1.0)
            if width < 1.5 or (self.racing and not edges.curved):  # a hairline costs a tenth as much
                width, alpha = 0, min(alpha * width, 1)
            pen = QPen(self.colours.ink(ink, alpha), width, Qt.PenStyle.DotLine if held else Qt.PenStyle.SolidLine)
            _stroke(self.painter, edges, chosen, pen)

    def _band(self, edges: Edges) -> None:
        left, right = sorted(
            (self.placed[edges.links.source].bounds, self.placed[edges.links.target].bounds), key=QRectF.left
        )
        left, right = (side.intersected(self.view.adjusted(-2000, 0, 2000, 0)) for side in (left, right))
        self.painter.save()
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self.colours.ink("page"))
        self.painter.drawConvexPolygon(
            QPolygonF([left.topRight(), right.topLeft(), right.bottomLeft(), left.bottomRight()])
        )
        self.painter.restore()

    def weights(self, edges: Edges) -> None:
        """Their values: as a picture where they are many, else written on each that has room."""
        links, painter = edges.links, self.painter
        values = links.weights.values
        if edges.matrix:
            sampled = values[:: max(len(values) // 64, 1), :: max(values.shape[1] // 64, 1)]
            self._plate(edges.matrix.adjusted(-3, -3, 3, 16), self.colours.ink("border"), 1)
            draw_values(painter, edges.matrix, values, Scale.signed(sampled))
            caption = QRectF(edges.matrix.center().x() - 45, edges.matrix.bottom() + 1, 90, 14)
            write(painter, caption, " × ".join(map(str, values.shape)))
        if not len(edges.ends) or self.racing:
            return
        involved = self._involved(edges)
        focused = (edges.ends == links.focus).all(1) if links.focus else np.zeros(len(involved), bool)
        roomy = self.placed[links.source].roomy and self.placed[links.target].roomy
        order = np.argsort(-(2 * focused + involved), kind="stable")
        order = order[
            : len(order)
            if roomy and len(order) <= 16
            else min(involved.sum(), 6 if not edges.banded else focused.sum())
        ]
        spots = edges.at(_SPOTS)
        for k in order.tolist():
            # Where it lies furthest from any other edge, so that it is plain whose it is.
            gaps = np.linalg.norm(np.delete(spots, k, 0) - spots[k], axis=-1).min(0, initial=2 * self.size)
            self._weight_label(
                edges, k, spots[k][np.argsort(-gaps, kind="stable")], bool(focused[k]), bool(involved[k])
            )

    def _weight_label(self, edges: Edges, k: int, spots: Array, focused: bool, involved: bool) -> None:
        weights, at = edges.links.weights, tuple(edges.ends[k].tolist())
        value = float(weights.values[at])
        ink, pad = "positive" if value > 0 else "negative" if value < 0 else "muted", 4 if focused else 1
        text = numbers.show(value, self.decimals if involved else min(self.decimals, 3))
        box = self._stated(weights, at, self.size + 1) if focused else typeset(Node("mn", text), self.size - 1)
        size = box.width + 2 * pad, self.size + pad * 1.6
        areas = [QRectF(x - size[0] / 2, y - size[1] / 2, *size) for x, y in spots.tolist()]
        free = (area for area in areas if not any(map(area.intersects, self._taken)))
        if area := next(free, areas[0] if focused else None):
            self._plate(area, self.colours.ink(ink) if focused else None, 1 if focused else 0.85)
            self._label(box, area.left() + pad, area.center().y(), weights, at, "text" if focused else ink)

    def heading(self, placed: Placed) -> None:
        group, size = placed.group, self.size
        top = max(placed.slot.top() - HEADING, self.view.top())
        room = max(placed.slot.width() + 40, 60) - 44 * bool(group.more or group.fewer)
        title = group.title if metrics(size).horizontalAdvance(group.title) <= room else group.title.rpartition("· ")[2]
        width = min(metrics(size).horizontalAdvance(title), max(room, 24))
        box = QRectF(placed.slot.center().x() - width / 2, top, width, 20)
        self._plate(box.adjusted(-4, 0, 4, 0))
        write(self.painter, box, title, size)
        for button, x in ((group.fewer, box.left() - 23), (group.more, box.right() + 5)):
            if button:
                area = QRectF(x, top + 1, 18, 18)
                self.painter.setPen(QPen(self.colours.ink("muted", 0.6), 1))
                self.painter.setBrush(self.colours.ink("card"))
                self.painter.drawEllipse(area)
                write(self.painter, area.translated(0, -0.5), button.label, 13, "text")
                self.buttons.append((area, Hit(button.tip, edit=button.edit)))

    def units(self, placed: Placed) -> None:
        group, painter, colours = placed.group, self.painter, self.colours
        values = None if group.value is None else group.value.values
        blank = np.full(group.size, colours.ink("neutral" if placed.grid else "card").rgb(), np.uint32)
        fills = blank if values is None else colours.coloured(values, group.scale)
        if group.colours is not None:
            fills = packed(group.colours * 255)
        if placed.grid:
            placed.grid.fill(painter, fills)
            for unit in group.marked[:200]:
                placed.grid.ring(painter, unit, "text")
            if group.focus is not None and not self.racing:
                placed.grid.ring(painter, group.focus)
            return
        visible = placed.visible(self.view)
        sheet = None
        if group.pictures is not None and placed.side >= 14 and len(visible):
            tiles = colours.coloured(group.pictures[visible], group.picture_scale or group.scale, 0.85)
            sheet, (height, width) = picture(tiles.reshape(-1, tiles.shape[2])), tiles.shape[1:]
        radius = placed.side / 2 if group.layout == "ring" else min(placed.side / 6, 5)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for k, unit in enumerate(visible.tolist()):
            box = placed.box(unit)
            self._taken.append(box)
            if sheet is not None:
                painter.drawImage(
                    box.adjusted(0.7, 0.7, -0.7, -0.7), sheet, QRectF(0, k * height + 0.5, width, height - 1)
                )
            painter.setBrush(Qt.BrushStyle.NoBrush if sheet is not None else QColor(int(fills[unit])))
            ringed = "error" if unit == group.focus and not self.racing else "text" if unit in group.marked else ""
            painter.setPen(QPen(colours.ink(ringed), 2.4) if ringed else QPen(colours.ink("muted", 0.7), 1))
            painter.drawRoundedRect(box, radius, radius)
            if values is not None and placed.side >= 28 and placed.outside >= 0 and not self.racing:
                self._value(box, float(values[unit]), None if sheet is not None else legible_on(fills[unit]))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def _value(self, box: QRectF, value: float, ink: QColor | None) -> None:
        size = int(min(max(box.width() / 4.6, 9), 14))
        if text := short_number(value, self.decimals, box.width() - 3, size, bold=size > 10):
            if ink is None:
                width = metrics(size, size > 10).horizontalAdvance(text) + 4
                box = QRectF(box.center().x() - width / 2, box.bottom() - size - 5, width, size + 2)
                self._plate(box)
            write(self.painter, box, text, size, "text" if ink is None else ink, bold=size > 10)

    def captions(self, placed: Placed) -> None:
        """Names and notes: beside the outer columns, under the units of the others, or for the focus alone."""
        group = placed.group
        everyone = placed.in_column and (
            placed.outside or (placed.roomy and placed.slot.width() > 70 and not self.racing)
        )
        for unit in placed.visible(self.view).tolist() if everyone else ():
            self._beside(placed, unit) if placed.outside else self._beneath(placed, unit)
        told = everyone and (
            placed.roomy or placed.pitch >= (len(group.notes) + bool(group.names)) * (self.size + 4) > 0
        )
        told = told and (placed.roomy or placed.side >= 28)
        if group.focus is not None and not told and not self.racing:
            self._callout(placed, group.focus)

    def _beside(self, placed: Placed, unit: int) -> None:
        group, box = placed.group, placed.box(unit)
        size = int(min(self.size, placed.pitch - 1.5))
        shown = [*([group.value] if group.value and (placed.outside < 0 or placed.side < 28) else []), *group.notes]
        shown = [] if self.racing else shown  # they would change too fast to read
        named, step = unit < len(group.names), size + 4
        lines = max(int(placed.pitch / step), 1)
        inline = named and lines == 1  # no room for more than the name and the first number beside it
        shown = shown[: 1 if inline else lines - named]
        room = placed.label_room + (placed.slot.width() - box.width()) / 2 - 7
        y = box.center().y() - (0 if inline else (named + len(shown) - 1) * step / 2)
        area = QRectF(box.right() + 7 if placed.outside > 0 else box.left() - 7 - room, y - step / 2, room, step)
        if named:
            write(self.painter, area, group.names[unit], size, align=LEFT if placed.outside > 0 else RIGHT)
        if inline and shown:
            width = max(map(metrics(size).horizontalAdvance, group.names[:60])) + 6
            area.adjust(width * (placed.outside > 0), 0, -width * (placed.outside < 0), 0)
        for k, quantity in enumerate(shown, named and not inline):
            label = self._stated(quantity, (unit,), size + 1)
            if label.width > area.width():
                label = self._stated(quantity, (unit,), size, min(self.decimals, 3))
            if label.width <= area.width() + 4 or not inline:
                x = area.left() if placed.outside > 0 else area.right() - label.width
                self._label(label, x, y + k * step, quantity, (unit,), "muted" if quantity.parameter else "text")

    def _beneath(self, placed: Placed, unit: int) -> None:
        notes, box = list(placed.group.notes), placed.box(unit)
        while notes:
            for decimals in sorted({self.decimals, min(self.decimals, 3)}, reverse=True):
                labels = [self._stated(note, (unit,), self.size, decimals) for note in notes]
                width = sum(label.width + 8 for label in labels) - 8
                if width <= placed.slot.width():
                    x, y = box.center().x() - width / 2, box.bottom() + self.size / 2 + 4
                    for note, label in zip(notes, labels, strict=True):
                        self._label(label, x, y, note, (unit,))
                        x += label.width + 8
                    return
            notes.pop(0)

    def _callout(self, placed: Placed, unit: int) -> None:
        group = placed.group
        shown = [*([group.value] if group.value else []), *group.notes]
        labels = [self._stated(quantity, (unit,), self.size) for quantity in shown]
        box = placed.box(unit)
        if not labels or not self.view.intersects(box):
            return
        step = self.size + 5
        area = QRectF(0, 0, max(label.width for label in labels) + 12, len(labels) * step + 4)
        edge = placed.bounds if placed.grid else box
        area.moveCenter(box.center())
        area.moveLeft(
            edge.right() + 6
            if edge.right() + 6 + area.width() < self.view.right() and placed.outside <= 0
            else edge.left() - 6 - area.width()
        )
        area.moveTop(min(max(area.top(), self.view.top() + HEADING), self.view.bottom() - area.height()))
        self._plate(area, self.colours.ink("error"), 0.95)
        for k, (quantity, label) in enumerate(zip(shown, labels, strict=True)):
            self._label(label, area.left() + 6, area.top() + 2 + (k + 0.5) * step, quantity, (unit,), "text")
        self.labels.append((area, shown[0], (unit,)))


def draw_flow(painter: QPainter, edges: Edges, progress: float) -> None:
    """Signals run the length of their links and come to rest half-way; changed weights flash and fade."""
    flow = edges.links.flow
    if not flow or not len(edges.ends):
        return
    signal = signals(edges)
    strength = np.sqrt(_relative(signal))
    chosen = np.argsort(-strength)[:40]
    chosen = chosen[strength[chosen] > 0.02]
    if flow == "update":
        glow = 0.12 + 0.5 * np.sin(np.pi * min(progress, 1))
        for low, high, width in ((0.66, 1.1, 7), (0.33, 0.66, 4)):
            band = chosen[(strength[chosen] >= low) & (strength[chosen] < high)][:10]
            _stroke(painter, edges, band, QPen(theme().ink("error", glow * 0.6), width))
        return
    along = progress * 1.5 % 1
    spots = edges.at(along if flow == "forward" else 1 - along)[chosen, 0]
    if edges.matrix and progress >= 1:
        return
    painter.setPen(QPen(theme().ink("card"), 1))
    radii = (2 + 3.5 * strength[chosen]) * (1 if len(edges.ends) <= 24 and not edges.banded else 0.65)
    for (x, y), radius, value in zip(spots.tolist(), radii.tolist(), signal[chosen].tolist(), strict=True):
        painter.setBrush(theme().ink("error" if flow == "error" else "positive" if value > 0 else "negative"))
        painter.drawEllipse(QPointF(x, y), radius, radius)
