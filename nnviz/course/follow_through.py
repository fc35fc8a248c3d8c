"""Marks an answer against its key, and failing that against what the learner's earlier answers lead to."""

from collections.abc import Mapping
from math import isfinite
from typing import Literal, NamedTuple

from nnviz.core.formula import Formula
from nnviz.core.text import tr
from nnviz.course.answers import AnswerKey
from nnviz.course.marking import UNNAMED, Mark, mark, read_number
from nnviz.course.problems import DECIMALS


class Judgement(NamedTuple):
    verdict: Literal["right", "follows", "wrong", "unclear"]
    comment: str


def _marked(text: str, formula: Formula) -> Mark:
    marked = mark(text, formula, DECIMALS)
    # Rounding a line that is not asked can cost one unit in the last place.
    needs_rounding = abs(formula.value - round(formula.value, DECIMALS)) > 1e-9
    is_near = needs_rounding and abs(float(read_number(text) or 0) - formula.value) < 10**-DECIMALS
    return Mark("right", tr("Right.")) if marked.verdict == "wrong" and is_near else marked


def judged(
    key: AnswerKey, number: int, text: str, accepted: Mapping[int, float], given: Mapping[int, float]
) -> Judgement:
    """Mark a blank. `given` has the learner's other answers, and `accepted` those of them that count as right."""
    marked = _marked(text, key.formula(number))
    if marked.verdict != "wrong":
        return Judgement(*marked)
    rounded, own = key.followed_through(number, accepted), key.followed_through(number, given)
    if isfinite(rounded.value) and mark(text, rounded, DECIMALS).verdict == "right":
        return Judgement("right", tr("Right."))
    if not (isfinite(own.value) and abs(own.value) < 1e100):
        return Judgement(*marked)
    again = _marked(text, own)
    if again.verdict == "right":
        return Judgement("follows", tr("The method is right, but it starts from an earlier answer that is wrong."))
    return Judgement(*(again if marked.comment == tr(UNNAMED) and again.verdict == "wrong" else marked))
