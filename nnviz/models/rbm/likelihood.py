"""What contrastive divergence approximates, found by summing over every state of the smaller layer."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.activations import Sigmoid
from nnviz.maths.binary import all_states

_MOST_TERMS = 150_000  # states of the smaller layer × units of the larger; few enough for every frame
_FACTORS = 100  # each at least ½, so that their product fits in single precision
_sigmoid = Sigmoid()


def can_enumerate(visible: int, hidden: int) -> bool:
    """Return whether the smaller layer has few enough states to sum over."""
    return bool(2 ** min(visible, hidden) * max(visible, hidden) <= _MOST_TERMS)


def free_energy(states: Array, bias: Array, net: Array, p: Array) -> Array:
    """Return F = −bias · state − Σ ln(1 + exp(net)) for each row, given the other layer's net and its sigmoid p.

    A term is max(net, 0) less the log of its likelier state's probability, so one log serves many terms.
    """
    products = np.multiply.reduceat(np.maximum(p, 1 - p), range(0, net.shape[1], _FACTORS), 1)
    return -(states @ bias) - (np.maximum(net, 0).sum(1) - np.log(products).sum(1))


class Distribution:
    """A machine's exact distribution, in double precision. A state of one layer has the probability exp(−F) / Z."""

    @np.errstate(over="ignore")
    def __init__(self, weights: Array, visible_bias: Array, hidden_bias: Array) -> None:
        self.w, self.a, self.b = weights.astype(float), visible_bias.astype(float), hidden_bias.astype(float)
        if len(self.b) < len(self.a):
            self.h = all_states(len(self.b))
            net = self.h @ self.w.T + self.a
            self.v = _sigmoid(net)
            self.energies = free_energy(self.h, self.b, net, self.v)
        else:
            self.v = all_states(len(self.a))
            net = self.v @ self.w + self.b
            self.h = _sigmoid(net)
            self.energies = free_energy(self.v, self.a, net, self.h)
        lowest = self.energies.min()
        self.log_partition = float(np.log(np.exp(lowest - self.energies).sum()) - lowest)

    @np.errstate(over="ignore")
    def probability(self, v: Array) -> Array:
        """Return P(v) for each row of visible states."""
        net = v @ self.w + self.b
        return np.exp(-free_energy(v, self.a, net, _sigmoid(net)) - self.log_partition)

    @np.errstate(over="ignore")
    def gradient(self, v: Array) -> dict[str, Array]:
        """Return the gradient of the rows' mean log-likelihood: what the data does, less what the machine does."""
        p, chance = _sigmoid(v @ self.w + self.b), np.exp(-self.energies - self.log_partition)
        return {
            "weights": v.T @ p / len(v) - self.v.T * chance @ self.h,
            "visible_bias": v.mean(0) - chance @ self.v,
            "hidden_bias": p.mean(0) - chance @ self.h,
        }
