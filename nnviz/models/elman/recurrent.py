"""A recurrent layer and its output layer, unrolled in time and laid out for speed.

Arrays are time × batch × units. One row holds a time step's inputs, its context and a 1 for the bias, so
the forward pass is one product a time step. All else is done for every time step at once.
"""

from collections.abc import Sequence

import numpy as np

from nnviz.core.arrays import Array
from nnviz.legacy import dense
from nnviz.legacy.activations import Activation


def layer_sizes(inputs: int, hidden: int, outputs: int) -> list[int]:
    return [inputs + hidden, hidden, outputs]


def named(flat: Array, sizes: Sequence[int]) -> dict[str, Array]:
    """As `dense.named`, with the first layer's weights parted into those from the inputs and from the context."""
    views = dense.named(flat, sizes)
    first = views.pop("weights_1")
    return {"weights_1": first[: -sizes[1]], "context_weights": first[-sizes[1] :]} | views


class Unrolled:
    """Working space for `batch` sequences of `length` time steps, of which the last `answered` have outputs."""

    def __init__(
        self,
        flat: Array,
        direction: Array,
        sizes: Sequence[int],
        activations: Sequence[Activation],
        shape: tuple[int, int, int],
    ) -> None:
        self.length, self.batch, self.answered = length, batch, answered = shape
        (matrix, top), (self._direction, top_direction) = dense.matrices(flat, sizes), dense.matrices(direction, sizes)
        units, self.activation = sizes[1], activations[0]
        self.sources = np.ones((length, batch, sizes[0] + 1), flat.dtype)
        self.inputs, self.context = self.sources[..., : -units - 1], self.sources[..., -units - 1 : -1]
        padded = np.ones((length, batch, units + 1), flat.dtype)
        self.hidden = padded[..., :-1]
        self.net, self.slopes, self.from_output, self.delta = np.zeros((4, length, batch, units), flat.dtype)
        self.carried = np.zeros((batch, units), flat.dtype)  # the hidden layer before the first time step
        self.output = dense.Layer(2, top, top_direction, activations[1], padded[-answered:].reshape(-1, units + 1).T)
        self.targets = np.zeros_like(self.output.net)

        self._matrix_t, self._top, self._recurrent = matrix.T, top[:, :-1], matrix[:, -units - 1 : -1]
        self._returning = self._recurrent.copy()
        # Indexing an array costs as much as a small product, so each time step's views are made once.
        self._sources, self._context, self._net, self._slopes, self._from_output, self._delta, self._hidden = map(
            list, (self.sources, self.context, self.net, self.slopes, self.from_output, self.delta, self.hidden)
        )
        self._hidden.append(self.carried)

    def copy(self, time: int) -> None:
        self._context[time][...] = self._hidden[time - 1]

    def forward(self, time: int) -> None:
        self.activation.value(self._sources[time].dot(self._matrix_t, self._net[time]), self._hidden[time])

    def run(self) -> None:
        for time in range(self.length):
            self.copy(time)
            self.forward(time)
        self.output.forward()

    def begin_backward(self) -> None:
        """Each hidden unit's slope, and its share of the output error of its own time step."""
        self.slopes.fill(1)
        self.activation.chain(self.hidden, self.slopes, self.delta)
        self.delta.fill(0)
        self.output.delta.T.dot(self._top, self.from_output[-self.answered :].reshape(-1, self._top.shape[1]))
        self._returning[...] = self._recurrent

    def backward(self, time: int, from_later: bool) -> None:
        delta = self._delta[time]
        if from_later:
            self._delta[time + 1].dot(self._returning, delta)
        delta += self._from_output[time]
        delta *= self._slopes[time]

    def gather(self) -> None:
        """−∂E/∂weights, summed over time and the batch."""
        count = self.length * self.batch
        self.delta.reshape(count, -1).T.dot(self.sources.reshape(count, -1), self._direction)
        self.output.gather()
