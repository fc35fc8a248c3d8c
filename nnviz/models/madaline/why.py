"""Rule I as the least disturbance that mends a mistake, followed by a step of LMS."""

import numpy as np

from nnviz.core.expression import Sum, Var, call, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, change_of, link, var
from nnviz.models.madaline.presenter import MadalinePresenter
from nnviz.models.madaline.rule import BIASES, LINKS, Adapt, Sample
from nnviz.parts.why.difference import Difference


def derive(presenter: MadalinePresenter) -> Why:
    i, j, x, before = presenter.feature, presenter.unit, presenter.earlier(Sample).x, presenter.before
    net, t, weight = presenter.net(j), presenter.target(), presenter.weight(i, j, before)
    w, miss = np.append(before[LINKS][:, j], before[BIASES][j]), float(t.value - net.value)
    length, error = var("ℓ", np.linalg.norm(x)), Var(indexed("E", j), miss**2 / 2)
    slope = link(error.symbol, weight.symbol, -miss * x[i])
    reasons = [
        Reason(
            tr("With the constant input that carries the threshold, the row has the length ℓ."),
            Formula(length, call("sqrt", 1 + Sum("i", presenter.x("i") ** 2, keep=i))),
        ),
        Reason(
            tr(
                "The shortest change of a unit's weights that brings its net input to 0 lies along the row, and has "
                "the length D. All units share ℓ, so the one whose net input is nearest to 0 is the cheapest to flip."
            ),
            Formula(Var(indexed("D", j), abs(net.value) / length.value), call("abs", net) / length),
        ),
        Reason(
            tr("A sign has no useful slope. So a chosen unit measures its error before the sign, as an Adaline does."),
            Formula(error, lift(1) / 2 * (t - net) ** 2),
            Formula(slope, -(t - net) * presenter.x(i)),
        ),
    ]
    if j in presenter.chosen:
        adapt = presenter.earlier(Adapt)
        step = Formula(change_of(weight.symbol, adapt.change[i, j]), -var("η", adapt.eta) * slope)
        reasons.append(Reason(tr("The weight moves against that slope."), step))
    else:
        text = tr("Unit {unit} was not chosen, so it keeps what it has learnt.", unit=j + 1)
        reasons.append(Reason(text, Formula(change_of(weight.symbol, 0), lift(0))))
    aim = tr("Rule I is a heuristic: mend the present mistake, and disturb the weights little. It may never converge.")
    difference = Difference.of(lambda nudged: float(t.value - nudged @ x) ** 2 / 2, w, (i,))
    return difference.checking(aim, reasons, error.symbol, weight.symbol, slope)
