"""A problem as a chain of answers: each is a formula over the givens and the results before it.

The chain can be worked again from a learner's own answers, which shows whether a wrong one only follows from an
earlier mistake.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isclose
from typing import NamedTuple

import numpy as np

from nnviz.core.expression import Best, Expr, Sum, Var, within
from nnviz.core.formula import Formula, Line, Mistake
from nnviz.core.markup import Symbol
from nnviz.core.text import Phrase
from nnviz.course.equations import Entries, without_dust
from nnviz.course.mistakes import distinct, usual_mistakes
from nnviz.course.problems import DECIMALS, Entry, Problem
from nnviz.course.substitution import substituted


class Source(NamedTuple):
    """Says that an operand, in one term of its sum, is the result of an earlier line."""

    operand: Var
    term: int
    line: int


class WorkedLine(NamedTuple):
    formula: Formula
    printed: Line
    sources: tuple[Source, ...]


class Blank(NamedTuple):
    """One thing that a problem asks."""

    step: int  # its place among the problem's parts
    entry: Entry
    line: int | None  # the line that gives it; None for a parameter that keeps its given value


def _operands(expression: Expr) -> Iterator[tuple[Var, int, Symbol]]:
    """Yield each number that an expression reads: its operand, its term, and its name with the index written out."""
    sums = (part for part in within(expression) if isinstance(part, Sum | Best))
    indices = {id(part): each.index for each in sums for part in within(each.term)}
    for operand in within(expression):
        if isinstance(operand, Entries):
            yield from ((operand, term, name) for term, name in enumerate(operand.names))
        elif isinstance(operand, Var):
            for term in range(operand.value.size):
                sub = operand.symbol.sub.replace(indices.get(id(operand), "?"), str(term + 1))
                yield operand, term, Symbol(operand.symbol.base, sub, sup=operand.symbol.sup)


def _source(name: Symbol, value: float, earlier: list[WorkedLine]) -> int | None:
    """Return the latest line that gave this number. A round number may match by chance, so its indices must too."""
    results = {place: line.formula.result for place, line in reversed(list(enumerate(earlier)))}
    equal = {
        place: result.symbol
        for place, result in results.items()
        if result.symbol.base.rstrip("′") == name.base.rstrip("′") and isclose(result.value, value, abs_tol=1e-14)
    }
    named = [place for place, symbol in equal.items() if symbol.sub == name.sub]
    named.sort(key=lambda place: (equal[place].base != name.base, equal[place].sup != name.sup))
    is_round = isclose(value, round(value, DECIMALS), abs_tol=1e-12)
    return next(iter(named if named or is_round else equal), None)


@dataclass(frozen=True)
class AnswerKey:
    """Everything that a problem asks, and the whole working behind it."""

    lines: tuple[WorkedLine, ...]
    blanks: tuple[Blank, ...]

    @classmethod
    def of(cls, problem: Problem) -> "AnswerKey":
        lines: list[WorkedLine] = []
        for phase in (phase for part in problem.parts for phase in part.working.phases):
            for formula, (printed, _) in zip(phase.formulas, phase.lines, strict=True):
                found = (
                    (operand, term, _source(name, float(operand.value.flat[term]), lines))
                    for operand, term, name in _operands(formula.expression)
                )
                sources = tuple(Source(operand, term, line) for operand, term, line in found if line is not None)
                lines.append(WorkedLine(formula, printed, sources))
        places = {id(line.formula): place for place, line in enumerate(lines)}
        blanks = (
            Blank(step, entry, places.get(id(entry.formula)))
            for step, part in enumerate(problem.parts)
            for entry in part.blanks
        )
        return cls(tuple(lines), tuple(blanks))

    def formula(self, number: int) -> Formula:
        """Return the formula that answers a blank, with the usual mistakes in all the lines that lead to it."""
        blank = self.blanks[number]
        if blank.line is None:
            kept = Var(blank.entry.symbol, blank.entry.value)
            return Formula(kept, kept, "←")
        formula = self._reworked(blank.line, {})
        own = usual_mistakes(self.lines[blank.line].formula)
        return replace(formula, mistakes=(*own, *distinct(formula, self._carried_mistakes(number, blank.line))))

    def _carried_mistakes(self, number: int, own: int) -> Iterator[Mistake]:
        """Yield where mistakes in lines that are not asked lead. A learner makes one in every line of its kind."""
        wrong: dict[tuple[str, Phrase, int], dict[int, float]] = {}
        for place in sorted(self._behind(number)[0] - {own}, reverse=True):
            formula, seen = self.lines[place].formula, Counter[Phrase]()
            for value, why in usual_mistakes(formula):
                seen[why] += 1
                wrong.setdefault((formula.result.symbol.base, why, seen[why]), {})[place] = value
        for (_, why, _), results in wrong.items():
            yield Mistake(self._reworked(own, results).value, why)

    def _behind(self, number: int) -> tuple[set[int], set[int]]:
        """Return the lines that lead to a blank from earlier answers, and the lines of those answers."""
        own = self.blanks[number].line
        asked = {blank.line for blank in self.blanks} - {own}
        steps, answers, waiting = set[int](), set[int](), [] if own is None else [own]
        while waiting:
            line = waiting.pop()
            if line in asked:
                answers.add(line)
            elif line not in steps:
                steps.add(line)
                waiting += [source.line for source in self.lines[line].sources]
        return steps, answers

    def working(self, number: int) -> list[Line]:
        """Return the lines that lead to a blank from the givens and the earlier answers."""
        return [self.lines[line].printed for line in sorted(self._behind(number)[0])]

    def uses(self, number: int) -> list[int]:
        """Return the blanks whose answers a blank's working reads."""
        answers = self._behind(number)[1]
        return [place for place, blank in enumerate(self.blanks) if blank.line in answers]

    def followed_through(self, number: int, answers: Mapping[int, float]) -> Formula:
        """Return a blank's formula as it stands for a learner who gave these answers to the other blanks.

        The same lines are worked with the learner's numbers. Which lines there are, such as whose weights move
        after a competition, stays as in the key.
        """
        own = self.blanks[number].line
        if own is None:
            return self.formula(number)
        lines = ((self.blanks[place].line, value) for place, value in answers.items())
        return self._reworked(own, {line: value for line, value in lines if line is not None and line != own})

    def _reworked(self, last: int, results: Mapping[int, float]) -> Formula:
        """Return a line as it stands if these earlier lines had these results."""
        changed = dict(results)
        for place in range(last + 1):
            formula, _, sources = self.lines[place]
            if place in results or not any(source.line in changed for source in sources):
                continue
            operands = {id(each.operand): Var(each.operand.symbol, each.operand.value) for each in sources}
            for operand, term, line in sources:
                operands[id(operand)].value.flat[term] = changed.get(line, operand.value.flat[term])
            formula = replace(formula, expression=substituted(formula.expression, operands))
            with np.errstate(all="ignore"):
                changed[place] = float(formula.expression.evaluate())
        result = Var(formula.result.symbol, without_dust(changed.get(last, formula.value)))
        return Formula(result, formula.expression, formula.relation)
