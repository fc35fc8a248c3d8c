"""Equations between matrices, which print themselves in symbols and in numbers, and evaluate themselves.

Build one from `Block`s with Python's operators: `@` is the matrix product, and `*` multiplies entry by entry, or by a
number. As in a `Formula`, the result is read from the model, so that the contract suite can check the equation.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.expression import ATOM, PRODUCT, SUM, Digits, Expr, lift
from nnviz.core.figures import Figure, Prose
from nnviz.core.formula import Line
from nnviz.core.markup import Node, Symbol, Tint, Written, fenced, mark, operator, row
from nnviz.core.notation import Notation
from nnviz.core.picks import MEMBER, NO_PART, Part, Pick
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.text import tr

MATRICES = "matrices"  # names the panel
ALL = slice(None)
Entries = tuple[int | slice, int | slice]  # one entry, a row or a column
_ON_A_PAGE = 8, 5  # the most rows and columns
_TRANSPOSE = Node("mtext", "T")


class Shown(NamedTuple):
    """A matrix in its place in an equation, and those of its entries that the entry in question is made from."""

    block: Block
    used: Entries | None


class Term(ABC):
    """One side of an equation, or a part of it."""

    __array_ufunc__ = None  # a NumPy number on the left defers to our operators

    @property
    def binding(self) -> int:
        return ATOM

    @abstractmethod
    def evaluate(self) -> Any: ...

    @abstractmethod
    def print(self, decimals: int | None) -> Node:
        """Set the term with its numbers, or in symbols when `decimals` is None."""

    @abstractmethod
    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        """Yield its matrices and the signs between them, from left to right."""

    @property
    def T(self) -> Term:
        return Transposed(self)

    def __matmul__(self, other: Term) -> Term:
        return Operation("@", self, other)

    def __add__(self, other: Term) -> Term:
        return Operation("+", self, other)

    def __sub__(self, other: Term) -> Term:
        return Operation("−", self, other)

    def __mul__(self, other: Term) -> Term:
        return Operation("⊙", self, other)

    def __neg__(self) -> Term:
        return Negated(self)


@dataclass(frozen=True, eq=False)
class Block(Term):
    """A named matrix. A vector is a matrix of one column."""

    symbol: Symbol
    values: Array
    entry: Callable[[int, int], Symbol]  # from a row and a column
    _: KW_ONLY
    pick: Callable[[int, int], Pick | None] = lambda *_: None
    tint: Tint = ""
    signed: bool = False  # its entries take the colours of their signs, as weights do

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.array(self.values, np.float64) + 0.0)  # adding 0 turns −0 into 0

    @property
    def T(self) -> Block:
        return replace(self.turned(), symbol=Written(_transposed(self.symbol.node)))

    def turned(self) -> Block:
        """Return the matrix with its rows as columns, under the same name."""
        entry, pick = self.entry, self.pick
        return replace(self, values=self.values.T, entry=lambda r, c: entry(c, r), pick=lambda r, c: pick(c, r))

    def prefixed(self, prefix: str) -> Block:
        """Return the matrix with a prefix, such as Δ, before its name and those of its entries."""
        entry = self.entry
        return replace(self, symbol=self.symbol.decorated(prefix), entry=lambda r, c: entry(r, c).decorated(prefix))

    def evaluate(self) -> Array:
        return self.values

    def print(self, decimals: int | None) -> Node:
        if decimals is None:
            return self.symbol.node._replace(tint=self.tint)

        def cell(r: int | None, c: int | None) -> Node:
            if r is None or c is None:
                return Node("mtext", ellipsis(r, c))
            return Node("mn", numbers.show(self.values[r, c], decimals))

        rows, columns = map(places, self.values.shape, _ON_A_PAGE)
        lines = (Node("mtr", "", tuple(Node("mtd", "", (cell(r, c),)) for c in columns)) for r in rows)
        return cell(0, 0) if self.values.size == 1 else fenced(Node("mtable", "", tuple(lines)), "[]")

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        yield Shown(self, used)


@dataclass(frozen=True)
class Number(Term):
    """A single number, such as η/m."""

    expression: Expr

    def evaluate(self) -> Any:
        return self.expression.evaluate()

    def print(self, decimals: int | None) -> Node:
        return self.expression.print(None if decimals is None else Digits(decimals, 4)).held(PRODUCT, first=True)

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        yield self.print(decimals)

    def __mul__(self, other: Term) -> Term:
        return Operation("×", self, other)


def number(value: Expr | float) -> Number:
    return Number(lift(value))


def _entrywise(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Return an operation that refuses to stretch one matrix to another's shape, which the equation would not show."""

    def apply(left: Any, right: Any) -> Any:
        if np.ndim(left) and np.ndim(right) and left.shape != right.shape:
            raise ValueError(f"shapes {left.shape} and {right.shape} differ")
        return operation(left, right)

    return apply


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "@": np.matmul,
    "×": np.multiply,
    "⊙": _entrywise(np.multiply),
    "+": _entrywise(np.add),
    "−": _entrywise(np.subtract),
}


@dataclass(frozen=True)
class Operation(Term):
    sign: str
    left: Term
    right: Term

    @property
    def binding(self) -> int:
        return SUM if self.sign in "+−" else PRODUCT

    def evaluate(self) -> Any:
        return _OPERATIONS[self.sign](self.left.evaluate(), self.right.evaluate())

    def _sides(self) -> tuple[Term, Term]:
        """Return the two sides, in brackets where they need them."""

        def held(side: Term, binding: int) -> Term:
            mixed = isinstance(side, Operation) and self.binding == PRODUCT and (side.sign == "⊙") != (self.sign == "⊙")
            return Applied("", np.asarray, side) if side.binding < binding or mixed else side

        return held(self.left, self.binding), held(self.right, SUM if self.sign == "+" else PRODUCT)

    def _between(self, in_numbers: bool) -> list[Node]:
        if self.sign not in "@×":
            return [operator(self.sign)]
        return [operator("×")] if in_numbers else []

    def print(self, decimals: int | None) -> Node:
        left, right = (side.print(decimals) for side in self._sides())
        if decimals is not None and self.sign in "@×" and right.tag == "mn" and right.text.startswith("−"):
            right = fenced(right)
        return row(left, *self._between(decimals is not None), right)

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        left, right = self._sides()
        crossed = used and self.sign == "@"
        yield from left.pieces(decimals, (used[0], ALL) if used and crossed else used)
        yield from self._between(in_numbers=False)
        yield from right.pieces(decimals, (ALL, used[1]) if used and crossed else used)


@dataclass(frozen=True)
class Applied(Term):
    """A function of a matrix, such as an activation. With no name it is a pair of brackets."""

    name: str
    function: Callable[[Array], Any]
    argument: Term

    def evaluate(self) -> Any:
        return self.function(self.argument.evaluate())

    def print(self, decimals: int | None) -> Node:
        inner = fenced(self.argument.print(decimals))
        return row(Node("mi", self.name), inner) if self.name else inner

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        yield row(Node("mi", self.name), operator("(")) if self.name else operator("(")
        yield from self.argument.pieces(decimals, (ALL, ALL) if used and self.name == "softmax" else used)
        yield operator(")")


@dataclass(frozen=True)
class Transposed(Term):
    inner: Term

    def evaluate(self) -> Any:
        return self.inner.evaluate().T

    def print(self, decimals: int | None) -> Node:
        return _transposed(fenced(self.inner.print(decimals)))

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        yield operator("(")
        yield from self.inner.pieces(decimals, used and used[::-1])
        yield _transposed(operator(")"))


@dataclass(frozen=True)
class Negated(Term):
    inner: Term

    @property
    def binding(self) -> int:
        return PRODUCT

    @property
    def _held(self) -> Term:
        return Applied("", np.asarray, self.inner) if self.inner.binding < PRODUCT else self.inner

    def evaluate(self) -> Any:
        return -self.inner.evaluate()

    def print(self, decimals: int | None) -> Node:
        return row(Node("mn", "−"), self._held.print(decimals))

    def pieces(self, decimals: int, used: Entries | None) -> Iterator[Shown | Node]:
        yield Node("mn", "−")
        yield from self._held.pieces(decimals, used)


@dataclass(frozen=True)
class MatrixEquation:
    result: Block  # read from the model, never computed here
    expression: Term | None = None  # None where the matrix is only given
    relation: str = "="  # "←" for an assignment
    _: KW_ONLY
    note: str = ""  # explains a sign or a letter
    group: str = ""  # such as a layer. The panel shows one group at a time

    @property
    def in_symbols(self) -> Node:
        name = self.result.print(None)
        return name if self.expression is None else row(name, operator(self.relation), self.expression.print(None))

    def line(self, decimals: int) -> Line:
        """Return the equation for a page. A large matrix shows its corners."""
        name, result = self.result.print(None), self.result.print(decimals)
        if self.expression is None:
            return Line(name, self.relation, result, result, result)
        return Line(name, self.relation, self.expression.print(None), self.expression.print(decimals), result)


@dataclass(frozen=True)
class Matrices(Figure):
    """Equations with their matrices written out. The view lays them out for the room that it has."""

    equations: tuple[MatrixEquation, ...]
    picked: Pick | None = None


def matrix_panel(presenter: Presenter[Any], write: Callable[[Any], Sequence[MatrixEquation]]) -> Panel:
    """Return the panel of the equations that `write` gives for the presenter's phase."""

    def draw() -> Figure:
        if not (equations := write(presenter)):
            return Prose([(tr("This phase is not shown as matrices. Press → to go on."), "muted")])
        groups = {equation.group: equation.group for equation in equations}
        chooser = presenter.chooser(MATRICES, tr("Show"), groups)
        own = tuple(equation for equation in equations if equation.group == chooser.current)
        note = " ".join(dict.fromkeys(equation.note for equation in own if equation.note))
        picked = next(iter(presenter.view.picks), None)
        return Matrices(own, picked, note=note, choosers=(chooser,) if len(groups) > 1 else ())

    return Panel(tr("Matrices"), draw)


def places(count: int, most: int) -> list[int | None]:
    """Return the rows or columns to show: all, or else the first few and the last, with None for those between."""
    return list(range(count)) if count <= most else [*range(most - 2), None, count - 1]


def ellipsis(row: int | None, column: int | None) -> str:
    """Return the dots for a cell whose row, column or both are left out."""
    if row is None:
        return "⋱" if column is None else "⋮"
    return "⋯"


def _transposed(node: Node) -> Node:
    if node.tag in ("msup", "msubsup"):
        return node._replace(children=(*node.children[:-1], row(node.children[-1], _TRANSPOSE)))
    return Node("msup", "", (node, _TRANSPOSE))


def vector(entry: Callable[[Any], Symbol], values: Any, part: Part = NO_PART, tint: Tint = "") -> Block:
    """Return a column, or for units × samples a column for each sample. `entry("")` is its name."""
    values = np.reshape(values, (len(values), -1) if np.size(values) else (len(values), 1))
    if values.shape[1] == 1:
        return Block(entry(""), values, lambda r, _: entry(r), pick=lambda r, _: _pick(part, r), tint=tint)

    def of_sample(unit: int, sample: int) -> Symbol:
        own = entry(unit)
        return Symbol(own.base, own.sub, sup=f"{own.sup}[{mark(sample)}]")

    return Block(entry(""), values, of_sample, pick=lambda _, c: _pick(MEMBER if part else NO_PART, c), tint=tint)


def weight_matrix(notation: Notation, entry: Callable[[Any, Any], Symbol], part: Part, values: Array) -> Block:
    """Return weights, given as from × to, the way round that the notation writes them."""
    name = entry("", "")
    block = Block(
        Symbol(name.base.upper(), sup=name.sup), values, entry, pick=lambda r, c: _pick(part, r, c), signed=True
    )
    return block if notation.source_first else block.turned()


def _pick(part: Part, *at: int) -> Pick | None:
    return Pick(part, at) if part else None


def onward(notation: Notation, weights: Block, signals: Term) -> Term:
    """Return the weighted sums of a column of signals."""
    return (weights.T if notation.source_first else weights) @ signals


def backward(notation: Notation, weights: Block, terms: Term) -> Term:
    """Return what a column sends back along the weights."""
    return (weights if notation.source_first else weights.T) @ terms


def outer(notation: Notation, units: Term, sources: Term) -> Term:
    """Return the product of each unit's number with each source's, in the shape of the weights between them."""
    return sources @ units.T if notation.source_first else units @ sources.T
