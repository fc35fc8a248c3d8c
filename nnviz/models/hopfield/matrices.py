"""Storage and recall as matrices. Row i of W holds the weights into unit i."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Block, MatrixEquation, vector
from nnviz.core.picks import WEIGHTS, Pick
from nnviz.core.text import tr
from nnviz.models.hopfield import rule
from nnviz.models.hopfield.presenter import FIELDS, UNITS, HopfieldPresenter


def _weights(values: Array, first: int = 0) -> Block:
    """Return W, or the one row of it that is row `first`."""
    name = indexed("W", first) if len(values) < values.shape[1] else Symbol("W")
    return Block(
        name,
        values,
        lambda r, c: indexed("w", first + r, c),
        pick=lambda r, c: Pick(WEIGHTS, (first + r, c)),
        signed=True,
    )


def _store(presenter: HopfieldPresenter, phase: rule.Store) -> list[MatrixEquation]:
    xi, change = (
        vector(partial(indexed, "ξ"), presenter.earlier(rule.Pattern).xi, UNITS),
        _weights(phase.change).prefixed("Δ"),
    )
    identity = Block(Symbol("I"), np.eye(len(xi.values)), partial(indexed, "I"))
    return [
        MatrixEquation(change, xi @ xi.T - identity, note=tr("Taking off I leaves no link from a unit to itself.")),
        MatrixEquation(_weights(presenter.model.weights), _weights(presenter.before[WEIGHTS]) + change, "←"),
    ]


def _fields(presenter: HopfieldPresenter) -> MatrixEquation:
    model, phase = presenter.model, presenter.earlier(rule.Field)
    first = phase.turn.start

    def of_turn(letter: str, values: Array) -> Block:
        """Return a value for each unit whose turn it is."""
        name = Symbol(letter) if model.synchronous else indexed(letter, first)
        return Block(
            name, values[:, None], lambda r, _: indexed(letter, first + r), pick=lambda r, _: Pick(FIELDS, (first + r,))
        )

    total = _weights(model.weights[phase.turn], first) @ vector(partial(indexed, "s"), presenter.before["units"], UNITS)
    if model.settings["external_input"]:
        total += of_turn("x", model.external[phase.turn])
    if model.settings["thresholds"]:
        total -= of_turn("θ", model.thresholds[phase.turn])
    note = tr("Only unit {unit} has its turn, so only its row of W is used.", unit=first + 1)
    return MatrixEquation(of_turn("h", phase.h), total, note="" if model.synchronous else note)


def hopfield_matrices(presenter: HopfieldPresenter) -> list[MatrixEquation]:
    match phase := presenter.phase:
        case rule.Pattern():
            return [MatrixEquation(vector(partial(indexed, "ξ"), phase.xi, UNITS))]
        case rule.Store():
            return _store(presenter, phase)
        case rule.Flip():
            return [_fields(presenter), MatrixEquation(vector(partial(indexed, "s′"), phase.s, UNITS))]
    return [_fields(presenter)]
