"""The lines that every derivation of gradient descent has: through cross-entropy, and from the gradient to the step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, Written, letters, row, word
from nnviz.core.model import Phase, State
from nnviz.core.presenter import Presenter
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Reason, Rewritten, link
from nnviz.parts.descent.formulas import Weight, explain_update
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Update

DESCENT = Phrase("The rule is gradient descent: it moves each weight the way that lowers the error.")


def copied(model: GradientModel, before: State) -> Array:
    """Return the weights as the step began, in double precision."""
    weights = np.empty(model.weights.shape)
    for name, view in model.views(weights).items():
        view[...] = before[name]
    return weights


def is_single_precision(model: GradientModel) -> bool:
    return model.weights.dtype == np.float32


def usual_formulas(presenter: Presenter[Any], phase: Phase) -> tuple[Formula, ...]:
    """Return the formulas that the walkthrough gives for a phase."""
    return presenter.describe(phase).explain(phase).formulas


def usual_reason(presenter: Presenter[Any], phase: Phase) -> Reason:
    """Return the walkthrough's sentence and formulas for a phase, as a line of a derivation."""
    explanation = presenter.describe(phase).explain(phase)
    return Reason(explanation.sentence, *explanation.formulas)


def _log(symbol: Symbol) -> Symbol:
    return Written(row(word("ln "), symbol.node))


def through_softmax(
    error: Symbol, net: Symbol, output: Callable[[Index], Var], target: Callable[[Index], Var], unit: int
) -> list[Reason]:
    """Return why the slope of cross-entropy after softmax is the output less the target."""
    y_hat, y, outputs = output(unit), target(unit), output("m")
    same = np.arange(outputs.value.size) == unit
    slopes = link(_log(outputs.symbol), net, same - y_hat.value)
    is_own = Var(Written(letters(f"[m={unit + 1}]")), same)
    total = Rewritten(-Sum("m", target("m") * slopes), -Sum("m", target("m") * (is_own - y_hat), keep=unit))
    pull = y_hat.value - y.value
    return [
        Reason(
            tr(
                "The logarithm of a softmax output is its net input less ln Σ exp(net). The slope of that"
                " last term is the nudged unit's output."
            ),
            Formula(link(_log(y_hat.symbol), net, 1 - y_hat.value), 1 - y_hat),
        ),
        Reason(
            tr(
                "Cross-entropy weighs those logarithms by the targets. The bracket is 1 for this unit and"
                " 0 for the others."
            ),
            Formula(link(error, net, pull), total),
        ),
        Reason(
            tr("The targets add up to 1, so all that is left is the output less the target."),
            Formula(link(error, net, pull), y_hat - y),
        ),
    ]


def through_sigmoid(error: Symbol, net: Symbol, y_hat: Var, y: Var) -> Reason:
    """Return why the slope of cross-entropy after a sigmoid is the output less the target."""
    return Reason(
        tr(
            "For a sigmoid σ, the slope of ln σ is 1 − σ, and that of ln(1 − σ) is −σ. In "
            "cross-entropy they leave the output less the target."
        ),
        Formula(link(error, net, y_hat.value - y.value), Rewritten((1 - y) * y_hat - y * (1 - y_hat), y_hat - y)),
    )


def update_reason(presenter: Presenter[Any], update: Update, weight: Weight) -> Reason:
    """Return how the gradient becomes the change, under any optimiser and penalties."""
    explanation = explain_update(presenter, update, weight)
    if weight.count == 1:
        return Reason(explanation.sentence, *explanation.formulas)
    text = tr("The update takes in every sample of the step. {how}", how=explanation.sentence)
    return Reason(text, *explanation.formulas)
