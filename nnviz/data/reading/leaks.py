"""Finds the columns that would give a target's answer away."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.data.copies import groups_of
from nnviz.data.one_hot import bits, is_one_hot, stem
from nnviz.data.reading.columns import Parsed
from nnviz.data.table import HAND_SIZED

_FEWEST_FOR_PAIR = 8
_HEAD = 300  # rows enough to clear most columns


def block_round(place: int, columns: list[Parsed], titles: list[str] | None, places: list[int]) -> list[int]:
    """Return the one-hot block of neighbouring `places` that has this column in it, or nothing."""
    at, own = places.index(place), _bits(columns[place])
    if own is None:
        return []
    before, after = places[:at][::-1], places[at + 1 :]
    for sides in ((before, after), (after, before)):
        block, total = [place], own
        for side in sides:
            for other in side:
                values = _bits(columns[other])
                if values is None or not (total == 0).any() or (total + values > 1).any():
                    break
                block, total = [*block, other], total + values
        if is_one_hot([_bits(columns[k]) for k in block]) and _is_no_chance(sorted(block), columns, titles, places):
            return sorted(block)
    return []


def _is_no_chance(block: list[int], columns: list[Parsed], titles: list[str] | None, places: list[int]) -> bool:
    """Return whether the block is meant as one. In a truth table or a few patterns of bits, it may just happen."""
    rest = [columns[place] for place in places if place not in block]
    if not rest or sum(len(columns[place].distinct) > 1 for place in block) < 2:
        return False
    if titles:
        stems = {titles[place].rstrip("0123456789₀₁₂₃₄₅₆₇₈₉") for place in block}
        shared = stem([titles[place] for place in block]) or (stems.pop() if len(stems) == 1 else "")
        if shared and not any(titles[place].startswith(shared) for place in places if place not in block):
            return True
    rows, all_bits = len(columns[block[0]].present), all(_bits(column) is not None for column in rest)
    if len(block) == 2:
        return rows >= _FEWEST_FOR_PAIR and not (all_bits and is_hand_sized(rest))
    return rows >= _FEWEST_FOR_PAIR or not all_bits


def _bits(column: Parsed) -> Array | None:
    return bits(column.values, column.categories) if len(column.distinct) <= 2 else None


def is_hand_sized(inputs: list[Parsed]) -> bool:
    """Return whether the table has few different rows, or is a whole truth table."""
    if any(len(column.distinct) > HAND_SIZED for column in inputs):
        return False
    rows = groups_of(np.column_stack([column.values for column in inputs])).max() + 1
    return bool(rows <= HAND_SIZED or (all(len(c.distinct) == 2 for c in inputs) and int(rows) == 2 ** len(inputs)))


def row_numbers(target: Parsed, columns: list[Parsed], inputs: list[int]) -> list[int]:
    """Return the inputs of different whole numbers that run in row order, if the rows are sorted by class."""
    labels, classes = target.present, len(target.distinct)
    if len(labels) <= HAND_SIZED or not 1 < classes <= len(labels) / 2 or np.count_nonzero(np.diff(labels)) >= classes:
        return []
    found = []
    for place in inputs:
        steps = np.diff(columns[place].present)
        in_order = (steps >= 0).all() or (steps <= 0).all()
        if in_order and columns[place].whole and np.count_nonzero(steps) >= 0.9 * len(labels):  # a few may be copies
            found.append(place)
    return found


def renamings(target: Parsed, columns: list[Parsed], inputs: list[int]) -> list[int]:
    """Return the inputs that only spell the target's classes another way: each alone, or as a one-hot block."""
    classes = len(target.distinct)
    if not 1 < classes <= len(target.present) / 2:
        return []
    found = []
    marks: dict[int, float] = {}
    for place in inputs:
        column = columns[place]
        if len(np.unique(column.values[:_HEAD])) > 2 * classes + 1:
            continue
        both = ~np.isnan(column.values) & ~np.isnan(target.values)
        if len(column.distinct) > 2 * classes or both.sum() * 2 <= len(target.present):
            continue
        own, labels = (np.unique(values[both], return_inverse=True)[1] for values in (column.values, target.values))
        pairs = np.unique(own * classes + labels)
        if len(pairs) == own.max() + 1 == labels.max() + 1 > 1:
            found.append(place)
        elif len(pairs) == classes and _bits(column) is not None:
            marked = np.unique(target.values[both & (_bits(column) == 1)])
            marks |= {place: marked[0]} if len(marked) == 1 else {}
    # One column may mark one class by nature, as milk marks the mammals. A mark for every class is the target itself.
    return sorted(found + (list(marks) if len(set(marks.values())) == classes else []))
