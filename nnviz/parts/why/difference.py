"""A slope that is measured by nudging, to check one that was derived."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, Symbol, Written, fenced, operator, row
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why

EPSILON = 1e-4


@dataclass(frozen=True)
class Difference:
    """A quantity with one weight nudged up and down."""

    above: float
    below: float
    cornered: bool = False  # a ReLU switches, or a maximum changes hands, between the two
    epsilon: float = EPSILON

    @classmethod
    def measure(
        cls,
        values: Array,
        index: tuple[int, ...],
        sign: float,
        error: Callable[[], tuple[float, Sequence[object]]],
        epsilon: float = EPSILON,
    ) -> Self:
        """Nudge one of a copy's `values` both ways. `error` reads them, and says which side of each corner it is on."""
        kept, found = values[index], []
        for nudge in (epsilon, -epsilon):
            values[index] = kept + sign * nudge
            found.append(error())
        values[index] = kept
        (above, on_above), (below, on_below) = found
        return cls(above, below, on_above != on_below, epsilon)

    @classmethod
    def of(cls, smooth: Callable[[Array], float], values: Array, index: tuple[int, ...], sign: float = 1) -> Self:
        """Nudge one of the values of a function that has no corners."""
        copy = values.astype(float)
        return cls.measure(copy, index, sign, lambda: (float(smooth(copy)), ()))

    @property
    def slope(self) -> float:
        return (self.above - self.below) / (2 * self.epsilon)

    @property
    def _measured(self) -> Var:
        return Var(Name(tr("slope")), self.slope)

    def formula(self, error: Symbol, weight: Symbol) -> Formula:
        nudge = Var(Symbol("ε"), self.epsilon)

        def at(sign: str, value: float) -> Expr:
            return Var(Written(row(error.node, fenced(row(weight.node, operator(sign), nudge.symbol.node)))), value)

        return Formula(self._measured, (at("+", self.above) - at("−", self.below)) / (2 * nudge))

    def beside(self, derived: Var, single: bool = False) -> Comparison:
        """Return the comparison with a slope that was derived, in double precision or in `single`."""
        dust = 1e-9 + 1e-14 * abs(self.above) / self.epsilon + 2e-6 * single
        return Comparison(self._measured, "≈", derived, 1e-3 if single else 1e-4, dust)

    def checking(
        self, aim: str, reasons: Sequence[Reason], error: Symbol, weight: Symbol, derived: Var, single: bool = False
    ) -> Why:
        """Return a derivation that ends in this check of its slope."""
        text = tr("The check uses no calculus: nudge the value by ±ε in a copy, and measure the slope.")
        check = Reason(text, self.formula(error, weight), self.beside(derived, single))
        corner = tr("There is a corner within ε, so the finite difference mixes two slopes.")
        return Why(aim, (*reasons, check), corner if self.cornered else "")
