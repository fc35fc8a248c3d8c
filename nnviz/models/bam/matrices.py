"""Storage and recall as matrices. W has a row for each unit of x, and a column for each unit of y."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, vector
from nnviz.core.picks import INPUT, OUTPUT, WEIGHTS, Pick
from nnviz.core.text import tr
from nnviz.models.bam.presenter import BamPresenter
from nnviz.models.bam.rule import Cue, Field, Output, Pair, Store, signs


def _weights(values: Array) -> Block:
    return Block(Symbol("W"), values, partial(indexed, "w"), pick=lambda *at: Pick(WEIGHTS, at), signed=True)


def bam_matrices(presenter: BamPresenter) -> list[MatrixEquation]:
    phase, w = presenter.phase, _weights(presenter.model.weights)
    x, y = (vector(layer.symbol, layer.values, layer.part) for layer in presenter.layers())
    match phase:
        case Pair():
            return [MatrixEquation(x), MatrixEquation(y)]
        case Store():
            change = _weights(phase.change).prefixed("Δ")
            return [
                MatrixEquation(change, x @ y.T),
                MatrixEquation(w, _weights(presenter.before[WEIGHTS]) + change, "←"),
            ]
        case Cue():
            return [MatrixEquation(x)]
        case Output():
            return [MatrixEquation(y, w.T @ x)]
    forward = presenter.forward
    h = vector(partial(indexed, "h"), presenter.earlier(Field).h, OUTPUT if forward else INPUT)
    if isinstance(phase, Field):
        return [MatrixEquation(h, w.T @ x if forward else w @ y)]
    old = presenter.before["y" if forward else "x"][:, np.newaxis]
    sign = Applied("sgn", partial(signs, old=old), h)
    return [MatrixEquation(y if forward else x, sign, note=tr("A unit whose field is 0 keeps its state."))]
