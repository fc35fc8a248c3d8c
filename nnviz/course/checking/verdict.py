"""What a check has found, in words and as data."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.core.program import Index, Place
from nnviz.core.text import Phrase, tr
from nnviz.course.checking.mistakes import MISTAKES
from nnviz.engine.history import Curves
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor

OUTCOMES = {
    "agrees": Phrase("It agrees with nnviz"),
    "differs": Phrase("A number differs"),
    "shape": Phrase("A wrong shape"),
    "nan": Phrase("Not a finite number"),
    "blank": Phrase("A formula is still blank"),
    "syntax": Phrase("A syntax error"),
    "exception": Phrase("The program stopped with an error"),
    "timeout": Phrase("The program did not finish"),
}
_LONGEST_LINE = 160


@dataclass(frozen=True)
class Difference:
    """One entry of the first quantity that differs. With a wrong shape, it has no entry and no values."""

    step: int  # from 0
    quantity: str
    place: Place
    index: Index = ()
    expected: float | None = None
    got: float | None = None


@dataclass(frozen=True)
class Verdict:
    outcome: str  # a key of OUTCOMES
    message: str
    steps: int = 0  # that were found to agree
    difference: Difference | None = None
    mistake: str | None = None  # a key of MISTAKES
    line: int | None = None  # of the student's file
    notes: tuple[str, ...] = ()
    curves: Curves = field(default_factory=dict)  # the student's
    source: str = ""  # the text that was checked

    @property
    def agrees(self) -> bool:
        return self.outcome == "agrees"

    @property
    def code(self) -> str:
        """The text of the student's line."""
        lines = self.source.split("\n")
        text = lines[self.line - 1].strip() if self.line and self.line <= len(lines) else ""
        return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"

    def sentences(self) -> list[str]:
        found = [self.message]
        if self.line:
            found.append(tr("Line {line}: {code}", line=self.line, code=self.code) if self.code else "")
        if self.mistake:
            found.append(tr("Your numbers are those of a usual mistake. {mistake}", mistake=tr(MISTAKES[self.mistake])))
        return [*filter(None, found), *self.notes]

    def as_data(self) -> dict[str, Any]:
        first = None
        if each := self.difference:
            first = {"step": each.step + 1, "quantity": each.quantity, "index": each.index, "expected": each.expected}
            first["got"] = each.got if each.got is not None and isfinite(each.got) else None
            first |= {"mistake": self.mistake} if self.mistake else {}
        return {
            "agrees": self.agrees,
            "outcome": self.outcome,
            "message": "\n".join(self.sentences()),
            "steps": self.steps,
            "line": self.line,
            "first_difference": first,
            "curves": {key: curve.tolist() for key, curve in self.curves.items()},
        }


def differing(difference: Difference, entry: str) -> Verdict:
    """Return the verdict on two values. `entry` names the number as the student would write it."""
    expected, got, step = difference.expected, difference.got, difference.step
    assert expected is not None and got is not None
    digits = next((n for n in range(6, 17) if f"{expected:.{n - 1}g}" != f"{got:.{n - 1}g}"), 17)
    message = tr(
        "In step {step}, your {entry} is {got}, and nnviz has {expected}.",
        step=step + 1,
        entry=entry,
        got=f"{got + 0.0:.{digits}g}",
        expected=f"{expected + 0.0:.{digits}g}",
    )
    if isfinite(got):
        return Verdict("differs", message, step, difference)
    advice = tr("Look for a division by 0, an overflow, or the root or logarithm of a negative number.")
    return Verdict("nan", message, step, difference, notes=(advice,))


def working(run: Run, difference: Difference) -> list[str]:
    """Return the formulas that the window shows for the number that differs. This moves the run to its step."""
    run.advance(difference.step, rules=False)
    cursor, view = Cursor(run, 0), View(decimals=6, picks=difference.place.picks)
    formulas = cursor.presenter(view, difference.place.phase).explain().formulas
    return [plain(formula.line(view.decimals).whole) for formula in formulas]
