"""Finds the columns that tell when each row happened."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import shown
from nnviz.data.reading import dates, names
from nnviz.data.reading.numerals import folded
from nnviz.data.table import Column, Table, looked_up

_MOSTLY = 0.9  # a few dates may be mistyped, and a table may hold several series one after another
_FEWEST_DATES = 5
_YEAR_DAYS = 365.2425
_PARTS = ((names.MONTH, 12), (names.QUARTER, 4), (names.WEEK, 53))  # and how many a year has


class Timing(NamedTuple):
    places: tuple[int, ...]  # of the columns that tell the time; none if only the order of the rows does
    times: Array
    dated: bool = False  # the times are dates, counted in years
    newest_first: bool = False  # so, of two rows with one time, the lower one is the earlier

    @property
    def order(self) -> Array:
        """Return the rows, earliest first."""
        rows = np.arange(len(self.times))[:: -1 if self.newest_first else 1]
        return rows[np.argsort(self.times[rows], kind="stable")]

    def name(self, table: Table) -> str:
        columns = [table.columns[place].name for place in self.places]
        return columns[0] if len(columns) == 1 else ", ".join(map(shown, columns))


def timing_of(table: Table, without: Sequence[int] = (), only: Sequence[int] | None = None) -> Timing:
    """Return the rows' times. Of several columns that tell them, the first that is in order is taken."""
    places = [k for k in (range(len(table.columns)) if only is None else only) if k not in without]
    if only is None:
        places = [k for k in places if not names.says(names.BIRTH, table.columns[k].name)]
    first = None
    for columns, times, dated in _candidates(table, places):
        if np.isnan(times).mean() > 0.5:
            continue
        timing = Timing(columns, _filled(times), dated, direction(times) < 0)
        if direction(times):
            return timing
        first = first or timing
    return first or Timing((), np.arange(len(table)) + 1.0)


def in_date_order(table: Table, timing: Timing) -> bool:
    """Return whether the rows follow the calendar. A sorted number called t or time may be a mere measurement."""
    times = timing.times
    if not timing.places or not direction(times) or len(np.unique(times)) < _FEWEST_DATES:
        return False
    name = table.columns[timing.places[0]].name
    earliest = 1000 if names.says(names.YEAR, name) else 190_001  # as in 201912, or in seconds since 1970
    return bool(timing.dated or names.says(names.CALENDAR, name) or times.min() >= earliest)


def direction(times: Array) -> int:
    """Return 1 if nearly every step is forward in time, −1 if it is back, and otherwise 0."""
    steps = np.sign(np.diff(times[~np.isnan(times)]))
    steps = steps[steps != 0]
    return next((way for way in (1, -1) if len(steps) and np.mean(steps == way) >= _MOSTLY), 0)


def _candidates(table: Table, places: list[int]) -> Iterator[tuple[tuple[int, ...], Array, bool]]:
    """Yield each way to tell the time: the columns, the times with NaN for a blank, and whether they are dates."""
    for place in places:
        column, cells = table.columns[place], table.cells[:, place]
        if names.says(names.YEAR, column.name) and (found := _with_parts(table, place, places)):
            yield *found, True
        elif column.categories is not None:
            if (times := _dates(column.categories, cells)) is not None:
                yield (place,), times, True
            elif names.says(names.TIME, column.name):
                days = looked_up([dates.share_of_day(folded(text)) for text in column.categories], cells)
                if not _disorder(days := _unwrapped(days)):
                    yield (place,), days / _YEAR_DAYS, True
        elif names.says(names.TIME, column.name) or names.says(names.CALENDAR, column.name):
            steps = np.diff(cells[~np.isnan(cells)])
            if names.says(names.CALENDAR, column.name):
                steps = steps[steps != 0]  # several rows may share a date
            if (steps > 0).all() or (steps < 0).all():
                yield (place,), cells.astype(float), False
    for place in places:
        for pattern, count in _PARTS:
            # Months with no year go round and round. They tell the order only where they count down.
            if names.says(pattern, table.columns[place].name):
                steps = np.diff(_numbers(table.columns[place], table.cells[:, place])) % count
                if len(steps) > 1 and (steps == count - 1).all():
                    yield (place,), np.arange(len(table), 0.0, -1), False


def _with_parts(table: Table, year: int, places: list[int]) -> tuple[tuple[int, ...], Array] | None:
    """Return the times of a year with a month, quarter or week in another column, and any day and hour."""

    def part(pattern: re.Pattern[str], most: int) -> tuple[int, Array] | None:
        for place in places:
            if names.says(pattern, table.columns[place].name):
                values = _numbers(table.columns[place], table.cells[:, place])
                if np.mean((values >= 0) & (values <= most)) > 0.5:
                    return place, values
        return None

    years = _numbers(table.columns[year], table.cells[:, year])
    for pattern, count in _PARTS:
        if found := part(pattern, count):
            used, times = [year, found[0]], years + (found[1] - 1) / count
            for finer, least, most in ((names.DAY, 1, 31), (names.HOUR, 0, 24)):
                if pattern is not names.MONTH or not (found := part(finer, most)):
                    break
                count *= most
                used, times = [*used, found[0]], times + (found[1] - least) / count
            return tuple(used), times
    return None


def _numbers(column: Column, cells: Array) -> Array:
    if column.categories is None:
        return cells.astype(float)
    return looked_up([dates.part_number(folded(text)) for text in column.categories], cells)


def _dates(categories: tuple[str, ...], codes: Array) -> Array | None:
    """Return each row's date in years, if the categories are dates or periods."""
    sample = [folded(text) for text in categories[:: len(categories) // 20 + 1]]
    if sum(map(dates.is_date, sample)) * 2 <= len(sample):
        if not dates.are_periods(categories):
            return None
        # 21-Jan is either January 2021 or the 21st of January.
        periods = looked_up([dates.period(folded(text)) for text in categories], codes)
        days = _unwrapped(looked_up([dates.share_of_year(folded(text)) for text in categories], codes))
        return days if direction(days) and _disorder(days) < _disorder(periods) else periods
    if (seconds := dates.iso_seconds(categories)) is not None:
        return 1970 + looked_up(seconds, codes) / (_YEAR_DAYS * 86_400)
    texts, readings = [folded(text) for text in categories], []
    for day_first in (True, False):
        written = (dates.iso(text, day_first) for text in texts)
        readings.append(looked_up([dates.days(text) if text else None for text in written], codes))
    return 1970 + min(readings, key=_oddness) / _YEAR_DAYS


def _unwrapped(shares: Array) -> Array:
    """Return the shares of a cycle, such as a year, counted on through the following cycles."""
    known, times = ~np.isnan(shares), shares.copy()
    times[known] = np.unwrap(shares[known], period=1)
    return times


def _disorder(times: Array) -> int:
    """Return how many times are unknown, or step the other way than most do."""
    steps = np.diff(times)
    return int(np.isnan(times).sum() + min((steps > 0).sum(), (steps < 0).sum()))


def _oddness(days: Array) -> tuple[int, bool, float]:
    """Rank the two readings of 01/02/2024: by the dates that cannot be, then by order, then by the longest gap."""
    known = np.unique(days[~np.isnan(days)])
    gaps = np.diff(known) if len(known) > 1 else np.ones(1)
    return int(np.isnan(days).sum()), not direction(days), gaps.max() / np.median(gaps)


def _filled(times: Array) -> Array:
    """Return the times with each blank placed by the rows round it."""
    rows, known = np.arange(len(times)), np.flatnonzero(~np.isnan(times))
    if len(known) == len(times):
        return times
    step = np.median(np.diff(times[known]) / np.diff(known)) if len(known) > 1 else 0
    return np.interp(rows, known, times[known]) + step * (rows - np.clip(rows, known[0], known[-1]))
