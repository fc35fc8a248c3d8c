"""A score with its working, and tables of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.figures import Figure, Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.numbers import show
from nnviz.core.text import Phrase, shown, text_width, tr

PARTS = {
    "train": Phrase("training set"),
    "validation": Phrase("validation set"),
    "test": Phrase("test set"),
    "new": Phrase("these rows"),
}
WORST_ROWS = 20
_OVERFLOW = Phrase("The numbers are too large to compute this score.")


@dataclass(frozen=True)
class Score:
    """A measure on some rows. One that is undefined has no value and no formula, and its sentence says why."""

    value: float | None
    sentence: Phrase
    formulas: tuple[Formula, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, symbol: Symbol, expression: Expr, sentence: Phrase, *steps: Formula) -> Self:
        """Return the score that an expression computes. `steps` work out its operands."""
        formula = worked(symbol, expression)
        if not np.isfinite(formula.value):
            return cls(None, _OVERFLOW)
        return cls(formula.value, sentence, (*steps, formula))

    @classmethod
    def mean(cls, name: str, scores: Sequence["Score"], sentence: Phrase) -> "Score":
        """Return the mean of those scores that are defined."""
        values = [score.value for score in scores if score.value is not None]
        if not values:
            return scores[0]
        return cls.of(Symbol(name), Sum("k", Var(Symbol(name, "k"), values)) / Var(Symbol("K"), len(values)), sentence)


def worked(symbol: Symbol, expression: Expr) -> Formula:
    """Return the formula that gives a symbol the value of an expression."""
    with np.errstate(all="ignore"):
        return Formula(Var(symbol, expression.evaluate()), expression)


def defined(scores: Mapping[str, Score]) -> dict[str, float]:
    """Return the values of those scores that have one."""
    return {key: score.value for key, score in scores.items() if score.value is not None}


Cell = str | int | float | Score


def cell_text(cell: Cell, decimals: int = 4) -> str:
    """Return a cell as it is shown."""
    if isinstance(cell, Score):
        return tr("undefined") if cell.value is None else show(cell.value, decimals)
    return cell if isinstance(cell, str) else show(cell, decimals)


@dataclass(frozen=True)
class ScoreTable:
    """A titled table whose cells are text, numbers and scores. Its text is already translated."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    remark: str = ""
    places: Sequence[int] = ()  # where each line is a row of data: its place in its part

    @property
    def note(self) -> str:
        """The remark, and why any score is undefined."""
        undefined = (cell for row in self.rows for cell in row if isinstance(cell, Score) and cell.value is None)
        return " ".join(filter(None, [self.remark, *dict.fromkeys(tr(cell.sentence) for cell in undefined)]))

    def sheet(self, decimals: int = 4) -> Sheet:
        """Return the table as rounded text."""
        return Sheet(self.header, [[cell_text(cell, decimals) for cell in row] for row in self.rows], note=self.note)

    def values(self) -> list[list[str | int | float]]:
        """Return the header and the rows in full precision, for a spreadsheet."""
        return [list(self.header), *([_plain(cell) for cell in row] for row in self.rows)]

    def __str__(self) -> str:
        lines = [self.header, *self.sheet().rows]
        widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]
        padded = ([text + " " * (widths[k] - text_width(text)) for k, text in enumerate(line)] for line in lines)
        return "\n".join(filter(None, [self.title, *(f"  {'  '.join(line)}".rstrip() for line in padded), self.note]))


def _plain(cell: Cell) -> str | int | float:
    if not isinstance(cell, Score):
        return cell
    return tr("undefined") if cell.value is None else cell.value


class Titled(NamedTuple):
    title: str
    figure: Figure


@dataclass(frozen=True)
class Selection:
    """What the tables and plots are about."""

    part: str  # a key of PARTS
    target: int = 0  # of a regression
    positive: int | None = None  # the class that is set against the rest; None is the second of two, or each of more
    threshold: float | None = None  # None keeps the network's own answers


def with_part(title: str, part: str) -> str:
    """Return a title with the name of the rows that it is about."""
    return tr("{title} ({rows})", title=title, rows=PARTS[part])


def beside_baseline(
    title: str,
    names: Mapping[str, str],
    scores: Mapping[str, Mapping[str, Score]],
    baseline: Mapping[str, Score],
    *,
    part: str,
    remark: str,
) -> ScoreTable:
    """Return a line for each named measure: its score on each part, and the baseline's on one."""
    columns = [*scores.values(), baseline]
    header = [tr("Quantity measured"), *(tr(PARTS[key]) for key in scores), with_part(tr("baseline"), part)]
    rows: list[list[Cell]] = [
        [shown(name), *(column[key] for column in columns)] for key, name in names.items() if key in columns[0]
    ]
    return ScoreTable(title, header, rows, remark)
