"""Why a prototype moves along the line to a sample: that descends its squared distance."""

from typing import Any

import numpy as np

from nnviz.core.expression import Expr, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, change_of, link, var
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.why.difference import Difference


def derive_prototype_move(
    presenter: OneLayerPresenter[Any], aim: str, text: str, unit: int, pull: Var | None, eta: float, change: float
) -> Why:
    """Return the derivation for an error of half a unit's squared distance, times `pull`. `text` explains it."""
    i, x, old = presenter.feature(), presenter.x, presenter.weight("i", unit).value
    weight, name, strength = presenter.weight(i, unit), Symbol(presenter.notation.error), pull.value if pull else 1

    def scaled(expression: Expr) -> Expr:
        return pull * expression if pull else expression

    def error(w: Any) -> float:
        return float(strength * np.square(x - w).sum() / 2)

    slope = link(name, weight.symbol, strength * (old[i] - x[i]))
    reasons = [
        Reason(text, Formula(Var(name, error(old), "error"), scaled(presenter.squared_distance(i, unit) / 2))),
        Reason(
            tr("Hold the winner fixed. The weight is in one square, whose 2 cancels the ½."),
            Formula(slope, -scaled(presenter.input(i) - weight)),
        ),
        Reason(
            tr("A step of size η against the gradient is the rule."),
            Formula(change_of(weight.symbol, change), -var("η", eta) * slope),
        ),
    ]
    return Difference.of(error, old, (i,)).checking(aim, reasons, name, weight.symbol, slope)
