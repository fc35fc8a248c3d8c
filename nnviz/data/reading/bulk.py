"""The regular lines of a long file, found all at once. Every other line is still read one at a time."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.data.reading.grid import BREAK, Cells
from nnviz.data.reading.spans import WIDEST, Spans

FEWEST_BYTES = 100_000
_CHUNK, _ROWS = 1 << 18, 2048  # bytes and rows that stay in the processor's cache


class Bulk:
    def __init__(self, text: bytes, separator: str) -> None:
        self.buffer = text
        self.codes = np.frombuffer(self.buffer, np.uint8)
        self.separator = separator
        self.marks = self._places(separator + "\n")
        self.ends = np.flatnonzero(self.codes.take(self.marks) == ord("\n"))  # line k + 2 follows the kth of these
        self.quotes = self._places('"') if b'"' in text else np.empty(0, np.int32)
        self.usable = True  # unless a quotation runs over the end of a line
        if len(self.quotes):
            outside = np.searchsorted(self.quotes, self.marks) % 2 == 0
            self.usable = bool(outside[self.ends].all()) and len(self.quotes) % 2 == 0
            self.marks, self.ends = self.marks[outside], outside.cumsum()[self.ends] - 1
        self.regular = np.empty(0, int)

    def _places(self, chars: str) -> Array:
        found, total = [], 0
        for start in range(0, len(self.codes), _CHUNK):
            chunk = self.codes[start : start + _CHUNK]
            hits = (chunk == ord(chars[0])) | (chunk == ord(chars[-1]))
            found.append(np.flatnonzero(hits).astype(np.int32) + start)
            total += len(found[-1])
            limits.ENCODED_VALUES.check(total // 2 if chars == '"' else total - limits.TABLE_ROWS.most)
        return np.concatenate(found)

    def set_aside(self, after: int, closing: int, width: int, suspects: Iterable[str]) -> list[tuple[int, str]]:
        """Keeps the regular lines past line `after`, bar the last `closing` of them, and returns all the others.

        A regular line has `width` cells, and its first neither starts like a suspect nor hints at a blank line.
        """
        breaks = self.marks[self.ends]
        regular = np.diff(self.ends) == width
        regular[: max(after - 1, 0)] = False
        starts, stops = breaks[:-1] + 1, breaks[1:]
        starts = starts + (self.codes[starts] == ord('"'))
        first, last = self.codes[starts], self.codes[stops - 1]
        blank = list(f' \t\n"-=:{self.separator}'.encode())
        regular &= ~(np.isin(first, blank) & (np.isin(last, blank) | (first == ord(" "))))
        for suspect in filter(None, suspects):
            rows = np.flatnonzero(first == suspect.encode(errors="replace")[0])
            for place, code in enumerate(suspect.encode(errors="replace")[:16]):
                rows = rows[self.codes.take(starts[rows] + place, mode="clip") == code]
            regular[rows] = False
        if len(self.quotes):
            beside = self.codes.take(self.quotes + np.tile([-1, 1], len(self.quotes) // 2), mode="clip")
            inner = np.searchsorted(breaks, self.quotes[(beside != ord(self.separator)) & (beside != ord("\n"))]) - 1
            regular[inner[(inner >= 0) & (inner < len(regular))]] = False
        self.regular = np.flatnonzero(regular)[:-closing]
        limits.TABLE_ROWS.check(len(self.regular))
        limits.ENCODED_VALUES.check(len(self.regular) * width)

        other = np.ones(len(breaks), bool)
        other[self.regular] = other[: max(after - 1, 0)] = False
        stops = np.r_[stops, len(self.buffer)]
        rest = np.flatnonzero(other & (stops > breaks + 1))
        spans = zip((rest + 2).tolist(), (breaks[rest] + 1).tolist(), stops[rest].tolist(), strict=True)
        return [(line, self.buffer[start:stop].decode()) for line, start, stop in spans]

    def merged(self, columns: list[str], lines: Sequence[int]) -> tuple[list[Cells], Array]:
        """The regular lines and these other rows, in the file's order."""
        width = len(columns)
        rows = zip(*(cells.split(BREAK) for cells in columns), strict=True)
        added = BREAK.join(["", *chain.from_iterable(rows), ""]).encode()
        buffer = b"".join([self.buffer, added, bytes(WIDEST)])
        breaks = np.flatnonzero(np.frombuffer(added, np.uint8) == 0).astype(np.int32) + len(self.buffer)
        every = np.concatenate([self.regular + 2, np.array(lines, int)])
        order = np.argsort(every, kind="stable")
        firsts = np.concatenate([self.ends[self.regular], len(self.marks) + width * np.arange(len(lines))])[order]
        windows = sliding_window_view(np.concatenate([self.marks, breaks]), width + 1)
        edges = np.empty((width + 1, len(firsts)), np.int32)
        for row in range(0, len(firsts), _ROWS):
            edges[:, row : row + _ROWS] = windows[firsts[row : row + _ROWS]].T
        quoted_until = len(self.buffer) if len(self.quotes) else 0
        return [Spans(buffer, edges[k], edges[k + 1], quoted_until) for k in range(width)], every[order]
