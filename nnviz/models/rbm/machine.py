"""A restricted Boltzmann machine's weights, and what they say of any rows of inputs from 0 to 1.

Arrays are rows × units. Each layer ends in an extra unit that is always on, and the weights from it are the
other layer's biases. One matrix therefore serves both directions, and one product updates everything.
"""

import numpy as np
from numpy.typing import DTypeLike

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.model import State
from nnviz.legacy.activations import Sigmoid
from nnviz.maths.binary import Units, summed_out

_CHUNK_VALUES = 2_000_000  # unit outputs held at once while scoring many rows


def named(matrix: Array) -> State:
    """Views of a machine's matrix as files have them; weights[visible][hidden]."""
    return {"weights": matrix[:-1, :-1], "visible_bias": matrix[:-1, -1], "hidden_bias": matrix[-1, :-1]}


def free_energy(states: Array, bias: Array, other_net: Array, other_probability: Array) -> Array:
    """Of each row of one layer's states, with the other layer summed out: P(row) = exp(−F) / Z."""
    return -(states @ bias) - summed_out(other_net, other_probability)


class Machine:
    def __init__(self, visible: int, hidden: int, spread: float, dtype: DTypeLike, rng: np.random.Generator) -> None:
        limits.PARAMETERS.check(visible * hidden + visible + hidden)
        self.visible, self.hidden, self.dtype = visible, hidden, np.dtype(dtype)
        self.matrix: Array = np.zeros((visible + 1, hidden + 1), dtype)
        # The two extra units hold each other on, by a weight that no sum of real ones can outweigh.
        self.matrix[-1, -1] = np.finfo(self.matrix.dtype).max / 4
        self.parameters = named(self.matrix)
        self.weights, self.visible_bias, self.hidden_bias = self.parameters.values()
        self.weights[...] = rng.normal(0, spread, self.weights.shape)
        self._transposed, self._sigmoid = self.matrix.T, Sigmoid(dtype)

    def layers(self, rows: int) -> tuple[Units, Units]:
        """Working space for `down` and for `up`."""
        return Units.blank((rows, self.visible + 1), self.dtype), Units.blank((rows, self.hidden + 1), self.dtype)

    def up(self, visible: Array, hidden: Units) -> Units:
        """P(h = 1 | v)."""
        return hidden.receive(visible, self.matrix)

    def down(self, hidden: Array, visible: Units) -> Units:
        """P(v = 1 | h)."""
        return visible.receive(hidden, self._transposed)

    # The rest take plain rows, without the extra unit.

    def _hidden_net(self, inputs: Array) -> Array:
        return np.asarray(inputs, self.dtype) @ self.weights + self.hidden_bias

    def hidden_probabilities(self, inputs: Array) -> Array:
        return self._sigmoid(self._hidden_net(inputs))

    def visible_probabilities(self, hidden: Array) -> Array:
        return self._sigmoid(np.asarray(hidden, self.dtype) @ self.weights.T + self.visible_bias)

    def reconstruct(self, inputs: Array) -> Array:
        return self.visible_probabilities(self.hidden_probabilities(inputs))

    def score(self, inputs: Array) -> dict[str, float]:
        """Means over the rows. The error is the mean squared difference at a visible unit."""
        size, error, energy = max(_CHUNK_VALUES // (self.visible + self.hidden), 1), 0.0, 0.0
        for start in range(0, len(inputs), size):
            rows = np.asarray(inputs[start : start + size], self.dtype)
            net = self._hidden_net(rows)
            hidden = self._sigmoid(net)
            error += np.square(rows - self.visible_probabilities(hidden)).sum(dtype=float)
            energy += free_energy(rows, self.visible_bias, net, hidden).sum(dtype=float)
        return {"reconstruction_error": error / inputs.size, "free_energy": energy / len(inputs)}
