"""Newton's method and Levenberg–Marquardt: fit a parabola to the error, and go to where that is level."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.parts.descent.phases import HiddenGradient, OutputGradient, Update
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.search import derivatives
from nnviz.parts.search.method import Method, free_places

LEAST_DAMPING, MOST_DAMPING = 1e-10, 1e10
_LEVEL = 1e-9  # the slope of the mean error at which training has converged
_FLAT = 1e-13  # of the largest curvature. No step is taken along a direction that curves less

# Yields phases, and returns the gradient G and the curvature H.
Measuring = Generator[Phase, None, tuple[Array, Array]]


@dataclass(slots=True)
class Jacobian(Phase):
    """Here, in `Curvature` and in `Solve`, frozen weights are left out."""

    J: Array
    r: Array


@dataclass(slots=True)
class Curvature(Phase):
    G: Array
    H: Array


@dataclass(slots=True)
class Solve(Phase):
    shift: float  # σ, which makes every curvature positive
    A: Array
    inverse: Array
    change: Array


@dataclass(slots=True)
class Trial(Phase):
    weights: Array
    error: float
    trial_error: float


@dataclass(slots=True)
class Move(Update):
    accepted: bool


def _inverse(matrix: Array) -> Array:
    """Return the inverse of a symmetric matrix, or of a singular one the pseudo-inverse."""
    return np.linalg.pinv(matrix, _FLAT, hermitian=True) if np.isfinite(matrix).all() else matrix * np.nan


class SecondOrder(Method):
    """The two methods differ only in where the curvature H comes from."""

    memory: Memory = {"damping": "mu", "rejected_at": "rejected_at"}
    averaged = False
    needs: ClassVar[Settings] = {**Method.needs, "l2_lambda": 1, "l1": 0}
    damped = True

    def __init__(self, model: LayeredNetwork) -> None:
        super().__init__(model)
        self.mu = model.all_settings["damping"] if self.damped else 0.0
        self.rejected_at = -1.0  # the error at which a trial last failed

    def step(self, model: LayeredNetwork, x: Array, y: Array) -> Iterator[Phase]:
        w, free, c = model.weights, free_places(model), model.all_settings["damping_factor"]
        slope, curvature = yield from self.curvature(model, w, x, y)
        parabola = Curvature(slope, curvature)
        yield parabola

        solved = self.solve(parabola, self.mu)
        yield solved

        trial = w.copy()
        trial[free] += solved.change
        error, trial_error = self.error(model, w, x, y), self.error(model, trial, x, y)
        yield Trial(trial, error, trial_error)

        before = w.copy()
        accepted = trial_error < error or not self.damped
        if not accepted:
            self.mu = min(self.mu * c, MOST_DAMPING)  # trust the parabola less
            self.rejected_at = error
        else:
            w[...] = trial
            if self.damped:
                self.mu = max(self.mu / c, LEAST_DAMPING)  # trust it more
        descent = np.zeros_like(w)
        descent[free] = -parabola.G
        yield Move(descent, w - before, bool(accepted))

    @abstractmethod
    def curvature(self, model: LayeredNetwork, w: Array, x: Array, y: Array) -> Measuring:
        """Yield the phases that lead to the gradient and the curvature at w, and return those two."""

    def shift(self, curvature: Array) -> float:
        return 0.0

    def solve(self, parabola: Curvature, mu: float) -> Solve:
        """Return the step Δw for which (H + μI) Δw = −G."""
        shift = self.shift(parabola.H)
        matrix = parabola.H + (mu + shift) * np.eye(len(parabola.G))
        inverse = _inverse(matrix)
        return Solve(shift, matrix, inverse, -inverse @ parabola.G)

    def converged(self, model: LayeredNetwork, x: Array, y: Array) -> bool:
        """Return whether the error is level, or even the shortest step from here has failed."""
        w = model.weights
        if self.mu >= MOST_DAMPING and self.rejected_at == self.error(model, w, x, y):
            return True
        return bool(np.abs(gradient(model, w, x, y)).max(initial=0) < _LEVEL * x.shape[1])


def decay(model: LayeredNetwork) -> Array:
    """Return mκ for each weight that decays, and 0 for the rest: the curvature of the summed penalty."""
    return len(model.fitted) * model.all_settings["weight_decay"] * model.decaying


def gradient(model: LayeredNetwork, w: Array, x: Array, y: Array) -> Array:
    """Return G by BP, for the weights that are not frozen."""
    seen = derivatives.signals(model, x, w)
    found = derivatives.gradient(seen, derivatives.gradient_terms(model, w, seen, y))
    return (found + decay(model) * w)[free_places(model)]


def _with_decay(model: LayeredNetwork, w: Array, slope: Array, curvature: Array) -> tuple[Array, Array]:
    free = free_places(model)
    return slope + (decay(model) * w)[free], curvature + np.diag(decay(model)[free])


class Newton(SecondOrder):
    most_weights = 300

    def __init__(self, model: LayeredNetwork) -> None:
        self.damped = model.all_settings["damped"]
        super().__init__(model)

    def values_per_row(self, model: LayeredNetwork) -> int:
        return model.weights.size * sum(model.sizes[1:])

    def curvature(self, model: LayeredNetwork, w: Array, x: Array, y: Array) -> Measuring:
        seen, free = derivatives.signals(model, x, w), free_places(model)
        terms = derivatives.gradient_terms(model, w, seen, y)
        yield OutputGradient(model.depth, terms[model.depth])
        for k in reversed(model.hidden):
            yield HiddenGradient(k, terms[k])

        slope = derivatives.gradient(seen, terms)[free]
        hessian = derivatives.hessian(model, w, seen, terms, y)[np.ix_(free, free)]
        return _with_decay(model, w, slope, hessian)

    def shift(self, curvature: Array) -> float:
        """Return what turns the most downward curvature into an upward one of the same size."""
        if not self.damped or not np.isfinite(curvature).all():
            return 0.0
        return 0.0 - 2 * float(np.linalg.eigvalsh(curvature).min(initial=0))


class LevenbergMarquardt(SecondOrder):
    needs: ClassVar[Settings] = {**SecondOrder.needs, "loss": "squared"}

    def values_per_row(self, model: LayeredNetwork) -> int:
        return model.weights.size * model.sizes[-1]

    def curvature(self, model: LayeredNetwork, w: Array, x: Array, y: Array) -> Measuring:
        seen = derivatives.signals(model, x, w)
        r = (y - seen.outputs[model.depth]).T.ravel()
        jacobian = derivatives.jacobian(seen, derivatives.sensitivities(model, w, seen))[:, free_places(model)]
        yield Jacobian(jacobian, r)

        # G = −Jᵀr, and JᵀJ stands in for the Hessian.
        return _with_decay(model, w, -jacobian.T @ r, jacobian.T @ jacobian)
