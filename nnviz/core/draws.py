"""Random numbers that an exercise gives, which a rule uses before any from its generator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.settings import Number, Several
from nnviz.core.text import Phrase


@dataclass(frozen=True, kw_only=True)
class Grouped(Several):
    """A list that may be typed in groups, as [[0.3, 0.7], [0.4]]. The groups are joined."""

    def accept(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            value = [each for group in value for each in (group if isinstance(group, list | tuple) else [group])]
        return super().accept(value)


_TITLE = Phrase("Given random numbers")
_HELP = Phrase(
    "Numbers from 0 to 1 that the rule takes, in order, as its first random numbers. The seed gives the rest."
)
DRAWS = Grouped("draws", _TITLE, [], _HELP, item=Number("draws", _TITLE, 0.5, _HELP, low=0, high=1), most=1000)


class GivenDraws:
    """The given numbers, and how many of them have been used. That count is part of a model's memory."""

    def __init__(self, numbers: list[float]) -> None:
        self.numbers, self.used = numbers, 0

    @property
    def left(self) -> int:
        return len(self.numbers) - self.used

    def replace(self, r: Array) -> Array:
        """Write the next given numbers over these random ones, row by row, for as long as they last. Return `r`."""
        if self.used < len(self.numbers):
            count = min(self.left, r.size)
            r.flat[:count] = np.array(self.numbers[self.used : self.used + count])
            self.used += count
        return r
