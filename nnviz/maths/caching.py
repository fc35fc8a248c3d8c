"""The curves ask about the same few sets of rows again and again."""

from collections.abc import Callable
from typing import Generic, TypeVar

from nnviz.core.dataset import Rows

T = TypeVar("T")
_MOST = 8


class RowsCache(Generic[T]):
    """What was made for each of the latest few sets. A set is kept too, so that no other can take its `id`."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[Rows, T]] = {}

    def get(self, rows: Rows, make: Callable[[], T]) -> T:
        if id(rows) not in self._made:
            if len(self._made) >= _MOST:
                self._made.clear()
            self._made[id(rows)] = rows, make()
        return self._made[id(rows)][1]
