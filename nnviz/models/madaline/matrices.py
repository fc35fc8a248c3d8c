"""A step of Madaline rule I as matrices."""

from functools import partial

import numpy as np

from nnviz.core.expression import Var
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, MatrixEquation, number, outer, vector
from nnviz.core.picks import HIDDEN, INPUT
from nnviz.core.text import tr
from nnviz.models.madaline.presenter import MadalinePresenter
from nnviz.models.madaline.rule import BIASES, LINKS, Adapt, Sample
from nnviz.parts.matrices.dense import Parameter, net_input


def madaline_matrices(presenter: MadalinePresenter) -> list[MatrixEquation]:
    notation, phase, before = presenter.notation, presenter.phase, presenter.before
    x = vector(partial(indexed, "x"), presenter.earlier(Sample).x[:-1], INPUT)
    if isinstance(phase, Sample):
        return [MatrixEquation(x)]
    weights = Parameter.weights(notation, presenter.weight_symbol, LINKS)
    biases = Parameter.biases(notation, presenter.bias_symbol, BIASES)
    nets, signs = presenter.nets(), presenter.signs()
    if not isinstance(phase, Adapt):
        net = vector(nets.symbol, nets.values, HIDDEN)
        sums, _ = net_input(notation, before, [(weights, x)], biases, net, apart=False)
        sign = Applied("sgn", lambda values: np.where(values >= 0, 1.0, -1.0), net)
        return [sums, MatrixEquation(vector(signs.symbol, signs.values, HIDDEN), sign, note=tr("Here sgn(0) is +1."))]
    chosen = np.isin(np.arange(len(nets.values)), presenter.chosen)
    d = vector(partial(indexed, "d"), chosen * (presenter.target().value - nets.values))
    eta, now = number(Var(Symbol("η"), phase.eta)), presenter.model.parameters
    note = tr("d is the target less the net input for a chosen unit, and 0 for any other.")
    moved = biases.of(before) - eta * d if notation.thresholds else biases.of(before) + eta * d
    return [
        MatrixEquation(weights.of(now), weights.of(before) + eta * outer(notation, d, x), "←", note=note),
        MatrixEquation(biases.of(now), moved, "←"),
    ]
