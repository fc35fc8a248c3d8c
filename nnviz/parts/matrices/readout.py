"""A readout layer's step as matrices."""

from dataclasses import replace
from functools import partial
from typing import Any

from nnviz.core.arrays import Array
from nnviz.core.markup import indexed
from nnviz.core.matrices import Block, MatrixEquation, vector, weight_matrix
from nnviz.core.model import State
from nnviz.core.picks import DELTA, HIDDEN, INPUT, OUTPUT, TARGET
from nnviz.parts.descent.phases import Error, Update
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.dense import Descent, Feeds, Parameter
from nnviz.parts.readout.formulas import LayerFormulas, Sources
from nnviz.parts.readout.model import Gradient, Output, Samples
from nnviz.parts.readout.presenter import ReadoutPresenter


def _weights(layer: LayerFormulas, sources: Sources, values: Array) -> Block:
    """Return the weights from these sources. A growing network's arrays also have room for units yet to come."""
    entry = partial(layer.weight_symbol, sources)
    return weight_matrix(layer.notation, entry, sources.part, values[: len(sources.weights)])


def _feeds(layer: LayerFormulas, samples: int | slice) -> Feeds:
    feeds = []
    for sources in layer.sources:
        weights = Parameter(sources.part, partial(_weights, layer, sources))
        part = INPUT if sources.letters.output == layer.notation.input.output else HIDDEN
        feeds.append((weights, vector(partial(indexed, sources.letters.output), sources.signals[:, samples], part)))
    return feeds


def readout_matrices(presenter: ReadoutPresenter[Any]) -> list[MatrixEquation]:
    phase, notation, member = presenter.phase, presenter.notation, presenter.member
    if not isinstance(phase, Samples | Output | Error | Gradient | Update):
        return []
    y = vector(presenter.target_symbol, presenter.presented.y[:, member], TARGET)
    if isinstance(phase, Samples):
        return [MatrixEquation(vector(partial(indexed, "x"), phase.x[:, member], INPUT)), MatrixEquation(y)]
    layer = presenter.readout
    bias = Parameter.biases(notation, layer.bias_symbol, layer.bias_part)
    a = vector(layer.output_symbol, layer.outputs[:, member], OUTPUT)
    deltas = partial(vector, layer.delta_symbol, part=DELTA, tint="error")
    match phase:
        case Output():
            used: State = {sources.part: sources.weights for sources in layer.sources}
            used[layer.bias_part] = layer.biases
            net = vector(partial(indexed, notation.net), layer.nets[:, member], OUTPUT)
            total = dense.net_input(notation, used, _feeds(layer, member), bias, net, apart=False)
            return [replace(total[0], result=a)] if presenter.model.squared else dense.forward(total, layer.f, a)
        case Error():
            error = presenter.explain().formulas[0].result
            return dense.loss(notation, error, a, y, presenter.model.squared, layer.f)
        case Gradient():
            return [MatrixEquation(deltas(layer.delta_sign * layer.deltas[:, member]), dense.miss(notation, a, y))]
    descent = Descent(notation, presenter.model, presenter.before, phase, len(presenter.batch()))
    return descent.layer(_feeds(layer, slice(None)), bias, deltas(layer.delta_sign * layer.deltas))
