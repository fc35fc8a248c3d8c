"""The usual mistakes in any formula, found from its shape, so that no network has to list them.

Each rule recognises a piece of arithmetic, such as a sigmoid or a learning rate, and says what a learner writes in its
place. A presenter that knows better gives its formula `mistakes` of its own.
"""

from collections.abc import Iterable, Iterator
from math import isfinite, log

import numpy as np

from nnviz.core.expression import Binary, Call, Constant, Expr, Sum, Var, call, lift, within
from nnviz.core.formula import Formula, Mistake
from nnviz.core.text import Phrase
from nnviz.course.substitution import substituted

_DISTINCT = 0.02  # a mistake that moves the answer by a smaller share could be taken for rounding
_NET_INPUTS = ("α", "β", "net", "z")
_BIASES = ("θ", "γ", "b")
_NO_ACTIVATION = Phrase("That is the net input, which has yet to pass through the activation.")
_NO_SLOPE = Phrase("The slope of this unit's activation was left out.")
_NO_TERM = Phrase("One term of the sum was left out.")

Rewrites = Iterator[tuple[Expr | float, Phrase]]


def old_value(formula: Formula) -> float | None:
    """Return the old w of "w ← w + change", since rounding is judged against the change."""
    match formula.expression:
        case Binary("+" | "−", Var() as old) if str(old.symbol) == str(formula.result.symbol):
            return float(old.value)
    return None


def _activation(part: Expr) -> Rewrites:
    match part:
        case Binary("/", Constant(1), Binary("+", Constant(1), Call("exp", (exponent,)))):
            yield -exponent, _NO_ACTIVATION
            yield 1 - part, Phrase("The minus sign in the sigmoid's exponent was lost.")
        case Call("tanh", (net,)):
            yield net, _NO_ACTIVATION
            yield 1 / (1 + call("exp", -net)), Phrase("That is the sigmoid, but this unit uses tanh.")
        case Call("max", (Constant(0), net)):
            yield net, _NO_ACTIVATION


def _slope(part: Expr) -> Rewrites:
    match part:
        case Binary("×", Var() as y, Binary("−", Constant(1), Var() as same)) if str(y.symbol) == str(same.symbol):
            yield 1, _NO_SLOPE
        case Binary("−", Constant(1), Binary("^", Var() as y, Constant(2))):
            yield 1, _NO_SLOPE
            yield y * (1 - y), Phrase("That is the sigmoid's slope, but this unit uses tanh.")
        case Binary("×", Binary(">", Var(), Constant(0)), signal):
            yield signal, _NO_SLOPE


def _is_net_input(part: Expr) -> bool:
    if isinstance(part, Var):
        return part.symbol.base in _NET_INPUTS
    return any(isinstance(each, Sum) for each in within(part))


def _bias(part: Expr) -> Rewrites:
    match part:
        case Binary("+" | "−" as sign, net, Var() as bias) if _is_net_input(net):
            if bias.tint != "weight" and bias.symbol.base not in _BIASES:
                return
            if sign == "+":
                yield net, Phrase("The bias was left out.")
                yield net - bias, Phrase("The bias was subtracted, but a bias is added.")
            else:
                yield net, Phrase("The threshold was left out.")
                yield net + bias, Phrase("The threshold was added, but a threshold is subtracted.")


def _factor(part: Expr) -> Rewrites:
    match part:
        case Var() if str(part.symbol) == "η":
            yield 1, Phrase("The learning rate was left out.")
        case Binary("/", Constant(1), Constant(2)):
            yield 1, Phrase("The ½ was left out.")
        case Binary("/", total, Var() as count) if str(count.symbol) in ("m", "n"):
            yield total, Phrase("That is the sum, but the mean is wanted.")
        case Binary("/", gap, Var() as temperature) if str(temperature.symbol) == "T":
            yield gap, Phrase("The division by the temperature was left out.")
        case Binary("^", Binary("−") as difference, Constant(2)):
            yield call("abs", difference), Phrase("The difference was not squared.")
        case Call("exp", (Binary("×" | "/", Call("−")) | Call("−") as exponent,)):
            yield call("exp", -exponent), Phrase("The minus sign in the exponent was lost.")
        case Call("ln"):
            yield part / log(10), Phrase("The logarithm is the natural one, not to base 10.")


def _whole(formula: Formula) -> Rewrites:
    """Yield the mistakes that concern a whole line."""
    match formula.expression:
        case Binary("+" | "−" as sign, old, change) if old_value(formula) is not None:
            if sign == "+":
                yield old - change, Phrase("The change was subtracted, but it is to be added, with its own sign.")
            else:
                yield old + change, Phrase("The change was added, but here it is to be subtracted.")
            yield formula.expression - old, Phrase("That is the change alone. It has yet to be added to the old value.")
        case Binary("×", Var() as rate, Binary("−", first, _)) if rate.symbol.base == "η":
            yield rate * first, Phrase("The term that is subtracted was left out.")
        case Sum(_, Binary("^", _, Constant(2))):
            yield call("sqrt", formula.expression), Phrase("That is the square root. The square itself is wanted.")


def _term(part: Expr) -> Rewrites:
    match part:
        case Sum() if 1 < len(part.terms) <= 9:
            for term in part.terms.tolist():
                yield part - term, _NO_TERM
        case Binary("+", Sum() as first):
            yield first, _NO_TERM


def _rewritten(formula: Formula) -> Rewrites:
    parts = list(within(formula.expression))
    yield from _activation(formula.expression)
    for rule in (_slope, _bias, _factor) if formula.relation == "=" else (_slope, _factor):
        for part in parts:
            for wrong, why in rule(part):
                yield substituted(formula.expression, {id(part): lift(wrong)}), why
    yield from _whole(formula)
    if not formula.value.is_integer():  # among small whole numbers, almost any answer would match
        for part in parts:
            for wrong, why in _term(part):
                yield substituted(formula.expression, {id(part): lift(wrong)}), why


def distinct(formula: Formula, mistakes: Iterable[Mistake]) -> tuple[Mistake, ...]:
    """Return the mistakes whose answers can be told from the right one."""
    least = _DISTINCT * abs(formula.value - (old_value(formula) or 0)) + 1e-9
    return tuple(each for each in mistakes if isfinite(each.value) and abs(each.value - formula.value) > least)


def usual_mistakes(formula: Formula) -> tuple[Mistake, ...]:
    """Return the wrong answers that have a name, the likeliest first."""
    if formula.mistakes:
        return formula.mistakes
    with np.errstate(all="ignore"):
        return distinct(formula, (Mistake(float(lift(wrong).evaluate()), why) for wrong, why in _rewritten(formula)))
