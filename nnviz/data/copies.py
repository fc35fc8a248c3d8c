"""Finds the rows that are copies of each other."""

import numpy as np

from nnviz.core.arrays import Array

_FEW_VALUES = 12
_FEWEST_GROUPS = 5
_OFTEN = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with well-spread bits


def row_hashes(cells: Array) -> Array:
    """Return a 64-bit hash of each row."""
    hashes = np.zeros(len(cells), np.uint64)
    for values in cells.T:
        # Cells are compared by their bits, so −0 and every NaN get one spelling.
        hashes ^= np.where(np.isnan(values), np.inf, values + 0.0).astype(float, copy=False).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> 32
            hashes *= _MIXER
    return hashes


def groups_of(cells: Array) -> Array:
    """Return a number for each row. Equal rows share one, and the numbers rise in the order of first sight."""
    _, first, groups = np.unique(row_hashes(cells), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[groups]


def first_rows(groups: Array) -> Array:
    """Return the first row of each group."""
    return np.unique(groups, return_index=True)[1]


def repeats_are_natural(inputs: Array, answers: Array, groups: Array) -> bool:
    """Return whether the inputs have so few values that rows must repeat, as in a truth table written many times."""
    first = first_rows(groups)
    if len(first) < _FEWEST_GROUPS:
        return True
    values = np.array([len(np.unique(cells)) for cells in inputs[first].T])
    crowded = np.log(values).sum() <= np.log(4 * len(first))  # a good share of all possible rows is there
    if values.max() <= _FEW_VALUES and (crowded or len(groups) >= _OFTEN * len(first)):
        return True
    # Rows that meet by chance often differ in their targets, and copies do not.
    differing = np.unique(groups[(answers != answers[first][groups]).any(1)])
    return bool(crowded and len(differing) * 4 > np.sum(np.bincount(groups) > 1))
