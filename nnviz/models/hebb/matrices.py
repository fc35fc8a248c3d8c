"""A Hebbian trial as matrices."""

from functools import partial

from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, MatrixEquation, number, onward, outer, vector
from nnviz.core.picks import INPUT, UNIT
from nnviz.core.text import tr
from nnviz.models.hebb.presenter import HebbPresenter
from nnviz.models.hebb.rule import Adapt, Respond
from nnviz.parts.matrices.one_layer import like_weights, old_weights, update


def hebb_matrices(presenter: HebbPresenter) -> list[MatrixEquation]:
    model, notation, phase, w = presenter.model, presenter.notation, presenter.phase, old_weights(presenter)
    x = vector(partial(indexed, "x"), presenter.x, INPUT)
    if not isinstance(phase, Respond | Adapt):
        return [MatrixEquation(x)]
    y = vector(lambda _: Symbol("y"), [presenter.earlier(Respond).y], UNIT)
    if isinstance(phase, Respond):
        net = onward(notation, w, x)
        if model.settings["response"] == "linear":
            return [MatrixEquation(y, net)]
        return [MatrixEquation(y, Applied("f", model.respond, net), note=tr("f is the unit's response."))]
    rule, note = number(presenter.setting("learning_rate", "η")) * outer(notation, y, x), ""
    if model.settings["decay"]:
        rule -= number(presenter.setting("decay", "γ")) * w
    if not model.plastic.all():
        rule = like_weights(presenter, model.plastic[None], "m") * rule
        note = tr("M is 0 for an innate link, and ⊙ multiplies entry by entry.")
    return update(presenter, phase.change[None], rule, note)
