"""What Kohonen's rule roughly minimises, online and in a batch."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import WEIGHTS
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Reason, Why, link, var
from nnviz.models.som.presenter import SOMPresenter
from nnviz.models.som.rule import Adapt, Compete, Cooperate
from nnviz.parts.why.difference import Difference
from nnviz.parts.why.prototypes import derive_prototype_move

_AIM = Phrase(
    "Kohonen's rule is a heuristic. It lowers a weighted squared distance while the winners "
    "stay the same, but a change of winner can raise that."
)


def derive(presenter: SOMPresenter) -> Why:
    i, j, adapt = presenter.feature(), presenter.unit(), presenter.passed(Adapt)
    if adapt is None:
        return _in_batch(presenter, i, j)
    text = tr(
        "Each unit's error is half its squared distance from the sample, times the pull h that "
        "its place on the grid gives it."
    )
    return derive_prototype_move(
        presenter, tr(_AIM), text, j, Var(indexed("h", j), presenter.h[j]), presenter.now.eta, adapt.change[j, i]
    )


def _in_batch(presenter: SOMPresenter, i: int, j: int) -> Why:
    x, old, k = presenter.model.inputs, presenter.before[WEIGHTS][j], presenter.notation.sample
    pulls = presenter.earlier(Cooperate).neighbourhood.around(j)[presenter.earlier(Compete).winners]
    h, values, weight = var(f"h_{k}", pulls), Var(indexed("x", i, sup=k), x[:, i]), presenter.weight(i, j)

    def error(w: Array) -> float:
        return float(pulls @ np.square(x - w).sum(1) / 2)

    name = Symbol(presenter.notation.error)
    slope = link(name, weight.symbol, pulls @ (old[i] - x[:, i]))
    reasons = [
        Reason(
            tr(
                "A unit's error adds up half its squared distance from every row, each times the pull h "
                "of that row's winner on it."
            ),
            Formula(Var(name, error(old), "error"), Sum(k, h * var(f"d_{k}^2", np.square(x - old).sum(1))) / 2),
        ),
        Reason(
            tr("Hold the winners fixed, and differentiate by one weight."),
            Formula(slope, weight * Sum(k, h) - Sum(k, h * values)),
        ),
    ]
    new = presenter.weight(i, j, presenter.model.weights)
    if pulls.sum() > 0:
        text = tr("That slope is 0 at the weighted mean of the rows, so the unit goes straight there.")
        reasons.append(Reason(text, Formula(new, Sum(k, h * values) / Sum(k, h), "←")))
    return Difference.of(error, old, (i,)).checking(tr(_AIM), reasons, name, weight.symbol, slope)
