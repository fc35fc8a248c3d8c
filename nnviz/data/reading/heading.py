"""Tells the header, titles and closing notes from the rows of data, by what each column usually holds."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from math import isclose

from nnviz.core.text import spellings
from nnviz.data.reading import names
from nnviz.data.reading.dates import is_date
from nnviz.data.reading.grid import Row
from nnviz.data.reading.numerals import MISSING, NO_NUMBER, UNITS, folded, numeral
from nnviz.data.table import Table

_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|合 ?计|总 ?计|小计|总和)\b.{0,12}")
_STATISTIC = re.compile(r"(mean|average|avg|median|std|min|max|count|平均值?|均值|标准差|最大值|最小值):?")
_UNIT = re.compile(rf"[(\[].*[)\]]|(units?|单位):?|({UNITS}|years?|l|k|n|pa|hz|v|a)[23]?(/\w+)?")
_BARE = re.compile(r"-?[0-9]{1,99}(\.[0-9]{1,99})?")  # most cells, for which `numeral` is needlessly slow
_MOST_LEADING = 50


@lru_cache(4096)
def cell_kind(cell: str) -> str:
    """Return "number" for a number or a date, "word" for other text, and nothing for a gap."""
    text = folded(cell)
    if text in NO_NUMBER:
        return ""
    return "number" if _BARE.fullmatch(text) or numeral(text) or is_date(text) else "word"


def _value(cell: str) -> float | None:
    found = numeral(folded(cell))
    return found.value(".") if found else None


def is_total(cell: str) -> bool:
    """Return whether a cell is the bare word for a total. “Total sales” may be the name of a variable."""
    found = _TOTAL.fullmatch(folded(cell))
    return bool(found and found[0].rstrip(":") == found[1])


def is_summary(cell: str) -> bool:
    """Return whether a cell names a row of totals or of statistics."""
    return bool(_TOTAL.fullmatch(folded(cell)) or _STATISTIC.fullmatch(folded(cell)))


def filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: list[str]) -> int:
    """Return the row's length without its empty end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def commonest(counts: list[int]) -> int:
    return max((times, count) for count, times in Counter(counts).items())[1]


class Profile:
    """What the first rows of a table usually look like."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        cells = [row for _, row in rows]
        wide = [row for row in cells if filled(row) > 1]
        numbered = [row for row in wide if any(cell_kind(cell) == "number" for cell in row)]
        body = numbered if len(numbered) * 2 >= len(wide) else wide
        body = body if len(wide) * 4 >= len(cells) else cells
        self.length = commonest([len(row) for row in body])
        self.filled = commonest([filled(row) for row in body])
        self.values = [Counter(folded(row[k]) for row in cells if k < len(row)) for k in range(self.length)]
        self.numeric = []
        for k in range(self.length):
            kinds = Counter(cell_kind(row[k]) for row in body if k < len(row))
            self.numeric.append(kinds["number"] > 0 and kinds["number"] >= kinds["word"])

    def _evidence(self, row: list[str]) -> tuple[int, int, int]:
        """Count the numbers where numbers go, the words where numbers go, and the words that other rows have too."""
        kinds = Counter(cell_kind(cell) for cell, numeric in zip(row, self.numeric, strict=False) if numeric)
        copies = sum(row == other for _, other in self.rows) if kinds["word"] else 1
        recurring = sum(
            cell_kind(cell) == "word" and values[folded(cell)] > max(copies, 1)
            for cell, values, numeric in zip(row, self.values, self.numeric, strict=False)
            if not numeric
        )
        return kinds["number"], kinds["word"], recurring

    def is_data(self, row: list[str]) -> bool:
        numbers, words, recurring = self._evidence(row)
        return numbers + recurring > words or not any(cell_kind(cell) == "word" for cell in row)

    def _is_thin(self, row: list[str]) -> bool:
        return filled(row) * 2 <= self.filled and filled(row[1:]) < max(self.length - 1, 1)

    def is_remark(self, row: list[str]) -> bool:
        """Return whether the row is a title or a footnote: it starts with words that are no value of this table."""
        place, first = next((k, folded(cell)) for k, cell in enumerate(row) if cell.strip())
        known = place < self.length and self.values[place][first] > 1
        if cell_kind(first) != "word" or known:
            return False
        labelled = first.endswith(":") and (filled(row) <= 2 or not self.is_data(row))
        return labelled or self._is_thin(row) or (len(row) != self.length and not self.is_data(row))

    def is_closing(self, row: list[str]) -> bool:
        """Return whether a row at the end is a total, a statistic or a footnote."""
        words = [(k, folded(cell)) for k, cell in enumerate(row[: self.length]) if cell_kind(cell) == "word"]
        if len(words) == 1 and self.values[words[0][0]][words[0][1]] <= 1 and self.filled > 1:
            place, word = words[0]
            leads = not any(map(cell_kind, row[:place]))
            unusual = self.numeric[place] or filled(row) < self.filled
            if (_TOTAL.fullmatch(word) and (leads or unusual)) or (leads and unusual and _STATISTIC.fullmatch(word)):
                return True
        if not words and self._is_sum(row):
            return True
        numbers, _, recurring = self._evidence(row)
        return self.is_remark(row) and not recurring and (numbers == 0 or filled(row) <= 2 < self.filled - 1)

    def _is_sum(self, row: list[str]) -> bool:
        """Return whether the row holds totals, with no word to say so."""
        if row != self.rows[-1][1] or filled(row) >= self.filled:
            return False
        sums = []
        for k, cell in enumerate(row):
            if (total := _value(cell)) is not None:
                parts = [part for _, other in self.rows[:-1] if k < len(other) and (part := _value(other[k]))]
                sums.append(len(parts) > 2 and isclose(sum(parts), total, rel_tol=1e-6))
        return len(sums) > 1 and all(sums)

    def is_units(self, row: list[str]) -> bool:
        cells = [text for text in map(folded, row) if text not in MISSING]
        if not cells:
            return "-" in row  # a dash under every name: no column has a unit
        if not any(self.numeric) or any(cell_kind(cell) == "number" for cell in row if cell[:1] != "("):
            return False
        return sum(bool(_UNIT.fullmatch(cell)) for cell in cells) * 2 > len(cells) and not self.is_data(row)

    def header_rows(self, at: int) -> range:
        """Return the rows that name the columns together with the header at this place."""
        first = last = at
        while last + 2 < len(self.rows) and last - at < 2 and self._is_part_of_header(last + 1):
            last += 1
        while first and at - first < 2 and self._block(first - 1) == self._block(at):
            if not self._is_part_of_header(first - 1):
                break
            first -= 1
        return range(first, last + 1)

    def _is_part_of_header(self, k: int) -> bool:
        """Return whether the row has no number, and has names above columns of numbers."""
        row = self.rows[k][1]
        if any(cell_kind(cell) == "number" for cell in row) or self.is_units(row) or row[0].strip().endswith(":"):
            return False
        return self._evidence(row)[1] > 0 and (filled(row) > 1 or not row[0].strip()) and extent(row) <= self.length

    def _names_by_number(self, row: list[str], below: list[list[str]]) -> bool:
        """Return whether the row is a header of numbers: pandas' 0, 1, 2…, or years beside “id” or “label”."""
        cells = [cell.strip() for cell in row[: extent(row)]]
        for k, cell in enumerate(cells[: self.length]):
            telling = any(names.says(pattern, cell) for pattern in (names.ID, names.NAME, names.CLASS, names.TARGET))
            if (
                telling
                and self.values[k][folded(cell)] == 1
                and (self.numeric[k] or (" " not in cell and "_" not in cell))
            ):
                return True
        counted = cells[1:] if cells[:1] == [""] else cells
        if len(counted) < 2 or counted != [str(k) for k in range(len(counted))]:
            return False
        unlike = sum(
            bool(others := [other[k].strip() for other in below if k < len(other)])
            and not any(cell.lstrip("-").isdecimal() for cell in others)
            for k in range(len(cells))
        )
        return len(counted) > 5 or (len(below) > 2 and (unlike > 1 or cells[0] == ""))

    def _numbers_the_columns(self, row: list[str], below: list[list[str]]) -> bool:
        """Return whether the row's numbers count evenly, as 1, 2, 3 or years do, and it is unlike the rows below."""
        numbers = {k: value for k, cell in enumerate(row[: self.length]) if (value := _value(cell)) is not None}
        steps = {round(after - before, 6) for before, after in pairwise(numbers.values())}
        if len(below) < 3 or len(steps) != 1 or steps == {0} or (len(numbers) == 2 and steps != {1}):
            return False
        words = [k for k, cell in enumerate(row[: self.length]) if cell_kind(cell) == "word"]
        if any(self.values[k][folded(row[k])] > 1 for k in words):
            return False
        if any((len(self.values[k]) - 1) * 2 <= len(below) for k in words):
            return True  # the word heads a column of categories, and is not one of them

        def is_apart(k: int) -> bool:
            others = [value for other in below if k < len(other) and (value := _value(other[k])) is not None]
            low, high = min(others, default=0), max(others, default=0)
            return low < high and not low - (high - low) <= numbers[k] <= high + (high - low)

        return all(map(is_apart, numbers))

    def find(self, header: bool | None, like: Table | None) -> tuple[int | None, int]:
        """Return which of the rows is the header, if any is, and which is the first after it or after the titles."""
        rows = [row for _, row in self.rows]
        leading = range(min(len(rows), _MOST_LEADING))
        if like is not None and header is not False:
            known = [self._known(rows[k], like) for k in leading]
            if max(known):
                return known.index(max(known)), known.index(max(known)) + 1
        first = next((k for k in leading if not self.is_remark(rows[k]) and rows[k][0][:1] != "#"), 0)
        if header is False or (header is None and like is not None and self._of_categories(rows[first], like)):
            return None, first
        start = next((k for k in leading[first:] if self.is_data(rows[k]) and not self._is_thin(rows[k])), len(leading))
        start = start if any(self.numeric) or start < len(leading) else first + 1
        offered = [k for k in range(start) if self._may_be_header(rows[k])]
        if offered:
            best = max(offered, key=lambda k: (self._merit(rows[k]), self._block(k), -k))
            return best, best + 1
        row, below = rows[first], rows[first + 1 :]
        if header or self._names_by_number(row, below) or self._numbers_the_columns(row, below):
            return first, first + 1
        return None, first

    def _may_be_header(self, row: list[str]) -> bool:
        if row[0].startswith("#") and extent(row) - (row[0] == "#") != self.length and len(row) != self.length:
            return False
        if self.is_data(row) or self._is_thin(row):
            return False
        return not (folded(row[0]).endswith(":") and filled(row) <= 2 and not folded(row[-1]).endswith(":"))

    def _merit(self, row: list[str]) -> tuple[bool, int]:
        words = {folded(cell) for cell in row if cell_kind(cell) == "word"}
        return abs(len(row) - self.length) <= 1, min(len(words) + (not row[0].strip()), self.length)

    def _block(self, k: int) -> int:
        """Return how many blank lines come before this row."""
        return self.rows[k][0] - k

    def _known(self, row: list[str], like: Table) -> int:
        """Return how many of the training table's names the row has, if it is a row of names at all."""
        cells = [names.tidy(cell) for cell in row]
        found = [cell for cell, place in zip(cells, names.places_in(like, cells), strict=True) if place is not None]
        wanted = len(like.having("input"))
        if not any(cell_kind(cell) == "word" for cell in found):
            return len(found) if len(found) >= max(wanted, 2) else 0
        return 0 if len(found) < wanted and self._of_categories(row, like) else len(found)

    def _of_categories(self, row: list[str], like: Table) -> bool:
        used = (column for column in like.columns if column.role != "ignored")
        known = {folded(text) for column in used for name in column.categories or () for text in spellings(name)}
        words = [folded(cell) for cell in row if cell_kind(cell) == "word"]
        return len(self.rows) == 1 or sum(word in known for word in words) * 2 > len(words) > 0
