"""The view of a plot: its axes, its legend and the pointer."""

import math
from collections.abc import Hashable
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Axis, Band, Bars, Field, Mark, Path, Plot, Points, Shade, Vector
from nnviz.core.numbers import round_step
from nnviz.core.picks import Pick
from nnviz.ui.kit.theme import metrics, theme
from nnviz.ui.views.base import RIGHT, FigureView, Hit, eased, painting, write
from nnviz.ui.views.cells import cell_at
from nnviz.ui.views.legend import Key, class_keys, draw_legend, legend_height
from nnviz.ui.views.marks import MarkPainter, PlacedMark, Span, same
from nnviz.ui.views.points import diameters
from nnviz.ui.views.shapes import plain_text

_KEYS = {"solid": "dot", "small": "dot"}
_NAME = 15  # room for an axis's name
_REACH = 9  # pixels within which the pointer is on a point


def _span(axis: Axis, values: Array) -> Span:
    """Return an axis's span. One that fits the marks moves in round jumps, so that it mostly stays still."""
    if axis.span:
        low, high = np.log10(axis.span) if axis.log else axis.span
    elif axis.ticks:
        low, high = -0.6, len(axis.ticks) - 0.4
    else:
        values = np.append(values, np.log10(axis.covers) if axis.log else axis.covers)
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        step = (
            0.5
            if axis.log
            else round_step(max(high - low, abs(high) * 1e-6, 1e-300) / 6 if high > low else max(abs(high), 1) / 2)
        )
        low, high = math.floor(low / step) * step, math.ceil(high / step) * step
        if low == high:  # zeros are mostly a count or a length that has yet to grow
            low, high = (low - step, high + step) if low or axis.log else (0, 1)
        low, high = low - (high - low) / 20, high + (high - low) / 20  # room for a dot at either end
    return (float(low), float(high)) if high > low else (float(low) - 1, float(low) + 1)


def _ticks(axis: Axis, span: Span, room: int) -> list[tuple[float, str]]:
    low, high = span
    if axis.ticks:
        return [(float(k), name) for k, name in enumerate(axis.ticks)][:: -(-len(axis.ticks) // (room * 3))]
    step = round_step((high - low) / room)
    if axis.at:
        places: list[float] = []
        for place in map(math.log10, axis.at) if axis.log else axis.at:
            if not places or place - places[-1] > 0.8 * (high - low) / room:
                places.append(place)
    elif axis.log and high - low < max(room / 3, 2):
        places = [p + math.log10(k) for p in range(math.floor(low), math.ceil(high) + 1) for k in (1, 2, 5)]
    else:
        step = max(step, 1) if axis.log else step
        places = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    form = "{:.5g}" if axis.log and not axis.at else "{:.7g}"
    return [
        (
            p,
            form.format(10**p if axis.log else p)
            .replace("e-0", "e-")
            .replace("e+0", "e+")
            .replace("e+", "e")
            .replace("-", "−"),
        )
        for p in places
        if low <= p <= high
    ]


def _stands_on_zero(plot: Plot) -> bool:
    """Return whether the lowest decade of a logarithmic axis holds zeros and nothing else."""
    if not (plot.y.log and plot.y.span):
        return False
    curves = (mark.xy[:, 1] for mark in plot.marks if isinstance(mark, Path) and mark.join == "curve" and len(mark.xy))
    values = np.concatenate([np.empty(0), *curves])
    low = values[values < 10 * plot.y.span[0]]
    return len(low) > 0 and not low.any()


class _Graph(QWidget):
    """The part of a plot within its axes. As a widget of its own, it can be painted without them."""

    def __init__(self, plot: "PlotView") -> None:
        super().__init__(plot)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.placed: list[PlacedMark] = []
        self.grid = Path(np.empty((0, 2)))
        self.spans: tuple[Span, Span] = ((0, 1), (0, 1))
        self.zoom = 1.0

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self) as painter:
            painter.fillRect(self.rect(), theme().ink("card"))
            marks = MarkPainter(painter, self.size().toSizeF(), self.spans, self.zoom)
            marks.paint([(self.grid, self.grid.xy), *self.placed])


class PlotView(FigureView):
    figure: Plot
    zoom = 1.0  # of the lettering and the marks; it takes effect at the next `display`
    longest_name = Key.longest  # in the legend

    def __init__(self) -> None:
        super().__init__()
        self.graph = _Graph(self)
        self._surround: tuple[Any, ...] = ()
        self._grabbed: tuple[Points, int] | None = None
        self._xy: list[Array] = []
        self._previous: dict[Hashable, Array] = {}  # where the marks with keys were in the last figure
        self._starts: dict[Hashable, Array] = {}  # and where they were when the animation began

    @property
    def spans(self) -> tuple[Span, Span]:
        return self.graph.spans

    def _placed(self, mark: Mark) -> Array:
        if isinstance(mark, Field):
            return np.empty((0, 2))
        xy = np.column_stack([mark.x, mark.heights]) if isinstance(mark, Bars) else mark.xy
        xy = np.array(xy, dtype=float).reshape(-1, 2)
        for k, axis in enumerate((self.figure.x, self.figure.y)):
            if axis.log:  # a zero sits at the foot of the axis, and does not vanish
                xy[:, k] = np.log10(np.maximum(xy[:, k], axis.span[0] if axis.span else 1e-16))
        return xy

    def display(self, figure: Plot, decimals: int) -> None:
        former = self.figure
        if former is not None and figure is not former:
            marks = zip(former.marks, self._xy, strict=True)
            self._previous = {getattr(mark, "key", None): xy for mark, xy in marks}
            self._previous.pop(None, None)
        self.figure, self.decimals = figure, decimals
        self._xy = [self._placed(mark) for mark in figure.marks]
        feet = [
            xy * (1, 0) + (dx, 0)
            for m, xy in zip(figure.marks, self._xy, strict=True)
            if isinstance(m, Bars)
            for dx in (-m.width / 2, m.width / 2)
        ]
        everything = np.concatenate([np.empty((0, 2)), *self._xy, *feet])
        self._wanted = _span(figure.x, everything[:, 0]), _span(figure.y, everything[:, 1])
        self._arrange()
        self._place_marks()
        if former is None or len(former.marks) != len(figure.marks) or not all(map(same, former.marks, figure.marks)):
            self.graph.update()

    def _start(self, mark: Mark, xy: Array) -> Array | None:
        """Return where a mark's points set out from, if they move."""
        start = self._starts.get(getattr(mark, "key", None))
        if isinstance(mark, Points | Path | Vector | Shade) and mark.origin is not None:
            start = self._placed(replace(mark, xy=mark.origin))
        return start if start is not None and start.shape == xy.shape and not np.array_equal(start, xy) else None

    def begin_motion(self) -> bool:
        self._starts = self._previous
        return any(self._start(mark, xy) is not None for mark, xy in zip(self.figure.marks, self._xy, strict=True))

    def show_progress(self, progress: float) -> None:
        self.progress = progress
        self._place_marks()
        self.graph.update()

    def _place_marks(self) -> None:
        """Tell the graph where the marks are at this moment of the animation."""
        share, self.graph.placed = eased(self.progress), []
        for mark, xy in zip(self.figure.marks, self._xy, strict=True):
            if isinstance(mark, Field):
                xy = np.transpose(self._wanted)
            elif share < 1 and (start := self._start(mark, xy)) is not None:
                xy = start + share * (xy - start)
            self.graph.placed.append((mark, xy))

    def _keys(self) -> list[Key]:
        keys: list[Key] = []
        patterns = any(isinstance(mark, Path) and mark.pattern for mark in self.figure.marks)
        for mark in self.figure.marks:
            if isinstance(mark, Points):
                keys += class_keys(mark.class_names) if mark.classes is not None else []
                keys.append(Key(mark.name, mark.ink, _KEYS.get(mark.style, mark.style)))
            elif isinstance(mark, Path):
                style = (
                    "dashed"
                    if mark.style in ("dashed", "ghost") and not mark.pattern
                    else "pattern"
                    if patterns
                    else "line"
                )
                keys.append(Key(mark.name, mark.ink, style, pattern=mark.pattern))
            elif isinstance(mark, Band | Shade):
                keys.append(Key(mark.name, mark.ink, "band"))
            elif isinstance(mark, Bars):
                keys.append(Key(mark.name, mark.ink, "bar"))
        longest = math.inf if theme().printed else self.longest_name  # paper has no tooltips
        keys = [replace(key, longest=longest) for key in dict.fromkeys(keys) if key.name]
        fields = (mark for mark in self.figure.marks if isinstance(mark, Field) and mark.classes is None)
        return keys + [Key("", scale=mark.scale) for mark in fields]

    def _arrange(self) -> None:
        """Lay out the axes, their names and the legend, if anything about them has changed."""
        figure, keys = self.figure, self._keys()
        self._from_zero = _stands_on_zero(figure)
        shape = figure.equal, figure.aspect, figure.widens, self.size(), self.zoom
        surround = (figure.x, figure.y, self._wanted, self._from_zero, keys, shape, theme())
        if surround == self._surround:
            return
        self._surround = surround
        page = self._unzoomed(QRectF(self.rect()))
        foot = legend_height(keys, page.width()) + _NAME + 15
        area = QRectF(0, 6, page.width() - 6, max(page.height() - foot - 6, 10))
        x, y = self._wanted
        widest = max((metrics(11).horizontalAdvance(text) for _, text in self._y_ticks(y, area)), default=0)
        least = _NAME + metrics(11).horizontalAdvance("0.5")  # so that plots above one another mostly line up
        area.setLeft(min(max(_NAME * bool(figure.y.name) + widest, least) + 8, page.width() / 2))
        if figure.equal or figure.aspect:
            wide, high = (x[1] - x[0], y[1] - y[0]) if figure.equal else (figure.aspect, 1)
            unit = max(min(area.width() / wide, area.height() / high), 1e-300)
            across, up = (area.width() - unit * wide) / 2, (area.height() - unit * high) / 2
            if figure.equal and figure.widens:
                x, y = (x[0] - across / unit, x[1] + across / unit), (y[0] - up / unit, y[1] + up / unit)
            else:
                area.adjust(across, up, -across, -up)
        self.graph.spans, self.graph.zoom, self._legend = (x, y), self.zoom, keys
        self.graph.setGeometry(QRectF(area.topLeft() * self.zoom, area.size() * self.zoom).toRect())
        self._levels = self._y_ticks(y, area)
        levels = np.array([(end, place) for place, _ in self._levels for end in x]).reshape(-1, 2)
        self.graph.grid = Path(levels, ink="border", join="pairs", style="thin")
        self.graph.update()
        self.update()

    def _unzoomed(self, box: QRectF) -> QRectF:
        return QRectF(box.topLeft() / self.zoom, box.size() / self.zoom)

    def _y_ticks(self, span: Span, area: QRectF) -> list[tuple[float, str]]:
        room = max(int(area.height() / 30), 4 if area.height() > 70 else 2)
        ticks = _ticks(self.figure.y, span, room)
        if len(ticks) < 3 and area.height() > 105:
            ticks = _ticks(self.figure.y, span, 7)
        if self._from_zero:
            return [(span[0], "0"), *(tick for tick in ticks if tick[0] >= span[0] + 0.99)]
        return ticks

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.figure is not None:
            self.display(self.figure, self.decimals)

    @property
    def area(self) -> QRectF:
        return QRectF(self.graph.geometry())

    def to_pixels(self, xy: Array) -> Array:
        area, ((left, right), (bottom, top)) = self.area, self.spans
        share = (xy - (left, bottom)) / (right - left, top - bottom)
        return share * (area.width(), -area.height()) + (area.left(), area.bottom())

    def to_values(self, point: QPointF) -> tuple[float, float]:
        area, ((left, right), (bottom, top)) = self.area, self.spans
        x = left + (right - left) * min(max((point.x() - area.left()) / area.width(), 0), 1)
        y = bottom + (top - bottom) * min(max((area.bottom() - point.y()) / area.height(), 0), 1)
        return 10**x if self.figure.x.log else x, 10**y if self.figure.y.log else y

    def paint(self, painter: QPainter) -> None:
        figure, area, page = self.figure, self._unzoomed(self.area), self._unzoomed(QRectF(self.rect()))
        painter.scale(self.zoom, self.zoom)
        heights = self.to_pixels(np.array([(0, place) for place, _ in self._levels]).reshape(-1, 2))[:, 1] / self.zoom
        for y, (_, text) in zip(heights.tolist(), self._levels, strict=True):
            write(painter, QRectF(0, y - 7, area.left() - 4, 14), text, align=RIGHT)
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), theme().ink("muted", 0.6))
        ticks = _ticks(figure.x, self.spans[0], max(int(area.width() / 44), 2))
        for place, text in ticks:
            width = min(metrics(11).horizontalAdvance(text), area.width() / len(ticks) * 1.2)
            left = min(self.to_pixels(np.array([place, 0]))[0] / self.zoom - width / 2, page.width() - width)
            write(painter, QRectF(left, area.bottom() + 2, width, 13), text)
        write(painter, QRectF(area.left(), area.bottom() + 15, area.width(), _NAME - 1), figure.x.name)
        draw_legend(painter, self._legend, page)
        widest = max((metrics(11).horizontalAdvance(text) for _, text in self._levels), default=0)
        painter.translate(max(area.left() - widest - 8 - _NAME, 0), area.bottom() + 6)
        painter.rotate(-90)
        write(painter, QRectF(0, 0, area.height() + 12, _NAME - 1), figure.y.name)

    def nearest(self, point: QPointF, kinds: Any = Points) -> tuple[Any, int] | None:
        found, best = None, (_REACH * self.zoom) ** 2
        for mark, xy in zip(self.figure.marks, self._xy, strict=True):
            if isinstance(mark, kinds) and len(xy) and getattr(mark, "style", "") not in ("ring", "outlined", "ghost"):
                distance = np.square(self.to_pixels(xy) - (point.x(), point.y())).sum(1)
                if isinstance(mark, Points) and mark.sizes is not None:  # a large point answers all over
                    distance = np.where(
                        distance < (diameters(mark) * self.zoom / 2) ** 2, distance.clip(0, best), distance
                    )
                if distance.min() <= best:
                    found, best = (mark, int(distance.argmin())), distance.min()
        return found

    def _where(self, x: float, y: float) -> str:
        axes = zip((self.figure.x, self.figure.y), (x, y), strict=True)
        return "<br>".join(f"{escape(axis.name)} = {numbers.show(value, self.decimals)}" for axis, value in axes)

    def _vector_hit(self, point: QPointF) -> Hit | None:
        for mark, xy in zip(self.figure.marks, self._xy, strict=True):
            if isinstance(mark, Vector) and (mark.tip or mark.text or mark.pick):
                tail, tip = self.to_pixels(xy)
                along = np.linspace(tail, tip, 100) - (point.x(), point.y())
                if np.hypot(*along.T).min() < 6 * self.zoom:
                    return Hit(escape(mark.tip or plain_text(mark.text)), mark.pick)
        return None

    def hit(self, point: QPointF) -> Hit | None:
        near = self.nearest(point)
        if not near and (hit := self._vector_hit(point)):
            return hit
        if near := near or self.nearest(point, Path):
            mark, k = near
            name = mark.labels[k] if k < len(getattr(mark, "labels", ())) else mark.name
            tip = (f"{escape(name)}<br>" if name else "") + self._where(*mark.xy[k])
            if getattr(mark, "describe", None):
                tip = escape(mark.describe(k)).replace("\n", "<br>")
            return Hit(tip, mark.pick(k) if isinstance(mark, Points) else None)
        if not self.area.contains(point):
            return None
        x = self.to_values(point)[0]
        for mark in self.figure.marks:
            if (
                isinstance(mark, Bars)
                and len(mark.x)
                and abs(mark.x[k := int(np.abs(mark.x - x).argmin())] - x) < mark.width / 2
            ):
                ticks, place = self.figure.x.ticks, round(float(mark.x[k]))
                height = numbers.show(float(mark.heights[k]), self.decimals)
                tip = (
                    f"{escape(ticks[place])}: {height}"
                    if 0 <= place < len(ticks)
                    else self._where(mark.x[k], mark.heights[k])
                )
                return Hit(tip, Pick(mark.part, (k,)) if mark.part else None)
            if isinstance(mark, Field) and (at := cell_at(self.area, mark.values.shape, point)):
                return Hit(self._field_tip(mark, len(mark.values) - 1 - at[0], at[1]))
        return None

    def _field_tip(self, mark: Field, row: int, column: int) -> str:
        """Return the tooltip for the cell's centre, which is where its value was computed."""
        places = zip(self.spans, (column, row), mark.values.shape[::-1], strict=True)
        where = self._where(*(low + (high - low) * (k + 0.5) / n for (low, high), k, n in places))
        name = (
            f"{escape(mark.class_names[mark.classes[row, column]])}<br>"
            if mark.classes is not None and mark.class_names
            else ""
        )
        return f"{where}<br>{name}{escape(mark.name)} → {numbers.show(float(mark.values[row, column]), self.decimals)}"

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        near = self.nearest(point)
        self._grabbed = near if near and near[0].on_drag else None
        pressing = self.figure.on_press and not self._grabbed and event.button() == Qt.MouseButton.LeftButton
        if pressing and self.figure.on_press and self.area.contains(point):
            self.edited.emit(self.figure.on_press(*self.to_values(point)), None)

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        if self._grabbed and (on_drag := self._grabbed[0].on_drag):
            self.edited.emit(on_drag(self._grabbed[1], *self.to_values(point)), self.gesture)
