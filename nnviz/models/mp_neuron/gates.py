"""Logic gates, and weights that compute them."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase


class Gate(NamedTuple):
    title: Phrase
    table: tuple[int, ...]  # for 00, 01, 10 and 11
    layers: tuple[list[list[float]], ...]  # weights[from][to] over a row of biases


GATES = {
    "and": Gate(Phrase("AND"), (0, 0, 0, 1), ([[1], [1], [-1.5]],)),
    "or": Gate(Phrase("OR"), (0, 1, 1, 1), ([[1], [1], [-0.5]],)),
    "not": Gate(Phrase("NOT"), (1, 1, 0, 0), ([[-1], [0], [0.5]],)),
    "xor": Gate(Phrase("XOR"), (0, 1, 1, 0), ([[1, -1], [-1, 1], [-0.5, -0.5]], [[1], [1], [-0.5]])),
}
_RELAY = [[1], [-0.5]]  # a unit that repeats the first one below it


def gate_of(inputs: Array, outputs: Array) -> str | None:
    """Return the gate, if any, whose whole truth table these rows are."""
    width = inputs.shape[1]
    if width > 2 or len(inputs) != 2**width or set(map(tuple, inputs.tolist())) != set(product((0, 1), repeat=width)):
        return None
    table = tuple(np.repeat(outputs[np.lexsort(inputs.T[::-1])], 3 - width).tolist())
    return next((name for name, gate in GATES.items() if gate.table == table), None)


def wiring(name: str, sizes: list[int]) -> list[Array] | None:
    """Return the gate's weights for layers of these sizes, with spare units silent, or None if it does not fit."""
    given = GATES[name].layers
    if len(given) >= len(sizes):
        return None
    layers = []
    for number, (sources, units) in enumerate(pairwise(sizes)):
        small = np.array(given[number] if number < len(given) else _RELAY, dtype=float)
        weights = small[:-1][:sources]
        if small.shape[1] > units or small[sources:-1].any():
            return None
        layer = np.zeros((sources + 1, units))
        layer[-1] = -0.5
        layer[: len(weights), : small.shape[1]] = weights
        layer[-1, : small.shape[1]] = small[-1]
        layers.append(layer)
    return layers
