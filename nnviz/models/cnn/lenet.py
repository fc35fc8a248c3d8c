"""The fixed parts of LeNet-5 (LeCun, Bottou, Bengio and Haffner, 1998)."""

from collections.abc import Sequence

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, call, lift
from nnviz.core.text import Phrase
from nnviz.maths.activations import Activation

CODE_SHAPE = (12, 7)
_HEIGHT, _SLOPE = 1.7159, 2 / 3

# Side by side, 7 × 12 each. They are drawn for nnviz, in the manner of the paper's.
_DIGITS = """
..###.. ...##.. .#####. .#####. ....##. ####### ..####. ####### .#####. .#####.
.##.##. ..###.. ##...## ##...## ...###. ##..... .##.... .....## ##...## ##...##
##...## .####.. .....## .....## ..####. ##..... ##..... .....## ##...## ##...##
##...## ...##.. .....## .....## .##.##. ##..... ##..... ....##. ##...## ##...##
##...## ...##.. ....##. ....##. ##..##. ######. ##..... ....##. .##.##. ##...##
##...## ...##.. ...##.. ..###.. ##..##. .....## ######. ...##.. ..###.. .######
##...## ...##.. ..##... ....##. ##..##. .....## ##...## ...##.. .##.##. .....##
##...## ...##.. .##.... .....## ####### .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. .....## ##...## ..##... ##...## ....##.
.##.##. ...##.. ##..... ##...## ....##. ##...## ##...## ..##... ##...## ...##..
..###.. .###### ####### .#####. ....##. .#####. .#####. ..##... .#####. .###...
"""


def _sparse_table() -> Array:
    """Return which of six maps in a ring are read: each run of three, each run of four, two pairs opposite, and all."""
    patterns = [((0, 1, 2), 6), ((0, 1, 2, 3), 6), ((0, 1, 3, 4), 3), (range(6), 1)]
    return np.array([np.roll(np.isin(range(6), read), turn) for read, turns in patterns for turn in range(turns)])


SPARSE_TABLE = _sparse_table()  # [map of C3][map of S2]


def codes(classes: Sequence[str], units: int) -> Array:
    """Return a row of ±1 for each class: a digit's picture where that fits, else the same random row in every run."""
    if units == np.prod(CODE_SHAPE) and set(classes) <= set("0123456789"):
        pictures = np.array([[list(digit) for digit in line.split()] for line in _DIGITS.strip().splitlines()])
        return np.array([np.where(pictures[:, int(name)] == "#", 1.0, -1.0).ravel() for name in classes])
    return np.random.RandomState(0).choice([-1.0, 1.0], (len(classes), units))  # this stream never changes


class ScaledTanh(Activation):
    """1.7159 tanh(2a/3). It gives ±1 at ±1, so a unit can meet its code without saturating."""

    title, bounds = Phrase("LeNet's tanh"), (-_HEIGHT, _HEIGHT)

    def __call__(self, net: Array) -> Array:
        return _HEIGHT * np.tanh(_SLOPE * net)

    def slope(self, y: Array) -> Array:
        return _SLOPE * _HEIGHT - _SLOPE / _HEIGHT * (y * y)

    def formula(self, net: Expr) -> Expr:
        return _HEIGHT * call("tanh", 2 * net / 3)

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return lift(2) / 3 * (_HEIGHT - y**2 / _HEIGHT) * signal
