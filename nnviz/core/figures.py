"""What a model can ask to have drawn. Descriptions only: the window has one view for each kind.

A figure crosses to the window's thread, so its arrays are copies and its callables touch no model.
Its text is already translated. A `part` names what a click picks, for the presenter to explain.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Edit
from nnviz.core.markup import Node, Symbol, Tint
from nnviz.core.picks import NO_PART, Part, Pick

# A theme colour by its job, or a class's colour by its number.
Ink = Literal["text", "muted", "border", "accent", "error", "alarm", "positive", "negative"] | int
# Words, mathematics, or a list of both that is set in one line.
RichText = str | Symbol | Node | list[str | Symbol | Node]


class Scale(NamedTuple):
    """Orange at `low`, neutral at `middle`, blue at `high`."""

    low: float
    middle: float
    high: float

    @classmethod
    def signed(cls, values: Array) -> Self:
        reach = float(np.abs(values).max(initial=0))
        return cls(-reach, 0.0, reach)

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(float(low), float(low + high) / 2, float(high))

    @classmethod
    def upward(cls, high: float, low: float = 0.0) -> Self:
        """Return a scale for amounts, such as counts and ink, which is neutral for none."""
        return cls(float(low), float(low), float(high))


class Button(NamedTuple):
    label: str
    edit: Edit
    tip: str = ""


class Chooser(NamedTuple):
    """A menu on the panel that sets `View.options[key]`."""

    key: str
    label: str
    options: Mapping[Any, str]
    current: Any
    typed: bool = False  # any other text may be typed too


@dataclass(frozen=True, kw_only=True)
class Figure:
    note: str = ""  # one line under the picture
    choosers: tuple[Chooser, ...] = ()
    buttons: tuple[Button, ...] = ()
    moving: bool = False  # redrawn several times a second while paused, with `View.tick` counting up

    @property
    def moves(self) -> bool:
        """Return whether something in it moves when its phase is reached, whatever the frame before was."""
        return False


# The network canvas


@dataclass(frozen=True)
class Quantity:
    """A number for each unit of a group, or each link between two."""

    symbol: Callable[..., Symbol]  # from the indices, counted from 0
    values: Array
    _: KW_ONLY
    part: Part = NO_PART
    tint: Tint = ""
    parameter: str = ""  # set by hand as `parameters[parameter][indices] = sign * value`
    sign: float = 1.0
    transposed: bool = False  # the parameter is indexed the other way round
    frozen: Array | None = None  # of a group's note; the engine fills it in


@dataclass(frozen=True)
class Group:
    """A layer. Groups stand left to right by `column`, and share the height of a column."""

    part: Part
    title: str
    size: int
    _: KW_ONLY
    column: int
    detail: str = ""  # after the title, and alone where there is no room for both: a count, a time step
    stands_for: Part = NO_PART  # where one layer is drawn several times, each with a part of its own: that layer's part
    layout: Literal["column", "grid", "ring"] = "column"
    shape: tuple[int, int] | None = None  # rows × columns: of the grid, or of the block a long column folds to
    hexagonal: bool = False  # a grid whose odd rows sit half a cell to the right
    value: Quantity | None = None  # fills and labels the units; None until it has been computed
    scale: Scale = Scale(-1.0, 0.0, 1.0)  # noqa: RUF009
    notes: tuple[Quantity, ...] = ()  # written beside each unit: threshold, gradient, target
    names: Sequence[str] = ()
    pictures: Array | None = None  # units × height × width, top row first, in `picture_scale` or `scale`
    picture_scale: Scale | None = None
    colours: Array | None = None  # units × 3, from 0 to 1: fills them in place of `value`
    classes: Array | None = None  # or each is filled with its class's colour
    focus: int | None = None  # the unit that the formula is about
    marked: tuple[int, ...] = ()  # ringed: a winner, a clamped unit
    faulty: tuple[int, ...] = ()  # ringed by a diagnosis
    fewer: Button | None = None
    more: Button | None = None
    on_press: Callable[[int], Edit] | None = None

    @property
    def heading(self) -> str:
        return f"{self.title} · {self.detail}" if self.detail else self.title


@dataclass(frozen=True)
class Links:
    """Weights[from][to] between two groups, or within one (lateral)."""

    source: Part
    target: Part
    weights: Quantity
    _: KW_ONLY
    present: Array | None = None  # which links exist, where not all do
    symmetric: bool = False
    flow: Literal["", "forward", "backward", "error", "update"] = ""  # "error" travels backward
    signal: Array | None = None  # from × to, or broadcast to it: what travels, or each weight's change
    focus: tuple[int, int] | None = None  # the weight that the formula is about
    frozen: Array | None = None


@dataclass(frozen=True)
class Network(Figure):
    groups: tuple[Group, ...]
    links: tuple[Links, ...]
    parameters: tuple[Quantity, ...] = ()  # how its formulas write those that are not drawn

    @property
    def moves(self) -> bool:
        return any(links.flow for links in self.links)


# Plots


class Axis(NamedTuple):
    name: str
    span: tuple[float, float] | None = None  # None fits the marks
    log: bool = False
    ticks: Sequence[str] = ()  # names for 0, 1, 2…
    at: Sequence[float] = ()  # the values to number, in order, in place of round ones
    covers: tuple[float, ...] = ()  # values that a fitted span holds, as well as the marks


@dataclass(frozen=True)
class Field:
    """Values over the whole plot, [y][x] from the bottom left. With `classes`, they are confidence."""

    values: Array
    scale: Scale
    name: str
    classes: Array | None = None
    class_names: Sequence[str] = ()


@dataclass(frozen=True)
class Points:
    xy: Array
    _: KW_ONLY
    name: str = ""  # for the legend
    ink: Ink = "text"
    classes: Array | None = None  # gives each its class's colour and shape
    class_names: Sequence[str] = ()
    colours: Array | None = None  # n × 3, from 0 to 1
    # "faint" is a backdrop to other marks. "ring" and "outlined" single out points that another mark has drawn.
    style: Literal["solid", "hollow", "ring", "small", "star", "faint", "outlined", "ghost"] = "solid"
    sizes: Array | float | None = None  # diameters in pixels, in place of the style's; a solid point's is 10
    key: Hashable = None  # they glide from where the last frame's points with this key were
    origin: Array | None = None  # or from here. Give this only in the phase that moves them
    labels: Sequence[str] = ()  # written beside the points, or within those of size 18 or more
    describe: Callable[[int], str] | None = None  # for the tooltip
    part: Part = NO_PART
    places: Array | None = None  # what a click on each point picks, where the points are only some of the part
    on_drag: Callable[[int, float, float], Edit] | None = None

    def __post_init__(self) -> None:
        if self.classes is not None and len(self.classes) != len(self.xy):
            raise ValueError(f"{len(self.xy)} points have {len(self.classes)} classes")

    def pick(self, point: int) -> Pick | None:
        """Return what a click on this point picks."""
        if not self.part:
            return None
        return Pick(self.part, (point if self.places is None else int(self.places[point]),))


@dataclass(frozen=True)
class Path:
    """A curve through its points, separate segments between pairs of them, or arrows along those."""

    xy: Array
    _: KW_ONLY
    name: str = ""
    ink: Ink = "accent"
    join: Literal["curve", "pairs", "arrows"] = "curve"
    style: Literal["solid", "dashed", "thin", "faint", "bold", "ghost"] = "solid"
    pattern: int = 0  # of dashes, by its number, so that curves differ by more than colour; 0 is unbroken
    key: Hashable = None  # it glides as `Points` do
    origin: Array | None = None


@dataclass(frozen=True)
class Vector:
    """One large arrow between two points, with its name beside it."""

    xy: Array  # its tail and its tip
    text: RichText = ""
    _: KW_ONLY
    ink: Ink = "error"
    width: float = 2.5
    heads: int = 1  # 2 measures a length
    pill: bool = False  # its name is on a rounded plate
    dashed: bool = False
    flipped: bool = False  # its name is to the right of its way, and not the left
    tip: str = ""
    pick: Pick | None = None
    key: Hashable = None  # it glides as `Points` do
    origin: Array | None = None  # its tail twice makes it grow


@dataclass(frozen=True)
class Annotation:
    """Text or mathematics at a point. It is moved as far as needed to stay within the plot."""

    xy: Array
    text: RichText
    _: KW_ONLY
    ink: Ink = "text"
    size: int = 12
    pill: bool = False
    offset: tuple[float, float] = (0, 0)  # of its centre, in pixels to the right and down


@dataclass(frozen=True)
class Shade:
    """A region, given by its corners and filled faintly."""

    xy: Array
    _: KW_ONLY
    name: str = ""
    ink: Ink = "accent"
    key: Hashable = None  # it glides as `Points` do
    origin: Array | None = None


@dataclass(frozen=True)
class Band:
    """The spread between two curves, filled faintly."""

    x: Array
    low: Array
    high: Array
    _: KW_ONLY
    name: str = ""
    ink: Ink = "accent"

    @property
    def xy(self) -> Array:
        """Its outline: out along the lower curve and back along the upper."""
        return np.column_stack([np.r_[self.x, self.x[::-1]], np.r_[self.low, self.high[::-1]]])


@dataclass(frozen=True)
class Bars:
    x: Array
    heights: Array
    _: KW_ONLY
    name: str = ""
    ink: Ink = "accent"
    width: float = 0.8
    part: Part = NO_PART


Mark = Field | Points | Path | Vector | Annotation | Shade | Band | Bars


@dataclass(frozen=True)
class Plot(Figure):
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    equal: bool = False  # a unit is as long on both axes
    on_press: Callable[[float, float], Edit] | None = None
    _: KW_ONLY
    aspect: float = 0  # its width over its height, where the axes are not equal; 0 fills the room
    widens: bool = False  # equal axes lengthen to fill the room, so draw lines and shades past the spans; no `Field`
    footnote: str = ""  # follows the note on the stage, where there is room for it

    @property
    def moves(self) -> bool:
        return any(getattr(mark, "origin", None) is not None for mark in self.marks)


# Cells


@dataclass(frozen=True)
class Matrix(Figure):
    cells: Quantity
    scale: Scale
    row_axis: str
    column_axis: str
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    focus: tuple[int, int] | None = None


@dataclass(frozen=True)
class Tiles(Figure):
    images: Array  # n × height × width, or with a last axis of red, green and blue from 0 to 1
    scale: Scale
    columns: int = 0  # 0 fits the panel
    captions: Sequence[str] = ()
    row_names: Sequence[str] = ()
    part: Part = NO_PART  # a click picks (tile, row, column)
    focus: int | None = None
    boxes: tuple[tuple[int, int, int, int, int], ...] = ()  # outlined: tile, top, left, height, width
    on_draw: Callable[[Array], Edit] | None = None  # the first tile can be drawn on, between the scale's ends
    crossed: tuple[int, ...] = ()  # tiles that are struck out


@dataclass(frozen=True)
class Lattice(Figure):
    """A map's cells in row order."""

    shape: tuple[int, int]
    hexagonal: bool  # odd rows sit half a cell to the right
    cells: Quantity
    scale: Scale
    colours: Array | None = None  # n × 3, in place of the scale
    classes: Array | None = None  # a class's mark in each cell (−1 for none), sized by `cells`
    class_names: Sequence[str] = ()
    focus: int | None = None


@dataclass(frozen=True)
class Sheet(Figure):
    """A small table of text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: tuple[int, ...] = ()
    part: Part = NO_PART
    first: int = 0  # what a click on the first row picks, where the rows are one page of the part


@dataclass(frozen=True)
class Prose(Figure):
    """Running text, as words that may each have a colour."""

    words: Sequence[tuple[str, Ink]]


@dataclass(frozen=True)
class Stack(Figure):
    """Several figures with their titles, in as many columns as suit the panel."""

    figures: tuple[tuple[str, Figure], ...]
    columns: int = 0
    parameters: tuple[Quantity, ...] = ()  # in a network's place: how its formulas write these parameters

    @property
    def moves(self) -> bool:
        return any(figure.moves for _, figure in self.figures)


def drawn_parameters(figure: Figure) -> dict[str, Quantity]:
    """Return each parameter that a network's figure names, with its symbols and the sign that it is shown with."""
    quantities = list(figure.parameters) if isinstance(figure, Stack | Network) else []
    if isinstance(figure, Network):
        quantities += [note for group in figure.groups for note in group.notes]
        quantities += [links.weights for links in figure.links]
    return {each.parameter or each.part: each for each in quantities if each.parameter or each.sign < 0}


def is_plotted(figure: Figure) -> bool:
    """Return whether the figure is a plot, or is made of plots alone."""
    if isinstance(figure, Stack):
        return all(is_plotted(part) for _, part in figure.figures)
    return isinstance(figure, Plot)
