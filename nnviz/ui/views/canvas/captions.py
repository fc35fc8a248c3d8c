"""The writing round a network's units. It notes the room that it takes, so that nothing is written over it."""

from unicodedata import normalize

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nnviz.core import numbers
from nnviz.core.figures import Quantity
from nnviz.core.markup import Node, Symbol, row
from nnviz.ui.kit.theme import metrics, theme
from nnviz.ui.kit.typeset import Box, typeset
from nnviz.ui.views.base import LEFT, RIGHT, Hit, write
from nnviz.ui.views.canvas.layout import HEADING, NOTE_ROW, Placed, text_size

_CLEARANCE = QMarginsF(2, 1, 2, 1)
_SMALL = 440  # the width in pixels of a diagram beside the stage


def _shared(one: QRectF, other: QRectF) -> float:
    both = one.intersected(other)
    return both.width() * both.height()


def written(value: float, decimals: int) -> str:
    """Return a number without needless places. 1.50001 keeps its noughts, which say that it was rounded."""
    places = -int(numbers.decimal(value).normalize().as_tuple().exponent) if np.isfinite(value) else decimals
    return numbers.show(value, min(max(places, 0), decimals))


def _spells(symbol: Symbol, name: str) -> bool:
    return normalize("NFKC", name) in (symbol.base, symbol.base + symbol.sub)


class Captions:
    def __init__(self, painter: QPainter, placed: dict[str, Placed], view: QRectF, decimals: int, racing: bool) -> None:
        self.painter, self.placed, self.view, self.decimals, self.racing = painter, placed, view, decimals, racing
        self.colours = theme()
        self.size = text_size([each.group for each in placed.values()], view)
        self.labels: list[tuple[QRectF, Quantity, tuple[int, ...]]] = []
        self.taken: list[QRectF] = []
        self.buttons: list[tuple[QRectF, Hit]] = []
        self._filled: set[tuple[str, int]] = set()  # units with their value written in them

    def _stated(self, quantity: Quantity, at: tuple[int, ...], size: int, decimals: int | None = None) -> Box:
        value = written(float(quantity.values[at]), decimals or self.decimals)
        return typeset(row(quantity.symbol(*at).node, Node("mn", f" = {value}"), tint=quantity.tint), size)

    def _label(self, box: Box, x: float, y: float, quantity: Quantity, at: tuple[int, ...], ink: str = "muted") -> None:
        box.draw(self.painter, x, y + box.texts[0][3] * 0.3, self.colours.ink(ink))
        if quantity.frozen is not None and quantity.frozen[at]:
            foot = y + box.texts[0][3] * 0.6
            self.painter.setPen(QPen(self.colours.ink("muted"), 1.5, Qt.PenStyle.DotLine))
            self.painter.drawLine(QPointF(x, foot), QPointF(x + box.width, foot))
        self.labels.append((QRectF(x, y - NOTE_ROW / 2, box.width, NOTE_ROW), quantity, at))
        self.taken.append(self.labels[-1][0])

    def _plate(self, area: QRectF, border: QColor | None = None, alpha: float = 0.88) -> None:
        self.painter.setPen(QPen(border, 1) if border is not None else QPen(Qt.PenStyle.NoPen))
        self.painter.setBrush(self.colours.ink("card", alpha))
        self.painter.drawRoundedRect(area, 5, 5)

    def _hidden(self, area: QRectF) -> float:
        """Return how much of the area is taken already, or out of sight."""
        roomy = area + _CLEARANCE
        outside = 0 if self.view.contains(area) else area.width() * area.height() - _shared(area, self.view)
        return sum(_shared(roomy, other) for other in filter(roomy.intersects, self.taken)) + 4 * outside

    def _crowds(self, area: QRectF) -> bool:
        """Return whether a label would cover part of a small diagram. The formula has its numbers in any case."""
        return self.view.width() < _SMALL and self._hidden(area - _CLEARANCE) > 0

    def captions(self, placed: Placed) -> None:
        """Write names and notes: beside the outer columns, and under the units of the others."""
        if placed.grid or (self.racing and not (placed.in_column and placed.outside)):
            return
        units = placed.visible(self.view).tolist()
        if placed.annotated:
            self._beneath(placed, units)
        for unit in units:
            if placed.in_column and placed.outside:
                self._beside(placed, unit)
            elif unit < len(placed.group.names):
                self._name(placed, unit)

    def _name(self, placed: Placed, unit: int) -> None:
        """Write a unit's name outside a ring, or to the left of an inner column, if there is room."""
        name, size = placed.group.names[unit], self.size - 1
        area = QRectF(0, 0, min(metrics(size).horizontalAdvance(name), 90) + 4, size + 1)
        away = np.array([-1.0, 0.0])
        if not placed.in_column:
            away = placed.centres[unit] - placed.slot.center().toTuple()
            away /= np.hypot(*away) or 1
        # Far enough along that line to clear the unit's box on one axis.
        clear = (np.array([area.width(), area.height()]) + placed.side) / 2 + (3, 1.5)
        area.moveCenter(QPointF(*(placed.centres[unit] + away / max((np.abs(away) / clear).max(), 1e-9))))
        area.moveLeft(min(max(area.left(), self.view.left()), self.view.right() - area.width()))
        if not any(map(area.intersects, self.taken)):
            self._plate(area)
            write(self.painter, area, name, size)
            self.taken.append(area)

    def _beside(self, placed: Placed, unit: int) -> None:
        group, box = placed.group, placed.box(unit)
        size = int(min(self.size, placed.pitch - 1.5))
        named, step = unit < len(group.names), size + 4
        lines = max(int(placed.pitch / step), 1)
        shown = list(group.notes)
        # An output is stated again over its notes if there is room, or its target would be taken for it.
        if group.value and (placed.outside < 0 or placed.side < 28 or 0 < len(shown) < lines - named - 1):
            shown.insert(0, group.value)
        shown = [] if self.racing else shown  # they would change too fast to read
        named = named and not any(_spells(each.symbol(unit), group.names[unit]) for each in shown[:lines])
        inline = named and lines == 1  # no room for more than the name and the first number beside it
        shown = shown[: 1 if inline else lines - named]
        room = placed.label_room + (placed.slot.width() - box.width()) / 2 - 7
        y = box.center().y() - (0 if inline else (named + len(shown) - 1) * step / 2)
        area = QRectF(box.right() + 7 if placed.outside > 0 else box.left() - 7 - room, y - step / 2, room, step)
        if named:
            write(self.painter, area, group.names[unit], size, align=LEFT if placed.outside > 0 else RIGHT)
            spare = max(room - metrics(size).horizontalAdvance(group.names[unit]), 0)
            self.taken.append(area.adjusted(spare * (placed.outside < 0), 0, -spare * (placed.outside > 0), 0))
        if inline and shown:
            width = max(map(metrics(size).horizontalAdvance, group.names[:60])) + 6
            area.adjust(width * (placed.outside > 0), 0, -width * (placed.outside < 0), 0)
        for k, quantity in enumerate(shown, named and not inline):
            label = self._stated(quantity, (unit,), size + 1)
            if label.width > area.width():
                label = self._stated(quantity, (unit,), size, min(self.decimals, 3))
            if label.height > placed.pitch - 1:  # scripts above and below would run into the next unit's
                label = self._stated(quantity, (unit,), max(size - 2, min(size, 9)), min(self.decimals, 3))
                if quantity is group.value and quantity.symbol(unit).sup:
                    label = typeset(Node("mn", written(float(quantity.values[unit]), self.decimals)), size)
            x = area.left() if placed.outside > 0 else area.right() - label.width
            cut = self.view.width() < _SMALL and not -1 <= x <= self.view.width() + 1 - label.width
            if not cut and (label.width <= area.width() + 4 or not inline):
                self._label(label, x, y + k * step, quantity, (unit,), "muted" if quantity.parameter else "text")

    def _beneath(self, placed: Placed, units: list[int]) -> None:
        """Write notes under units: a line each, or else on one line; failing both, leave out the first."""
        notes = list(placed.group.notes)
        while len(notes) > max((placed.pitch - placed.side - 4) // (self.size + 2), 0):
            if self._in_a_line(placed, units, notes, 0):
                return
            notes.pop(0)
        for line, note in enumerate(notes):
            self._in_a_line(placed, units, [note], line)

    def _in_a_line(self, placed: Placed, units: list[int], notes: list[Quantity], line: int) -> bool:
        """Write the notes under every unit or under none, and return whether they fitted."""
        room = placed.slot.width() * (1 if len(notes) == 1 else 0.8)  # further out, the links cross
        for decimals in sorted({self.decimals, min(self.decimals, 3)}, reverse=True):
            rows = []
            for unit in units:
                labels = [self._stated(note, (unit,), self.size, decimals) for note in notes]
                if (width := sum(label.width + 8 for label in labels) - 8) > room:
                    break
                rows.append((placed.box(unit), unit, labels, width))
            else:
                for box, unit, labels, width in rows:
                    x, y = box.center().x() - width / 2, box.bottom() + line * (self.size + 2) + self.size / 2 + 4
                    self._plate(QRectF(x - 1, y - self.size / 2, width + 2, self.size + 1))  # links may pass here
                    for note, label in zip(notes, labels, strict=True):
                        self._label(label, x, y, note, (unit,))
                        x += label.width + 8
                return True
        return False

    def callout(self, placed: Placed) -> None:
        """Write the numbers of the unit in focus that there was no room for, where they hide least."""
        group, unit = placed.group, placed.group.focus
        if unit is None or self.racing or not self.view.intersects(box := placed.box(unit)):
            return
        told = {id(quantity) for _, quantity, at in self.labels if at == (unit,)}
        value = [group.value] if group.value and (group.part, unit) not in self._filled else []
        shown = [quantity for quantity in (*value, *group.notes) if id(quantity) not in told]
        labels = [self._stated(quantity, (unit,), self.size) for quantity in shown]
        if not labels:
            return
        step = self.size + 5
        width, height = max(label.width for label in labels) + 12, len(labels) * step + 4
        edge = placed.bounds if placed.grid else box
        lefts = (edge.right() + 6, edge.left() - 6 - width)[:: -1 if placed.outside > 0 else 1]
        level = box.center().y() - height / 2
        tops = [max(level + drop, self.view.top() + HEADING) for drop in sorted(range(-144, 145, 12), key=abs)]
        places = [QRectF(x, top, width, height) for top in tops for x in lefts]
        area = min(places, key=lambda place: self._hidden(place) + 2 * abs(place.top() - level))
        if self._crowds(area):
            return
        rightward = area.center().x() > box.center().x()
        self.painter.setPen(QPen(self.colours.ink("error"), 1))
        self.painter.drawLine(
            QPointF(box.right() if rightward else box.left(), box.center().y()),
            QPointF(area.left() if rightward else area.right(), area.center().y()),
        )
        self._plate(area, self.colours.ink("error"), 1)
        for k, (quantity, label) in enumerate(zip(shown, labels, strict=True)):
            self._label(label, area.left() + 6, area.top() + 2 + (k + 0.5) * step, quantity, (unit,), "text")
        self.labels.append((area, shown[0], (unit,)))
        self.taken.append(area)
