"""The symbols of a one-layer network, and the formulas that several of them have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.maths.distances import Offsets
from nnviz.parts.one_layer.network import Layer


def entry(letter: str, values: Array, index: Index, sup: str = "") -> Var:
    return Var(indexed(letter, index, sup=sup), values[at(index)])


def weight_symbol(zhou: bool, feature: Index, unit: Index, letter: str = "w") -> Symbol:
    """Zhou writes the source first; Haykin and Duda write it last."""
    return indexed(letter, *((feature, unit) if zhou else (unit, feature)))


@dataclass
class Terms:
    model: Layer
    x: Array
    before: Array  # the weights as the step began
    zhou: bool

    def setting(self, key: str, letter: str, *indices: int) -> Var:
        return Var(Symbol(letter, *indices), self.model.settings[key])

    def input(self, feature: Index) -> Var:
        return entry("x", self.x, feature)

    def weight(self, feature: Index, unit: Index, weights: Array | None = None, letter: str = "w") -> Var:
        values = self.before if weights is None else weights
        return Var(weight_symbol(self.zhou, feature, unit, letter), values[at(unit), at(feature)], "weight")

    def rate(self, step: int) -> tuple[Var, tuple[Formula, ...]]:
        """The learning rate, and its formula if it decays."""
        rate = Var(Symbol("η"), self.model.rate(step))
        if not self.model.settings["halved_after"]:
            return rate, ()
        slowing = 1 + Var(Symbol("t"), step) / self.setting("halved_after", "τ")
        return rate, (Formula(rate, self.setting("learning_rate", "η", 0) / slowing),)

    def update(self, feature: int, unit: int, change: float, rule: Expr) -> tuple[Formula, Formula]:
        moved = Var(weight_symbol(self.zhou, feature, unit, "Δw"), change)
        new = self.weight(feature, unit, self.model.weights)
        return Formula(moved, rule), Formula(new, self.weight(feature, unit) + moved, "←")

    @cached_property
    def distances(self) -> Array:
        """Squared."""
        return Offsets(np.asfortranarray(self.before)).to(self.x)[1]

    def distance(self, unit: int, feature: int | None, squared: bool = True) -> Formula:
        squares = Sum("i", (self.input("i") - self.weight("i", unit)) ** 2, keep=feature)
        if squared:
            return Formula(entry("d", self.distances, unit, "2"), squares)
        return Formula(entry("d", np.sqrt(self.distances), unit), call("sqrt", squares))

    def least(self, winner: int, scores: Var) -> Formula:
        return Formula(Var(Symbol("c"), winner + 1), Best("argmin", "j", scores))
