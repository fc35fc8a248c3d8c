"""What the matrices of every one-layer network share."""

from functools import partial
from typing import Any

from nnviz.core.arrays import Array
from nnviz.core.matrices import Block, MatrixEquation, Term, weight_matrix
from nnviz.core.picks import WEIGHTS
from nnviz.parts.one_layer.presenter import OneLayerPresenter, weight_symbol


def like_weights(presenter: OneLayerPresenter[Any], values: Array, letter: str = "w") -> Block:
    """Return an array that has a row for each unit, as the weights have, the way round that the notation writes it."""
    entry = partial(weight_symbol, presenter.notation, letter=letter)
    return weight_matrix(presenter.notation, entry, WEIGHTS, values.T)


def old_weights(presenter: OneLayerPresenter[Any]) -> Block:
    return like_weights(presenter, presenter.before[WEIGHTS])


def update(presenter: OneLayerPresenter[Any], change: Array, rule: Term, note: str = "") -> list[MatrixEquation]:
    """Return ΔW by its rule, and W ← W + ΔW."""
    delta, new = like_weights(presenter, change).prefixed("Δ"), like_weights(presenter, presenter.model.weights)
    return [MatrixEquation(delta, rule, note=note), MatrixEquation(new, old_weights(presenter) + delta, "←")]
