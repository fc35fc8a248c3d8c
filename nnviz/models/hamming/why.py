"""Why an inner product counts matches, and why Maxnet's rounds leave the largest activity."""

import numpy as np

from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, var
from nnviz.models.hamming.presenter import HammingPresenter
from nnviz.models.hamming.rule import Inhibit, Match


def derive(presenter: HammingPresenter) -> Why:
    return _matching(presenter) if presenter.passed(Match) else _round(presenter)


def _matching(presenter: HammingPresenter) -> Why:
    model, j = presenter.model, presenter.unit
    e, x, score = model.exemplars[j], model.probe, presenter.matching(j)
    n, product, agree = var("n", model.size), var("p", e @ x), var("A", (e @ x + model.size) / 2)
    reasons = (
        Reason(
            tr("Multiply the exemplar e by the probe. Each place gives +1 if the two agree there, and −1 if not."),
            Formula(product, Sum("i", Var(indexed("e", "i", j), e) * var("x_i", x))),
        ),
        Reason(
            tr("If they agree in A places, then p = A − (n − A). Solve that for A."),
            Formula(agree, product / 2 + n / 2),
        ),
        Reason(tr("So a unit with the weights e/2 and the bias n/2 computes A."), score),
        Reason(
            tr("The check counts the places that agree, one by one."),
            Comparison(score.result, "≈", var("count", np.sum(e == x))),
        ),
    )
    aim = tr("The aim is the exemplar at the least Hamming distance, which is the number of places that differ.")
    edited = not np.array_equal(2 * model.weights[:, j], e)
    return Why(aim, reasons, tr("The weights were set by hand, so they no longer match the stored patterns.") * edited)


def _round(presenter: HammingPresenter) -> Why:
    a, net = presenter.before["activities"], presenter.earlier(Inhibit).net
    ranked = np.argsort(-a, kind="stable").tolist()
    j = ranked[0]
    k = presenter.unit if presenter.unit != j else ranked[min(1, len(a) - 1)]
    epsilon, total = var("ε", presenter.model.settings["epsilon"]), var("S", a.sum())
    a_j, a_k, net_j = Var(indexed("a", j), a[j]), Var(indexed("a", k), a[k]), Var(indexed("net", j), net[j])
    gap = var("g", (1 + epsilon.value) * (a[j] - a[k]))
    least = var("L", a[j] * (1 - epsilon.value * (len(a) - 1)))
    reasons = (
        Reason(
            tr("Let S be the sum of all the activities. Every unit is scaled by 1 + ε, and loses the same amount εS."),
            Formula(total, Sum("k", var("a_k", a))),
            Formula(net_j, (1 + epsilon) * a_j - epsilon * total),
        ),
        Reason(
            tr("So no unit can overtake another, and the gap g between two net inputs is 1 + ε times the old gap."),
            Formula(gap, (1 + epsilon) * (a_j - a_k)),
        ),
        Reason(
            tr("None of the other m − 1 units is above the leader, so it keeps at least L. If ε < 1/m, it survives."),
            Formula(least, a_j * (1 - epsilon * (var("m", len(a)) - 1))),
        ),
        Reason(
            tr("The check takes the net inputs that the network found."),
            Comparison(net_j, "≥", least, dust=1e-9),
            Comparison(var(f"net_{{{j + 1}}}−net_{{{k + 1}}}", net[j] - net[k]), "≈", gap, dust=1e-9 * (1 + a[j])),
        ),
    )
    return Why(tr("Maxnet finds the largest of m activities, using only links between the units."), reasons)
