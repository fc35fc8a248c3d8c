"""A Hebbian trial as matrices."""

from functools import partial

import numpy as np

from nnviz.core.markup import indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, Term, number, onward, outer, vector
from nnviz.core.picks import BIAS, INPUT, UNIT
from nnviz.core.text import tr
from nnviz.models.hebb.presenter import HebbPresenter
from nnviz.models.hebb.rule import Adapt, Respond
from nnviz.parts.matrices.one_layer import like_weights, old_weights, update


def hebb_matrices(presenter: HebbPresenter) -> list[MatrixEquation]:
    model, notation, phase, w = presenter.model, presenter.notation, presenter.phase, old_weights(presenter)
    x = vector(partial(indexed, "x"), presenter.x, INPUT)
    if not isinstance(phase, Respond | Adapt):
        return [MatrixEquation(x)]
    y = vector(partial(presenter.own, "y"), np.ravel(presenter.earlier(Respond).y), UNIT)
    bias = partial(vector, partial(presenter.own, "b"), part=BIAS)
    if isinstance(phase, Respond):
        net = onward(notation, w, x) + bias(presenter.before[BIAS]) if model.biased else onward(notation, w, x)
        if model.taught:
            return [MatrixEquation(y, note=tr("While the unit learns, its output is set to the row's target t."))]
        if model.response == "linear":
            return [MatrixEquation(y, net)]
        return [MatrixEquation(y, Applied("f", model.respond, net), note=tr("f is the unit's response."))]

    def hebbian(product: Term, old: Block) -> Term:
        gain = number(presenter.setting("learning_rate", "η")) * product
        return gain - number(presenter.setting("decay", "γ")) * old if model.settings["decay"] else gain

    rule, note = hebbian(outer(notation, y, x), w), ""
    if not model.plastic.all():
        rule = like_weights(presenter, np.tile(model.plastic, (len(model.weights), 1)), "m") * rule
        note = tr("M is 0 for an innate link, and ⊙ multiplies entry by entry.")
    equations = update(presenter, phase.changes, rule, note)
    if model.biased:
        old = bias(presenter.before[BIAS])
        equations.append(MatrixEquation(bias(model.bias), old + hebbian(y, old), "←"))
    return equations
