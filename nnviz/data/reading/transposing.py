"""Tables with a column for each sample, which are turned so that each sample is a row."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading import names
from nnviz.data.reading.grid import BREAK, CellGrid, Rows
from nnviz.data.reading.heading import cell_kind, extent, filled, is_total
from nnviz.data.reading.layout import is_blank, lay_out
from nnviz.data.reading.matching import layouts
from nnviz.data.table import Table

_CORNER = 200  # rows and columns that the guess looks at
_FEWEST_SAMPLES = 4
_CELL = re.compile(f"([^{BREAK}]*){BREAK}")
_WHOLE = re.compile(r"\s*[+-]?\d+(\.0*)?(e\+0+)?\s*")
_TURNED = Phrase("Each column is read as one sample, so the table was transposed.")


def note() -> Note:
    return Note(tr(_TURNED), tr("Set “transpose” to false to read it as it stands."))


def corner(array: Array) -> list[list[Any]]:
    return array[:_CORNER, :_CORNER].tolist()


def upright(
    rows: Rows, turned: bool | None, header: bool | None, like: Table | None, separator: str | None = None
) -> CellGrid:
    """Return the table in these rows, transposed if it is `turned`. With None, that is guessed."""
    guessed = turned is None
    if guessed:
        head = list(islice(_packed(rows), _CORNER))
        body = [text.split(BREAK, _CORNER)[:_CORNER] for _, text in head]
        body = [row[: extent(row)] for row in body if filled(row) > 1 and not is_total(row[0])]
        width = max((text.count(BREAK) + 1 for _, text in head), default=0)
        shape = len(body), width if width > _CORNER else max(map(len, body), default=0)
        turned = len(head) < _CORNER and is_likely(body, shape, like)
        rows = chain(((line, text.split(BREAK)) for line, text in head), rows)
    if not turned:
        grid = lay_out(rows, header, like, separator)
    else:
        notes: list[str] = [note()] if guessed else []
        grid = lay_out(_transposed(rows, notes), header, like)
        grid.notes[:0] = notes
    grid.transposed = bool(turned)
    return grid


def _packed(rows: Rows) -> Iterator[tuple[int, str]]:
    """Yield each row as one string, since a row may have a million cells."""
    return ((line, BREAK.join(row)) for line, row in rows)


def _transposed(rows: Rows, notes: list[str]) -> Rows:
    """Yield each column as a row. Titles and totals are left out, with a note."""
    kept: list[tuple[int, str]] = []
    widest, start = 0, None
    for line, row in rows:
        if kept and row and is_total(row[0]):
            notes.append(tr("Line {line} is not a row of data, and was skipped: “{text}”", line=line, text=row[0]))
        elif not is_blank(row):
            start = len(kept) if start is None and filled(row) > 1 else start
            kept.append((line, BREAK.join(row) + BREAK))
            limits.TABLE_COLUMNS.check(len(kept) - 1)
            limits.TABLE_ROWS.check((widest := max(widest, len(row))) - 1)
            limits.ENCODED_VALUES.check((widest - 1) * len(kept))
    if start:
        notes.append(tr("The lines above line {line} are titles, and were skipped.", line=kept[start][0]))
    columns = [(cell[1] for cell in _CELL.finditer(text)) for _, text in kept[start:]]
    return enumerate(map(list, zip_longest(*columns, fillvalue="")), 1)


def is_likely(rows: list[list[str]], shape: tuple[int, ...], like: Table | None) -> bool:
    """Return whether the samples seem to be in columns, given the first cells of a table of this shape."""
    if not rows:
        return False
    firsts = [names.tidy(row[0]) for row in rows]
    named = all(cell_kind(cell) == "word" for cell in firsts[1:]) and len(set(firsts)) == len(firsts) > 1
    if like is not None:
        if named:
            down, across = (_known(cells, like) for cells in (firsts, rows[0]))
            return down > max(across, 1)
        plain = all(cell_kind(cell) != "word" for cell in rows[0])
        return plain and shape[0] in layouts(like) and shape[1] not in layouts(like)
    samples = shape[1] - named
    if samples < _FEWEST_SAMPLES or len(rows) == 1:
        return False
    values = [row[1:] if named else row for row in rows]
    if named:
        dated = names.says(names.YEAR, firsts[0]) and all(cell_kind(cell) == "number" for cell in values[0])
        if dated and samples > len(rows):  # as in a yearbook
            return True
        for k, (name, cells) in enumerate(zip(firsts, values, strict=True)):
            is_target = any(names.says(pattern, name) for pattern in (names.TARGET, names.CLASS, names.LAST_TARGET))
            is_header = k == 0 and not _are_labels(cells)
            if is_target and not is_header and (samples > len(rows) or _are_labels(cells)):
                return True
    elif any(cell_kind(cell) == "word" for cell in rows[0]):
        return False
    return samples >= max(2 * len(rows), 8) and _ends_with_labels(values[1:] if named and len(rows) > 2 else values)


def _known(cells: list[str], like: Table) -> int:
    return sum(place is not None for place in names.places_in(like, [names.tidy(cell) for cell in cells]))


def _are_labels(cells: list[str]) -> bool:
    """Return whether the cells are a few words or whole numbers that repeat."""
    different = set(cells)
    discrete = all(_WHOLE.fullmatch(cell) or cell_kind(cell) == "word" for cell in different)
    return discrete and 1 < len(different) <= min(len(cells) / 2, 10)


def _ends_with_labels(rows: list[list[str]]) -> bool:
    """Return whether the last row holds labels, and every row above it holds measurements."""
    *above, last = rows
    numbers = all(cell_kind(cell) != "word" for row in above for cell in row)
    measured = all(sum(not _WHOLE.fullmatch(cell) for cell in row) * 2 > len(row) for row in above)
    in_words = all(cell_kind(cell) == "word" for cell in last)
    return _are_labels(last) and numbers and (measured or in_words)
