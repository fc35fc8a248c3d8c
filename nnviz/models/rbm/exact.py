"""What contrastive divergence approximates, found by summing over every state of the smaller layer."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import State
from nnviz.legacy.activations import Sigmoid
from nnviz.maths.binary import all_states, is_binary, log_sum_exp
from nnviz.models.rbm.machine import Machine, free_energy

MOST_TERMS = 150_000  # states of the smaller layer × units of the larger; few enough for every frame
_SIGMOID = Sigmoid()


def is_within_reach(machine: Machine, inputs: Array) -> bool:
    """A machine gives probabilities to rows of 0s and 1s only."""
    smaller, larger = sorted((machine.visible, machine.hidden))
    return 2**smaller * larger <= MOST_TERMS and is_binary(inputs)


class Exact:
    """Always in double precision."""

    def __init__(self, parameters: State) -> None:
        self.weights, self.visible_bias, self.hidden_bias = (
            parameters[name].astype(float) for name in ("weights", "visible_bias", "hidden_bias")
        )
        self._over_hidden = len(self.hidden_bias) < len(self.visible_bias)
        if self._over_hidden:
            weights, own, other = self.weights.T, self.hidden_bias, self.visible_bias
        else:
            weights, own, other = self.weights, self.visible_bias, self.hidden_bias
        self._states = all_states(len(own))
        net = self._states @ weights + other
        self._others = _SIGMOID(net)
        self._energies = free_energy(self._states, own, net, self._others)
        self.log_partition = log_sum_exp(-self._energies)

    def gradient(self, inputs: Array) -> State:
        """Of the rows' mean log-likelihood: what the data does, less what the machine does by itself."""
        hidden = _SIGMOID(inputs @ self.weights + self.hidden_bias)
        data = _expected(inputs, hidden, np.full(len(inputs), 1 / len(inputs)))
        layers = (self._others, self._states) if self._over_hidden else (self._states, self._others)
        model = _expected(*layers, np.exp(-self._energies - self.log_partition))
        return {name: data[name] - model[name] for name in data}


def _expected(visible: Array, hidden: Array, chance: Array) -> State:
    return {"weights": visible.T * chance @ hidden, "visible_bias": chance @ visible, "hidden_bias": chance @ hidden}
