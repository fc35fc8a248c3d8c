"""A table as it was read: every cell, and what each column is for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError, unknown
from nnviz.core.markup import lowered_digits
from nnviz.core.text import Phrase, shown, spellings, tr

Role = Literal["input", "target", "ignored"]
ROLES = {"input": Phrase("input"), "target": Phrase("target"), "ignored": Phrase("ignored")}
KINDS = {"number": Phrase("number"), "category": Phrase("category")}
NO_TARGET = "none"
HAND_SIZED = 20  # rows; in so few, one input may well settle the class
ARRAYS = Phrase("Arrays from Python")  # the title of an X and y, whose targets were given and not guessed
WORD, SENTENCE = Phrase("word"), Phrase("sentence")  # the columns of a running text
LINE = Phrase("line of text")  # the one column of a text that is read by characters
_YES = {"yes", "y", "true", "t", "good", "positive", "pos", "+", "是", "好", "好瓜", "正", "有", "真"}


@dataclass(frozen=True)
class Column:
    name: str
    role: Role = "input"
    categories: tuple[str, ...] | None = None  # None for numbers
    unit: str = ""  # as it was written beside the numbers, such as kg or %

    @property
    def kind(self) -> str:
        return "number" if self.categories is None else "category"


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: tuple[Column, ...]
    cells: Array  # rows × columns of floats: a number, or a category's place in its column; NaN if missing
    image: tuple[int, int] | None = None  # the inputs are pixels, height × width
    whole: bool = False  # never split by default
    exact: bool = False  # typed: by default not scaled, split or shuffled
    credit: str = ""
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed
    written: tuple[Array, ...] = ()  # of rows to predict: each column's cells as the user wrote them

    def __post_init__(self) -> None:
        limits.TABLE_ROWS.check(len(self.cells))
        limits.TABLE_COLUMNS.check(len(self.columns))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def is_text(self) -> bool:
        names = [column.name for column in self.columns]
        return names in ([WORD, SENTENCE], [LINE]) and self.columns[0].kind == "category"

    @property
    def is_lines(self) -> bool:
        return self.is_text and len(self.columns) == 1

    def having(self, role: Role) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.role == role]

    def place(self, name: str) -> int | None:
        """Return the column of that name in either language; failing that, in any letter case."""
        for fold in (str, lambda text: text.strip().casefold()):
            wanted = set(map(fold, spellings(name)))
            for place, column in enumerate(self.columns):
                if not wanted.isdisjoint(map(fold, spellings(column.name))):
                    return place
        return None

    def find(self, name: str) -> int:
        """Return the column of that name, or of that number counted from 1."""
        place = self.place(name)
        if place is None:
            place = numbered(name, len(self.columns))
        if place is None:
            raise unknown(tr("column"), name, (shown(column.name) for column in self.columns))
        return place

    def with_roles(self, roles: dict[int, Role]) -> "Table":
        columns = (replace(c, role=roles[k]) if k in roles else c for k, c in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    def with_options(self, options: Mapping[str, Any]) -> "Table":
        """Return the table with the roles that "ignore", "use" and "target" give."""
        table = self.with_roles({self.find(name): "ignored" for name in options.get("ignore", ())})
        table = table.with_roles({table.find(name): "input" for name in options.get("use", ())})
        return table.with_target(options["target"]) if "target" in options else table

    def with_target(self, target: str | int | Sequence[str | int]) -> "Table":
        """Return the table with this target, or these. A former target becomes an input.

        The rest of a one-hot block does not, since it would give the answer away.
        """
        names = map(str, [target] if isinstance(target, str | int) else target)
        chosen = {self.find(name) for name in names if name != NO_TARGET or self.place(name) is not None}
        former = self.having("target")
        in_block = not chosen.isdisjoint(former) and all(self.columns[place].categories for place in former)
        roles: dict[int, Role] = dict.fromkeys(former, "ignored" if in_block else "input")
        return self.with_roles(roles | dict.fromkeys(chosen, "target"))

    def values(self, place: int, rows: slice = slice(None)) -> list[float | str | None]:
        """Return one column's cells as they were read."""
        names = self.columns[place].categories
        cells = self.cells[rows, place].tolist()
        return [None if v != v else v if names is None else shown(names[int(v)]) for v in cells]

    def extent(self, place: int, most: int = 6) -> str:
        """Return a column's range, or its categories and their counts."""
        cells, names = self.cells[:, place], self.columns[place].categories
        cells = cells[~np.isnan(cells)]
        if names is None:
            return f"{_end(cells.min())} … {_end(cells.max())}" if len(cells) else ""
        counts = np.bincount(cells.astype(int), minlength=len(names))
        listed = [f"{shown(name)} × {count}" for name, count in zip(names[:most], counts, strict=False)]
        return ", ".join(listed + ["…"] * (len(names) > most))


def numbered(text: str, count: int) -> int | None:
    """Return the place that a number from 1 to `count` stands for."""
    return int(text) - 1 if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= count else None


def number_text(value: float) -> str:
    """Return a number as a category's name: a workbook's 1.0 is "1"."""
    return f"{value:.15g}"


def class_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Sort numbers, then words. A "yes" comes last, so that it is the class with target 1."""

    def key(label: str) -> tuple[bool, float, str]:
        try:
            return False, float(label), label
        except ValueError:
            return label.casefold() in _YES, np.inf, label

    return tuple(sorted(set(labels), key=key))


def coded(texts: Sequence[str | None], categories: Sequence[str]) -> Array:
    places: dict[str | None, int] = {name: place for place, name in enumerate(categories)}
    return np.array([places.get(text, np.nan) for text in texts], dtype=float)


def pixel_columns(height: int, width: int) -> tuple[Column, ...]:
    return tuple(Column(f"r{row + 1}c{column + 1}") for row in range(height) for column in range(width))


def subscripted(letter: str, number: int) -> str:
    return letter + lowered_digits(str(number))


def default_names(letter: str, count: int) -> list[str]:
    return [letter] if count == 1 else [subscripted(letter, k + 1) for k in range(count)]


def looked_up(values: Sequence[float | None] | Array, codes: Array) -> Array:
    """Return each row's value, given one for each category. A blank stays NaN."""
    return np.append(np.array(values, dtype=float), np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def missing_column(name: str, names: Sequence[str]) -> UserError:
    message = Phrase("The table has no column “{column}”. Its columns are: {names}.")
    return UserError(tr(message, column=name, names=", ".join(map(shown, names[:20]))))


def _end(value: float) -> str:
    """Return an end of a column's range. A student's number is written in full."""
    return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
