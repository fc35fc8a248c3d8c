"""The usual mistakes in backpropagation by hand, and the answers that they lead to.

Each function adds them to a formula that is already right.
"""

import math
from dataclasses import replace

import numpy as np

from nnviz.core.expression import Expr, lift
from nnviz.core.formula import Formula, Mistake
from nnviz.core.text import Phrase
from nnviz.maths.activations import Activation, Sigmoid, Softmax, Tanh

Wrong = dict[Phrase, Expr | float]


def _with(formula: Formula, wrong: Wrong) -> Formula:
    """Add mistakes to a formula, but not one that happens to give the right answer."""
    with np.errstate(all="ignore"):
        found = [Mistake(float(lift(answer).evaluate()), why) for why, answer in wrong.items()]
    right = formula.value
    kept = [
        mistake
        for mistake in found
        if math.isfinite(mistake.value) and not math.isclose(mistake.value, right, rel_tol=1e-6)
    ]
    return replace(formula, mistakes=tuple(kept))


def received(formula: Formula, bias: float, threshold: bool) -> Formula:
    """Add the mistakes in a net input. `bias` is as it is shown, which may be as a `threshold`."""
    right = formula.value
    if threshold:
        return _with(formula, {Phrase("The threshold is not part of this sum: it comes off next."): right - bias})
    wrong: Wrong = {
        Phrase("The bias was left out."): right - bias,
        Phrase("The bias was subtracted, but a bias is added."): right - 2 * bias,
    }
    return _with(formula, wrong)


def squashed(formula: Formula, activation: Activation, net: float, threshold: float = 0.0) -> Formula:
    """Add the mistakes in a unit's output. `net` has had the threshold taken off."""
    wrong: Wrong = {Phrase("That is the net input, which has yet to pass through the activation."): net}
    if not isinstance(activation, Softmax):
        with np.errstate(over="ignore"):
            left_out, added = activation(np.array([net + threshold, net + 2 * threshold]))
        if threshold:
            wrong[Phrase("The threshold was left out.")] = left_out
            wrong[Phrase("The threshold was added, but a threshold is subtracted.")] = added
    if isinstance(activation, Sigmoid):
        wrong[Phrase("The minus sign in the sigmoid's exponent was lost.")] = 1 - formula.value
    return _with(formula, wrong)


def error(formula: Formula, squared: bool) -> Formula:
    """Add the mistakes in a sample's error."""
    if squared:
        return _with(formula, {Phrase("The ½ was left out."): 2 * formula.value})
    return _with(formula, {Phrase("The logarithm is the natural one, not to base 10."): formula.value / math.log(10)})


def _slopes(activation: Activation, net: float, signal: float) -> Wrong:
    wrong: Wrong = {Phrase("The slope of this unit's activation was left out."): signal}
    if isinstance(activation, Sigmoid | Tanh):
        why = Phrase("The net input was put into the slope's formula, which takes the unit's output.")
        wrong[why] = activation.chained(lift(net), lift(signal))
    return wrong


def output_gradient(
    formula: Formula, activation: Activation, net: float, out: float, target: float, squared: bool, sign: float = 1.0
) -> Formula:
    """Add the mistakes in an output's gradient term. `sign` is the notation's `delta_sign`."""
    why = Phrase("The error has the wrong sign: it is the target minus the output.")
    if sign < 0:
        why = Phrase("The sign is wrong: δ is ∂L/∂z, so it starts from the output less the target.")
    wrong: Wrong = {why: -formula.value}
    miss = sign * (target - out)
    if squared:
        wrong |= _slopes(activation, net, miss)
    else:
        wrong[Phrase("Cross-entropy cancels the slope, so target minus output is not scaled.")] = out * (1 - out) * miss
    return _with(formula, wrong)


def hidden_gradient(
    formula: Formula, activation: Activation, net: float, out: float, signal: float, updated: float | None
) -> Formula:
    """Add the mistakes in a hidden unit's term. `signal` returns by the old weights, `updated` by the new."""
    wrong = _slopes(activation, net, signal)
    if updated is not None:
        why = Phrase("The weights above were updated too soon: every gradient term uses the weights as they were.")
        wrong[why] = activation.chained(lift(out), lift(updated))
    return _with(formula, wrong)


def change(formula: Formula, rate: float, delta: float, signal: float | None, threshold: bool) -> Formula:
    """Add the mistakes in a weight's change. `rate` is η with any share of a batch."""
    why = Phrase("The sign is wrong: the unit's gradient term already holds the minus of descent.")
    if threshold:
        why = Phrase("The sign is wrong: a threshold is subtracted, so it moves against its unit's gradient term.")
    unscaled = (-delta if threshold else delta) * (1 if signal is None else signal)
    wrong: Wrong = {why: -formula.value, Phrase("The learning rate was left out."): unscaled}
    if signal is not None:
        wrong[Phrase("The signal that the weight carried was left out.")] = rate * delta
    return _with(formula, wrong)


def gradient(formula: Formula, delta: float) -> Formula:
    """Add the mistakes in ∂L/∂W, where `delta` is ∂L/∂z."""
    wrong: Wrong = {
        Phrase("The sign is wrong: the minus of descent belongs to the update, not to the gradient."): -formula.value,
        Phrase("The signal that the weight carried was left out."): delta,
    }
    return _with(formula, wrong)


def descended(formula: Formula, old: float, rate: float, gradient: float) -> Formula:
    """Add the mistakes in W ← W − η ∂L/∂W."""
    wrong: Wrong = {
        Phrase("The gradient was added, but it points uphill: subtract it."): old + rate * gradient,
        Phrase("The learning rate was left out."): old - gradient,
    }
    return _with(formula, wrong)


def moved(formula: Formula, old: float, change: float) -> Formula:
    """Add the mistakes in w ← w + Δw."""
    return _with(formula, {Phrase("The change was subtracted, but it already points downhill: add it."): old - change})
