"""Paints a laid-out network, and notes what lies where for the pointer."""

from itertools import filterfalse

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from nnviz.core.arrays import Array
from nnviz.core.figures import Scale
from nnviz.core.markup import Node
from nnviz.ui.kit.theme import legible_on, metrics, packed, theme
from nnviz.ui.kit.typeset import typeset
from nnviz.ui.views.base import Hit, short_number, write
from nnviz.ui.views.batches import draw_segments
from nnviz.ui.views.canvas.captions import Captions, written
from nnviz.ui.views.canvas.layout import HEADING, PICTURE_SHARE, Edges, Placed
from nnviz.ui.views.cells import draw_tiles, draw_values
from nnviz.ui.views.legend import patterned

_SPOTS = np.array([0.68, 0.32, 0.78, 0.22, 0.6, 0.4, 0.87, 0.13, 0.5])  # signals rest half-way
_RESTS = np.array([0.5, 0.58, 0.42, 0.66, 0.34, 0.76, 0.24])  # the first that is not on a number
_TRACK = np.linspace(0, 1, 41)
_THICKET = 8  # no label lies over this many other links, or over one that is lit
_TANGLE = 3  # nor over this many, unless the formula is about it
_FEW = 12  # links between two layers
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


class Painting(Captions):
    def _involved(self, edges: Edges) -> Array:
        """Return which links the formula is about."""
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
        thickest = (4.5 if len(ends) <= 24 and plain else 2.6 if len(ends) <= 100 else 1.6) * (self.size / 12) ** 0.5
        faintest = 0.5 if len(ends) <= _FEW and plain else 0.2 if len(ends) <= 100 else 0.05
        boldest = 0.55 if plain or len(ends) <= 2 * _FEW else 0.25  # a block's picture must show through them
        style = np.column_stack([lit, level, np.sign(weights), frozen]).astype(int)
        codes = style @ (1000, 10, 2, 1)
        for code in sorted(set(codes.tolist())):
            chosen = np.flatnonzero(codes == code)
            bright, strength, sign, held = style[chosen[0]].tolist()
            share = strength / _LEVELS
            ink = ("muted", "positive", "negative")[sign]
            alpha = 1.0 if bright else faintest + (boldest - faintest) * share
            width = max(thickest * share**2 / (1 + held), 1.5 if bright else 1.0)
            if self.colours.printed:
                alpha = min(alpha + 0.3, 1) if len(ends) <= 100 else alpha
            elif width < 1.5 or (self.racing and not edges.curved):  # a hairline costs a tenth as much
                width, alpha = 0, min(alpha * width, 1)
            pen = QPen(self.colours.ink(ink, alpha), width, Qt.PenStyle.DotLine if held else Qt.PenStyle.SolidLine)
            if self.colours.printed and sign < 0:
                patterned(pen, 3 if held else 1)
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

    def matrix(self, edges: Edges) -> None:
        """Draw the weights as a picture, where they are many."""
        if edges.matrix:
            values = edges.links.weights.values
            sampled = values[:: max(len(values) // 64, 1), :: max(values.shape[1] // 64, 1)]
            shape = " × ".join(map(str, values.shape))
            spill = max((metrics(11).horizontalAdvance(shape) - edges.matrix.width()) / 2, 0) + 3
            plate = edges.matrix.adjusted(-spill, -3, spill, 16)
            self._plate(plate, self.colours.ink("border"), 1)
            draw_values(self.painter, edges.matrix, values, Scale.signed(sampled))
            write(self.painter, QRectF(plate.left(), edges.matrix.bottom() + 1, plate.width(), 14), shape)
            self.taken.append(plate)

    def weights(self, every: list[Edges]) -> None:
        """Write the weights on their links, where it is plain whose they are. Those in the formula go first."""
        if self.racing or not every:
            return
        tracks = np.concatenate([edges.at(_TRACK) for edges in every])
        lit = np.concatenate([self._involved(edges) for edges in every])
        owners = [(edges, k) for edges in every for k in range(len(edges.ends))]
        wanted, first = [], 0
        for edges in every:
            wanted += [(-rank, first + k) for rank, k in self._worth_labelling(edges)]
            first += len(edges.ends)
        for rank, number in sorted(wanted):
            cost = np.where(lit, _THICKET, 1)
            cost[number] = 0
            self._weight_label(*owners[number], tracks, cost, rank < -1, rank < 0)

    def _worth_labelling(self, edges: Edges) -> list[tuple[int, int]]:
        """Return the links to label, ranked: 2 or more for the one in focus, 1 for others in the formula."""
        links, ends = edges.links, edges.ends
        involved = self._involved(edges)
        focused = (ends == links.focus).all(1) if links.focus else np.zeros(len(ends), bool)
        source, target = self.placed[links.source], self.placed[links.target]
        ranks = 2 * focused + involved
        count = min(involved.sum(), 6 if not edges.banded else focused.sum())
        gap = float(np.abs(edges.curves[:, 3, 0] - edges.curves[:, 0, 0]).max(initial=0))
        most = min(gap / self.size / 1.2, 16) if source.in_column and gap > source.side else 16
        if len(ends) <= most and all(end.roomy or end.group.layout == "ring" for end in (source, target)):
            count = len(ends)
        if source is target and source.in_column and len(np.unique(links.weights.values[tuple(ends.T)])) == 1:
            count = min(count, 1)  # one number speaks for them all
        return [(int(ranks[k]), int(k)) for k in np.argsort(-ranks, kind="stable")[:count]]

    def _weight_label(self, edges: Edges, k: int, tracks: Array, cost: Array, focused: bool, involved: bool) -> None:
        """Write one weight. `cost` is that of covering each of the `tracks`, the points along every link."""
        weights, at = edges.links.weights, tuple(edges.ends[k].tolist())
        value = float(weights.values[at])
        ink, pad = "positive" if value > 0 else "negative" if value < 0 else "muted", 4 if focused else 3.5
        text = written(value, self.decimals if involved else min(self.decimals, 3))
        box = self._stated(weights, at, self.size + 1) if focused else typeset(Node("mn", text), self.size)
        width, height = box.width + 2 * pad, self.size + (6 if focused else 1)
        source, target = self.placed[edges.links.source], self.placed[edges.links.target]
        shares = 1 - _SPOTS if source.group.size > target.group.size else _SPOTS  # where they lie further apart
        if source is not target and abs(source.slot.center().x() - target.slot.center().x()) < 1:
            shares = _SPOTS / 2 + 0.05  # before they join the target's other links
        spots = edges.at(shares)[k].tolist()
        if focused and edges.matrix:  # the picture of the weights is in the link's way
            spots.append([edges.matrix.center().x(), edges.matrix.top() - height / 2 - 6])
        areas = [QRectF(x - width / 2, y - height / 2, width, height) for x, y in spots]
        across, down = tracks[..., 0], tracks[..., 1]
        crossed = [cost @ ((abs(across - x) < width / 2) & (abs(down - y) < height / 2)).any(1) for x, y in spots]
        limit = np.inf if focused else _THICKET if involved else _TANGLE
        areas = [areas[spot] for spot in np.argsort(crossed, kind="stable") if crossed[spot] < limit]
        area = min(areas, key=self._hidden) if focused else next(filterfalse(self._hidden, areas), None)
        if area is not None and not self._crowds(area):
            self._plate(area, self.colours.ink(ink) if focused else None, 1)
            self._label(box, area.left() + pad, area.center().y(), weights, at, "text" if focused else ink)
            self.taken[-1] = area

    def _room_among_headings(self, placed: Placed) -> float:
        """Return the width that the headings in the same row leave. Each may reach half way to its neighbour."""
        widths = [self.view.width()]
        for other in self.placed.values():
            apart = abs(other.slot.center().x() - placed.slot.center().x())
            if apart > 1 and abs(other.slot.top() - placed.slot.top()) < HEADING:
                widths.append(2 * apart - min(metrics(self.size).horizontalAdvance(other.group.heading), apart) - 8)
        return min(widths)

    def heading(self, placed: Placed) -> None:
        group, size = placed.group, self.size
        top = max(placed.slot.top() - HEADING, self.view.top())
        buttons = 44 * bool(group.more or group.fewer)
        room = max(placed.slot.width() + 40, 60) * size / 12 - buttons
        if buttons and placed.in_column and not placed.outside:  # its slot already reaches its neighbours'
            room = placed.slot.width() - buttons
        room = min(room, self._room_among_headings(placed))
        fits = metrics(size).horizontalAdvance(group.heading) <= room
        title = group.heading if fits else group.detail or group.title
        width = min(metrics(size).horizontalAdvance(title), max(room, 24))
        box = QRectF(placed.slot.center().x() - width / 2, top, width, 20)
        if placed.slot.right() <= self.view.right() + 1:  # unless the layer itself has been dragged out of sight
            box.moveRight(min(box.right(), self.view.right() - 25 * bool(group.more)))
        self._plate(box.adjusted(-4, 0, 4, 0))
        if width >= min(metrics(size).horizontalAdvance(title), 36):  # a letter or two would say nothing
            write(self.painter, box, title, size)
        self.taken.append(box)
        for button, x in ((group.fewer, box.left() - 23), (group.more, box.right() + 5)):
            if button and (room >= 14 or placed.outside):  # among many layers, a neighbour's would lie there
                area = QRectF(x, top + 1, 18, 18)
                self.painter.setPen(QPen(self.colours.ink("muted", 0.6), 1))
                self.painter.setBrush(self.colours.ink("card"))
                self.painter.drawEllipse(area)
                write(self.painter, area.translated(0, -0.5), button.label, 13, "text")
                self.buttons.append((area, Hit(button.tip, edit=button.edit)))
                self.taken.append(area)

    def units(self, placed: Placed) -> None:
        group, painter, colours = placed.group, self.painter, self.colours
        values = None if group.value is None else group.value.values
        blank = np.full(group.size, colours.ink("neutral" if placed.grid else "card").rgb(), np.uint32)
        fills = blank if values is None else colours.coloured(values, group.scale)
        if group.colours is not None:
            fills = packed(group.colours * 255)
        elif group.classes is not None:
            fills = packed(colours.classes[group.classes % len(colours.classes)])
        if placed.grid:
            placed.grid.fill(painter, fills)
            self.taken.append(placed.grid.box)
            if placed.pictured and not self.racing:
                self._pictures(placed, placed.visible(self.view).tolist(), placed.side * PICTURE_SHARE)
            for unit in group.marked[:200]:
                placed.grid.ring(painter, unit, "text")
            for unit in group.faulty[:200]:
                placed.grid.ring(painter, unit, "alarm")
            if group.focus is not None and not self.racing:
                placed.grid.ring(painter, group.focus)
            return
        visible = placed.visible(self.view).tolist()
        boxes, pictured = [placed.box(unit) for unit in visible], placed.pictured
        if pictured:
            self._pictures(placed, visible, placed.side - 1.4)
        radius = placed.side / 2 if group.layout == "ring" else min(placed.side / 6, 5)
        self.taken += boxes
        for unit, box in zip(visible, boxes, strict=True):
            painter.setBrush(Qt.BrushStyle.NoBrush if pictured else QColor(int(fills[unit])))
            ringed = "error" if unit == group.focus and not self.racing else "text" if unit in group.marked else ""
            painter.setPen(QPen(colours.ink(ringed), 2.4) if ringed else QPen(colours.ink("muted", 0.7), 1))
            painter.drawRoundedRect(box, radius, radius)
            if unit in group.faulty:
                painter.setPen(QPen(colours.ink("alarm"), 2.4, Qt.PenStyle.DotLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), radius + 3, radius + 3)
            if values is not None and placed.side >= 28 and placed.outside >= 0 and not self.racing:
                ink = None if pictured else legible_on(fills[unit])
                if self._value(box, float(values[unit]), ink):
                    self._filled.add((group.part, unit))

    def _pictures(self, placed: Placed, units: list[int], side: float) -> None:
        group = placed.group
        if group.pictures is None or not units:
            return
        tiles = self.colours.coloured(group.pictures[units], group.picture_scale or group.scale, 0.85)
        # A picture in the units' own scale samples a smooth response. A small one of weights is its pixels.
        smooth = group.picture_scale is None or max(tiles.shape[1:]) > side / 2
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        corners = (placed.centres[units] - side / 2).tolist()
        draw_tiles(self.painter, [QRectF(x, y, side, side) for x, y in corners], tiles)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def _value(self, box: QRectF, value: float, ink: QColor | None) -> bool:
        size = int(min(max(box.width() / 4.6, 9), 14))
        if text := short_number(value, self.decimals, box.width() - 3, size, bold=size > 10):
            if ink is None:
                width = metrics(size, size > 10).horizontalAdvance(text) + 4
                box = QRectF(box.center().x() - width / 2, box.bottom() - size - 5, width, size + 2)
                self._plate(box)
            write(self.painter, box, text, size, "text" if ink is None else ink, bold=size > 10)
        return bool(text)


def _arrowhead(centre: QPointF, aim: QPointF, reach: float) -> QPolygonF:
    angle = QLineF(centre, aim).angle()
    return QPolygonF([centre + QLineF.fromPolar(reach, angle + turn).p2() for turn in (0, 135, -135)])


def draw_flow(painter: QPainter, edges: Edges, progress: float, taken: list[QRectF]) -> None:
    """Draw signals that run along their links and rest half-way, or changed weights that flash and fade."""
    flow = edges.links.flow
    if not flow or not len(edges.ends):
        return
    signal = signals(edges)
    strength = np.sqrt(_relative(signal))
    chosen = np.argsort(-strength)[:40]
    chosen = chosen[strength[chosen] > 0.02]
    if flow == "update":
        if progress >= 1 and len(edges.ends) > _FEW:  # so many glows would hide which links are weak
            return
        glow = 0.12 + 0.5 * np.sin(np.pi * min(progress, 1))
        for low, high, width in ((0.66, 1.1, 7), (0.33, 0.66, 4)):
            band = chosen[(strength[chosen] >= low) & (strength[chosen] < high)][:10]
            _stroke(painter, edges, band, QPen(theme().ink("error", glow * 0.6), width))
        return
    along = progress * 1.5 % 1 if progress < 1 else _RESTS
    spots = edges.at(along if flow == "forward" else 1 - along)[chosen]
    if edges.matrix and progress >= 1:
        return
    painter.setPen(QPen(theme().ink("card"), 1))
    radii = (2 + 3.5 * strength[chosen]) * (1 if len(edges.ends) <= 24 and not edges.banded else 0.65)
    arrows = flow == "error" and len(edges.ends) <= _FEW
    ahead = edges.at(0.98 - along)[chosen] if arrows else spots
    for places, aims, radius, value in zip(
        spots.tolist(), ahead.tolist(), radii.tolist(), signal[chosen].tolist(), strict=True
    ):
        dots = [QRectF(x - radius, y - radius, 2 * radius, 2 * radius) for x, y in places]
        clear = (k for k, dot in enumerate(dots) if progress < 1 or not any(map(dot.intersects, taken)))
        if (k := next(clear, None)) is not None:
            painter.setBrush(theme().ink("error" if flow == "error" else "positive" if value > 0 else "negative"))
            if arrows:
                painter.drawPolygon(_arrowhead(dots[k].center(), QPointF(*aims[k]), 2.2 * radius))
            else:
                painter.drawEllipse(dots[k])
