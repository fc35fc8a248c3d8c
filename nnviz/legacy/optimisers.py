"""From a gradient to a change of weights."""

from collections.abc import Mapping

import numpy as np
from numpy import add, multiply

from nnviz.core.arrays import Array
from nnviz.core.model import Memory

Constants = Mapping[str, float]


class Descent:
    """Gradient descent on one flat vector of weights."""

    memory: Memory = {}  # what it carries from one update to the next

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self.direction = np.zeros_like(weights)  # −∂E/∂weights, summed over the batch
        self.change = np.zeros_like(weights)
        self.free: Array | None = None  # 0 where a weight is frozen

    def update(self, rate: Array | float, direction: Array | None = None) -> None:
        """Move by `rate`, one number or one for each weight, along `direction` or else its own."""
        multiply(self.direction if direction is None else direction, rate, self.change)
        if self.free is not None:
            self.change *= self.free
        add(self.weights, self.change, self.weights)

    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        """One update by the optimiser's own rule, given ∂E/∂weights."""
        self.update(-rate, gradient)


def _average(mean: Array, latest: Array, keep: float) -> None:
    mean *= keep
    mean += (1 - keep) * latest


class Momentum(Descent):
    memory: Memory = {"optimiser_change": "change"}

    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        self.update(1.0, constants["momentum"] * self.change - rate * gradient)


class Scaled(Descent):
    """Each weight has a rate of its own, which the size of its past gradients sets."""

    memory: Memory = {"optimiser_squares": "squares"}

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.squares = np.zeros_like(weights)
        self.rates = np.zeros_like(weights)  # as last used


class Adagrad(Scaled):
    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        self.squares += gradient**2
        self.rates = rate / (np.sqrt(self.squares) + constants["epsilon"])
        self.update(-self.rates, gradient)


class RMSProp(Scaled):
    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        _average(self.squares, gradient**2, constants["rho"])
        self.rates = rate / (np.sqrt(self.squares) + constants["epsilon"])
        self.update(-self.rates, gradient)


class Adadelta(Scaled):
    memory: Memory = {"optimiser_squares": "squares", "optimiser_moves": "moves"}

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.moves = np.zeros_like(weights)  # the running mean of squared steps, before the learning rate

    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        _average(self.squares, gradient**2, constants["rho"])
        ratio = np.sqrt((self.moves + constants["epsilon"]) / (self.squares + constants["epsilon"]))
        _average(self.moves, (ratio * gradient) ** 2, constants["rho"])
        self.rates = rate * ratio
        self.update(-self.rates, gradient)


class Adam(Scaled):
    memory: Memory = {"optimiser_squares": "squares", "optimiser_mean": "mean", "optimiser_updates": "updates"}

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.mean = np.zeros_like(weights)
        self.updates = 0

    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        first, second = constants["beta_1"], constants["beta_2"]
        self.updates += 1
        _average(self.mean, gradient, first)
        _average(self.squares, gradient**2, second)
        self.rates = rate / (np.sqrt(self.squares / (1 - second**self.updates)) + constants["epsilon"])
        self.update(self.rates, self.mean / (first**self.updates - 1))


class Adaptive(Descent):
    """The rate grows after an epoch in which the error fell, and shrinks after one in which it rose."""

    memory: Memory = {"optimiser_factor": "factor", "optimiser_last_error": "last_error"}
    LEAST, MOST = 1e-6, 1e4

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.factor = 1.0
        self.last_error = -1.0  # none yet

    def follow(self, gradient: Array, rate: float, constants: Constants) -> None:
        self.update(-rate * self.factor, gradient)

    def adapt(self, error: float, constants: Constants) -> None:
        if self.last_error >= 0 and error != self.last_error:
            by = constants["rate_up" if error < self.last_error else "rate_down"]
            self.factor = min(max(self.factor * by, self.LEAST), self.MOST)
        self.last_error = error


OPTIMISERS: dict[str, type[Descent]] = {
    "sgd": Descent,
    "momentum": Momentum,
    "adagrad": Adagrad,
    "adadelta": Adadelta,
    "rmsprop": RMSProp,
    "adam": Adam,
    "adaptive": Adaptive,
}
