"""What Hebb's rule climbs, and why that has no top."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, lift
from nnviz.core.formula import Formula
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, change_of, link, var
from nnviz.models.hebb.presenter import HebbPresenter
from nnviz.models.hebb.rule import Adapt, Respond
from nnviz.parts.why.difference import Difference


def derive(presenter: HebbPresenter) -> Why:
    settings, i, respond = presenter.model.settings, presenter.feature(), presenter.earlier(Respond)
    j = presenter.unit()
    own_net, own_y = respond.of(j)
    old, rate, decay = presenter.before[WEIGHTS][j], settings["learning_rate"], settings["decay"]
    eta, gamma, y, net = var("η", rate), var("γ", decay), var("y", own_y), var("net", own_net)
    linear, weight, x = settings["response"] == "linear", presenter.weight(i, j), presenter.x
    adapt = presenter.earlier(Adapt)
    rule, moved, learns = eta * y * presenter.input(i), adapt.changes[j, i], presenter.model.plastic[i]
    squares: Expr = Sum("i", presenter.weight("i", j) ** 2)
    if adapt.bias_change is not None:  # the bias is one more weight, whose input is 1
        bias = var("b", presenter.before[BIAS][j])
        old, x, squares = np.append(old, bias.value), np.append(x, 1), squares + bias**2
        if (pick := presenter.latest(BIAS, WEIGHTS)) and pick.part == BIAS:
            i, weight, rule, moved, learns = len(x) - 1, bias, eta * y, adapt.bias_change[j], True

    def score(w: Array) -> float:
        total = own_net + (w - old) @ x
        return float(rate * (total**2 / 2 if linear else own_y * total) - decay * (w @ w) / 2)

    agreement: Expr = eta * y * net
    first = tr("J is large when the net input agrees with the output y. Hold y fixed.")
    if linear:
        agreement, first = eta * y**2 / 2, tr("J is large when the output is strong, whatever its sign.")
    if decay:
        agreement, rule = agreement - gamma / 2 * squares, rule - gamma * weight
        first += " " + tr("The decay γ is a price on large weights.")
    total = var("J", score(old))
    slope = link(total.symbol, weight.symbol, rate * own_y * x[i] - decay * old[i])
    change = change_of(weight.symbol, moved)
    step = Reason(tr("The change is this slope, so the rule climbs J."), Formula(change, slope))
    if not learns:
        name = presenter.data.features[i].name
        step = Reason(tr("The link from “{input}” is innate: it never changes.", input=name), Formula(change, lift(0)))
    reasons = [
        Reason(first, Formula(total, agreement)),
        Reason(
            tr("The weight enters the net input times its own input, which gives Hebb's product of input and output."),
            Formula(slope, rule),
        ),
        step,
    ]
    aim = tr(
        "Hebb's rule is a heuristic from biology: units that are active together grow more "
        "strongly linked. It can be read as climbing a score J."
    )
    if not decay:
        aim += " " + tr("With no decay, nothing in J holds the weights back.")
    return Difference.of(score, old, (i,)).checking(aim, reasons, total.symbol, weight.symbol, slope)
