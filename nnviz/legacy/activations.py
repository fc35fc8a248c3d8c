"""Activation functions. Each holds its value, its slope and its formulas in one place.

Arrays are units × batch and are filled in place: on a small net, allocating costs more than the sums.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

import numpy as np
from numpy import add, divide, exp, multiply, negative, subtract
from numpy.typing import DTypeLike

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, call, holds
from nnviz.core.text import Phrase
from nnviz.maths import activations as pure


class Activation(ABC):
    title: ClassVar[Phrase]
    bounds: ClassVar[tuple[float, float] | None] = None
    gain: ClassVar[float] = 1.0  # how much wider than usual the first weights are drawn

    def __init__(self, dtype: DTypeLike = np.float64) -> None:
        # A Python number as an operand would be converted anew on every call.
        self.zero, self.one = np.zeros((), dtype), np.ones((), dtype)

    @abstractmethod
    def value(self, net: Array, out: Array) -> None: ...

    @abstractmethod
    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        """Carry `signal` from the units' outputs back to their net inputs."""

    @abstractmethod
    def formula(self, net: Expr) -> Expr: ...

    @abstractmethod
    def chained(self, out: Expr, signal: Expr) -> Expr:
        """The formula of `chain`."""

    def of(self, unit: int) -> "Activation":
        """That of one unit of the layer."""
        return self

    def __call__(self, net: Array) -> Array:
        out = np.empty_like(net)
        with np.errstate(over="ignore"):
            self.value(net, out)
        return out


class Sigmoid(Activation):
    title, bounds, gain = Phrase("Sigmoid"), (0.0, 1.0), 1.5

    def value(self, net: Array, out: Array) -> None:
        divide(self.one, add(exp(negative(net, out), out), self.one, out), out)

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        multiply(signal, multiply(out, subtract(self.one, out, spare), spare), signal)

    def formula(self, net: Expr) -> Expr:
        return 1 / (1 + call("exp", -net))

    def chained(self, out: Expr, signal: Expr) -> Expr:
        return out * (1 - out) * signal


class Tanh(Activation):
    title, bounds = Phrase("Tanh"), (-1.0, 1.0)

    def value(self, net: Array, out: Array) -> None:
        np.tanh(net, out)

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        multiply(signal, subtract(self.one, multiply(out, out, spare), spare), signal)

    def formula(self, net: Expr) -> Expr:
        return call("tanh", net)

    def chained(self, out: Expr, signal: Expr) -> Expr:
        return (1 - out**2) * signal


class ReLU(Activation, pure.ReLU):
    title, gain = Phrase("ReLU"), 2**0.5

    def value(self, net: Array, out: Array) -> None:
        np.maximum(net, self.zero, out=out)

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        multiply(signal, np.greater(out, self.zero, spare), signal)

    def formula(self, net: Expr) -> Expr:
        return call("max", 0, net)

    def chained(self, out: Expr, signal: Expr) -> Expr:
        return holds(out, ">", 0) * signal


class Linear(Activation):
    title = Phrase("Linear")

    def value(self, net: Array, out: Array) -> None:
        out[...] = net

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        """The slope is 1."""

    def formula(self, net: Expr) -> Expr:
        return net

    def chained(self, out: Expr, signal: Expr) -> Expr:
        return signal


class Softmax(Activation, pure.Softmax):
    """A unit depends on its whole layer, so the formulas lack a term that the caller supplies: `formula`
    is to be divided by its sum over the layer, and `chained` takes the signal less its weighted mean."""

    title, bounds = Phrase("Softmax"), (0.0, 1.0)

    def value(self, net: Array, out: Array) -> None:
        exp(subtract(net, np.maximum.reduce(net, -2, keepdims=True), out), out)
        divide(out, add.reduce(out, -2, keepdims=True), out)

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        mean = add.reduce(multiply(out, signal, spare), -2, keepdims=True)
        multiply(subtract(signal, mean, signal), out, signal)

    def formula(self, net: Expr) -> Expr:
        return call("exp", net)

    def chained(self, out: Expr, signal: Expr) -> Expr:
        return out * signal


ACTIVATIONS: dict[str, type[Activation]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "relu": ReLU,
    "linear": Linear,
    "softmax": Softmax,
}


class Mixed(Activation):
    """A layer whose units differ. Its formulas are those `of` each unit."""

    def __init__(self, names: Sequence[str], dtype: DTypeLike = np.float64) -> None:
        super().__init__(dtype)
        self.units: list[Activation] = []
        self._runs = []
        for name, run in groupby(names):
            activation, start = ACTIVATIONS[name](dtype), len(self.units)
            self.units += [activation for _ in run]
            self._runs.append((activation, np.s_[..., start : len(self.units), :]))

    def of(self, unit: int) -> Activation:
        return self.units[unit]

    def value(self, net: Array, out: Array) -> None:
        for activation, run in self._runs:
            activation.value(net[run], out[run])

    def chain(self, out: Array, signal: Array, spare: Array) -> None:
        for activation, run in self._runs:
            activation.chain(out[run], signal[run], spare[run])

    def formula(self, net: Expr) -> Expr:
        raise TypeError("each unit has its own formula")

    def chained(self, out: Expr, signal: Expr) -> Expr:
        raise TypeError("each unit has its own formula")
