"""Guesses which columns only identify a row, and which one is the label."""

import numpy as np

from nnviz.data.reading import names
from nnviz.data.reading.columns import Parsed
from nnviz.data.reading.names import says

_FEWEST_FOR_ID = 5  # in fewer rows, anything may count up or never repeat
_HEAD = 300  # a look at so many rows clears most columns, and spares sorting them


def is_label(column: Parsed, name: str = "") -> bool:
    """Return whether the column holds text, or a few whole numbers that repeat."""
    if column.categories is not None:
        return not column.dated
    rows, values = len(column.present), column.distinct
    count = len(values)
    if not count or not column.whole:
        return False
    if says(names.CLASS, name) or set(values[:3].tolist()) in ({0}, {1}, {0, 1}, {-1, 1}):
        return count <= 1000
    if count <= 10:
        return count * 2 <= rows or (count < rows and values[0] in (0, 1) and values[-1] - values[0] == count - 1)
    return count <= 20 and count * 5 <= rows and values[-1] - values[0] < count + 2


def is_named_id(column: Parsed, name: str) -> bool:
    """Return whether the column's name says that it identifies the rows, and its cells agree."""
    counter = says(names.COUNTER, name) and len(column.distinct) == len(column.present)
    return (counter or says(names.ID, name) or says(names.NAME, name)) and (
        column.categories is not None or column.whole
    )


def looks_like_id(column: Parsed, name: str | None, first: bool, others: list[Parsed]) -> bool:
    """Return whether the cells identify their rows. `name` is None with no header, and empty if the header has none."""
    rows = len(column.present)
    if column.categories is not None:
        unique = len(column.categories) >= 0.9 * rows or len(column.categories) > max(rows / 2, 100)
        return unique and not column.problem and (rows >= _FEWEST_FOR_ID or (first and name == ""))
    if rows < 2 or not (first or _repeats_with_its_row(column, others, _HEAD)) or not column.whole:
        return False
    if any(says(pattern, name or "") for pattern in (names.AXIS, names.MEASURE, names.LAST_TARGET)):
        return False
    if len(others) > 1 and _is_serial(column, others):
        return True
    return first and _is_index(column, name, others)


def _is_index(column: Parsed, name: str | None, others: list[Parsed]) -> bool:
    """Return whether a first column of whole numbers counts the rows, or holds long serial numbers."""
    rows, values = len(column.present), column.distinct
    if name == "":
        return len(values) == rows
    if len(others) < 2 or rows < _FEWEST_FOR_ID:
        return False
    span = values[-1] - values[0] + 1
    rising = bool((np.diff(column.present) > 0).all())
    if len(values) == rows and values[0] in (0, 1) and (span == rows or (rising and span < 1.2 * rows)):
        return rising or (name is None and rows >= 10)
    if name is not None or rows < 10:
        return False
    # Long serial numbers are seldom repeated, not rounded, and far beyond every other column.
    largest = max((np.abs(c.present).max(initial=0) for c in others if c.categories is None), default=0)
    serial = len(values) > 0.8 * rows and values[0] >= max(10_000, 100 * largest) and np.mean(values % 10 == 0) < 0.4
    return bool(serial or (rising and span == rows))


def _is_serial(column: Parsed, others: list[Parsed]) -> bool:
    """Return whether these whole numbers were handed out one to a row. Measurements so close together would repeat."""
    values, count = column.distinct, len(column.distinct)
    if count < _FEWEST_FOR_ID or values[0] < 0:
        return False
    adjacent = np.mean(np.diff(values) == 1)  # less than 1 where rows were removed, or each class has its own block
    if adjacent < 0.4 or (count < 30 and adjacent < 0.8) or (count < 10 and adjacent < 1):
        return False
    # In a short table, heights of 170, 171, 172… are as likely, so the numbers must also start as serial numbers do.
    if count < 30 and values[0] < 1000 and (count < 10 or values[0] not in (0, 1, 101)):
        return False
    if values[0] >= 1800 and values[-1] <= 2100 and values[0] != 2001:  # years
        return False
    return count == len(column.present) or (count >= 20 and _repeats_with_its_row(column, others, len(column.values)))


def _repeats_with_its_row(column: Parsed, others: list[Parsed], rows: int) -> bool:
    """Return whether, in the first rows, a value repeats only where the whole row was copied."""
    known = np.flatnonzero(~np.isnan(column.values[:rows]))
    _, first, groups = np.unique(column.values[known], return_index=True, return_inverse=True)
    if len(first) == len(known):
        return True
    originals = known[first[groups]]
    return all(np.array_equal(other.values[known], other.values[originals], equal_nan=True) for other in others)


def blank_at_end(columns: list[Parsed], places: list[int]) -> tuple[int, int] | None:
    """Return the one column that is blank in just its last rows, and in how many."""
    rows = len(columns[0].values)
    ending = [place for place in places if np.isnan(columns[place].values[-1])]
    found = [place for place in ending if not np.isnan(columns[place].values[: len(columns[place].present)]).any()]
    if len(found) != 1 or len(places) < 2 or (filled := len(columns[found[0]].present)) < 3:
        return None
    # One blank cell among many others says nothing.
    if rows - filled == 1 and any(len(columns[place].present) < rows for place in places if place != found[0]):
        return None
    return found[0], rows - filled


def named_target(columns: list[Parsed], titles: list[str], free: list[int]) -> int | None:
    for pattern in (names.TARGET, names.CLASS):
        if found := [place for place in free if says(pattern, titles[place]) and len(columns[place].present)]:
            return found[-1]
    return None


def are_coordinates(titles: list[str]) -> bool:
    """Return whether a column y would be a coordinate, and so no target."""
    return any(title.lower() in ("x", "z") for title in titles)


def placed_target(columns: list[Parsed], titles: list[str] | None, inputs: list[int]) -> int | None:
    """Return the target by its position: last; or first, if it is called y or nothing has a name."""
    if len(inputs) < 2:
        return None
    first, last = inputs[0], inputs[-1]
    if titles is not None:
        if says(names.LAST_TARGET, titles[last]):
            return last
        if says(names.LAST_TARGET, titles[first]) and not are_coordinates(titles):
            return first
        return last if is_label(columns[last]) else None
    if is_label(columns[last]) and len(columns[last].distinct) > 1:
        return last
    few = 1 < len(columns[first].distinct) <= len(columns[first].present) / 3
    if len(inputs) > 2 and few and is_label(columns[first]):
        return first
    return last if is_label(columns[last]) else None
