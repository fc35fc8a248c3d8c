"""Blocks of 0/1 columns with one 1 in each row, which together name a class."""

import re
from collections.abc import Sequence

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase, spellings
from nnviz.data.table import looked_up

_BITS = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0, "-1": 0.0, "no": 0.0, "yes": 1.0, "否": 0.0, "是": 1.0}
_CLASS = Phrase("class")


def bits(cells: Array, categories: tuple[str, ...] | None) -> Array | None:
    """Return a column of 0 and 1, ±1, or no and yes, as 0 and 1 with NaN for a blank; None for any other."""
    if categories is None:
        off = cells[(cells != 1) & ~np.isnan(cells)]
        return np.maximum(cells, 0) if (off == 0).all() or (off == -1).all() else None
    if len(categories) > 2 or not all(name.lower() in _BITS for name in categories):
        return None
    return looked_up([_BITS[name.lower()] for name in categories], cells)


def is_one_hot(block: Sequence[Array | None]) -> bool:
    """Return whether each row has one 1 among these columns of bits. A row with a blank there does not count."""
    columns = [column for column in block if column is not None]
    if len(columns) < max(len(block), 2):
        return False
    total = np.sum(columns, 0)
    known = total[~np.isnan(total)]
    return bool(len(known) and (known == 1).all())


def stem(names: Sequence[str]) -> str:
    """Return the start that the names share, up to its last mark: “label_” of label_cat and label_dog."""
    starts = [names[0][: mark.end()] for mark in re.finditer(r"[\W_]", names[0])]
    shared = [start for start in starts if all(name.startswith(start) and name != start for name in names)]
    return shared[-1] if shared else ""


def block_names(names: Sequence[str], taken: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Return a name for the block that is not `taken`, and its classes."""
    shared = stem(names)
    name = re.sub(r"[\W_]+$", "", shared) or _CLASS
    while not spellings(name).isdisjoint(taken):
        name += "*"
    return name, tuple(each.removeprefix(shared) for each in names)
