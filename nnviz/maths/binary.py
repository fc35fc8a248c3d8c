"""Rows of units that are on or off."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.text import tr

_ROUNDING = 1e-13  # a column that varies by less than this share of its size is constant


def all_states(units: int) -> Array:
    """Return every row of 0s and 1s, in binary order with the first unit as the highest bit."""
    return (np.arange(2**units)[:, None] >> np.arange(units)[::-1] & 1).astype(float)


def is_binary(values: Array) -> bool:
    return bool(((values == 0) | (values == 1)).all())


class Bits:
    """Turns rows into bits. A unit is on where its column is above the middle of its range, in the user's own units."""

    def __init__(self, data: Dataset) -> None:
        raw = data.train.raw
        axis = None if data.image else 0
        low, high = (np.broadcast_to(end, raw.shape[1]) for end in (raw.min(axis), raw.max(axis)))
        # A column that is always 1 is always on, though it has no range.
        signs = bool((np.abs(raw) == 1).all()) and not is_binary(raw)
        plain = ((raw == 0) | (raw == 1)).all(0) & (data.image is None or is_binary(raw)) | signs
        self.off, self.on = np.where(plain, -1.0 if signs else 0.0, low), np.where(plain, 1.0, high)
        constant = self.on - self.off <= _ROUNDING * np.abs(self.on)
        self.cut = np.where(constant, self.on + _ROUNDING * np.abs(self.on), self.off / 2 + self.on / 2)
        self.rounded = not plain.all()
        self.train = raw > self.cut
        self._scaling = data.scaling

    def of(self, inputs: Array) -> Array:
        """Return the bits of scaled rows."""
        return self._scaling.undo(inputs) > self.cut

    def note(self) -> str:
        """Return a line that says how the columns were cut, if any had to be."""
        return tr("On means above the middle of the range") if self.rounded else ""
