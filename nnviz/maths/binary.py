"""Rows of units that are on or off."""

import numpy as np

from nnviz.core.arrays import Array


def all_states(units: int) -> Array:
    """Return every row of 0s and 1s, in binary order with the first unit as the highest bit."""
    return (np.arange(2**units)[:, None] >> np.arange(units)[::-1] & 1).astype(float)


def is_binary(values: Array) -> bool:
    return bool(((values == 0) | (values == 1)).all())
