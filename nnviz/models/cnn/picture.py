"""The layers as a row of maps, joined by one cell's receptive field, over a close-up of that cell's arithmetic."""

from collections.abc import Iterator, Mapping
from math import ceil, prod, sqrt

import numpy as np

from nnviz.core.figures import Quantity
from nnviz.core.picks import Pick
from nnviz.core.scene import Arrow, Gauge, Item, Label, Plate, Rect, Scene
from nnviz.core.text import shown, tr
from nnviz.models.cnn.close_ups import cells, funnel, maps_of, outline
from nnviz.models.cnn.diagram import CELL, title
from nnviz.models.cnn.formulas import Cell, CNNFormulas
from nnviz.models.cnn.layers import Region
from nnviz.models.cnn.lenet import CODE_SHAPE

CLOSE_UP = Rect(4, 202, 536, 100)
_ROOM, _MIDDLE, _LARGEST = 540, 104, 116  # the row's width and height on the page, and the side of its largest map
_GAP, _NARROWEST = 26, 66  # between maps; of a column, so that its title fits
_BEHIND, _BARS = 3, 10  # maps drawn behind the front one; outputs in view


class LayerRow:
    """Lays out one map of each layer, with the others stacked behind it, and the outputs as bars."""

    def __init__(
        self,
        formulas: CNNFormulas,
        reached: int,
        errors_from: int,
        chosen: Mapping[int, Cell],
        regions: Mapping[int, Region],
    ) -> None:
        self.formulas, self.model, self.reached, self.errors_from = formulas, formulas.model, reached, errors_from
        self.chosen, self.regions = chosen, regions
        maps = self.model.layers[:-1] if self.model.labelled else self.model.layers
        self.shapes = [(self.model.channels, *self.model.image), *(layer.shape for layer in maps)]
        sizes = np.array([self._size(k) for k in range(len(self.shapes))])
        slots = np.maximum(sizes[:, 0] + _GAP, _NARROWEST)
        zoom = min(_ROOM / slots.sum(), 1)
        self.slots = (slots * _ROOM / slots.sum()).tolist()
        middles = (np.cumsum(self.slots) - np.divide(self.slots, 2)).tolist()
        self.rects = [
            Rect.around((x, _MIDDLE), *size) for x, size in zip(middles, (zoom * sizes).tolist(), strict=True)
        ]

    def scene(self, active: int | None, close_up: list[Item]) -> Scene:
        """Return the scene, with the layer of the current phase named in violet."""
        layers = [item for k in range(len(self.shapes)) for item in self._layer(k, k == active)]
        rule = Arrow(((4, 196), (_ROOM, 196)), width=0.6, heads=0, faint=True)
        if not self.model.labelled:  # without the close-up, the maps are large enough to show their numbers
            return Scene([*layers, *self._fields()], (_ROOM + 4, 196))
        return Scene(
            [*layers, *self._fields(), *self._outputs(active == self.model.depth), rule, *close_up], (668, 304)
        )

    def _is_flat(self, k: int) -> bool:
        return k > 0 and self.shapes[k][1:] == (1, 1)

    def _grid(self, k: int) -> tuple[int, int]:
        """Return the rows and columns of a layer's map, or those into which its units fold."""
        units, rows, columns = self.shapes[k]
        if not self._is_flat(k):
            return rows, columns
        if self.model.radial and units == prod(CODE_SHAPE):
            return CODE_SHAPE
        columns = ceil(sqrt(units) / 2)
        return ceil(units / columns), columns

    def _size(self, k: int) -> tuple[float, float]:
        """Return a layer's width and height. A map shrinks more slowly than its cells, to stay legible."""
        grid, side = self._grid(k), float(_LARGEST)
        if not self._is_flat(k):
            side *= (max(grid) / max(max(shape[1:]) for shape in self.shapes)) ** 0.7
        return side * grid[1] / max(grid), side * grid[0] / max(grid)

    def front(self, k: int) -> int:
        """Return the map in front: the chosen cell's, unless the receptive field leaves it out."""
        region, own = self.regions.get(k), self.chosen[k][0]
        return region.maps[0] if region and region.maps and own not in region.maps else own

    def _quantity(self, k: int) -> Quantity | None:
        return maps_of(self.formulas, k, errors=k >= self.errors_from) if k <= self.reached else None

    def _layer(self, k: int, active: bool) -> Iterator[Item]:
        rect, quantity, (maps, rows, columns) = self.rects[k], self._quantity(k), self.shapes[k]
        name, room = title(self.model.layers[k - 1]) if k else tr("Image"), self.slots[k] - 4
        yield Label((rect.centre[0], 10), name, size=14, ink="text", focus=active, width=room, key=("title", k))
        size = str(maps) if self._is_flat(k) else f"{rows}×{columns}"
        yield Label((rect.centre[0], 172), size, size=12, width=room)
        if k >= self.errors_from:
            yield Label((rect.centre[0], 26), tr("error"), size=12, width=room)
        pick = None if quantity else Pick(CELL.of(k), self.chosen[k])
        if self._is_flat(k):
            region = self.regions.get(k)
            marked = tuple(region.maps) if region and len(region.maps) == 1 else ()
            yield cells(rect, quantity, np.s_[:, 0, 0], shape=self._grid(k), marked=marked, pick=pick)
            return
        front, step = self.front(k), min(3, self.slots[k] / 24)
        for depth in range(min(maps - 1, _BEHIND), 0, -1):
            other, behind = (front + depth) % maps, Rect(rect.x + step * depth, rect.y - step * depth, *rect[2:])
            yield Plate(
                behind, tip=tr("Map {number}", number=other + 1), pick=Pick(CELL.of(k), (other, *self.chosen[k][1:]))
            )
        yield cells(rect, quantity, (front,), pick=pick)
        if k or maps > 1:
            text, following = (
                tr("map {number}/{count}", number=front + 1, count=maps),
                ((front + 1) % maps, *self.chosen[k][1:]),
            )
            yield Label(
                (rect.centre[0], 186),
                text,
                size=12,
                ink="accent",
                width=room,
                pick=Pick(CELL.of(k), following),
                tip=tr("Click for the next map."),
            )

    def _fields(self) -> Iterator[Item]:
        """Yield the region of each layer, lines from each to the next, and plain arrows where there are none."""
        boxes = {}
        for k, region in self.regions.items():
            if k < len(self.shapes) and region.boxes and not self._is_flat(k):
                boxes[k] = outline(self.rects[k], self._grid(k), region)
        if all(np.allclose(box, self.rects[k]) for k, box in boxes.items()):  # a dense unit sees everything
            boxes = {}
        lefts = [*(rect.x for rect in self.rects[1:]), _ROOM + 8]
        for k, rect in enumerate(self.rects):
            if k in boxes and k + 1 in boxes:
                yield from funnel(boxes[k], boxes[k + 1], focus=True, key=k)
            elif k < self.model.depth:
                gap = lefts[k] - rect.right()[0]
                ends = rect.right(0.35 * gap), rect.right(gap - 3)
                yield Arrow(ends[::-1] if k + 1 > self.errors_from else ends, width=2)
        for k, box in boxes.items():
            yield Plate(box, filled=False, focus=True, key=("field", k))

    def _outputs(self, active: bool) -> Iterator[Item]:
        """Yield a bar for each class. Of many, those in view are the chosen, the true and the likeliest."""
        top, names = self.model.depth, self.model.data.classes
        quantity, true = self._quantity(top), int(self.formulas.batch.y[:, self.formulas.member].argmax())
        outputs, errors, chosen = self.formulas.outputs(top).ravel(), top >= self.errors_from, self.chosen[top][0]
        likeliest = np.argsort(outputs if self.model.radial else -outputs, kind="stable")[:_BARS].tolist()
        units = sorted(list(dict.fromkeys([chosen, true, *likeliest]))[:_BARS])
        span = (-1.0, 1.0) if errors else (0.0, max(float(np.nan_to_num(outputs).max()), 1.0))
        name = title(self.model.layers[-1])
        yield Label(
            (606, 10), tr("{layer} error", layer=name) if errors else name, size=14, ink="text", focus=active, width=120
        )
        for place, unit in enumerate(units):
            y, pick = 40 + 27.5 * (place + (_BARS - len(units)) / 4), Pick(CELL.of(top), (unit, 0, 0))
            tip = tr("the true class") if unit == true else ""
            if unit == true:
                yield Plate(Rect(546, y - 12.5, 121, 25), ink="muted", tip=tip)
            yield Label(
                (572, y), shown(names[unit]), size=14, ink="text", bold=unit == true, align=1, width=25, pick=pick
            )
            yield Gauge(
                Rect(577, y - 8, 36 if self.model.radial else 48, 16),  # a distance has more digits
                quantity=quantity,
                index=(unit, 0, 0),
                span=span,
                focus=active and unit == chosen,
                start=0 if active else None,
                pick=None if quantity else pick,
                tip=tip,
                key=("output", unit),
            )
