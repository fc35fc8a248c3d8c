"""Extra inputs made from the scaled ones: squares, products and sines."""

from collections.abc import Callable

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.expression import Expr, Var, call
from nnviz.core.markup import Symbol
from nnviz.core.settings import Flag, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.parts.panels.supervised import inline

FEATURES = (
    Flag("squares", Phrase("Inputs x²"), False, Phrase("Adds the square of each scaled input as a further input.")),
    Flag("products", Phrase("Inputs x₁x₂"), False, Phrase("Adds the product of each pair of scaled inputs.")),
    Flag("sines", Phrase("Inputs sin x"), False, Phrase("Adds the sine of each scaled input.")),
    Number(
        "frequency",
        Phrase("Frequency ω"),
        1.0,
        Phrase("The sines are sin ωx. Scaled inputs span about −2 to 2, so a wave needs ω of 2 or more to repeat."),
        low=0.001,
        high=1000,
        usual=(1, 2, 3, 5),
        only_if=("sines", (True,)),
    ),
)


class Features:
    """The table's inputs come first, then the squares, the products and the sines."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.data, self.given, self.frequency = data, len(data.features), settings["frequency"]
        every = np.arange(self.given)
        self.sines = every if settings["sines"] else every[:0]
        squared = every if settings["squares"] else every[:0]
        products = self.given * (self.given - 1) // 2 if settings["products"] else 0
        self.count = self.given + len(squared) + products + len(self.sines)
        if data.image and self.count > self.given:
            raise UserError(tr("Squares, products and sines of the inputs are for tables, not for images."))
        limits.ENCODED_VALUES.check(self.count * (len(data.train) + len(data.test)))
        self.pairs = np.array([squared, squared])
        if settings["products"]:
            self.pairs = np.hstack([self.pairs, np.triu_indices(self.given, 1)])

    def __call__(self, inputs: Array) -> Array:
        if self.count == self.given:
            return inputs
        first, second = self.pairs
        return np.hstack([inputs, inputs[:, first] * inputs[:, second], np.sin(self.frequency * inputs[:, self.sines])])

    def sources(self, feature: int) -> list[int]:
        """Return the two inputs that an extra one multiplies, or the one that it is the sine of."""
        place = feature - self.given
        return self.pairs[:, place].tolist() if place < self.pairs.shape[1] else [place - self.pairs.shape[1]]

    def name(self, feature: int) -> str:
        if feature < self.given:
            return self.data.features[feature].name
        first, *second = (inline(Symbol("x", source + 1)) for source in self.sources(feature))
        if not second:
            return f"sin {first}" if self.frequency == 1 else f"sin {self.frequency:g}{first}"
        return first + ("²" if second == [first] else second[0])

    def names(self) -> list[str]:
        return [self.name(feature) for feature in range(self.count)]

    def formula(self, feature: int, scaled: Callable[[int], Var]) -> Expr:
        first, *second = self.sources(feature)
        if second:
            return scaled(first) ** 2 if second == [first] else scaled(first) * scaled(second[0])
        return call("sin", scaled(first) if self.frequency == 1 else Var(Symbol("ω"), self.frequency) * scaled(first))
