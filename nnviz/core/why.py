"""Why a rule is what it is: from the quantity that it improves to the rule itself, and then a check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from nnviz.core import numbers
from nnviz.core.edits import SetOption
from nnviz.core.expression import SUM, Digits, Expr, Piece, Var, numeral, within
from nnviz.core.figures import Figure
from nnviz.core.formula import Formula
from nnviz.core.markup import Node, Symbol, Written, derivative, letters, operator, row, word
from nnviz.core.text import tr

WHY = "why"  # the panel, and the option that holds how many of its lines are shown
ALL = "all"
_OPPOSITES = {"≈": "≠", "≤": ">", "≥": "<"}
_SCRIPTED = re.compile(r"(ln |[A-Za-z]{3,}|\d+|\S)(?:_(\{.*?\}|\S))?(?:\^(\{.*?\}|\S))?")


def written(text: str) -> Symbol:
    """Return a name in which _ and ^ lower and raise the next character, or those in braces: "E(w_{ij})"."""
    parts = (
        word(base) if base == "ln " else Symbol(base, sub.strip("{}"), sup=sup.strip("{}")).node
        for base, sub, sup in _SCRIPTED.findall(text)
    )
    return Written(row(*parts))


def var(text: str, value: Any) -> Var:
    """Return a number under a `written` name."""
    return Var(written(text), value)


def link(of: Symbol, by: Symbol, value: Any) -> Var:
    """Return the partial derivative of one quantity by another."""
    return Var(derivative(of, by), value)


def change_of(symbol: Symbol, value: Any) -> Var:
    """Return Δ of a quantity."""
    return Var(Written(row(letters("Δ"), symbol.node)), value)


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


@dataclass(frozen=True)
class Comparison:
    """Two numbers that were found separately, and how they should stand to each other."""

    left: Var
    relation: Literal["≈", "≤", "≥"]
    right: Var
    share: float = 1e-9  # of the larger, that rounding may put between them
    dust: float = 1e-12  # and a number this small counts as 0

    @property
    def _close(self) -> bool:
        left, right = float(self.left.value), float(self.right.value)
        return abs(left - right) <= self.share * max(abs(left), abs(right)) + self.dust

    @property
    def holds(self) -> bool:
        if self._close or self.relation == "≈":
            return self._close
        return bool(self.left.value < self.right.value) == (self.relation == "≤")

    def _printed(self, side: Var, decimals: int) -> Node:
        value = float(side.value)
        number = numbers.decimal(0 if self._close and abs(value) <= self.dust else value)
        return numeral(numbers.to_place(number, numbers.last_place(number, decimals)).normalize()).node

    def node(self, decimals: int) -> Node:
        """Return the claim in symbols, and then what the numbers say, with enough digits to show it."""
        found = self.relation if self.holds else _OPPOSITES[self.relation]
        for places in range(decimals, 15):
            left, right = self._printed(self.left, places), self._printed(self.right, places)
            if self._close or left != right:
                break
        if self._close:
            found = "=" if self.left.value == self.right.value else "≈"
        claim = row(self.left.symbol.node, operator(self.relation), self.right.symbol.node)
        return row(claim, word(":\u00a0\u00a0\u00a0"), row(left, operator(found), right))


Claim = Formula | Comparison


class Reason:
    """One line of a derivation: a sentence, and what follows from it."""

    def __init__(self, text: str, *claims: Claim) -> None:
        self.text, self.claims = text, claims


@dataclass(frozen=True)
class Why:
    """The derivation of one step's rule. Its last claim is a `Comparison`, which checks what came before."""

    aim: str  # what the rule improves, or that it is a heuristic
    reasons: tuple[Reason, ...]
    excuse: str = ""  # why the check may fail in this step, where there is a known cause

    @property
    def claims(self) -> Iterator[Claim]:
        return (claim for reason in self.reasons for claim in reason.claims)

    @property
    def holds(self) -> bool:
        return all(claim.holds for claim in self.claims if isinstance(claim, Comparison))

    @property
    def finite(self) -> bool:
        """Whether every number in it can be written down."""
        for claim in self.claims:
            sides = (claim.result, claim.expression) if isinstance(claim, Formula) else (claim.left, claim.right)
            if not all(np.isfinite(part.evaluate()).all() for side in sides for part in within(side)):
                return False
        return True

    @property
    def verdict(self) -> str:
        if self.holds:
            return tr("The check holds.")
        rounding = tr("With very large or very small numbers, rounding or the size of the nudge can cause that.")
        return tr("The check fails. {cause}", cause=self.excuse or rounding)


class PrintedReason(NamedTuple):
    text: str
    claims: tuple[Node, ...]


@dataclass(frozen=True)
class Derivation(Figure):
    """A `Why` as it is drawn, with its first few lines revealed."""

    aim: str
    lines: tuple[PrintedReason, ...]  # those revealed
    count: int  # of all its lines
    verdict: str
    holds: bool
    on_paper: bool = False  # it cannot scroll, so it shrinks to fit

    @property
    def complete(self) -> bool:
        return len(self.lines) == self.count

    def revealing(self, more: int) -> SetOption:
        """Return the edit that shows more lines, or fewer. Once all are shown, they stay so from step to step."""
        wanted = max(len(self.lines) + more, 1)
        return SetOption(WHY, wanted if wanted < self.count else ALL)
