"""The Jacobian and the Hessian of a layered network. Signals are units × samples, after any leading axes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths import dense
from nnviz.maths.activations import Activation, BipolarSigmoid, Mixed, Sigmoid, Softmax, Steeper, Tanh
from nnviz.parts.layers.network import LayeredNetwork

ByLayer = dict[int, Array]


class Signals(NamedTuple):
    """A forward pass."""

    inputs: ByLayer  # with the dummy input
    outputs: ByLayer


def signals(model: LayeredNetwork, x: Array, weights: Array) -> Signals:
    outputs = {layer.layer: layer.outputs for layer in model.forward(x, weights)}
    return Signals({1: x} | {k + 1: dense.with_dummy(outputs[k]) for k in model.hidden}, outputs)


def _back(model: LayeredNetwork, weights: Array) -> ByLayer:
    return {k: w[..., :-1].mT for k, w in dense.matrices(weights, model.sizes).items()}


def _sent_back(model: LayeredNetwork, weights: Array, seen: Signals, top: Array) -> ByLayer:
    """Return the terms of every layer by BP's rule, given those of the output layer."""
    terms, back = {model.depth: top}, _back(model, weights)
    for k in reversed(model.hidden):
        terms[k] = model.f[k].slope(seen.outputs[k]) * (back[k + 1] @ terms[k + 1])
    return terms


def _joined(layers: Sequence[Array]) -> Array:
    """Return the layers' matrices as flat vectors, in the order of the weights."""
    return np.concatenate([each.reshape(*each.shape[:-2], -1) for each in layers], -1)


def gradient_terms(model: LayeredNetwork, weights: Array, seen: Signals, y: Array) -> ByLayer:
    """Return each layer's −∂E/∂net."""
    y_hat = seen.outputs[model.depth]
    top = model.f[model.depth].slope(y_hat) * (y - y_hat) if model.squared else y - y_hat
    return _sent_back(model, weights, seen, top)


def gradient(seen: Signals, terms: ByLayer) -> Array:
    """Return ∂E/∂w, summed over the samples."""
    return -_joined([terms[k] @ inputs.T for k, inputs in seen.inputs.items()])


def sensitivities(model: LayeredNetwork, weights: Array, seen: Signals) -> ByLayer:
    """Return ∂ŷ/∂net, outputs × units × samples: BP with a 1 at each output in turn, in place of its error."""
    y_hat = seen.outputs[model.depth]
    ones = np.eye(len(y_hat))[:, :, None] * np.ones_like(y_hat)
    return _sent_back(model, weights, seen, model.f[model.depth].slope(y_hat) * ones)


def jacobian(seen: Signals, s: ByLayer) -> Array:
    """Return ∂ŷ/∂w, with a row for each output of each sample, and a column for each weight."""
    by_sample = _joined([np.einsum("juk,ik->kjui", s[k], inputs) for k, inputs in seen.inputs.items()])
    return by_sample.reshape(-1, by_sample.shape[-1])


def _slope_change(f: Activation, y: Array, dy: Array, signal: Array) -> Any:
    """Return how `f.slope(y) * signal` changes as y moves along dy."""
    match f:
        case Sigmoid():
            return (1 - 2 * y) * dy * signal
        case Tanh():
            return -2 * y * dy * signal
        case BipolarSigmoid():
            return -y * dy * signal
        case Steeper():
            return f.s * _slope_change(f.shape, y, dy, signal)
        case Softmax():
            return dy * (signal - (y * signal).sum(-2, keepdims=True)) - y * (dy * signal).sum(-2, keepdims=True)
        case Mixed():
            return np.stack([_slope_change(g, y[u], dy[..., u, :], signal[u]) for u, g in enumerate(f.units)], -2)
    return np.zeros_like(dy)  # made of straight pieces


def tangents(
    model: LayeredNetwork, weights: Array, seen: Signals, terms: ByLayer, y: Array, directions: Array
) -> tuple[ByLayer, ByLayer]:
    """Return how fast each layer's inputs and gradient terms change as the weights move in each direction.

    It is the product rule, applied to each line of BP.
    """
    f, b, top = model.f, seen.outputs, model.depth
    w, dw = dense.matrices(weights, model.sizes), dense.matrices(directions, model.sizes)
    d_inputs: ByLayer = {}
    db: ByLayer = {}
    for k in model.layers:
        d_net = dw[k] @ seen.inputs[k]
        if k > 1:
            d_net += w[k][:, :-1] @ db[k - 1]
            d_inputs[k] = np.pad(db[k - 1], ((0, 0), (0, 1), (0, 0)))  # the dummy input does not change
        db[k] = f[k].slope(b[k]) * d_net

    d_terms = {top: -db[top]}
    if model.squared:
        d_terms[top] = f[top].slope(b[top]) * -db[top] + _slope_change(f[top], b[top], db[top], y - b[top])
    back, d_back = _back(model, weights), _back(model, directions)
    for k in reversed(model.hidden):
        d_returned = d_back[k + 1] @ terms[k + 1] + back[k + 1] @ d_terms[k + 1]
        d_terms[k] = f[k].slope(b[k]) * d_returned + _slope_change(f[k], b[k], db[k], back[k + 1] @ terms[k + 1])
    return d_inputs, d_terms


def hessian(model: LayeredNetwork, weights: Array, seen: Signals, terms: ByLayer, y: Array) -> Array:
    """Return ∂²E/∂w∂w, summed over the samples."""
    d_inputs, d_terms = tangents(model, weights, seen, terms, y, np.eye(weights.size))
    layers = {k: d_terms[k] @ inputs.T for k, inputs in seen.inputs.items()}
    for k, change in d_inputs.items():
        layers[k] += terms[k] @ change.mT
    return -_joined(list(layers.values()))
