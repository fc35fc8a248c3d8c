"""Lays out matrix equations as a scene that suits its room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np

from nnviz.core import numbers
from nnviz.core.figures import Ink, Quantity, RichText, Scale
from nnviz.core.markup import Node, operator
from nnviz.core.matrices import Block, Entries, Matrices, MatrixEquation, Shown, ellipsis, places
from nnviz.core.picks import Pick
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene

_ROW, _DIGIT, _MARGIN = 18, 7.2, 6  # a row's height, a digit's width, and the room for a bracket
_HEADING, _CAPTION, _GAP = 32, 24, 26
_LONGEST_WRITTEN = 32  # rows or columns; the corners of a larger matrix say little, so it is drawn in colours
_CORNERS = (12, 8), (10, 6), (8, 5), (6, 5), (6, 4), (5, 4), (4, 4), (4, 3), (3, 3)  # the most rows and columns
_ZOOMS = 1.9, 1.6, 1.35, 1.15, 1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3
_LEGIBLE = 0.8


class _Sign:
    """A sign, a bracket or a single number between matrices."""

    def __init__(self, node: Node) -> None:
        self.node, self.width, self.height = node, max(_length(node) * 9.0, 10) + 8, float(_ROW)
        self.starts_term = node.tag == "mo" and node.text in "=←+−⊙"

    def items(self, left: float, middle: float, caption: float) -> Iterator[Item]:
        yield Label((left + self.width / 2, middle), self.node, size=14, ink="text", width=self.width)


@lru_cache(maxsize=2048)
def _digits(value: float, decimals: int) -> int:
    return len(numbers.show(value, decimals))


def _length(node: Node) -> float:
    """Return about how many letters wide a piece of mathematics is."""
    lengths = [_length(child) for child in node.children]
    if node.tag == "mfrac":
        return max(lengths) + 0.5
    if node.tag in ("msub", "msup", "msubsup"):
        return lengths[0] + 0.6 * max(lengths[1:])
    return sum(lengths) + len(node.text) + (node.tag == "mo" and node.text in "=←+−⊙") * 0.7


@dataclass
class _Matrix:
    """A matrix between brackets, in numbers or in colours, with its name and its shape under it."""

    block: Block
    used: Entries | None
    corner: tuple[int, int]
    decimals: int

    def __post_init__(self) -> None:
        shape = self.block.values.shape
        self.rows, self.columns = map(places, shape, self.corner)
        self.coloured = max(shape) > _LONGEST_WRITTEN
        self.shape = "{} × {}".format(*shape)
        if self.coloured:
            self.inner = self._side(shape[1]), self._side(shape[0])
        else:
            self.widths = [self._column_width(column) for column in self.columns]
            self.inner = sum(self.widths), _ROW * len(self.rows)
        self.width = (
            max(self.inner[0] + 2 * _MARGIN, 8 * _length(self.block.symbol.node) + 6.2 * len(self.shape) + 6) + 4
        )
        self.height = self.inner[1]

    def _side(self, count: int) -> float:
        """Return a length that grows slowly with the count, so that a tall matrix looks tall and a square square."""
        return max(_ROW * self.corner[0] * min((count / 100) ** 0.4, 1.4), 12)

    def _column_width(self, column: int | None) -> float:
        if column is None:
            return 18
        cells = (self.block.values[row, column] for row in self.rows if row is not None)
        return 9 + _DIGIT * max(_digits(cell, self.decimals) for cell in cells)

    @cached_property
    def _quantity(self) -> Quantity:
        return Quantity(self.block.entry, self.block.values)

    def items(self, left: float, middle: float, caption: float) -> Iterator[Item]:
        rect = Rect.around((left + self.width / 2, middle), *self.inner)
        yield from self._colours(rect) if self.coloured else self._numbers(rect)
        top, bottom = rect.y - 1, rect.y + rect.height + 1
        for x, inward in ((rect.x - 3, 4), (rect.x + rect.width + 3, -4)):
            yield Arrow(((x + inward, top), (x, top), (x, bottom), (x + inward, bottom)), width=1.2, heads=0)
        name: RichText = [self.block.print(None), f" {self.shape}"]
        yield Label((rect.centre[0], caption), name, size=11, width=self.width)

    def _colours(self, rect: Rect) -> Iterator[Item]:
        values, pick = self.block.values, self.block.pick
        scale = Scale.signed(values if values.any() else np.ones(1))
        yield Grid(
            rect,
            quantity=self._quantity,
            scale=scale,
            numbers=False,
            picks=lambda cell: pick(*divmod(cell, values.shape[1])),
        )

    def _numbers(self, rect: Rect) -> Iterator[Item]:
        edges = rect.x + np.cumsum([0, *self.widths])
        if self.used:
            (top, rows), (first, columns) = map(_span, self.used, (self.rows, self.columns))
            if rows and columns:
                width = edges[first + columns] - edges[first]
                yield Plate(Rect(edges[first], rect.y + top * _ROW, width, rows * _ROW), ink="accent")
        for down, row in enumerate(self.rows):
            y = rect.y + (down + 0.5) * _ROW
            for across, column in enumerate(self.columns):
                if row is None or column is None:
                    yield Label((edges[across : across + 2].mean(), y), Node("mtext", ellipsis(row, column)), size=11)
                    continue
                yield Label(
                    (edges[across + 1] - 4.5, y),
                    quantity=self._quantity,
                    index=(row, column),
                    pick=self.block.pick(row, column),
                    ink=self._ink(self.block.values[row, column]),
                    size=12,
                    align=1,
                    width=self.widths[across] - 6,
                    decimals=None,
                )

    def _ink(self, value: float) -> Ink:
        if self.block.signed and value:
            return "positive" if value > 0 else "negative"
        return self.block.tint or "text"


def _span(used: int | slice, shown: list[int | None]) -> tuple[int, int]:
    """Return the first of the shown rows or columns that are used, and how many are."""
    if isinstance(used, slice):
        return 0, len(shown)
    return (shown.index(used), 1) if used in shown else (0, 0)


class _Equation:
    """An equation in symbols, above its matrices, which run on to another line where they must."""

    def __init__(self, heading: Node | None, parts: list[_Sign | _Matrix], room: float) -> None:
        self.heading, self.top = heading, _HEADING if heading else 4
        terms: list[list[_Sign | _Matrix]] = [[]]
        for part in parts:
            if isinstance(part, _Sign) and part.starts_term and terms[-1]:
                terms.append([])
            terms[-1].append(part)
        wrapped = _flowed(terms, [sum(part.width for part in term) for term in terms], room, 0)
        self.lines = [[part for term in line for part in term] for line in wrapped]
        self.width = max(sum(part.width for part in line) for line in self.lines)
        self.height = self.top + sum(max(part.height for part in line) + _CAPTION + 6 for line in self.lines)

    def items(self, left: float, top: float) -> Iterator[Item]:
        if self.heading:
            yield Label((left + self.width / 2, top + 14), self.heading, size=14, ink="text", width=self.width)
        y = top + self.top
        for line in self.lines:
            x, height = left + (self.width - sum(part.width for part in line)) / 2, max(part.height for part in line)
            for part in line:
                yield from part.items(x, y + height / 2, y + height + _CAPTION / 2 + 3)
                x += part.width
            y += height + _CAPTION + 6


T = TypeVar("T")


def _flowed(things: Sequence[T], widths: Sequence[float], room: float, gap: float) -> list[list[T]]:
    """Return the things in lines that are no wider than the room, unless one thing is."""
    lines: list[list[T]] = []
    filled = np.inf
    for thing, width in zip(things, widths, strict=True):
        filled += gap + width
        if filled > room:
            lines.append([])
            filled = width
        lines[-1].append(thing)
    return lines


def _in_question(block: Block, picked: Pick | None, corner: tuple[int, int]) -> Entries | None:
    """Return the entry of a result that was clicked."""
    rows, columns = map(places, block.values.shape, corner)
    cells = [(r, c) for r in rows for c in columns if r is not None and c is not None]
    found = [cell for cell in cells if picked and block.pick(*cell) == picked]
    return found[0] if len(found) == 1 else None


def _parts(
    equation: MatrixEquation, picked: Pick | None, corner: tuple[int, int], decimals: int
) -> list[_Sign | _Matrix]:
    used = _in_question(equation.result, picked, corner)
    pieces = [*equation.result.pieces(decimals, used)]
    if equation.expression is not None:
        pieces += [operator(equation.relation), *equation.expression.pieces(decimals, used)]
    return [_Matrix(*piece, corner, decimals) if isinstance(piece, Shown) else _Sign(piece) for piece in pieces]


class _Page:
    """The equations, side by side where they fit this width."""

    def __init__(self, headings: list[Node | None], parts: list[list[_Sign | _Matrix]], room: float) -> None:
        boxes = [_Equation(heading, own, room) for heading, own in zip(headings, parts, strict=True)]
        self.lines = _flowed(boxes, [box.width for box in boxes], room, _GAP)
        self.width = max(map(self._width, self.lines))
        self.height = sum(max(box.height for box in line) for line in self.lines)

    @staticmethod
    def _width(line: list[_Equation]) -> float:
        return sum(box.width + _GAP for box in line) - _GAP

    def zoom(self, room: tuple[float, float]) -> float:
        return min(room[0] / self.width, room[1] / self.height, _ZOOMS[0])

    def merit(self, room: tuple[float, float]) -> float:
        """Return the zoom, less a share if an equation is broken across lines."""
        is_broken = any(len(box.lines) > 1 for line in self.lines for box in line)
        return self.zoom(room) * (0.65 if is_broken else 1)

    def scene(self, room: tuple[float, float]) -> Scene:
        width, height = room[0] / self.zoom(room), room[1] / self.zoom(room)
        items: list[Item] = []
        y = (height - self.height) / 2
        for line in self.lines:
            x = (width - self._width(line)) / 2
            for box in line:
                items += box.items(x, y)
                x += box.width + _GAP
            y += max(box.height for box in line)
        return Scene(items, (width, height), legend={})


def laid_out(figure: Matrices, decimals: int, room: tuple[float, float]) -> Scene:
    """Return the scene for a room of so many pixels, with as much of each matrix as stays legible there."""
    pages, headings = [], [each.in_symbols if each.expression else None for each in figure.equations]
    for corner in _CORNERS:
        parts = [_parts(equation, figure.picked, corner, decimals) for equation in figure.equations]
        tries = (_Page(headings, parts, room[0] / zoom) for zoom in _ZOOMS)
        pages.append(max(tries, key=lambda page: page.merit(room)))
        if pages[-1].merit(room) >= _LEGIBLE:
            break
    # A little more size is not worth the entries that it hides.
    best = max(page.merit(room) for page in pages)
    return next(page for page in pages if page.merit(room) >= 0.85 * best).scene(room)
