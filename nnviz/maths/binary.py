"""Units that are on or off: drawing their states, and summing over all of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from nnviz.core.arrays import Array
from nnviz.legacy.activations import Sigmoid

_FACTORS = 100  # each at least ½, so that their product fits in single precision


def all_states(units: int) -> Array:
    """Every row of 0s and 1s, in binary order with the first unit as the highest bit."""
    return (np.arange(2**units)[:, None] >> np.arange(units)[::-1] & 1).astype(float)


def is_binary(values: Array) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def log_sum_exp(values: Array) -> float:
    peak = values.max()
    return float(peak + np.log(np.exp(values - peak).sum()))


def summed_out(net: Array, probability: Array) -> Array:
    """Σ ln(1 + exp(net)) along each row, given the sigmoid of `net` as well.

    A term is max(net, 0) less the log of its likelier state's probability, so one log serves many terms.
    """
    products = np.multiply.reduceat(np.maximum(probability, 1 - probability), range(0, net.shape[1], _FACTORS), 1)
    return np.maximum(net, 0).sum(1) - np.log(products).sum(1)


@dataclass(slots=True)
class Units:
    """Working space for stochastic units. It keeps the random numbers, so that a draw can be shown."""

    net: Array
    probability: Array
    draw: Array
    state: Array
    sigmoid: Sigmoid

    @classmethod
    def blank(cls, shape: tuple[int, ...], dtype: DTypeLike) -> Self:
        net, probability, draw, state = np.zeros((4, *shape), dtype)
        return cls(net, probability, draw, state, Sigmoid(dtype))

    def receive(self, states: Array, weights: Array) -> Self:
        self.sigmoid.value(states.dot(weights, self.net), self.probability)
        return self

    def sample(self, rng: np.random.Generator) -> Array:
        """Each unit turns on if its probability beats a uniform random number."""
        rng.random(None, self.draw.dtype, self.draw)
        return np.greater(self.probability, self.draw, self.state)
