"""A step of Oja's or Sanger's rule as matrices. The contract tests evaluate each equation."""

from functools import partial

import numpy as np

from nnviz.core.expression import Var
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, MatrixEquation, number, onward, outer, vector
from nnviz.core.picks import INPUT, UNIT
from nnviz.core.text import tr
from nnviz.models.oja.presenter import OjaPresenter
from nnviz.models.oja.rule import Adapt, Respond, Sample
from nnviz.parts.matrices.one_layer import old_weights, update


def oja_matrices(presenter: OjaPresenter) -> list[MatrixEquation]:
    notation, phase, w = presenter.notation, presenter.phase, old_weights(presenter)
    z = vector(partial(indexed, "z"), presenter.earlier(Sample).z, INPUT)
    if isinstance(phase, Sample):
        return [MatrixEquation(z)]
    y = vector(partial(indexed, "y"), presenter.earlier(Respond).y, UNIT)
    if not isinstance(phase, Adapt):
        return [MatrixEquation(y, onward(notation, w, z))]
    if len(y.values) == 1:
        products, note = y @ y.T, ""
    elif not presenter.model.sanger:
        products, note = Applied("diag", lambda m: np.diag(np.diag(m)), y @ y.T), tr("diag keeps only the diagonal.")
    elif notation.source_first:
        products, note = Applied("upper", np.triu, y @ y.T), tr("upper keeps the diagonal and what is above it.")
    else:
        products, note = Applied("lower", np.tril, y @ y.T), tr("lower keeps the diagonal and what is below it.")
    brake = w @ products if notation.source_first else products @ w
    return update(presenter, phase.change, number(Var(Symbol("η"), phase.eta)) * (outer(notation, y, z) - brake), note)
