"""Optimisers: rules that turn the gradient g = ∂E/∂w into a change of the weights."""

from collections.abc import Mapping

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory

Constants = Mapping[str, float]


class Optimiser:
    """Gradient descent, which the other optimisers refine."""

    memory: Memory = {}

    def __init__(self, weights: Array) -> None:
        """Start with nothing remembered, for a flat vector like `weights`."""

    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        """Return Δw."""
        return -eta * g


class Momentum(Optimiser):
    memory: Memory = {"optimiser_change": "last"}

    def __init__(self, weights: Array) -> None:
        self.last = np.zeros_like(weights)

    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        self.last = constants["momentum"] * self.last - eta * g
        return self.last


class PerWeightRate(Optimiser):
    """An optimiser that gives each weight a rate of its own, from the squares s of its past gradients."""

    memory: Memory = {"optimiser_squares": "s"}

    def __init__(self, weights: Array) -> None:
        self.s = np.zeros_like(weights)
        self.rates = np.zeros_like(weights)  # as last used


class Adagrad(PerWeightRate):
    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        self.s += g**2
        self.rates = eta / (np.sqrt(self.s) + constants["epsilon"])
        return -self.rates * g


class RMSProp(PerWeightRate):
    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        rho, epsilon = constants["rho"], constants["epsilon"]
        self.s = rho * self.s + (1 - rho) * g**2
        self.rates = eta / (np.sqrt(self.s) + epsilon)
        return -self.rates * g


class Adadelta(PerWeightRate):
    memory: Memory = {**PerWeightRate.memory, "optimiser_moves": "u"}

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.u = np.zeros_like(weights)  # the running mean of squared steps, before the learning rate

    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        rho, epsilon = constants["rho"], constants["epsilon"]
        self.s = rho * self.s + (1 - rho) * g**2
        ratio = np.sqrt((self.u + epsilon) / (self.s + epsilon))
        self.u = rho * self.u + (1 - rho) * (ratio * g) ** 2
        self.rates = eta * ratio
        return -self.rates * g


class Adam(PerWeightRate):
    memory: Memory = {**PerWeightRate.memory, "optimiser_mean": "p", "optimiser_updates": "t"}

    def __init__(self, weights: Array) -> None:
        super().__init__(weights)
        self.p = np.zeros_like(weights)
        self.t = 0

    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        beta_1, beta_2 = constants["beta_1"], constants["beta_2"]
        self.t += 1
        self.p = beta_1 * self.p + (1 - beta_1) * g
        self.s = beta_2 * self.s + (1 - beta_2) * g**2
        # Both means began at 0, which these divisions make up for.
        p_hat = self.p / (1 - beta_1**self.t)
        s_hat = self.s / (1 - beta_2**self.t)
        self.rates = eta / (np.sqrt(s_hat) + constants["epsilon"])
        return -self.rates * p_hat


class AdaptiveRate(Optimiser):
    """A rate that grows after an epoch in which the error fell, and shrinks after one in which it rose."""

    memory: Memory = {"optimiser_factor": "factor", "optimiser_last_error": "last_error"}
    LEAST, MOST = 1e-6, 1e4

    def __init__(self, weights: Array) -> None:
        self.factor = 1.0
        self.last_error = -1.0  # none yet

    def change(self, g: Array, eta: float, constants: Constants) -> Array:
        return -eta * self.factor * g

    def adapt(self, error: float, constants: Constants) -> None:
        """Change the factor at the end of an epoch with this error."""
        if self.last_error >= 0 and error != self.last_error:
            by = constants["rate_up" if error < self.last_error else "rate_down"]
            self.factor = min(max(self.factor * by, self.LEAST), self.MOST)
        self.last_error = error


OPTIMISERS: dict[str, type[Optimiser]] = {
    "sgd": Optimiser,
    "momentum": Momentum,
    "adagrad": Adagrad,
    "adadelta": Adadelta,
    "rmsprop": RMSProp,
    "adam": Adam,
    "adaptive": AdaptiveRate,
}
