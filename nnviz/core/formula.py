"""One line of working: a quantity, the expression for it, and the model's own value of it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from nnviz.core import numbers
from nnviz.core.expression import Digits, Expr, Piece, Var, numeral
from nnviz.core.markup import Node, operator, plain, row
from nnviz.core.text import Phrase

_EXTRA_DIGITS = (0, 1, 2, 3, 4, 6, 8, 11, 17)


class Line(NamedTuple):
    """A formula ready to be set: name = symbols = numbers = result."""

    name: Node
    relation: str
    symbols: Node
    numbers: Node
    result: Node

    @property
    def in_symbols(self) -> Node:
        return row(self.name, operator(self.relation), self.symbols)

    @property
    def in_numbers(self) -> Node:
        return row(self.numbers, operator("="), self.result)

    @property
    def numbers_are_result(self) -> bool:
        """Whether the numbers are just the result, so that showing both would say it twice."""
        numbers, result = plain(self.numbers), plain(self.result)
        if self.numbers.tag == self.result.tag == "mn":
            return Decimal(numbers.replace("−", "-")) == Decimal(result.replace("−", "-"))
        return numbers == result

    @property
    def symbols_are_name(self) -> bool:
        """Whether the symbols only repeat the name, as when a column called x₁ feeds the input x₁."""
        name = plain(self.name).replace("_", "")
        return self.symbols.tag == "mtext" and normalize("NFKC", self.symbols.text) == name

    @property
    def whole(self) -> Node:
        """The line, with nothing said twice in a row."""
        steps = [] if self.symbols_are_name or plain(self.symbols) == plain(self.numbers) else [self.symbols]
        steps += [self.result] if self.numbers_are_result else [self.numbers, self.result]
        # A quiz, or training at speed, leaves some blank.
        first, *rest = [step for step in steps if plain(step)] or [self.symbols]
        later = (node for step in rest for node in (operator("="), step))
        return row(self.name, operator(self.relation), first, *later)


class Mistake(NamedTuple):
    """The answer that a usual mistake leads to, and a sentence that names the mistake."""

    value: float
    why: Phrase


@dataclass(frozen=True)
class Formula:
    result: Var  # read from the model, never computed here
    expression: Expr
    relation: str = "="  # "←" for an assignment
    mistakes: tuple[Mistake, ...] = ()
    given: bool = False  # it only presents the data, so a quiz does not ask it

    @property
    def value(self) -> float:
        return float(self.result.value)

    def line(self, decimals: int) -> Line:
        with np.errstate(all="ignore"):
            working, answer = self._agreeing(decimals)
        name, symbols = self.result.print(None).node, self.expression.print(None).node
        result = numeral(answer, self.result.colour(self.value)).node
        return Line(name, self.relation, symbols, working.node, result)

    def _agreeing(self, decimals: int) -> tuple[Piece, Decimal]:
        """Return the shortest operands from which a calculator gets the printed result.

        Where the model's own rounding (single precision, cancellation) leaves the last digits in doubt,
        the result loses those digits rather than show them.
        """
        exact = numbers.decimal(self.value)
        first = numbers.last_place(exact, decimals)
        if exact == exact.to_integral_value():
            first = max(first, 0)
        printed: dict[int, Piece] = {}
        coarser = range(max(first + 1, -decimals), max(exact.adjusted(), 0) + 1)
        for place in (first, *coarser):
            answer = numbers.to_place(exact, place)
            # A whole result is written without decimals, but has to hold to as many.
            strict = -decimals if place == first == 0 else place
            # A tiny result that only the operands' last bits explain is rounding dust, and is shown as 0.
            for extra in _EXTRA_DIGITS[:-2] if place < -decimals else _EXTRA_DIGITS:
                if extra not in printed:
                    printed[extra] = self.expression.print(Digits(decimals, extra))
                value = printed[extra].value
                if np.isfinite(value) and numbers.to_place(numbers.decimal(value), strict) == answer:
                    return printed[extra], answer
        return printed[_EXTRA_DIGITS[-1]], numbers.to_place(exact, first)
