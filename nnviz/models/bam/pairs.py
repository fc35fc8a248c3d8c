"""The rows of a table as pairs of patterns: x from the inputs, and y from the targets."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase, tr
from nnviz.maths.binary import Bits, is_binary

UNITS = Limit(1024, Phrase("units in a layer of a BAM"))
_LARGEST = 1e50  # the products of three such numbers can still be squared


def class_codes(count: int) -> Array:
    """Return an orthogonal pattern of ±1 for each class: the rows of a Hadamard matrix, but for its first."""
    UNITS.check(2 ** count.bit_length())
    codes = np.ones((1, 1))
    while len(codes) <= count:
        codes = np.block([[codes, codes], [codes, -codes]])
    return codes[1 : count + 1]


class Pairs:
    """Holds the first rows as ±1, or for a linear associator as they stand. A class becomes its code."""

    def __init__(self, data: Dataset, count: int, linear: bool) -> None:
        UNITS.check(max(len(data.features), data.train.targets.shape[1]))
        rows, self.linear, self.bits = data.train, linear, Bits(data)
        self.are_bits = is_binary(rows.raw) and bool(rows.raw.min() == 0) and count > 0
        self.codes = class_codes(len(data.classes)) if data.classes and not data.exact else None
        self._width = rows.targets.shape[1]
        self._off, self._on = rows.targets.min(0), rows.targets.max(0)
        if is_binary(rows.targets) or (np.abs(rows.targets) == 1).all():  # a column that is always 1 is always on
            self._off, self._on = np.full(self._width, -1.0 if rows.targets.min() < 0 else 0.0), np.ones(self._width)
        self.x = self.cues(rows.inputs[:count])
        if self.codes is not None:
            self.y = self.codes[rows.labels[:count]]
        elif linear:
            self.y = rows.targets[:count].copy()
        else:
            self.y = np.where(rows.targets[:count] > self._off / 2 + self._on / 2, 1.0, -1.0)
        if max(np.abs(self.x).max(initial=0), np.abs(self.y).max(initial=0)) > _LARGEST:
            raise UserError(tr("These numbers are too large for a linear associator. Scale the data."))

    def cues(self, inputs: Array) -> Array:
        """Return scaled rows as states of the layer x."""
        return inputs.copy() if self.linear else np.where(self.bits.of(inputs), 1.0, -1.0)

    def as_targets(self, y: Array) -> Array:
        """Return states of the layer y in the form of the data's targets. A code gives the nearest class."""
        if self.codes is not None:
            return np.eye(len(self.codes))[(y @ self.codes.T).argmax(1), -self._width :]
        return y if self.linear else self._off + (y + 1) / 2 * (self._on - self._off)
