"""The canvas widget: zoom, pan, animation and the pointer."""

from dataclasses import replace
from html import escape

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPixmap, QResizeEvent, QWheelEvent

from nnviz.core.figures import Network, Scale
from nnviz.core.picks import Pick
from nnviz.core.text import tr
from nnviz.ui.kit.theme import theme
from nnviz.ui.views.base import FigureView, Hit, is_exporting, stated
from nnviz.ui.views.canvas.layout import Edges, Placed, place_groups, place_links
from nnviz.ui.views.canvas.painting import Painting, draw_flow
from nnviz.ui.views.cells import cell_at
from nnviz.ui.views.legend import ROW, Key, draw_legend, fit_in_a_row

_MOST_WIDENING = 2.0


class NetworkView(FigureView):
    figure: Network

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.zoom, self.pan = 1.0, QPointF()
        self.placed: dict[str, Placed] = {}
        self.edges: list[Edges] = []
        self._painting: Painting | None = None
        self._still: QPixmap | None = None  # all but what moves
        self._shape: list[int] = []

    def display(self, figure: Network, decimals: int) -> None:
        if (shape := [group.size for group in figure.groups]) != self._shape:
            self._shape, self.zoom, self.pan = shape, 1.0, QPointF()
        self.figure, self.decimals = figure, decimals
        self._stale()

    def begin_motion(self) -> bool:
        return self.figure.moves

    def _stale(self) -> None:
        self._still = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_view(self.zoom, self.pan)

    @property
    def view(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, 0, -ROW - 2)

    def _stretch(self, zoom: float) -> tuple[float, float]:
        """Return the zoom across and down. Layers need height to unfold, but must stay in sight of each other."""
        return min(zoom**0.25, _MOST_WIDENING), zoom

    def _paint_still(self, painter: QPainter) -> None:
        view, (wider, higher) = self.view, self._stretch(self.zoom)
        painter.fillRect(self.rect(), theme().ink("card"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self.figure.groups:
            return
        area = QRectF(self.pan.x(), self.pan.y(), view.width() * wider, view.height() * higher)
        self.placed = place_groups(self.figure, area, self.decimals)
        self.edges = [place_links(links, self.placed, view) for links in self.figure.links]
        painting = self._painting = Painting(painter, self.placed, view, self.decimals, self.racing)
        blocks = [placed for placed in self.placed.values() if placed.grid]
        for placed in blocks:
            painting.units(placed)
        for edges in self.edges:
            painting.edges(edges)
        for placed in self.placed.values():
            if not placed.grid:
                painting.units(placed)
        for edges in self.edges:
            painting.matrix(edges)
        for step in (painting.captions, painting.heading, painting.callout):
            for placed in self.placed.values():
                step(placed)
        painting.weights(self.edges)
        painter.fillRect(QRectF(0, view.bottom(), self.width(), ROW + 2), theme().ink("card"))
        draw_legend(painter, self._keys(), QRectF(self.rect()))

    def _keys(self) -> list[Key]:
        keys = self._link_keys()
        titles: dict[Scale, list[str]] = {}
        for placed in self.placed.values():
            if (scale := placed.scale) and scale.low < scale.high:
                rounded = Scale(*(float(f"{end:.2g}") for end in scale))
                titles.setdefault(rounded, []).append(placed.group.title)
        ramps = [Key(tr("units"), scale=scale) for scale in titles]
        if len(titles) > 1:  # each scale under its groups' names, or else one with no numbers
            ramps = [Key(" / ".join(dict.fromkeys(names)), scale=scale) for scale, names in titles.items()]
            if self.racing or not fit_in_a_row(ramps + keys, self.width()):
                signed = any(scale.low < scale.middle for scale in titles)
                ramps = [Key(tr("units"), scale=Scale(-signed, 0, 1), words=(tr("low"), tr("high")))]
        keys = ramps + keys
        while keys and not fit_in_a_row(keys, self.width()):
            keys.pop()
        return keys

    def _link_keys(self) -> list[Key]:
        """Return the legend's keys for links. A link may be a weight or a coordinate, so they name neither."""
        links = self.figure.links
        style, pattern = ("pattern", 1) if theme().printed else ("line", 0)
        signs = Key(tr("link < 0"), "negative", style, pattern=pattern), Key(tr("link > 0"), "positive", style)
        keys = list(signs) if links else []
        flows = {each.flow for each in links}
        if "error" in flows:
            keys.append(Key(tr("error signal"), "error"))
        if "update" in flows:
            keys.append(Key(tr("changed"), "error", "line"))
        masks = [each.frozen for each in links] + [note.frozen for group in self.figure.groups for note in group.notes]
        if not self.racing and any(mask is not None and mask.any() for mask in masks):
            keys.append(Key(tr("held fixed"), "muted", "dashed"))
        return keys

    def paint(self, painter: QPainter) -> None:
        if self.racing or is_exporting():
            self._paint_still(painter)
        else:
            sharpness = painter.deviceTransform().m11()  # the screen's, times a presentation's
            if self._still is None or self._still.devicePixelRatio() != sharpness:
                self._still = QPixmap(self.size() * sharpness)
                self._still.setDevicePixelRatio(sharpness)
                with QPainter(self._still) as still:
                    self._paint_still(still)
            painter.drawPixmap(0, 0, self._still)
        if self._painting and not self.racing:
            painter.setClipRect(self.view)
            for edges in self.edges:
                draw_flow(painter, edges, self.progress, self._painting.taken)

    def _unit_hit(self, placed: Placed, unit: int) -> Hit:
        group = placed.group
        name = group.names[unit] if unit < len(group.names) else tr("Unit {number}", number=unit + 1)
        quantities = [*([group.value] if group.value else []), *group.notes]
        lines = [stated(q.symbol(unit), float(q.values[unit]), self.decimals) for q in quantities]
        own = next((note for note in group.notes if note.parameter), None)
        edit = group.on_press(unit) if group.on_press else None
        return Hit("<br>".join([escape(name), *lines]), Pick(group.part, (unit,)), edit, own, (unit,))

    def _weight_hit(self, edges: Edges, at: tuple[int, ...]) -> Hit:
        links = edges.links
        hit = Hit.of(links.weights, at, self.decimals)
        if links.frozen is not None and links.frozen[at]:
            return replace(hit, tip=f"{hit.tip}<br>{tr('Frozen')}")
        return hit

    def hit(self, point: QPointF) -> Hit | None:
        if self._painting is None:
            return None
        for area, hit in self._painting.buttons:
            if area.contains(point):
                return hit
        for area, quantity, at in self._painting.labels:
            if area.contains(point):
                return Hit.of(quantity, at, self.decimals)
        here = np.array([point.x(), point.y()])
        for placed in self.placed.values():
            distance = np.abs(placed.centres - here).max(1)
            if len(distance) and distance.min() <= placed.side / 2 + 1:
                return self._unit_hit(placed, int(distance.argmin()))
        best, found = 5.0, None
        for edges in self.edges:
            if edges.matrix and (cell := cell_at(edges.matrix, edges.links.weights.values.shape, point)):
                return self._weight_hit(edges, cell)
            if len(edges.ends):
                points = edges.at(np.linspace(0, 1, 13))
                start, along = points[:, :-1], np.diff(points, axis=1)
                share = np.clip(((here - start) * along).sum(-1) / ((along * along).sum(-1) + 1e-9), 0, 1)
                distance = np.linalg.norm(start + share[..., None] * along - here, axis=-1).min(1)
                if distance.min() < best:
                    best, found = distance.min(), self._weight_hit(edges, tuple(edges.ends[distance.argmin()].tolist()))
        return found

    def _set_view(self, zoom: float, pan: QPointF) -> None:
        view, (wider, higher) = self.view, self._stretch(zoom)
        x = min(max(pan.x(), view.width() * (1 - wider)), 0)
        self.zoom, self.pan = zoom, QPointF(x, min(max(pan.y(), view.height() * (1 - higher)), 0))
        self._stale()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = self.view.center() if about is None else about
        zoom = min(max(self.zoom * factor, 1.0), max(max(self._shape, default=1) * 90 / self.view.height(), 4))
        x, y = (new / old for new, old in zip(self._stretch(zoom), self._stretch(self.zoom), strict=True))
        self._set_view(zoom, about + QPointF((self.pan.x() - about.x()) * x, (self.pan.y() - about.y()) * y))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        self._pan_from = self.pan

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        """Pan when zoomed in, and otherwise change the weight or threshold that the drag began on."""
        if self.zoom > 1:
            self._set_view(self.zoom, self._pan_from + point - start)
        elif held and held.quantity and held.pick and held.pick.part == held.quantity.part:
            super().drag(start, point, held, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Up and Down choose the unit or weight that the formula is about."""
        move = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if move is None or self.figure is None:
            super().keyPressEvent(event)
            return
        for group in self.figure.groups:
            if group.focus is not None:
                self.picked.emit(Pick(group.part, ((group.focus + move) % group.size,)))
                return
        for k, links in enumerate(self.figure.links):
            if links.focus:
                place = int(np.ravel_multi_index(links.focus, links.weights.values.shape)) + move
                if not 0 <= place < links.weights.values.size:
                    links, place = self.figure.links[(k + move) % len(self.figure.links)], min(move, 0)
                at = np.unravel_index(place % links.weights.values.size, links.weights.values.shape)
                self.picked.emit(Pick(links.weights.part, tuple(map(int, at))))
                return
