"""Marks a typed answer: sensible rounding is right, and a usual mistake is named."""

from decimal import ROUND_DOWN, Decimal, DecimalException
from typing import Literal, NamedTuple

from nnviz.core import numbers
from nnviz.core.formula import Formula, Mistake
from nnviz.core.text import Phrase, tr
from nnviz.course.mistakes import old_value, usual_mistakes

_CARRIED = Decimal("0.005")  # the share of an answer that rounding along the way may cost
UNNAMED = Phrase("Not yet. Try again, or see the working.")
_SIGN = Phrase("The size is right, but the sign is wrong.")
_UNCHANGED = Phrase("That is the old value. The change has yet to be applied.")


class Mark(NamedTuple):
    verdict: Literal["right", "wrong", "unclear"]  # an unclear answer does not count as a try
    comment: str


def read_number(text: str) -> Decimal | None:
    """Read a number as people type it: 0.42, .42, 0,42, −４．２e-1 or 3/7."""
    plain = numbers.half_width(text).replace(",", ".").replace(" ", "")
    above, divided, below = plain.partition("/")
    try:
        number = Decimal(above) / Decimal(below) if divided else Decimal(above)
    except DecimalException:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 330 and len(plain) < 60 else None


def _rounds_to(answer: Decimal, exact: Decimal) -> bool:
    """Return whether the answer is the exact value, rounded or cut. A whole number is met only exactly."""
    if exact == exact.to_integral_value():
        return answer == exact
    unit = Decimal(1).scaleb(int(answer.as_tuple().exponent))
    return abs(answer - exact) <= unit / 2 or answer == (exact / unit).to_integral_value(ROUND_DOWN) * unit


def _close(answer: Decimal, exact: Decimal, old: Decimal) -> bool:
    whole = exact == exact.to_integral_value()
    carried = abs(exact) * Decimal("1e-9") if whole else abs(exact - old) * _CARRIED
    return abs(answer - exact) <= carried or (len(answer.as_tuple().digits) > 1 and _rounds_to(answer, exact))


def _mistakes(formula: Formula) -> list[Mistake]:
    old = old_value(formula)
    plain = [Mistake(-formula.value, _SIGN), *([] if old is None else [Mistake(old, _UNCHANGED)])]
    # Where several lead to one answer, the first is named.
    return [*formula.mistakes, *plain, *usual_mistakes(formula)]


def mark(text: str, formula: Formula, decimals: int) -> Mark:
    answer, exact = read_number(text), numbers.decimal(formula.value)
    if answer is None:
        return Mark("unclear", tr("Type a number, such as −0.42."))
    if answer == numbers.to_place(exact, numbers.last_place(exact, decimals)):
        return Mark("right", tr("Right."))
    old = numbers.decimal(old_value(formula) or 0)
    mistakes = {numbers.decimal(mistake.value): mistake.why for mistake in reversed(_mistakes(formula))}
    mistakes = {value: why for value, why in mistakes.items() if value.is_finite() and value != exact}
    nearest = min(mistakes, key=lambda value: abs(answer - value), default=Decimal("Infinity"))
    if not _rounds_to(answer, exact) and abs(answer - nearest) < abs(answer - exact) and _close(answer, nearest, old):
        return Mark("wrong", tr(mistakes[nearest]))
    # Too few digits to tell the answer from a mistake are too few.
    if _close(answer, exact, old) and not _rounds_to(answer, nearest):
        return Mark("right", tr("Right."))
    if _rounds_to(answer, exact) and (answer or answer.as_tuple().exponent):
        return Mark("unclear", tr("Near it, but give more digits."))
    return Mark("wrong", tr(UNNAMED))
