"""What every derivation by the chain rule has: its choice of formulas, a unit's slope, and a finite difference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.expression import SUM, Binary, Digits, Expr, Piece, Var, lift
from nnviz.core.figures import Sheet
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Maths, Symbol, Written, derivative, fenced, operator, row, word
from nnviz.core.model import State
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.maths.activations import Activation, ReLU
from nnviz.parts.descent.model import GradientModel

CHAIN = "chain"  # the panel, and the value of its choice "formulas"
EPSILON = 1e-4
UNKNOWN = "?"  # in a table, what the step has yet to find


def deriving(presenter: Presenter[Any]) -> bool:
    """Return whether the derivation is chosen. The choice is made on its panel, and holds while that is open."""
    return presenter.view.options.get("formulas") == CHAIN and CHAIN in (presenter.view.stage, *presenter.view.panels)


def with_chooser(presenter: Presenter[Any], sheet: Sheet) -> Sheet:
    options = {"usual": tr("Usual"), CHAIN: tr("Derivation")}
    return replace(sheet, choosers=(presenter.chooser("formulas", tr("Formulas"), options),))


@dataclass(frozen=True)
class Rewritten(Expr):
    """One quantity written in two ways. Both are given in symbols, and the second with its numbers."""

    first: Expr
    second: Expr

    def evaluate(self) -> Any:
        return self.second.evaluate()

    def print(self, digits: Digits | None) -> Piece:
        last = self.second.print(digits)
        return last if digits else Piece(row(self.first.print(None).node, operator("="), last.node), SUM)


def link(of: Symbol, by: Symbol, value: Any) -> Var:
    return Var(derivative(of, by), value)


def less(one: Symbol, other: Symbol) -> Symbol:
    return Written(fenced(row(one.node, operator("−"), other.node)))


def slope(activation: Activation, out: Var, net: Symbol) -> Formula:
    """Return the slope of a unit that depends on its own net input alone."""
    value = activation.slope(out.value.reshape(1)) * np.ones(1)
    scaled = activation.chained(out, lift(1))
    return Formula(link(out.symbol, net, value[0]), scaled.left if isinstance(scaled, Binary) else scaled)


def label(link: Var, before: str = "") -> Maths:
    """Return a derivative on one line, for a table."""
    above, below = link.symbol.node.children
    return Maths(row(word(before and before + "  "), above, operator("/"), below))


def cell(value: Any, decimals: int, known: bool) -> str:
    return numbers.show(float(value), decimals) if known else UNKNOWN


def switches(activation: Activation, nets: Array) -> list[bool]:
    """Return which ReLU units are on, in a layer of units × anything."""
    corners = [unit for unit in range(len(nets)) if isinstance(activation.of(unit), ReLU)]
    return (nets[corners] > 0).ravel().tolist()


def copied(model: GradientModel, before: State) -> Array:
    """Return the weights as the step began, in double precision."""
    weights = np.empty(model.weights.shape)
    for name, view in model.views(weights).items():
        view[...] = before[name]
    return weights


def why_not_plain(model: GradientModel, name: str, index: tuple[int, ...]) -> str:
    """Return why the update is not −η times the gradient of the error, if it is not."""
    if is_frozen(model.frozen, name, index):
        return tr("It is frozen, so it does not move.")
    return "" if model.plain else tr("The optimiser or a penalty also shapes its update.")


@dataclass(frozen=True)
class Difference:
    """The error with one weight nudged up and down."""

    above: float
    below: float
    cornered: bool  # a ReLU switches between the two

    @classmethod
    def measure(
        cls, values: Array, index: tuple[int, ...], sign: float, error: Callable[[], tuple[float, Sequence[bool]]]
    ) -> Self:
        """Nudge one of a copy's `values` both ways. `error` reads them, and gives its `switches` too."""
        kept, found = values[index], []
        for nudge in (EPSILON, -EPSILON):
            values[index] = kept + sign * nudge
            found.append(error())
        values[index] = kept
        (above, on_above), (below, on_below) = found
        return cls(above, below, on_above != on_below)

    @property
    def slope(self) -> float:
        return (self.above - self.below) / (2 * EPSILON)

    def formula(self, error: Symbol, weight: Symbol) -> Formula:
        nudge = Var(Symbol("ε"), EPSILON)

        def at(sign: str, value: float) -> Expr:
            return Var(Written(row(error.node, fenced(row(weight.node, operator(sign), nudge.symbol.node)))), value)

        return Formula(link(error, weight, self.slope), (at("+", self.above) - at("−", self.below)) / (2 * nudge), "≈")

    def agrees(self, gradient: float) -> bool:
        return abs(self.slope - gradient) <= 1e-4 * abs(gradient)

    def verdict(self, gradient: float) -> str:
        """Return a sentence on how this compares with what the chain rule gave."""
        if self.agrees(gradient):
            return tr("The finite difference agrees with the chain rule.")
        if self.cornered:
            return tr("A ReLU turns its corner within ε, so the finite difference mixes two slopes.")
        gap = f"{abs(self.slope - gradient):.1e}".replace("-", "−")
        return tr("Rounding or a sharp bend puts the finite difference {gap} away.", gap=gap)
