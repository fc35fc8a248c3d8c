"""Why a threshold on a weighted sum divides the inputs by a flat boundary."""

import numpy as np

from nnviz.core.expression import Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.picks import BIAS, UNIT, WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, var
from nnviz.models.mp_neuron.presenter import MPNeuronPresenter


def derive(presenter: MPNeuronPresenter) -> Why:
    names = presenter.names
    pick = presenter.latest(*(part.of(k) for k in range(1, names.depth + 1) for part in (UNIT, WEIGHTS, BIAS)))
    layer = pick.part.layer if pick else names.depth
    unit, i, x = presenter.unit(layer)[0], names.letter(layer - 1), presenter.signals[layer - 1]
    w, bias = presenter.before[WEIGHTS.of(layer)][:, unit], presenter.before[BIAS.of(layer)][unit]
    total, firing = presenter.explain_firing(layer).formulas
    excess, length = var("m", presenter.forwards[layer - 1].net[unit]), var("‖w‖", np.linalg.norm(w))
    reasons = [
        Reason(tr("The unit weighs its inputs. A positive weight excites it, and a negative one inhibits it."), total),
        Reason(
            tr("It fires when the excess m is not negative. So the inputs with m = 0 are its boundary."),
            Formula(excess, presenter.net(layer, unit)),
            firing,
        ),
    ]
    if length.value:
        distance = var("r", excess.value / length.value)
        foot = x - distance.value * w / length.value
        weights = Var(names.weight(layer, i, unit), w, "weight")
        reasons += [
            Reason(
                tr(
                    "m is linear in the inputs, and grows fastest along the weights w. So the boundary is "
                    "flat and square to w, and the inputs are r from it."
                ),
                Formula(length, call("sqrt", Sum(i, weights**2))),
                Formula(distance, excess / length),
            ),
            Reason(
                tr("Move the inputs back along w by r, and find the excess again. They should be on the boundary."),
                Comparison(
                    var("m′", foot @ w + bias), "≈", var("0", 0), dust=1e-12 * (1 + np.abs(x * w).sum() + abs(bias))
                ),
            ),
        ]
    else:
        text = tr("All its weights are 0, so it has no boundary: other inputs give the same excess.")
        reasons.append(Reason(text, Comparison(var("m′", (x + 1) @ w + bias), "≈", excess)))
    return Why(
        tr(
            "This neuron learns nothing, so it improves nothing. Its rule tells which side of a flat "
            "boundary the inputs are on."
        ),
        tuple(reasons),
    )
