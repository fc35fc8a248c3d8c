"""The parts of a network that can be clicked, and a click on one."""

from functools import cache
from typing import NamedTuple, Self


class Part(str):
    """A kind of thing in a network, such as its units or the weights into layer 2.

    It equals its name, "weights_2", so a part that is a parameter is also that parameter's key.
    """

    kind: str
    layer: int

    def __new__(cls, kind: str, layer: int | None = None) -> Self:
        part = super().__new__(cls, kind if layer is None else f"{kind}_{layer}")
        part.kind, part.layer = kind, layer or 0
        return part

    def of(self, layer: int) -> "Part":
        """Return this kind of part in one layer."""
        return _in_layer(self.kind, layer)


@cache
def _in_layer(kind: str, layer: int) -> Part:
    return Part(kind, layer)


class Pick(NamedTuple):
    """Something clicked: a part of a figure, and a place in it counted from 0."""

    part: Part
    at: tuple[int, ...]


NO_PART = Part("")  # what cannot be clicked
ROW = Part("row")  # of the training data
MEMBER = Part("member")  # of the step's batch
INPUT = Part("input")
HIDDEN = Part("hidden")
OUTPUT = Part("output")
UNIT = Part("unit")
WEIGHTS = Part("weights")
BIAS = Part("bias")
TARGET = Part("target")
DELTA = Part("delta")  # a unit's gradient term
