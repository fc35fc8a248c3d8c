"""Activation functions, each beside its derivative and its formulas. Arrays are units × samples."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nnviz.core.arrays import Array
from nnviz.core.expression import Binary, Expr, Var, call, holds, lift
from nnviz.core.markup import Symbol
from nnviz.core.settings import Number
from nnviz.core.text import Phrase


class Activation(ABC):
    title: Phrase
    bounds: tuple[float, float] | None = None
    gain: float = 1.0  # how much wider than usual the initial weights are drawn

    def __init__(self, dtype: DTypeLike = np.float64) -> None:
        # On a small layer, converting a Python number takes NumPy as long as the arithmetic does.
        self.zero, self.one = np.zeros((), dtype), np.ones((), dtype)

    @abstractmethod
    def __call__(self, net: Array) -> Array:
        """Return the outputs f(net)."""

    @abstractmethod
    def slope(self, y: Array) -> Any:
        """Return the derivative f′(net) from the outputs y, to multiply an error signal by."""

    @abstractmethod
    def formula(self, net: Expr) -> Expr:
        """Return f(net) as an expression."""

    @abstractmethod
    def chained(self, y: Expr, signal: Expr) -> Expr:
        """Return `slope(y) * signal` as an expression."""

    def write(self, net: Array, out: Array) -> Any:
        """Put f(net) into `out`."""
        out[...] = self(net)

    def of(self, unit: int) -> "Activation":
        """Return the activation of one unit of the layer."""
        return self


class Sigmoid(Activation):
    title, bounds, gain = Phrase("Sigmoid"), (0.0, 1.0), 1.5

    def __call__(self, net: Array) -> Array:
        one = self.one
        return one / (one + np.exp(-net))

    def slope(self, y: Array) -> Array:
        return y * (self.one - y)

    def formula(self, net: Expr) -> Expr:
        return 1 / (1 + call("exp", -net))

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return y * (1 - y) * signal


class Tanh(Activation):
    title, bounds = Phrase("Tanh"), (-1.0, 1.0)

    # NumPy's own function, with no Python call between, since a recurrent layer calls it at every time step.
    __call__ = write = staticmethod(np.tanh)  # type: ignore[assignment]

    def slope(self, y: Array) -> Array:
        return self.one - y * y

    def formula(self, net: Expr) -> Expr:
        return call("tanh", net)

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return (1 - y**2) * signal


class BipolarSigmoid(Activation):
    """(1 − e⁻ˣ) / (1 + e⁻ˣ): the sigmoid, stretched to run from −1 to 1."""

    title, bounds, gain = Phrase("Bipolar sigmoid"), (-1.0, 1.0), 1.5

    def __call__(self, net: Array) -> Array:
        return np.tanh(net / 2)  # the same function, in a form that cannot overflow

    def slope(self, y: Array) -> Array:
        return (self.one - y * y) / 2

    def formula(self, net: Expr) -> Expr:
        return 2 / (1 + call("exp", -net)) - 1

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return lift(1) / 2 * (1 - y**2) * signal


class Steeper(Activation):
    """An S-shaped activation of s · net, where s is the setting `slope`."""

    def __init__(self, shape: Activation, s: float) -> None:
        super().__init__(shape.one.dtype)
        self.shape, self.s = shape, s
        self.title, self.bounds, self.gain = shape.title, shape.bounds, shape.gain / s

    def __call__(self, net: Array) -> Array:
        return self.shape(self.s * net)

    def slope(self, y: Array) -> Array:
        return self.s * self.shape.slope(y)

    def formula(self, net: Expr) -> Expr:
        return self.shape.formula(Var(Symbol("s"), self.s) * net)

    def chained(self, y: Expr, signal: Expr) -> Expr:
        unscaled = self.shape.chained(y, signal)
        assert isinstance(unscaled, Binary)  # the slope times the signal
        return Var(Symbol("s"), self.s) * unscaled.left * signal


class ReLU(Activation):
    title, gain = Phrase("ReLU"), 2**0.5

    def __call__(self, net: Array) -> Array:
        if net.size > 4000:  # the same, and on a large layer four times as quick
            return net.clip(self.zero, np.inf)
        return np.maximum(net, self.zero)

    def slope(self, y: Array) -> Array:
        return y > self.zero

    def formula(self, net: Expr) -> Expr:
        return call("max", 0, net)

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return holds(y, ">", 0) * signal


class Linear(Activation):
    title = Phrase("Linear")

    def __call__(self, net: Array) -> Array:
        return net

    def slope(self, y: Array) -> Array:
        return self.one

    def formula(self, net: Expr) -> Expr:
        return net

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return signal


@dataclass(slots=True)
class SoftmaxJacobian:
    """The derivative of softmax, the matrix diag(y) − y yᵀ, which multiplies a signal without being built."""

    y: Array

    def __mul__(self, signal: Array) -> Array:
        return self.y * (signal - (self.y * signal).sum(-2, keepdims=True))


class Softmax(Activation):
    """Outputs that add up to 1.

    A unit depends on its whole layer, so the formulas lack a term that the caller supplies: `formula` is to be
    divided by its sum over the layer, and `chained` takes the signal less its weighted mean.
    """

    title, bounds = Phrase("Softmax"), (0.0, 1.0)

    def __call__(self, net: Array) -> Array:
        # Taking off the largest changes no ratio, and keeps exp in range.
        powers = np.exp(net - np.maximum.reduce(net, -2, keepdims=True))
        return powers / np.add.reduce(powers, -2, keepdims=True)

    def slope(self, y: Array) -> SoftmaxJacobian:
        return SoftmaxJacobian(y)

    def formula(self, net: Expr) -> Expr:
        return call("exp", net)

    def chained(self, y: Expr, signal: Expr) -> Expr:
        return y * signal


ACTIVATIONS: dict[str, type[Activation]] = {
    "sigmoid": Sigmoid,
    "tanh": Tanh,
    "bipolar-sigmoid": BipolarSigmoid,
    "relu": ReLU,
    "linear": Linear,
    "softmax": Softmax,
}
BIPOLAR = ("tanh", "bipolar-sigmoid")  # those that run from −1 to 1
SLOPE = Number(
    "slope",
    Phrase("Slope factor s"),
    1.0,
    Phrase("A sigmoid, bipolar sigmoid or tanh unit gives f(s · net), so a larger s makes it steeper."),
    low=0.001,
    high=1000,
    usual=(0.5, 1, 2, 4),
    named={1.0: Phrase("Off")},
)


def with_slope(activation: Activation, s: float) -> Activation:
    """Return the activation under the setting `slope`, which applies to the S-shaped ones alone."""
    if s != 1 and isinstance(activation, Sigmoid | Tanh | BipolarSigmoid):
        return Steeper(activation, s)
    return activation


class Mixed(Activation):
    """A layer whose units have different activations. Its formulas are those `of` each unit."""

    def __init__(self, names: Sequence[str], dtype: DTypeLike = np.float64, s: float = 1) -> None:
        super().__init__(dtype)
        self.units: list[Activation] = []
        self._blocks = []
        for name, alike in groupby(names):
            activation, start = with_slope(ACTIVATIONS[name](dtype), s), len(self.units)
            self.units += [activation for _ in alike]
            self._blocks.append((activation, np.s_[..., start : len(self.units), :]))

    def of(self, unit: int) -> Activation:
        return self.units[unit]

    def __call__(self, net: Array) -> Array:
        return np.concatenate([f(net[block]) for f, block in self._blocks], -2)

    def slope(self, y: Array) -> Array:
        slopes = np.empty_like(y)
        for f, block in self._blocks:
            slopes[block] = f.slope(y[block])
        return slopes

    def formula(self, net: Expr) -> Expr:
        raise TypeError("each unit has its own formula")

    def chained(self, y: Expr, signal: Expr) -> Expr:
        raise TypeError("each unit has its own formula")
