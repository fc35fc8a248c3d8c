"""Error correction as matrices."""

from functools import partial

import numpy as np

from nnviz.core.expression import Var
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, MatrixEquation, number, outer, vector
from nnviz.core.picks import TARGET, UNIT
from nnviz.core.text import tr
from nnviz.models.perceptron.presenter import PerceptronPresenter
from nnviz.models.perceptron.rule import Compare, Update
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.layers import layer_parameters
from nnviz.parts.threshold.network import Forward, Sample


def perceptron_matrices(presenter: PerceptronPresenter) -> list[MatrixEquation]:
    model, names, notation, phase = presenter.model, presenter.names, presenter.notation, presenter.phase
    weights, bias = layer_parameters(names, 1)
    x = vector(partial(names.output, 0), presenter.signals[0], UNIT.of(0))
    y = vector(names.target, presenter.targets, TARGET)
    if isinstance(phase, Sample):
        return [MatrixEquation(x), MatrixEquation(y)]
    a = vector(partial(names.output, 1), presenter.signals[1], UNIT.of(1))
    if isinstance(phase, Forward):
        net = vector(partial(names.net, 1), phase.net, UNIT.of(1))
        total, argument = dense.net_input(notation, presenter.before, [(weights, x)], bias, net)
        fired = Applied("f", lambda nets: model.fire(nets[:, 0])[:, None], argument)
        note = tr("f fires only the largest entry.") if model.competing else tr("f is the unit's step function.")
        return [total, MatrixEquation(a, fired, note=note)]
    e = vector(partial(indexed, "e"), presenter.earlier(Compare).error, TARGET, "error")
    if isinstance(phase, Compare):
        return [MatrixEquation(e, Applied("sgn", np.sign, y - a) if model.signed and not model.difference else y - a)]
    if not isinstance(phase, Update):
        return []
    eta, equations = number(Var(Symbol("η"), model.settings["learning_rate"])), []
    changes = np.zeros_like(model.weights) if phase.change is None else phase.change
    for parameter, terms, change in ((weights, outer(notation, e, x), changes[:-1]), (bias, e, changes[-1])):
        old, step, note = parameter.of(presenter.before), eta * terms, ""
        moved = old + step if parameter.sign > 0 else old - step
        if parameter.key in model.frozen:
            moved, note = old + parameter.block(change).prefixed("Δ"), tr("Δ is 0 for each frozen entry.")
        equations.append(MatrixEquation(parameter.of(model.parameters), moved, "←", note=note))
    return equations
