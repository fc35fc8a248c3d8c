"""Matching and a round of Maxnet as matrices."""

from functools import partial

import numpy as np

from nnviz.core.expression import Var
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, number, vector
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.text import tr
from nnviz.models.hamming.presenter import SCORE, HammingPresenter
from nnviz.models.hamming.rule import Inhibit, Match, Probe, Rectify


def hamming_matrices(presenter: HammingPresenter) -> list[MatrixEquation]:
    model, phase = presenter.model, presenter.phase
    x = vector(partial(indexed, "x"), model.probe, INPUT)
    if isinstance(phase, Probe):
        return [MatrixEquation(x)]
    if isinstance(phase, Match):
        w = Block(Symbol("W"), model.weights, partial(indexed, "w"), pick=lambda *at: Pick(WEIGHTS, at), signed=True)
        scores = vector(partial(indexed, "s"), phase.scores, SCORE)
        return [MatrixEquation(scores, w.T @ x + number(Var(Symbol("n"), model.size) / 2))]
    net = vector(partial(indexed, "net"), presenter.earlier(Inhibit).net, UNIT)
    if isinstance(phase, Rectify):
        rectified = Applied("ReLU", partial(np.maximum, 0), net)
        return [MatrixEquation(vector(partial(indexed, "a′"), phase.a, UNIT), rectified)]
    a = presenter.before["activities"]
    m = Block(Symbol("M"), np.where(np.eye(len(a)), 1, -model.settings["epsilon"]), partial(indexed, "m"), signed=True)
    note = tr("M has 1 on its diagonal, and −ε everywhere else.")
    return [MatrixEquation(net, m @ vector(partial(indexed, "a"), a), note=note)]
