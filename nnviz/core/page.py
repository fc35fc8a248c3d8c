"""A figure as it goes on a page: with a title, a size and a resolution, and legible in grey."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from nnviz.core.errors import UserError
from nnviz.core.figures import Figure, Lattice, Mark, Matrix, Network, Path, Plot, Points, Sheet, Stack, Tiles
from nnviz.core.scene import Inset, Scene
from nnviz.core.text import Instruction, Phrase, tr
from nnviz.core.why import Derivation

PICTURES = (".png", ".svg", ".pdf")
CM_PER_INCH, SCREEN_DPI = 2.54, 96
SIDES, DPIS = (4, 120), (50, 1200)  # the least and the most; sides are in centimetres
SECONDS = 1, 300  # that a GIF may last
GIF_DPI = 120
_MOST_PIXELS, _MOST_GIF_PIXELS = 200_000_000, 4096**2
_TOO_LARGE = Phrase("The picture would be too large. Choose a smaller size or a lower resolution.")
Size = tuple[float, float]


@dataclass(frozen=True)
class ChartAndTable(Figure):
    """A plot, with a table under it."""

    chart: Plot
    table: Sheet


@dataclass(frozen=True)
class Page:
    """A figure and how to print it. Its type is the same size whatever the size of the page."""

    figure: Figure
    title: str = ""
    size: Size = (14, 9)  # in centimetres
    dpi: int = 300
    decimals: int = 4
    caption: str = ""  # under the figure, such as the epoch of a GIF's frame
    phase: bool = False  # it is about one phase, so it keeps the marks of what is being computed

    def __post_init__(self) -> None:
        check_format(self.size, self.dpi)

    @classmethod
    def of(cls, figure: Figure, title: str = "", decimals: int = 4) -> Self:
        """Return a page of the size that suits the figure, with the figure's note as its caption."""
        size = cls.size
        if isinstance(figure, Scene):
            height = min(max(round(16 * figure.size[1] / figure.size[0] + 1.5), SIDES[0]), 16)
            return cls(figure, title, (16, height), decimals=decimals)
        if isinstance(figure, Derivation):
            rows = sum(1 + len(line.claims) for line in figure.lines)
            size = 18, min(3 + rows, 26)
        elif isinstance(figure, Network | Stack):
            size = 16, 10
        elif isinstance(figure, Matrix) or (isinstance(figure, Plot) and (figure.equal or figure.aspect)):
            size = 12, 10
        note = "" if isinstance(figure.note, Instruction) else figure.note
        return cls(figure, title, size, decimals=decimals, caption=note)

    def changed(self, title: str | None = None, size: Size | None = None, dpi: int | None = None) -> Self:
        """Return the page with whichever of these are given."""
        given = {"title": title, "size": size, "dpi": dpi}
        return replace(self, **{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]

    def check_animated(self) -> None:
        """Refuse a page that is too large for the frames of a GIF."""
        if math.prod(self.pixels(self.dpi)) > _MOST_GIF_PIXELS:
            raise UserError(tr(_TOO_LARGE))

    def pixels(self, dpi: float) -> tuple[int, int]:
        """Return the width and the height at this resolution."""
        return round(self.size[0] / CM_PER_INCH * dpi), round(self.size[1] / CM_PER_INCH * dpi)


def check_format(size: Size, dpi: int) -> None:
    """Refuse a size or a resolution that cannot be drawn."""
    if len(size) != 2 or not all(SIDES[0] <= side <= SIDES[1] for side in size):
        raise UserError(tr("Each side of a figure should be from {low} to {high} cm.", low=SIDES[0], high=SIDES[1]))
    if not DPIS[0] <= dpi <= DPIS[1]:
        raise UserError(tr("The resolution should be from {low} to {high} dpi.", low=DPIS[0], high=DPIS[1]))
    if size[0] * size[1] * (dpi / CM_PER_INCH) ** 2 > _MOST_PIXELS:
        raise UserError(tr(_TOO_LARGE))


def pixel_size(text: str) -> tuple[int, int] | None:
    """Return the pixels that a text such as 1280x720 asks for, or None if it does not."""
    match = re.fullmatch(r"(\d{3,4})[xX×](\d{3,4})", text)
    if match and all(200 <= int(side) <= 4096 for side in match.groups()):
        return int(match[1]), int(match[2])
    return None


def asked_format(size: str | None, dpi: int | None) -> tuple[Size | None, int | None]:
    """Return the centimetres and the resolution that --size and --dpi ask for. Pixels are those of the picture."""
    found: Size | None = None
    if size and (pixels := pixel_size(size)):
        dpi = SCREEN_DPI if dpi is None else dpi
        found = pixels[0] * CM_PER_INCH / max(dpi, 1), pixels[1] * CM_PER_INCH / max(dpi, 1)
    elif match := re.fullmatch(r"(\d+(?:\.\d+)?)[xX×](\d+(?:\.\d+)?) ?cm", size or ""):
        found = float(match[1]), float(match[2])
    elif size:
        raise UserError(tr("--size should be like 14x9cm, or like 1280x720 with each side from 200 to 4096 pixels."))
    check_format(found or Page.size, Page.dpi if dpi is None else dpi)
    return found, dpi


def _throughout(figure: Figure, change: Callable[[Figure], Figure]) -> Figure:
    """Return the figure with a change made to it and to each figure that it holds."""
    if isinstance(figure, Stack):
        return replace(figure, figures=tuple((title, _throughout(part, change)) for title, part in figure.figures))
    if isinstance(figure, Scene):
        items = (
            replace(it, figure=_throughout(it.figure, change)) if isinstance(it, Inset) else it for it in figure.items
        )
        figure = replace(figure, items=tuple(items))
    return change(figure)


def without_buttons(figure: Figure) -> Figure:
    """Return the figure with none of the window's controls and warnings on it."""

    def bare(part: Figure) -> Figure:
        if isinstance(part, Network):
            return replace(part, groups=tuple(replace(g, fewer=None, more=None, faulty=()) for g in part.groups))
        return replace(part, faulty=()) if isinstance(part, Scene) else part

    return _throughout(figure, bare)


def for_print(figure: Figure, phase: bool = False) -> Figure:
    """Return the figure with no buttons, and with lines that differ by their dashes.

    The marks of what is picked, and of the step in hand, stay only in the figure of a `phase`.
    """
    figure = _throughout(without_buttons(figure), _on_paper)
    return figure if phase else _throughout(figure, _unfocused)


def _on_paper(figure: Figure) -> Figure:
    if isinstance(figure, Derivation):
        return replace(figure, on_paper=True)
    return _dashed(figure) if isinstance(figure, Plot) else figure


def _unfocused(figure: Figure) -> Figure:
    if isinstance(figure, Network):
        groups = tuple(replace(group, focus=None) for group in figure.groups)
        return replace(figure, groups=groups, links=tuple(replace(each, focus=None, flow="") for each in figure.links))
    if isinstance(figure, Plot):
        return replace(figure, marks=tuple(mark for mark in figure.marks if not _is_focus_ring(mark)))
    if isinstance(figure, Scene):
        return figure.at_rest()
    if isinstance(figure, Tiles):
        return replace(figure, focus=None, boxes=())
    return replace(figure, focus=None) if isinstance(figure, Matrix | Lattice) else figure


def _is_focus_ring(mark: Mark) -> bool:
    return isinstance(mark, Points) and mark.style == "ring" and not mark.name and not mark.labels


def _dashed(plot: Plot) -> Plot:
    """Give each kind of named line a pattern of its own. The first that is unbroken stays so."""
    lines = [mark for mark in plot.marks if isinstance(mark, Path) and mark.name and mark.style != "faint"]
    if last := max((line.pattern for line in lines), default=0):  # only its plain dashes could be confused
        plain = [line for line in lines if line.style == "dashed" and not line.pattern]
        return _with_patterns(plot, {(line.ink, line.style): last + k for k, line in enumerate(plain, 1)})
    kinds = list(dict.fromkeys((line.ink, line.style) for line in sorted(lines, key=lambda it: it.style != "solid")))
    first = 1 if kinds and kinds[0][1] == "dashed" else 0
    return _with_patterns(plot, {kind: number for number, kind in enumerate(kinds, first)})


def _with_patterns(plot: Plot, patterns: dict[Any, int]) -> Plot:
    """Return the plot with a pattern for each of these pairs of ink and style."""
    marks = (
        replace(mark, pattern=patterns.get((mark.ink, mark.style), mark.pattern)) if isinstance(mark, Path) else mark
        for mark in plot.marks
    )
    return replace(plot, marks=tuple(marks))
