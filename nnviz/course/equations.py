"""Reads a template's equations, such as `net[j] = sum(i, w[i,j] * x[i]) + b[j]`, as formulas. None is run as Python."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Binary, Constant, Expr, Sum, Var, call, holds
from nnviz.core.formula import Formula
from nnviz.core.limits import Limit
from nnviz.core.markup import Symbol
from nnviz.core.text import Phrase, tr

LENGTH = Limit(200, Phrase("characters in an equation"))
TERMS = Limit(81, Phrase("lines or terms that one equation stands for"))
_PRIME = "\N{MODIFIER LETTER PRIME}"  # a letter, so it may be part of a name
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "/", ast.Pow: "^"}
_ARGUMENTS = dict.fromkeys(("exp", "ln", "tanh", "sqrt", "abs", "sgn", "floor"), 1) | {"max": 2, "min": 2}

Place = tuple[int, ...]  # counted from 1
Bound = Mapping[str, Any]  # index → its value, or inside a sum its value in each term


class Entries(Var):
    """An operand that knows the name of its value in each term of a sum."""

    def __init__(self, symbol: Symbol, value: Any, names: list[Symbol]) -> None:
        super().__init__(symbol, value)
        self.names = names


def without_dust(value: float) -> float:
    """Return 0 for what is left when round numbers cancel, as in 0.1 + 0.2 − 0.3."""
    return 0.0 if abs(value) < 1e-12 else float(value)


def _unreadable(text: str) -> UserError:
    return UserError(tr("This part of an equation cannot be read: {text}", text=text.replace(_PRIME, "′")[:80]))


def _parsed(text: str) -> ast.expr:
    LENGTH.check(len(text))
    spelt = text.translate(str.maketrans({"′": _PRIME, "'": _PRIME, "^": "**", "−": "-", "×": "*", "≥": ">="}))
    try:
        return ast.parse(spelt.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        raise _unreadable(text) from None


def _reference(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """Return the name and the indices of `w[i,j]`."""
    match node:
        case ast.Name(name):
            return name.replace(_PRIME, "′"), []
        case ast.Subscript(ast.Name(name), index):
            return name.replace(_PRIME, "′"), index.elts if isinstance(index, ast.Tuple) else [index]
    raise _unreadable(ast.unparse(node))


def _index(node: ast.expr, bound: Bound) -> Any:
    match node:
        case ast.Constant(int(number)) if number < 100:
            return number
        case ast.Name(name) if name in bound:
            return bound[name]
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as sign, right):
            a, b = _index(left, bound), _index(right, bound)
            return a + b if isinstance(sign, ast.Add) else a - b if isinstance(sign, ast.Sub) else a * b
    raise _unreadable(ast.unparse(node))


def _written_index(node: ast.expr, bound: Bound) -> int | str:
    """Return an index as it is printed: its value, or inside a sum "u" or "u+1"."""
    summed = [part.id for part in ast.walk(node) if isinstance(part, ast.Name) and np.ndim(bound[part.id])]
    if not summed:
        return int(_index(node, bound))
    offsets = np.unique(_index(node, bound) - bound[summed[0]])
    if len(offsets) > 1:
        return ast.unparse(node).replace("-", "−")
    return summed[0] + (f"{offsets[0]:+}".replace("-", "−") if offsets[0] else "")


@dataclass
class Quantities:
    """The numbers that are known so far. Each equation that is worked adds its results."""

    sizes: Mapping[str, int]  # each index runs from 1 to its size
    letters: Mapping[str, str] = field(default_factory=dict)  # how a name is printed, if not as it is spelt
    values: dict[str, dict[Place, float]] = field(default_factory=dict)

    def give(self, name: str, array: Any) -> None:
        self.values[name] = {tuple(k + 1 for k in at): float(value) for at, value in np.ndenumerate(array)}

    def symbol(self, name: str, *indices: int | str) -> Symbol:
        """Return how a name is printed. "N_conv" has a subscript, and "θ^v" a superscript."""
        lower, _, sup = self.letters.get(name, name).partition("^")
        base, _, sub = lower.partition("_")
        return Symbol(base.strip() or name, *filter(None, [sub]), *indices, sup=sup)

    def evaluate(self, text: str) -> Any:
        """Return the value of an expression, in which a name without indices is its whole array."""
        with np.errstate(all="ignore"):
            return self._expression(_parsed(text), {}).evaluate()

    def formulas(self, equation: str) -> list[Formula]:
        """Return an equation's formula for each value of the indices on its left."""
        return [formula for *_, formula in self._expanded(equation)]

    def work(self, equation: str) -> list[Formula]:
        """Return an equation's formulas, and keep their results."""
        found = list(self._expanded(equation))
        for name, place, formula in found:
            self.values.setdefault(name, {})[place] = formula.value
        return [formula for *_, formula in found]

    def _expanded(self, equation: str) -> Iterator[tuple[str, Place, Formula]]:
        if not (sides := re.fullmatch(r"([^=←]+)([=←])(.+)", equation)):
            raise _unreadable(equation)
        (name, indices), right = _reference(_parsed(sides[1])), _parsed(sides[3])
        free = [index.id for index in indices if isinstance(index, ast.Name)]
        for values in self._places(free):
            bound = dict(zip(free, values, strict=True))
            place = tuple(_index(index, bound) for index in indices)
            expression = self._expression(right, bound)
            with np.errstate(all="ignore"):
                value = expression.evaluate()
            if np.ndim(value):
                raise _unreadable(sides[3])
            result = Var(self.symbol(name, *place), without_dust(value))
            yield name, place, Formula(result, expression, sides[2])

    def _places(self, indices: list[str]) -> list[Place]:
        count = 1
        for index in indices:
            if index not in self.sizes:
                raise UserError(tr("The index {name} needs a size in “indices”.", name=index))
            TERMS.check(count := count * self.sizes[index])
        return list(product(*(range(1, self.sizes[index] + 1) for index in indices)))

    def _operand(self, node: ast.expr, bound: Bound) -> Var:
        name, indices = _reference(node)
        known = self.values.get(name, {})
        if known and not indices and () not in known:
            places = sorted(known)
            if len(places) == np.prod(places[-1]):
                return Var(self.symbol(name), np.reshape([known[place] for place in places], places[-1]))
        columns = np.broadcast_arrays(*(_index(index, bound) for index in indices))
        places = list(zip(*(column.ravel().tolist() for column in columns), strict=True)) or [()]
        for place in places:
            if place not in known:
                message = Phrase("An equation uses {name}, which is neither given nor worked out before it.")
                raise UserError(tr(message, name=str(self.symbol(name, *place))))
        values = np.reshape([known[place] for place in places], columns[0].shape if indices else ())
        symbol = self.symbol(name, *(_written_index(index, bound) for index in indices))
        return Entries(symbol, values, [self.symbol(name, *place) for place in places])

    def _over(self, kind: str, indices: str, term: ast.expr, bound: Bound) -> Expr:
        """Return a sum or a best. Several indices are written together, as in `sum(uv, …)`."""
        each = dict(zip(indices, np.array(self._places(list(indices))).T, strict=True))
        terms, label = self._expression(term, {**bound, **each}), ",".join(indices)
        with np.errstate(all="ignore"):
            shape = np.shape(terms.evaluate())
        if shape != each[indices[0]].shape or any(map(np.ndim, bound.values())):
            raise _unreadable(ast.unparse(term))
        return Sum(label, terms) if kind == "sum" else Best("max" if kind == "largest" else "argmax", label, terms)

    def _expression(self, node: ast.expr, bound: Bound) -> Expr:
        def read(part: ast.expr) -> Expr:
            return self._expression(part, bound)

        match node:
            case ast.Constant(int(number) | float(number)):
                return Constant(float(number))
            case ast.UnaryOp(ast.USub(), operand):
                return -read(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                a, b = read(left), read(right)
                with np.errstate(all="ignore"):
                    shapes = {np.shape(a.evaluate()), np.shape(b.evaluate())}
                if len(shapes - {()}) > 1:
                    raise _unreadable(ast.unparse(node))
                return Binary(_SIGNS[type(sign)], a, b)
            case ast.Compare(left, [ast.Gt() | ast.GtE() as order], [right]):
                return holds(read(left), ">" if isinstance(order, ast.Gt) else "≥", read(right))
            case ast.Call(ast.Name("sum" | "largest" | "argmax" as kind), [ast.Name(indices), term], []):
                return self._over(kind, indices, term, bound)
            case ast.Call(ast.Name("sigmoid"), [net], []):
                return 1 / (1 + call("exp", -read(net)))
            case ast.Call(ast.Name(name), arguments, []) if _ARGUMENTS.get(name) == len(arguments):
                return call(name, *map(read, arguments))
        return self._operand(node, bound)
