"""Finds the table among a file's rows, and turns it into columns. Whatever is left out is noted."""

import re
from collections import Counter
from itertools import chain, islice, pairwise, zip_longest

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading.grid import CellGrid, ColumnStore, Row, Rows, excerpt
from nnviz.data.reading.heading import Profile, extent, filled
from nnviz.data.reading.names import tidy
from nnviz.data.table import Table

_HEAD, _HEAD_CELLS, _TAIL = 100, 20_000, 20
_BATCH_CELLS = 10_000  # few enough to stay in the processor's cache
_MOST_NOTED = 5
_COMMENT = re.compile(r"#(\s|#|$)|#[^\W\d]+\s")
_SYMBOL = re.compile(r"([xyv]|var|col|column) ?\d*", re.IGNORECASE)
_SUBTOTALS = {"Total", "total", "TOTAL", "Subtotal", "subtotal", "合计", "小计", "总计"}


def is_blank(row: list[str]) -> bool:
    """Return whether the row is empty, or only a rule or a code fence."""
    text = " ".join(row).strip()
    return (
        not text
        or text.startswith("```")
        or (len(text) < 2000 and not text.strip("-=:|+ ") and "---" in text.replace("=", "-"))
    )


def lay_out(rows: Rows, header: bool | None, like: Table | None, separator: str | None = None) -> CellGrid:
    """Return the table in these rows, without its titles, comments and totals."""
    head: list[Row] = []
    cells = 0
    for line, row in rows:
        if not is_blank(row):
            limits.TABLE_COLUMNS.check(extent(row))
            head.append((line, row[: limits.TABLE_COLUMNS.most + 1]))
            cells += len(row)
            if len(head) >= _HEAD or (cells > _HEAD_CELLS and len(head) > _TAIL):
                break
    if not head:
        return CellGrid(None, [], [])
    profile = Profile(head)
    at, start = profile.find(header, like)
    skipped = head[:start]
    names, units = None, []
    if at is not None:
        names, block = _names(head[at][1], profile, separator), profile.header_rows(at)
        used, start = range(at, at + 1), block.stop
        if len(block) > 1 and not _is_enough(names, profile.length):
            names, used = _stacked([head[k][1] for k in block]), block
        skipped = [row for k, row in enumerate(head[:start]) if k not in used]
        if start + 1 < len(head) and profile.is_units(head[start][1]):
            units = head[start][1][: len(names)]
            skipped.append(head[start])
            start += 1
    width = max(profile.length, extent(names or []))
    body = _Body(profile, width, None if at is None else head[at][1], separator, skipped)
    body.read(chain(head[start:], rows))
    names = None if names is None else (names + [""] * width)[:width]
    return CellGrid(names, body.store.columns(), body.store.lines, body.notes(), units=dict(enumerate(units[:width])))


def _names(row: list[str], profile: Profile, separator: str | None) -> list[str]:
    names = [tidy(cell) for cell in row]
    if separator == "\t" and extent(names) > profile.length == filled(names):
        names = [name for name in names if name]
    if names[0] == "#" and len(names) > profile.length:
        names = names[1:]
    elif names[0].startswith("# "):
        names[0] = names[0][2:]
    # R and pandas write no name at all above the row names.
    row_names = max(profile.values[0].values()) == 1 and any(extent(other) > len(names) for _, other in profile.rows)
    if len(names) == profile.length - 1 and row_names:
        firsts = [other[0].strip() for _, other in profile.rows[-2:]]
        if not profile.numeric[0] or all(map(str.isdecimal, firsts)):
            return ["", *names]
    return names


def _is_enough(names: list[str], width: int) -> bool:
    """Return whether each column has a name of its own, which says more than X1 or Y does."""
    return len(set(names) - {""}) >= width and not all(map(_SYMBOL.fullmatch, filter(None, names)))


def _stacked(rows: list[list[str]]) -> list[str]:
    """Return each column's lowest name. Where that repeats, the names of the groups above it come before it."""
    stacks = [list(map(tidy, cells)) for cells in zip_longest(*rows, fillvalue="")]
    lowest = [next(filter(None, reversed(stack)), "") for stack in stacks]
    for before, stack in pairwise(stacks):  # a merged cell is saved as its first cell alone
        for level in range(len(rows) - 1):
            if stack[level] or not stack[-1]:
                break
            stack[level] = before[level]
    counts = Counter(lowest)
    full = (" ".join(dict.fromkeys(filter(None, stack))) for stack in stacks)
    return [long if counts[name] > 1 else name for name, long in zip(lowest, full, strict=True)]


class _Body:
    """The rows under the header, stored a batch at a time as columns."""

    def __init__(
        self, profile: Profile, width: int, header: list[str] | None, separator: str | None, skipped: list[Row]
    ) -> None:
        self.profile, self.width, self.header, self.separator = profile, width, header, separator
        self.store = ColumnStore(width)
        self.skipped = skipped
        self.short: list[int] = []
        self.suspects = _SUBTOTALS | {"", *(header or [])[:1]}

    def read(self, rows: Rows) -> None:
        """Store the rows, but for the totals and footnotes at their end."""
        size = max(_BATCH_CELLS // self.width, _HEAD)
        batch = list(islice(rows, size))
        while following := list(islice(rows, size)):
            if len(following) < size:
                batch += following
            else:
                self._add(batch)
                batch = following
        batch = [row for row in batch if not is_blank(row[1])]
        end = len(batch)
        while end > max(len(batch) - _TAIL, 1) and self.profile.is_closing(batch[end - 1][1]):
            end -= 1
        self._add(batch[:end])
        self.skipped += batch[end:]

    def _add(self, batch: list[Row]) -> None:
        kept = []
        for line, row in batch:
            if len(row) != self.width or (first := row[0].strip()) in self.suspects or first[0] == "#":
                row = self._mended(line, row)
            if row:
                kept.append((line, row))
        self.store.add(kept)

    def _mended(self, line: int, row: list[str]) -> list[str]:
        """Return the row at the table's width, or nothing if it is no row of data."""
        if is_blank(row):
            return []
        first = row[0].strip()
        repeated = row == self.header and row != ["0"] and any(self.profile.numeric)
        subtotal = first in _SUBTOTALS and self.profile.numeric[0]
        comment = _COMMENT.match(first) and (len(row) != self.width or not self.profile.is_data(row))
        if repeated or subtotal or comment:
            self.skipped.append((line, row))
            return []
        if len(row) > self.width and extent(row) > self.width and self.separator == "\t":
            row = [cell for cell in row if cell.strip()] if filled(row) == self.width else row  # tabs for alignment
        if len(row) > self.width and extent(row) > self.width:
            message = Phrase(
                "Line {line} (“{text}”) has {count} cells, but the table has {expected} columns. "
                "Remove the extra cells, or put quotation marks round a cell that holds the separator."
            )
            fact = tr(message, line=line, text=self._text(row), count=extent(row), expected=self.width)
            raise UserError(Note(fact, tr("If the separator is wrong, set “separator”.")))
        if len(row) < self.width:
            if self.separator == " ":
                message = Phrase(
                    "Line {line} (“{text}”) has {count} cells, but the table has {expected} columns. "
                    "Write ? for a missing cell, and put quotation marks round a name with a space in it."
                )
                raise UserError(tr(message, line=line, text=self._text(row), count=len(row), expected=self.width))
            if len(row) < self.profile.filled:
                self.short.append(line)
        return (row + [""] * (self.width - len(row)))[: self.width]

    def _text(self, row: list[str]) -> str:
        return excerpt((self.separator or " ").join(row[: min(extent(row), 40)]))

    def notes(self) -> list[str]:
        notes = [
            tr("Line {line} is not a row of data, and was skipped: “{text}”", line=line, text=self._text(row))
            for line, row in self.skipped[:_MOST_NOTED]
        ]
        if more := self.skipped[_MOST_NOTED:]:
            notes.append(tr("More lines skipped, from line {line} on: {count}", line=more[0][0], count=len(more)))
        if self.short:
            message = Phrase("Line {line} is short, so its last cells count as missing (rows like it: {count}).")
            notes.append(tr(message, line=self.short[0], count=len(self.short)))
        return notes
