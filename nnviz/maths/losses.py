"""The error of each sample at an output layer. Arrays are units × samples."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.activations import Activation, Softmax


def squared_error(y_hat: Array, y: Array) -> Array:
    """Return half the sum of the squared errors of each sample."""
    error = np.subtract(y, y_hat, dtype=float)
    return 0.5 * np.add.reduce(error * error, -2)


def cross_entropy(f: Activation, net: Array, y: Array) -> Array:
    """Return the cross-entropy of each sample, for sigmoid or softmax outputs.

    It is found from the net inputs, since the logarithm of an output that has rounded to 0 would be infinite.
    """
    net = net.astype(float, copy=False)
    if isinstance(f, Softmax):
        net = net - net.max(-2, keepdims=True)
        return np.log(np.exp(net).sum(-2)) - (y * net).sum(-2)
    return (np.maximum(net, 0) - y * net + np.log1p(np.exp(-np.abs(net)))).sum(-2)


def sample_errors(squared: bool, f: Activation, net: Array, y_hat: Array, y: Array) -> Array:
    """Return the squared error of each sample, or else its cross-entropy."""
    return squared_error(y_hat, y) if squared else cross_entropy(f, net, y)
