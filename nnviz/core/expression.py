"""Arithmetic that can print itself in symbols, print itself with its numbers, and evaluate itself.

Build it with Python's operators from `Var`s. A `Var` inside a `Sum` or `Best` holds one value a term.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np

from nnviz.core import numbers
from nnviz.core.markup import Node, Symbol, Tint, fenced, letters, operator, row, word
from nnviz.core.text import tr

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a printed piece holds together
MOST_TERMS = 5  # a longer sum shows its largest terms and the subtotal of the rest


@dataclass(frozen=True)
class Digits:
    """How operands are rounded, and which term of an enclosing sum is being printed."""

    decimals: int
    extra: int = 0
    term: int | None = None

    def round(self, value: float) -> Decimal:
        number = numbers.decimal(value, 14 if self.extra < 12 else 17)
        place = numbers.last_place(number, self.decimals) - self.extra
        return numbers.to_place(number, place).normalize()


@dataclass(frozen=True)
class Piece:
    """Printed arithmetic, with what a calculator would make of it."""

    node: Node
    binding: int = ATOM
    value: Any = 0.0
    signed: bool = False  # starts with a minus

    def held(self, binding: int, first: bool = False) -> Node:
        return fenced(self.node) if self.binding < binding or (self.signed and not first) else self.node


def numeral(number: Decimal, tint: Tint = "") -> Piece:
    digits, power = numbers.parts(number)
    node = Node("mn", digits, tint=tint)
    if power:
        exponent = Node("mn", str(power).replace("-", "−"))
        node = row(node, operator("×"), Node("msup", "", (Node("mn", "10"), exponent)), tint=tint)
    return Piece(node, PRODUCT if power else ATOM, np.float64(number), number < 0)


class Expr(ABC):
    __array_ufunc__ = None  # a NumPy number on the left defers to our operators

    @abstractmethod
    def evaluate(self) -> Any: ...

    @abstractmethod
    def print(self, digits: Digits | None) -> Piece:
        """Set the expression with its numbers, or in symbols when `digits` is None."""

    def __add__(self, other: Operand) -> Expr:
        return Binary("+", self, lift(other))

    def __radd__(self, other: float) -> Expr:
        return Binary("+", lift(other), self)

    def __sub__(self, other: Operand) -> Expr:
        return Binary("−", self, lift(other))

    def __rsub__(self, other: float) -> Expr:
        return Binary("−", lift(other), self)

    def __mul__(self, other: Operand) -> Expr:
        return Binary("×", self, lift(other))

    def __rmul__(self, other: float) -> Expr:
        return Binary("×", lift(other), self)

    def __truediv__(self, other: Operand) -> Expr:
        return Binary("/", self, lift(other))

    def __rtruediv__(self, other: float) -> Expr:
        return Binary("/", lift(other), self)

    def __pow__(self, other: Operand) -> Expr:
        return Binary("^", self, lift(other))

    def __neg__(self) -> Expr:
        return Call("−", (self,))


Operand = Expr | float


def within(expression: Expr) -> Iterator[Expr]:
    """Yield an expression and all that it is made of."""
    yield expression
    for field in vars(expression).values():
        for part in field if isinstance(field, tuple) else (field,):
            if isinstance(part, Expr):
                yield from within(part)


def lift(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else Constant(float(operand))


@dataclass(frozen=True)
class Constant(Expr):
    value: float

    def evaluate(self) -> Any:
        return np.float64(self.value)

    def print(self, digits: Digits | None) -> Piece:
        return numeral(Decimal(repr(self.value)).normalize())


class Var(Expr):
    """A named number. `tint="weight"` colours it by its sign, as the canvas does."""

    def __init__(self, symbol: Symbol, value: Any, tint: Tint | Literal["weight"] = "") -> None:
        self.symbol, self.value, self.tint = symbol, np.array(value, dtype=np.float64), tint

    def evaluate(self) -> Any:
        return self.value

    def colour(self, value: Any) -> Tint:
        if self.tint != "weight":
            return self.tint
        values = np.ravel(value).tolist()
        return "positive" if all(v > 0 for v in values) else "negative" if all(v < 0 for v in values) else ""

    def print(self, digits: Digits | None) -> Piece:
        if digits is None:
            return Piece(self.symbol.node._replace(tint=self.colour(self.value)))
        value = float(self.value[digits.term] if self.value.ndim else self.value)
        return numeral(digits.round(value), self.colour(value))


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "−": np.subtract,
    "×": np.multiply,
    "/": np.divide,
    "^": np.power,
    ">": lambda a, b: np.greater(a, b) * 1.0,
    "≥": lambda a, b: np.greater_equal(a, b) * 1.0,
}


@dataclass(frozen=True)
class Binary(Expr):
    sign: str
    left: Expr
    right: Expr

    def evaluate(self) -> Any:
        return _OPERATIONS[self.sign](self.left.evaluate(), self.right.evaluate())

    def print(self, digits: Digits | None) -> Piece:
        a, b = self.left.print(digits), self.right.print(digits)
        value = _OPERATIONS[self.sign](a.value, b.value) if digits else 0.0
        match self.sign:
            case "+" | "−":
                right = b.held(SUM if self.sign == "+" else PRODUCT)
                return Piece(row(a.node, operator(self.sign), right), SUM, value, a.signed)
            case "×":
                between = [operator("×")] if digits or isinstance(self.right, Constant) else []
                node = row(a.held(PRODUCT, first=digits is None), *between, b.held(PRODUCT))
                return Piece(node, PRODUCT, value, a.signed and digits is None and a.binding >= PRODUCT)
            case "/":
                return Piece(Node("mfrac", "", (a.node, b.node)), POWER, value)
            case "^":
                is_marked = a.node.tag in ("msup", "msubsup")  # a power must not run into a layer's number
                return Piece(Node("msup", "", (fenced(a.node) if is_marked else a.held(ATOM), b.node)), POWER, value)
        return Piece(fenced(row(a.node, operator(self.sign), b.node), "[]"), ATOM, value)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "−": np.negative,
    "exp": np.exp,
    "ln": np.log,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sgn": np.sign,
    "floor": np.floor,
    "max": np.maximum,
    "min": np.minimum,
}


@dataclass(frozen=True)
class Call(Expr):
    name: str
    arguments: tuple[Expr, ...]

    def evaluate(self) -> Any:
        return _FUNCTIONS[self.name](*(argument.evaluate() for argument in self.arguments))

    def print(self, digits: Digits | None) -> Piece:
        pieces = [argument.print(digits) for argument in self.arguments]
        value = _FUNCTIONS[self.name](*(piece.value for piece in pieces)) if digits else 0.0
        inner = _joined([piece.node for piece in pieces], ",")
        match self.name:
            case "−":
                return Piece(row(Node("mn", "−"), pieces[0].held(PRODUCT)), PRODUCT, value, signed=True)
            case "sqrt":
                return Piece(Node("msqrt", "", (inner,)), POWER, value)
            case "abs":
                return Piece(fenced(inner, "||"), ATOM, value)
        return Piece(row(Node("mi", self.name), fenced(inner)), POWER, value)


def call(name: str, *arguments: Operand) -> Expr:
    """Apply a function: exp, ln, tanh, sin, cos, sqrt, abs, sgn, floor, max or min."""
    return Call(name, tuple(map(lift, arguments)))


def holds(left: Operand, sign: Literal[">", "≥"], right: Operand) -> Expr:
    """Return an expression that is 1 if the comparison is true, and otherwise 0."""
    return Binary(sign, lift(left), lift(right))


def _joined(nodes: Sequence[Node], between: str) -> Node:
    return row(*[part for node in nodes for part in (operator(between), node)][1:])


def _under(node: Node, label: Node) -> Node:
    return Node("munder", "", (node, label))


@dataclass(frozen=True)
class Sum(Expr):
    """Σ over `index`. The term numbered `keep` (from 0) is always among those shown."""

    index: str
    term: Expr
    keep: int | None = None
    whole: bool = False  # every term is shown, however many there are

    @cached_property
    def terms(self) -> Any:
        return np.atleast_1d(self.term.evaluate())

    def evaluate(self) -> Any:
        return self.terms.sum()

    def print(self, digits: Digits | None) -> Piece:
        if digits is None:
            term = self.term.print(None).held(PRODUCT)
            return Piece(row(_under(operator("∑"), letters(self.index)), term), PRODUCT)
        visible = np.arange(len(self.terms))
        if len(visible) > MOST_TERMS and not self.whole:
            size = np.abs(self.terms)
            if self.keep is not None:
                size[self.keep] = np.inf
            visible = np.sort(np.argsort(-size, kind="stable")[:3])
        pieces = [self.term.print(replace(digits, term=int(k))) for k in visible]
        if hidden := len(self.terms) - len(visible):
            rest = numeral(digits.round(np.delete(self.terms, visible).sum()))
            label = row(operator("⋯"), word(tr("{count} more", count=hidden)))
            pieces.append(Piece(_under(rest.held(SUM), label), ATOM, rest.value))
        if len(pieces) <= 1:
            return pieces[0] if pieces else numeral(Decimal(0))
        nodes = [piece.held(PRODUCT, first=k == 0) for k, piece in enumerate(pieces)]
        return Piece(_joined(nodes, "+"), SUM, sum(piece.value for piece in pieces), pieces[0].signed)


@dataclass(frozen=True)
class Best(Expr):
    """The smallest or largest term over `index`, or with "arg" its number from 1. Ties go to the first."""

    kind: Literal["min", "max", "argmin", "argmax"]
    index: str
    term: Expr
    whole: bool = False  # every term is shown

    def _ranked(self, values: Any) -> Any:
        return np.argsort(values if self.kind.endswith("min") else np.negative(values), kind="stable")

    def _result(self, terms: Sequence[int], values: Any) -> Any:
        best = self._ranked(values)[0]
        return np.float64(terms[best] + 1 if self.kind.startswith("arg") else values[best])

    def evaluate(self) -> Any:
        values = np.atleast_1d(self.term.evaluate())
        return self._result(range(len(values)), values)

    def print(self, digits: Digits | None) -> Piece:
        name = Node("mi", self.kind)
        if digits is None:
            return Piece(row(_under(name, letters(self.index)), self.term.print(None).held(PRODUCT)), PRODUCT)
        values = np.atleast_1d(self.term.evaluate())
        visible = sorted(self._ranked(values)[: None if self.whole else MOST_TERMS - 1].tolist())
        pieces = [self.term.print(replace(digits, term=k)) for k in visible]
        nodes = [_under(p.node, letters(f"{self.index}={k + 1}")) for k, p in zip(visible, pieces, strict=True)]
        if len(visible) < len(values):
            nodes.append(operator("⋯"))
        listed = _joined(nodes, ",")
        return Piece(row(name, fenced(listed)), POWER, self._result(visible, [p.value for p in pieces]))
