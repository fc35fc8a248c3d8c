"""Gibbs sampling in a fully connected machine, and what sampling approximates.

A machine is one symmetric matrix, with the biases on its diagonal: as s² = s, they are each unit's weight to
itself. So E = −Σ_{i≤j} m_ij s_i s_j, and one matrix of correlations ⟨s_i s_j⟩ serves weights and biases alike.
"""

from functools import cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.binary import Units, all_states

_CHUNK_VALUES = 2_000_000

every_state = cache(all_states)


def numbered(states: Array) -> Array:
    """Each row's place in `all_states`."""
    return (states @ 2 ** np.arange(states.shape[-1])[::-1]).astype(int)


def energies(matrix: Array, states: Array) -> Array:
    return 0.0 - (states @ np.triu(matrix) * states).sum(-1)


def correlations(states: Array, shares: Array) -> Array:
    return states.T * shares @ states


def boltzmann_law(energy: Array, temperature: float) -> tuple[Array, Array]:
    """Along the last axis: each state's probability, and the free energy −T ln Z."""
    lowest = energy.min(-1, keepdims=True)
    factors = np.exp((lowest - energy) / temperature)
    total = factors.sum(-1, keepdims=True)
    return factors / total, (lowest - temperature * np.log(total))[..., 0]


def joint_energies(matrix: Array, visible: Array) -> Array:
    """Rows of visible states × every hidden state."""
    count = visible.shape[1]
    hidden = every_state(len(matrix) - count)
    own = energies(matrix[:count, :count], visible)[:, None] + energies(matrix[count:, count:], hidden)
    return own - visible @ matrix[:count, count:] @ hidden.T


def given_visible(matrix: Array, visible: Array, temperature: float) -> tuple[Array, Array, Array]:
    """For each row: every hidden unit's chance of being on, the likeliest hidden state, and the free energy."""
    hidden, parts = every_state(len(matrix) - visible.shape[1]), []
    for rows in np.array_split(visible, len(visible) * len(hidden) // _CHUNK_VALUES + 1):
        chances, free_energy = boltzmann_law(joint_energies(matrix, rows), temperature)
        parts.append((chances @ hidden, chances.argmax(1), free_energy))
    on, codes, free_energy = map(np.concatenate, zip(*parts, strict=True))
    return on, codes, free_energy


def with_noise(shares: Array, on_noise: float, off_noise: float) -> Array:
    """The distribution over every visible state, once each bit has had its chance to flip."""
    flips = np.array([[1 - off_noise, on_noise], [off_noise, 1 - on_noise]])
    for bit in range(len(shares).bit_length() - 1):
        shares = (flips @ shares.reshape(2**bit, 2, -1)).ravel()
    return shares


class Copies:
    """Copies of a machine that run side by side. Arrays are units × copies, and keep each unit's last turn."""

    def __init__(self, units: int, copies: int) -> None:
        self.last = last = Units.blank((units, copies), float)
        self.states = last.state
        rows = zip(last.net, last.probability, last.draw, last.state, strict=True)
        self._units, self._by_copy = [Units(*row, last.sigmoid) for row in rows], last.state.T

    def turn(self, unit: int, weights: Array, rng: np.random.Generator) -> None:
        """`weights` is the unit's row of the matrix, over T. Turned on first, it sends itself its own bias."""
        own = self._units[unit]
        own.state.fill(1)
        own.receive(self._by_copy, weights).sample(rng)

    def anneal(self, matrix: Array, first: int, temperatures: Array, rng: np.random.Generator) -> Array:
        """Units from `first` on start at random, then take turns. Returns the states before and after each sweep."""
        self.states[first:] = rng.random(self.states[first:].shape) < 0.5
        trail = [self.states.copy()]
        for scaled in matrix / temperatures[:, None, None]:
            for unit in range(first, len(matrix)):
                self.turn(unit, scaled[unit], rng)
            trail.append(self.states.copy())
        return np.array(trail)
