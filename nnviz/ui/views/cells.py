"""Views made of coloured cells: a matrix, image tiles and a map's lattice."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Lattice, Matrix, Scale, Tiles
from nnviz.core.picks import Pick
from nnviz.core.text import tr
from nnviz.ui.kit.theme import legible_on, metrics, packed, picture, theme
from nnviz.ui.views.base import RIGHT, FigureView, Hit, short_number, write
from nnviz.ui.views.legend import ROW, Key, class_keys, draw_class, draw_legend, legend_height

_HEX_PITCH = math.sqrt(3) / 2


def outline(painter: QPainter, box: QRectF, ink: str = "error", width: float = 2) -> None:
    painter.setPen(QPen(theme().ink(ink), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)


def draw_values(painter: QPainter, box: QRectF, values: Array, scale: Scale) -> None:
    """Draw values as coloured cells. Those finer than the screen are sampled first."""
    rows, columns = (
        max(int(n / max(side, 1)), 1) for n, side in zip(values.shape, (box.height(), box.width()), strict=True)
    )
    painter.drawImage(box, picture(theme().coloured(values[::rows, ::columns], scale)))


def draw_tiles(painter: QPainter, boxes: list[QRectF], pixels: Array) -> None:
    """Draw tiles from one sheet, with their first and last rows doubled: Qt may sample just past an edge."""
    height, width = pixels.shape[1:]
    sheet = picture(np.concatenate([pixels[:, :1], pixels, pixels[:, -1:]], axis=1).reshape(-1, width))
    for k, box in enumerate(boxes):
        painter.drawImage(box, sheet, QRectF(0, k * (height + 2) + 1, width, height))


def common_decimals(values: Array, most: int, width: float, size: int) -> int:
    """Return as many decimals as fit in every cell, since mixed lengths would hide which number is larger."""
    finite = values[np.isfinite(values)]
    whole = "−" * bool((finite < 0).any()) + "0" * len(f"{np.abs(finite).max(initial=0):.0f}") + "."
    advance = metrics(size).horizontalAdvance
    return min(most, max(int((width - advance(whole)) / advance("0")), 2))


def _widest(texts: Sequence[str], size: int) -> float:
    return max([1.0, *map(metrics(size).horizontalAdvance, texts)])


def cell_at(box: QRectF, shape: tuple[int, ...], point: QPointF) -> tuple[int, int] | None:
    if not box.contains(point) or box.isEmpty():
        return None
    down, across = (point.y() - box.top()) / box.height(), (point.x() - box.left()) / box.width()
    return min(int(down * shape[0]), shape[0] - 1), min(int(across * shape[1]), shape[1] - 1)


class MatrixCells:
    """Square or hexagonal cells, as large as fit and centred."""

    def __init__(self, area: QRectF, shape: tuple[int, int], hexagonal: bool, largest: float = 80) -> None:
        self.shape, self.hexagonal = shape, hexagonal and shape[0] > 1
        rows, columns = shape
        wide, high = (columns + 0.5, (rows + 1 / 3) * _HEX_PITCH) if self.hexagonal else (columns, rows)
        self.cell = max(min(area.width() / wide, area.height() / high, largest), 0.01)
        self.box = QRectF(0, 0, wide * self.cell, high * self.cell)
        self.box.moveCenter(area.center())
        row, column = np.divmod(np.arange(rows * columns), columns)
        x, y = (column + 0.5 + row % 2 / 2, (row + 2 / 3) * _HEX_PITCH) if self.hexagonal else (column + 0.5, row + 0.5)
        self.centres = np.column_stack([x, y]) * self.cell + (self.box.left(), self.box.top())

    def corners(self, place: int) -> QPolygonF:
        count, radius = (6, 1 / math.sqrt(3)) if self.hexagonal else (4, 1 / math.sqrt(2))
        angles = (np.arange(count) + 0.5 * (count == 4)) * 2 * np.pi / count
        points = self.centres[place] + radius * self.cell * np.column_stack([np.sin(angles), np.cos(angles)])
        return QPolygonF([QPointF(x, y) for x, y in points.tolist()])

    def fill(self, painter: QPainter, pixels: Array) -> None:
        rows, columns = self.shape
        if self.hexagonal and len(pixels) <= 400:
            first, offsets = self.corners(0), (self.centres - self.centres[0]).tolist()
            painter.setPen(Qt.PenStyle.NoPen)
            for (dx, dy), pixel in zip(offsets, pixels.tolist(), strict=True):
                painter.setBrush(QColor(pixel))
                painter.drawConvexPolygon(first.translated(dx, dy))
            return
        cells: Array = np.full(rows * columns, theme().ink("card").rgb(), np.uint32)
        cells[: len(pixels)] = pixels
        cells = cells.reshape(rows, columns)
        if self.hexagonal:  # too small to show their corners: bricks, two pixels wide
            bricks = np.full((rows, 2 * columns + 1), theme().ink("card").rgb(), np.uint32)
            bricks[::2, :-1], bricks[1::2, 1:] = cells[::2].repeat(2, 1), cells[1::2].repeat(2, 1)
            cells = bricks
        painter.drawImage(self.box, picture(cells))
        if self.cell >= 9 and not self.hexagonal:
            box, gap = self.box, theme().ink("card")
            for k in range(1, rows):
                painter.fillRect(round(box.left()), round(box.top() + k * self.cell), round(box.width()), 1, gap)
            for k in range(1, columns):
                painter.fillRect(round(box.left() + k * self.cell), round(box.top()), 1, round(box.height()), gap)

    def ring(self, painter: QPainter, place: int, ink: str = "error") -> None:
        painter.setPen(QPen(theme().ink(ink), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(self.corners(place))

    def place(self, point: QPointF) -> int | None:
        near = np.square(self.centres - (point.x(), point.y())).sum(1)
        return int(near.argmin()) if self.box.contains(point) else None


class _Keyed(FigureView):
    """A view with a legend along its foot."""

    def keys(self) -> list[Key]:
        return [Key("", scale=self.figure.scale)]

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(1, 1, -1, -3 - legend_height(self.keys(), self.width()))

    def paint(self, painter: QPainter) -> None:
        draw_legend(painter, self.keys(), QRectF(self.rect()))


class MatrixView(_Keyed):
    figure: Matrix

    def _names(self, axis: int) -> list[str]:
        given = (self.figure.row_names, self.figure.column_names)[axis]
        count = self.figure.cells.values.shape[axis]
        return list(given) if len(given) == count else [str(k + 1) for k in range(count)]

    @property
    def _name_size(self) -> int:
        """Return the size of the rows' and columns' names, which is larger on a stage where they fit."""
        area, (rows, columns) = self.area, self.figure.cells.values.shape
        widest = max(map(metrics(16).horizontalAdvance, [*self._names(0), *self._names(1)]), default=0)
        roomy = area.height() > max(380, 30 * rows) and widest < min(area.width() / (columns + 2), 72) - 4
        return 16 if roomy else 10

    def _box(self) -> tuple[QRectF, float]:
        area, (rows, columns), type_size = self.area, self.figure.cells.values.shape, self._name_size
        names = self._names(0) if area.height() / rows > 9 else [str(rows)]
        margin = min(max(map(metrics(type_size).horizontalAdvance, names), default=0) + 5, area.width() * 0.33)
        area.adjust(type_size + 5 + margin, 2 * type_size + 8, 0, 0)
        size = min(area.width(), columns * 72), min(area.height(), rows * 56)
        return QRectF(area.center().x() - size[0] / 2, area.top() + (area.height() - size[1]) / 3, *size), margin

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        figure, values = self.figure, self.figure.cells.values
        if not values.size:
            return
        (box, margin), (rows, columns) = self._box(), values.shape
        width, height = box.width() / columns, box.height() / rows
        draw_values(painter, box, values, figure.scale)
        size = self._name_size
        line, title, ink = size + 4, max(size - 2, 11), "muted" if size == 10 else "text"
        write(painter, QRectF(0, box.top() - 2 * line, 2 * box.center().x(), line), figure.column_axis, title)
        painter.save()
        painter.translate(box.left() - margin - line - 1, box.center().y())
        painter.rotate(-90)
        write(painter, QRectF(-self.height() / 2, 0, self.height(), line), figure.row_axis, title)
        painter.restore()
        named = height > 9
        names = self._names(0)
        for row in range(rows) if named else (0, rows - 1):
            place = QRectF(box.left() - margin, box.top() + (row + 0.5) * height - 6, margin - 4, 12)
            write(painter, place, names[row] if named else str(row + 1), size, ink, RIGHT)
        names, room = self._names(1), width if width > 12 else 30
        for column in range(columns) if width > 12 else (0, columns - 1):
            place = QRectF(box.left() + (column + 0.5) * width - room / 2, box.top() - line, room, line - 1)
            place.moveRight(min(place.right(), self.width()))
            write(painter, place, names[column] if width > 12 else str(column + 1), size, ink)
        if height >= 11 and width >= 14:
            pixels, size = theme().coloured(values, figure.scale), 12 if height > 24 and width > 50 else 10
            if values.dtype.kind == "i" and height > 34 and width > 18 * len(str(values.max())):  # short counts
                size = 18
            room = width - min(width / 7, 6)
            decimals = common_decimals(values, self.decimals, room - 2, size)
            texts = [short_number(float(value), decimals, room, size) for value in values.flat]
            # All or none, since the short numbers alone would mislead.
            for (row, column), value in np.ndenumerate(values) if all(texts) else ():
                cell = QRectF(box.left() + column * width, box.top() + row * height, width, height)
                if value or values.size < 30 or values.dtype.kind == "f":
                    write(painter, cell, texts[row * columns + column], size, legible_on(pixels[row, column]))
        if figure.focus:
            outline(
                painter,
                QRectF(box.left() + figure.focus[1] * width, box.top() + figure.focus[0] * height, width, height),
            )

    def hit(self, point: QPointF) -> Hit | None:
        at = cell_at(self._box()[0], self.figure.cells.values.shape, point) if self.figure.cells.values.size else None
        return Hit.of(self.figure.cells, at, self.decimals) if at else None


class TilesView(_Keyed):
    figure: Tiles
    _sketch: Array | None = None

    def keys(self) -> list[Key]:
        return [] if self.figure.images.ndim == 4 or self.figure.on_draw else super().keys()

    @property
    def area(self) -> QRectF:
        """Return the room for the cells. A drawing pad has no legend, but stays level with the tiles beside it."""
        return super().area.adjusted(0, 0, 0, -ROW * bool(self.figure.on_draw))

    def _type_sizes(self) -> tuple[int, int]:
        """Return the sizes of the captions and of the row names, which grow with the tiles while they fit."""
        figure = self.figure
        if not len(figure.images) or not (figure.captions or figure.row_names):
            return 10, 10
        tile = self._laid_out(10, 10)[0]
        captions = min(tile.height() / 5, 8 * tile.width() / _widest(figure.captions, 10))
        names = min(tile.height() / 3, 2 * self.width() / _widest(figure.row_names, 10))
        return int(np.clip(captions, 10, 22)), int(np.clip(names, 10, 20))

    def _boxes(self) -> list[QRectF]:
        return self._laid_out(*self._type_sizes())

    def _laid_out(self, caption_size: int, name_size: int) -> list[QRectF]:
        figure, area = self.figure, self.area
        count, height, width = figure.images.shape[:3]
        caption = 1.3 * caption_size * bool(figure.captions)
        if figure.row_names:
            area.setLeft(area.left() + min(_widest(figure.row_names, name_size) + 5, max(90, self.width() / 4)))

        gap = 3.0 if count <= 150 else 1.0

        def pixel(columns: int) -> float:
            return min(
                (area.width() / columns - gap) / width, (area.height() / -(-count // columns) - gap - caption) / height
            )

        columns = figure.columns or max(range(1, min(count, 64) + 1), key=pixel, default=1)
        if count > 1 and height * width > 1:  # coarse tiles would run together as one picture
            gap = max(gap, min(max(0.6, width / 10) * pixel(columns), 8))
        size = max(pixel(columns), 0.02) if count else 0
        across, down = size * width + gap, size * height + gap + caption
        left, top = area.center().x() - columns * across / 2, area.center().y() - -(-count // columns) * down / 2
        return [
            QRectF(left + k % columns * across, top + k // columns * down, size * width, size * height)
            for k in range(count)
        ]

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        figure, (caption_size, name_size) = self.figure, self._type_sizes()
        images, boxes = figure.images, self._laid_out(caption_size, name_size)
        if not boxes:
            return
        count, width = len(images), images.shape[2]
        pixels = packed(images * 255) if images.ndim == 4 else theme().coloured(images, figure.scale)
        draw_tiles(painter, boxes, pixels)
        for box, caption in zip(boxes, figure.captions, strict=False):
            place = QRectF(box.left() - 1, box.bottom(), box.width() + 2, 1.3 * caption_size)
            write(painter, place, caption, caption_size, "text")
        for box, name in zip(boxes[:: figure.columns or count], figure.row_names, strict=False):
            write(painter, QRectF(0, box.top(), box.left() - 4, box.height()), name, name_size, "text", RIGHT)
        for box in (boxes[tile] for tile in figure.crossed):
            painter.fillRect(box, theme().ink("card", 0.6))
            painter.setPen(QPen(theme().ink("alarm"), 2.5))
            painter.drawLine(box.topLeft(), box.bottomRight())
            painter.drawLine(box.bottomLeft(), box.topRight())
        for tile, top, left, high, wide in figure.boxes:
            box, size = boxes[tile], boxes[tile].width() / width
            outline(painter, QRectF(box.left() + left * size, box.top() + top * size, wide * size, high * size))
        if figure.focus is not None and figure.focus < count:
            outline(painter, boxes[figure.focus])
        if figure.on_draw:
            outline(painter, boxes[0], "muted", 1)

    def hit(self, point: QPointF) -> Hit | None:
        figure = self.figure
        for k, box in enumerate(self._boxes()):
            if at := cell_at(box, figure.images.shape[1:3], point):
                if figure.on_draw and not k:
                    return None
                name = figure.captions[k] if k < len(figure.captions) else tr("Picture {number}", number=k + 1)
                value = ", ".join(numbers.show(float(v), self.decimals) for v in np.atleast_1d(figure.images[k][at]))
                tip = f"{escape(name)}<br>({at[0] + 1}, {at[1] + 1}) = {value}"
                return Hit(tip, Pick(figure.part, (k, *at)) if figure.part else None)
        return None

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        self._sketch, self._last = None, point
        figure = self.figure
        if figure.on_draw and (at := cell_at(self._boxes()[0], figure.images.shape[1:3], point)):
            self._sketch = figure.images[0].astype(float)
            # On a coarse grid, starting on an inked cell rubs out.
            inked = self._sketch.shape[1] < 16 and self._sketch[at] >= figure.scale.high
            self._rubbing = event.button() == Qt.MouseButton.RightButton or inked
            self.drag(point, point, None, event)

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        sketch, figure = self._sketch, self.figure
        if sketch is None or not figure.on_draw or sketch.shape != figure.images.shape[1:]:
            return
        box, (rows, columns) = self._boxes()[0], np.indices(sketch.shape) + 0.5
        size = box.width() / sketch.shape[1]
        for share in np.linspace(0, 1, 12):
            at = (self._last + (point - self._last) * float(share) - box.topLeft()) / size
            if sketch.shape[1] < 16:
                ink = (np.maximum(np.abs(columns - at.x()), np.abs(rows - at.y())) < 0.5) * 1.0
            else:
                ink = np.clip(sketch.shape[1] / 17 + self._rubbing - np.hypot(columns - at.x(), rows - at.y()), 0, 1)
            low, high = figure.scale.low, figure.scale.high
            if self._rubbing:
                np.minimum(sketch, high - ink * (high - low), out=sketch, where=ink > 0)
            else:
                np.maximum(sketch, low + ink * (high - low), out=sketch, where=ink > 0)
        self._last = point
        self.edited.emit(figure.on_draw(sketch.copy()), self.gesture)

    def contextMenuEvent(self, event: object) -> None:
        if not self.figure.on_draw:
            super().contextMenuEvent(event)  # type: ignore[arg-type]


class LatticeView(_Keyed):
    figure: Lattice

    def keys(self) -> list[Key]:
        if self.figure.classes is not None:
            return class_keys(self.figure.class_names)
        return super().keys() if self.figure.colours is None else []

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        figure, values = self.figure, self.figure.cells.values.ravel()
        grid = MatrixCells(self.area, figure.shape, figure.hexagonal)
        if figure.classes is None:
            pixels = theme().coloured(values, figure.scale) if figure.colours is None else packed(figure.colours * 255)
        elif grid.cell < 7:
            inks = theme().classes[figure.classes % len(theme().classes)]
            pixels = packed(np.where(figure.classes[:, None] >= 0, inks, theme().rgb("neutral")))
        else:
            pixels = np.full(len(values), theme().ink("neutral").rgb(), np.uint32)
        grid.fill(painter, pixels)
        if figure.classes is not None and grid.cell >= 7:
            sizes = grid.cell * (0.3 + 0.45 * np.sqrt(np.abs(values) / (np.abs(values).max() or 1)))
            for place in np.flatnonzero(figure.classes >= 0):
                number = int(figure.classes[place])
                draw_class(painter, QPointF(*grid.centres[place]), sizes[place], number, number)
        if figure.focus is not None:
            grid.ring(painter, figure.focus)

    def hit(self, point: QPointF) -> Hit | None:
        figure = self.figure
        place = MatrixCells(self.area, figure.shape, figure.hexagonal).place(point)
        if place is None:
            return None
        number = -1 if figure.classes is None else figure.classes[place]
        return Hit.of(figure.cells, (place,), self.decimals, figure.class_names[number] if number >= 0 else "")
