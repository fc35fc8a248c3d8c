"""A figure that a presenter lays out itself, from a few kinds of item.

A scene has its own coordinates, with x to the right and y down. It keeps its proportions and grows with its room,
text included. A unit of the usual `SIZE` is about a pixel on a small screen, so keep text at size 11 or more.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Edit
from nnviz.core.figures import Figure, Ink, Quantity, RichText, Scale
from nnviz.core.picks import Pick

Point = tuple[float, float]
SIZE = 680.0, 284.0
_SIGNED, _FRACTION = Scale(-1.0, 0.0, 1.0), (0.0, 1.0)


class Rect(NamedTuple):
    """A rectangle by its top left corner. `left`, `right`, `top` and `bottom` give points for arrows and labels."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float | None = None) -> "Rect":
        """Return the rectangle about a centre. With no height it is a square."""
        height = width if height is None else height
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def left(self, gap: float = 0) -> Point:
        return self.x - gap, self.centre[1]

    def right(self, gap: float = 0) -> Point:
        return self.x + self.width + gap, self.centre[1]

    def top(self, gap: float = 0) -> Point:
        return self.centre[0], self.y - gap

    def bottom(self, gap: float = 0) -> Point:
        return self.centre[0], self.y + self.height + gap

    def grown(self, margin: float) -> "Rect":
        return Rect.around(self.centre, self.width + 2 * margin, self.height + 2 * margin)

    def fitted(self, shape: tuple[int, int]) -> "Rect":
        """Return the largest rectangle within this one that holds rows × columns of square cells."""
        side = min(self.height / shape[0], self.width / shape[1])
        return Rect.around(self.centre, side * shape[1], side * shape[0])

    def cell(self, shape: tuple[int, int], row: int, column: int, rows: int = 1, columns: int = 1) -> "Rect":
        """Return a cell, or a block of cells, when this rectangle is cut into a grid of this shape."""
        width, height = self.width / shape[1], self.height / shape[0]
        return Rect(self.x + column * width, self.y + row * height, columns * width, rows * height)


@dataclass(frozen=True, kw_only=True)
class Item:
    """What every item of a scene can have.

    An item shows `quantity.values[index]`. It then gives that value to the pointer, picks it when clicked, can be
    edited if it is a parameter, and is hidden by the quiz while it is the answer. So put numbers here, not in text.
    """

    quantity: Quantity | None = None  # None until it has been computed
    index: Any = ()  # as NumPy takes it: (3,) or np.s_[:, 2]
    tip: str = ""  # above the value, in the tooltip
    pick: Pick | None = None  # in place of the quantity's own
    press: Edit | None = None  # a click makes it
    focus: bool = False  # violet: the formula is about it
    faint: bool = False  # a ghost, or something that waits its turn
    key: Hashable = None  # it glides from the place, and the value, of the last frame's item with this key
    origin: Rect | Point | None = None  # or it comes from here. Give this only in the phase that moves it

    @property
    def values(self) -> Array | None:
        """Return the numbers that it shows."""
        return None if self.quantity is None else np.asarray(self.quantity.values[self.index])

    def place(self, number: int = 0) -> tuple[int, ...]:
        """Return where one of its `values`, counted in row order, lies in the quantity."""
        assert self.quantity
        shape = self.quantity.values.shape
        axes: Sequence[Array] = np.indices(shape, sparse=True)
        return tuple(int(np.broadcast_to(axis, shape)[self.index].flat[number]) for axis in axes)

    @property
    def picked(self) -> Pick | None:
        """Return what a click on it picks, if that is the same all over it."""
        if self.pick is None and self.quantity and self.quantity.part and np.size(self.values) == 1:  # type: ignore[arg-type]
            return Pick(self.quantity.part, self.place())
        return self.pick


@dataclass(frozen=True)
class Grid(Item):
    """Values as a picture, a row or a matrix, with their numbers where those fit. With no quantity, it is dashed."""

    rect: Rect
    _: KW_ONLY
    scale: Scale = _SIGNED
    shape: tuple[int, int] | None = None  # rows × columns to fold the values into; a vector is otherwise a row
    numbers: bool = True
    smooth: bool = False  # a heat map of a smooth function
    names: Sequence[str] = ()  # of the cells in row order: in the tooltip, and in a cell that is large enough
    blank: Array | None = None  # True for cells that are dashed and empty
    marked: tuple[int, ...] = ()  # cells, in row order, with a violet outline
    on_press: Callable[[int], Edit] | None = None  # given a cell, in row order
    picks: Callable[[int], Pick | None] | None = None  # what a click on that cell picks, in place of the quantity's

    @property
    def grid(self) -> tuple[int, int]:
        """Return its rows and columns."""
        if self.shape:
            return self.shape
        rows, columns = (1, 1) if self.values is None else np.atleast_2d(self.values).shape
        return rows, columns


@dataclass(frozen=True)
class Disc(Item):
    """A unit, filled by its value or else by an ink. It shows its text, or else its number if that fits."""

    rect: Rect
    text: RichText = ""
    _: KW_ONLY
    scale: Scale = _SIGNED
    ink: Ink | None = None
    square: bool = False
    shaped: bool = False  # it has the shape of the class whose number is its ink
    dial: bool = False  # a valve: its value, from 0 to 1, fills that share of the circle


@dataclass(frozen=True)
class Plate(Item):
    """A card behind other items, with a title in its corner. Without a fill, it is an outline to put over them."""

    rect: Rect
    title: RichText = ""
    _: KW_ONLY
    ink: Ink | None = None
    filled: bool = True
    dashed: bool = False


@dataclass(frozen=True)
class Arrow(Item):
    """An arrow or a line through its points. One with a quantity takes the colour of its sign."""

    points: Sequence[Point]
    text: RichText = ""  # beside its middle
    _: KW_ONLY
    ink: Ink = "muted"
    width: float = 2.5
    bend: float = 0  # how far its middle bows out to the left of its way; negative is to the right
    heads: int = 1  # 0 for a line, 2 for both ends
    strands: int = 1  # more make a bundle
    dashed: bool = False
    flow: bool = False  # a signal travels along it


@dataclass(frozen=True)
class Gauge(Item):
    """A bar that fills from zero to its value. It stands upright if it is higher than it is wide."""

    rect: Rect
    _: KW_ONLY
    span: tuple[float, float] = _FRACTION
    ink: Ink | None = None  # in place of the colour of its sign
    mark: float | None = None  # a line across it, such as θ or ρ
    mark_text: RichText = ""
    number: bool = True  # written past its end, which needs 36 units to the right or 16 above
    start: float | None = None  # it fills from this value. Give this only in the phase that computes it


@dataclass(frozen=True)
class Label(Item):
    """Text or mathematics, followed by its quantity's number if it has one. The point is at half its height."""

    point: Point
    text: RichText = ""
    _: KW_ONLY
    size: int = 13
    ink: Ink = "muted"
    align: float = 0.5  # 0 puts its left end at the point, and 1 its right
    bold: bool = False
    pill: bool = False  # on a rounded plate of its ink
    width: float | None = None  # it shrinks a little and is then cut short to fit; users' names need this
    decimals: int | None = 2  # None follows the window's


@dataclass(frozen=True)
class Inset(Item):
    """Another figure, such as a `Plot`. It lies over all other items, and does not move."""

    rect: Rect
    figure: Figure


@dataclass(frozen=True)
class Scene(Figure):
    """Items, drawn in their order. Offer it as a panel, which a `Kind` can name as its stage."""

    items: Sequence[Item]
    size: tuple[float, float] = SIZE
    _: KW_ONLY
    legend: Mapping[str, Scale | Ink] | None = None  # by name; None gives the scale of the cells and units
    faulty: tuple[Pick, ...] = ()  # ringed by a diagnosis

    def at_rest(self) -> "Scene":
        """Return the scene without what a phase marks or moves."""
        return replace(self, items=tuple(_at_rest(item) for item in self.items))

    @property
    def moves(self) -> bool:
        return any(_moves(item) for item in self.items)


def _moves(item: Item) -> bool:
    if isinstance(item, Inset):
        return item.figure.moves
    if isinstance(item, Arrow) and item.flow:
        return True
    return item.origin is not None or (isinstance(item, Gauge) and item.start is not None)


def _at_rest(item: Item) -> Item:
    item = replace(item, focus=False, origin=None)
    if isinstance(item, Grid):
        return replace(item, marked=())
    if isinstance(item, Arrow):
        return replace(item, flow=False)
    return replace(item, start=None) if isinstance(item, Gauge) else item
