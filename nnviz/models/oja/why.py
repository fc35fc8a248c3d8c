"""Oja's rule as Hebb's rule followed by normalising, to first order in the learning rate."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, change_of, link, var
from nnviz.models.oja.presenter import OjaPresenter
from nnviz.models.oja.rule import Adapt, Respond, Sample
from nnviz.parts.why.difference import Difference


def derive(presenter: OjaPresenter) -> Why:
    i, j, adapt = presenter.feature(), presenter.unit(), presenter.earlier(Adapt)
    z, outputs, weights = presenter.earlier(Sample).z, presenter.earlier(Respond).y, presenter.before[WEIGHTS]
    w, rate, weight = weights[j], adapt.eta, presenter.weight(i, j)
    eta, y, z_i = var("η", rate), Var(indexed("y", j), outputs[j]), Var(indexed("z", i), z[i])

    # The derivation is for weights of length 1, so it is worked on u, which is w brought to that length.
    length = np.linalg.norm(w)
    u = w / length if length else np.eye(1, len(w))[0]
    u_i, p, hebb = Var(indexed("u", i), u[i]), var("p", u @ z), u + rate * (u @ z) * z
    pushed, grown = Var(indexed("h", i), hebb[i]), var("‖h‖", np.linalg.norm(hebb))
    slope = link(indexed("u′", i), eta.symbol, p.value * (z[i] - p.value * u[i]))

    def normalised(rates: Array) -> float:
        moved = u + rates[0] * (u @ z) * z
        return float(moved[i] / np.linalg.norm(moved))

    reasons = [
        Reason(
            tr(
                "Let u be the unit's weights, brought to length 1. The aim is a large mean of p², where p"
                " is the sample's projection on u."
            ),
            Formula(p, Sum("i", var("u_i", u) * var("z_i", z), keep=i)),
        ),
        Reason(tr("The slope of ½p² is p z, so climbing it is Hebb's rule."), Formula(pushed, u_i + eta * p * z_i)),
        Reason(
            tr("That lengthens the weights, and would do so without end. So divide by the new length."),
            Formula(grown, call("sqrt", 1 + 2 * eta * p**2 + eta**2 * p**2 * var("‖z‖^2", z @ z))),
            Formula(Var(indexed("u′", i), hebb[i] / grown.value), pushed / grown),
        ),
        Reason(
            tr("For a small η, 1/‖h‖ is nearly 1 − ηp². Drop the terms in η², and u′ is u plus η times this."),
            Formula(slope, p * (z_i - p * u_i)),
        ),
    ]
    text = tr(
        "Oja's rule is that same form, with the weights w and the output y as they are. It draws "
        "their length towards 1."
    )
    if j and presenter.model.sanger:
        earlier = Sum(f"k<{j + 1}", var("y_k", outputs[:j]) * presenter.weight(i, "k", weights[:j]))
        left = Var(indexed("z′", i), z[i] - outputs[:j] @ weights[:j, i])
        text += " " + tr("Sanger's rule first takes off what the earlier units rebuild.")
        rule = (
            Formula(left, z_i - earlier),
            Formula(change_of(weight.symbol, adapt.change[j, i]), eta * y * (left - y * weight)),
        )
        reasons.append(Reason(text, *rule))
    else:
        reasons.append(
            Reason(text, Formula(change_of(weight.symbol, adapt.change[j, i]), eta * y * (z_i - y * weight)))
        )
    difference = Difference.measure(
        rates := np.zeros(1), (0,), 1, lambda: (normalised(rates), ()), 1e-4 / 10 ** np.ceil(np.log10(1 + z @ z))
    )
    check = difference.beside(slope)
    text = tr("Take the Hebbian step and normalise exactly, with the tiny rates ±ε, and measure the slope.")
    reasons.append(Reason(text, difference.formula(indexed("u′", i), Symbol("0")), check))
    return Why(
        tr(
            "The rule seeks the direction in which the inputs z have the largest mean square. For "
            "centred inputs, that is the first principal component."
        ),
        tuple(reasons),
    )
