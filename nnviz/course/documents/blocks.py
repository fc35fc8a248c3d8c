"""What a document is made of. Its text is already translated, and is never read as markup."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal, NamedTuple

from nnviz.core.figures import Figure, Sheet
from nnviz.core.formula import Line
from nnviz.core.markup import Maths, Node, plain
from nnviz.core.progress import Progress
from nnviz.core.text import language, text_width, tr

TEXT_WIDTH = 16.0  # of an A4 page between its margins, in centimetres
_MOST_COLUMNS, _MOST_NARROW_COLUMNS, _LONGEST_CELL, _LONGEST_NAME = 9, 13, 120, 32
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[−+\-]?[\d.,]*\d[\d.,e−+\-–±/ ]*%?|[–—]|")


class Bold(str):
    """Words that stand out."""

    __slots__ = ()


Piece = str | Node  # words, or mathematics within a line
RichText = str | tuple[Piece, ...]


class Heading(NamedTuple):
    text: str
    level: int = 1


class Paragraph(NamedTuple):
    text: RichText
    style: Literal["body", "note", "label"] = "body"


class Equation(NamedTuple):
    line: Line

    @property
    def printed(self) -> Line:
        """The line for a page, where a long name cannot wrap and is cut short."""
        return self.line._replace(name=_with_short_names(self.line.name), symbols=_with_short_names(self.line.symbols))


def _with_short_names(node: Node) -> Node:
    text = printable(node.text)
    if text_width(text) > _LONGEST_NAME:
        text = text[:_LONGEST_NAME]
        while text_width(text) > _LONGEST_NAME - 2:
            text = text[:-1]
        text += "…"
    return node._replace(text=text, children=tuple(map(_with_short_names, node.children)))


class TextTable(NamedTuple):
    """A table. One with no header is a numbered listing of an algorithm."""

    caption: str
    header: Sequence[RichText]
    rows: Sequence[Sequence[RichText]]

    def is_numeric(self, column: int) -> bool:
        """Return whether a column is set flush right: it is not the first, and from it on there are only numbers."""
        cells = {as_plain(cell) for row in self.rows for cell in row[column:]} - {tr("undefined")}
        return column > 0 and all(map(_NUMBER.fullmatch, cells))

    def shares(self) -> list[float]:
        """Return each column's share of the width. Only the widest columns are squeezed, and their text wraps."""
        wanted = [max(text_width(as_plain(cell)) for cell in column) + 3.0 for column in zip(*self.rows, strict=True)]
        for column, cell in enumerate(self.header):
            words = as_plain(cell)
            longest = max((text_width(word) for word in re.findall(r"[!-~]+", words)), default=0)
            wanted[column] = max(wanted[column], longest * 1.1 + 3, text_width(words) / 2 + 5)
        widest = 92.0  # letters in a line
        while sum(min(width, widest) for width in wanted) > 92 and widest > 8:
            widest -= 1
        widths = [min(width, widest) for width in wanted]
        return [width / sum(widths) for width in widths]


class Illustration(NamedTuple):
    caption: str
    figure: Figure
    size: tuple[float, float] = (13.0, 7.5)  # in centimetres


class Room(NamedTuple):
    """Empty lines for the reader to write in."""

    lines: int


Block = Heading | Paragraph | Equation | TextTable | Illustration | Room
Draw = Callable[[Illustration], bytes]  # returns a PNG


class CaptionNumber(NamedTuple):
    """The start of a caption, such as Table 2."""

    series: str
    number: int

    def __str__(self) -> str:
        return f"{self.series} {self.number}"


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: tuple[Block, ...]
    numbered: bool = False  # its main headings are

    def with_captions(self, progress: Progress = lambda _: None) -> Iterator[tuple[Block, CaptionNumber]]:
        """Yield each block with its number, counting figures, tables and algorithms apart."""
        counts: Counter[str] = Counter()
        for place, block in enumerate(self.blocks):
            progress(place / len(self.blocks))
            series = ""
            if isinstance(block, Illustration):
                series = tr("Figure")
            elif isinstance(block, TextTable):
                series = tr("Table") if block.header else tr("Algorithm")
            counts[series] += 1
            yield block, CaptionNumber(series, counts[series])


def printable(text: str) -> str:
    """Return the text with a space for each control character, which a page cannot show and XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def sentences(*texts: str) -> Paragraph:
    """Return a paragraph of those sentences that are not empty. Chinese has no space between them."""
    return Paragraph(("" if language() == "zh" else " ").join(filter(None, texts)))


def pieces(text: RichText) -> tuple[Piece, ...]:
    """Return the words and the mathematics of a text."""
    parts = (text,) if isinstance(text, str) else text
    return tuple(part.node if isinstance(part, Maths) else part for part in parts)


def as_plain(text: RichText) -> str:
    return "".join(part if isinstance(part, str) else plain(part) for part in pieces(text))


def _shortened(cell: RichText) -> RichText:
    if isinstance(cell, str) and len(cell) > _LONGEST_CELL:
        return cell[:_LONGEST_CELL] + "…"
    return cell


def tables(caption: str, header: Sequence[RichText], rows: Sequence[Sequence[RichText]]) -> list[Block]:
    """Return the table in as many parts as a page's width needs, each with the first column. No rows give none."""
    if not rows:
        return []
    parts: list[Block] = []
    is_narrow = all(text_width(as_plain(cell)) <= 4 for row in (header, *rows) for cell in row[1:])
    most = _MOST_NARROW_COLUMNS if is_narrow else _MOST_COLUMNS
    count = ceil((len(header) - 1) / (most - 1)) or 1
    size = ceil((len(header) - 1) / count) or 1
    for first in range(1, max(len(header), 2), size):
        head, *body = ([_shortened(cell) for cell in (row[0], *row[first : first + size])] for row in (header, *rows))
        parts.append(TextTable(tr("{caption} (continued)", caption=caption) if parts else caption, head, body))
    return parts


def figure_blocks(caption: str, figure: Figure, size: tuple[float, float] = (13.0, 7.5)) -> list[Block]:
    """Return a figure as a table if it is one, or else as a picture."""
    if not isinstance(figure, Sheet):
        return [Illustration(caption, figure, size)]
    rows = [
        [Bold(cell) if place in figure.marked and not isinstance(cell, Maths) else cell for cell in row]
        for place, row in enumerate(figure.rows)
    ]
    note = [Paragraph(figure.note, "note")] if figure.note else []
    return [*tables(caption, figure.header, rows), *note]
