"""A table's cells, column by column, before they are given a meaning."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from itertools import count
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.text import tr

Row = tuple[int, list[str]]  # with its line in the file
Rows = Iterator[Row]
# A column of text is one string with this between its cells: millions of small strings would not fit in memory.
BREAK = "\0"
Cells = str | Array


@dataclass
class CellGrid:
    names: list[str] | None
    columns: list[Cells]
    lines: Sequence[int] | Array
    notes: list[str] = field(default_factory=list)
    kinds: dict[int, str] = field(default_factory=dict)  # where the source declares them
    in_file: bool = True  # `lines` are lines of a file, not just row numbers
    units: dict[int, str] = field(default_factory=dict)  # from a row of units under the header
    displayed: dict[int, list[str]] = field(default_factory=dict)  # where a workbook shows other text than `columns`
    targets: list[int] | None = None  # where the source says which columns they are
    image: tuple[int, int] | None = None  # the first columns are pixels, height × width
    transposed: bool | None = None  # None for a format that has only one way round
    whole: bool = False  # never split by default

    def take(self, places: Sequence[int]) -> "CellGrid":
        """Return the grid with only these columns."""

        def moved(by_place: dict[int, Any]) -> dict[int, Any]:
            return {new: by_place[old] for new, old in enumerate(places) if old in by_place}

        return replace(
            self,
            names=None if self.names is None else [self.names[place] for place in places],
            columns=[self.columns[place] for place in places],
            kinds=moved(self.kinds),
            units=moved(self.units),
            displayed=moved(self.displayed),
        )

    def written(self, place: int) -> Array:
        """Return a column's cells as the user wrote them."""
        cells = self.displayed.get(place) or self.columns[place]
        texts = cells.split(BREAK) if isinstance(cells, str) else cells
        return np.array(texts, np.dtypes.StringDType())

    def where(self, row: int) -> str:
        line = self.lines[row]
        return tr("Line {line}", line=line) if self.in_file else tr("Row {row}", row=line)

    def sample(self) -> set[str]:
        """Return the first cells of each column of text."""
        rows = max(20, 2000 // len(self.columns))
        return {text for cells in self.columns if isinstance(cells, str) for text in first(cells, rows)}


class ColumnStore:
    """Collects rows a batch at a time, and keeps them as columns."""

    def __init__(self, width: int) -> None:
        self.lines = array("q")
        self._parts: list[list[str]] = [[] for _ in range(width)]

    def add(self, batch: list[Row]) -> None:
        width, cells = len(self._parts), []
        for line, row in batch:
            self.lines.append(line)
            cells += row
        limits.TABLE_ROWS.check(len(self.lines))
        limits.ENCODED_VALUES.check(len(self.lines) * width)
        if cells:
            for place, parts in enumerate(self._parts):
                parts.append(BREAK.join(cells[place::width]))

    def columns(self) -> list[Cells]:
        return [BREAK.join(parts) for parts in self._parts]


def no_rows(title: str) -> UserError:
    return UserError(tr("“{title}” has no rows of data.", title=title))


def first(cells: str, rows: int) -> list[str]:
    return cells.split(BREAK, rows)[:rows]


def distinct(cells: str) -> tuple[list[str], Array]:
    """Return the different cells in the order they came, and which of them each row has."""
    texts = cells.split(BREAK)
    places: defaultdict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))
    return list(places), codes


def cell_text(value: Any) -> str:
    """Return a value from a workbook or from Python, as a file would spell it."""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text  # 1.234 might pass for thousands
    if isinstance(value, datetime) and value == value and value.time() == time():
        return str(value.date())
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else str(value).replace(BREAK, "")


def joined(values: Iterable[Any]) -> str:
    return BREAK.join(map(cell_text, values))


def excerpt(text: str) -> str:
    """Return a user's text, short enough for a message."""
    text = " ".join(text[:200].split())
    return text if len(text) <= 40 else text[:39] + "…"
