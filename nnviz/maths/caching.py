"""A cache for what is computed from a set of rows, since the curves ask about the same few sets again and again."""

from collections.abc import Callable
from typing import Generic, TypeVar

from nnviz.core.dataset import Rows

T = TypeVar("T")
_MOST_SETS = 8


class RowsCache(Generic[T]):
    """Holds a value for each of the latest few sets of rows. It holds the set too, so no other can take its `id`."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Rows, bytes, T]] = {}

    def get(self, rows: Rows, make: Callable[[], T], version: bytes = b"") -> T:
        """Return the value for these rows. It is made again if `version`, all else that it depends on, has changed."""
        entry = self._entries.get(id(rows))
        if entry is None and len(self._entries) >= _MOST_SETS:
            self._entries.clear()
        if entry is None or entry[1] != version:
            entry = self._entries[id(rows)] = rows, version, make()
        return entry[2]
