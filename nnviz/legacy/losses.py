"""Error functions, on an output layer and its targets (units × batch)."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy import subtract

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase
from nnviz.legacy.activations import Softmax
from nnviz.legacy.dense import Layer


class Loss(ABC):
    title: ClassVar[Phrase]

    @abstractmethod
    def errors(self, output: Layer, targets: Array) -> Array:
        """Each sample's error."""

    @abstractmethod
    def delta(self, output: Layer, targets: Array) -> None:
        """Fill `output.delta` with −∂E/∂net."""


class Squared(Loss):
    """Half the sum of squares."""

    title = Phrase("Squared error")

    def errors(self, output: Layer, targets: Array) -> Array:
        miss = subtract(targets, output.outputs, dtype=float)
        return 0.5 * np.add.reduce(miss * miss, -2)

    def delta(self, output: Layer, targets: Array) -> None:
        subtract(targets, output.outputs, output.delta)
        output.activation.chain(output.outputs, output.delta, output.spare)


class CrossEntropy(Loss):
    """For sigmoid or softmax outputs, whose slope it cancels."""

    title = Phrase("Cross-entropy")

    def errors(self, output: Layer, targets: Array) -> Array:
        # From the net inputs: the log of an output that has rounded to 0 would be infinite.
        net = output.net.astype(float, copy=False)
        if isinstance(output.activation, Softmax):
            net = net - net.max(-2, keepdims=True)
            return np.log(np.exp(net).sum(-2)) - (targets * net).sum(-2)
        return (np.maximum(net, 0) - targets * net + np.log1p(np.exp(-np.abs(net)))).sum(-2)

    def delta(self, output: Layer, targets: Array) -> None:
        subtract(targets, output.outputs, output.delta)


LOSSES: dict[str, Loss] = {"squared": Squared(), "cross-entropy": CrossEntropy()}
