"""Boltzmann's distribution over a machine's states, which sampling approximates.

A machine is one symmetric matrix, with the biases on its diagonal: as s² = s, they are each unit's weight to
itself. So E = −Σ_{i≤j} w_ij s_i s_j, and one matrix of correlations ⟨s_i s_j⟩ serves weights and biases alike.
"""

from functools import cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import from_bits
from nnviz.maths.binary import all_states

_CHUNK_VALUES = 2_000_000

every_state = cache(all_states)


def state_numbers(states: Array) -> Array:
    """Return each row's place in `every_state`."""
    return from_bits(states).astype(int)


def energies(w: Array, states: Array) -> Array:
    """Return the energy of each row of states."""
    return 0.0 - (states @ np.triu(w) * states).sum(-1)


def boltzmann_law(energy: Array, temperature: float) -> tuple[Array, Array]:
    """Return each state's probability along the last axis, and the free energy −T ln Z."""
    lowest = energy.min(-1, keepdims=True)
    factors = np.exp((lowest - energy) / temperature)
    total = factors.sum(-1, keepdims=True)
    return factors / total, (lowest - temperature * np.log(total))[..., 0]


def joint_energies(w: Array, visible: Array) -> Array:
    """Return the energy of each row of visible states with every hidden state."""
    count = visible.shape[1]
    hidden = every_state(len(w) - count)
    own = energies(w[:count, :count], visible)[:, None] + energies(w[count:, count:], hidden)
    return own - visible @ w[:count, count:] @ hidden.T


def given_visible(w: Array, visible: Array, temperature: float) -> tuple[Array, Array, Array]:
    """Return, for each row, every hidden unit's chance of being on, the likeliest hidden state, and the free energy."""
    hidden, parts = every_state(len(w) - visible.shape[1]), []
    for rows in np.array_split(visible, len(visible) * len(hidden) // _CHUNK_VALUES + 1):
        chances, free_energy = boltzmann_law(joint_energies(w, rows), temperature)
        parts.append((chances @ hidden, chances.argmax(1), free_energy))
    on, codes, free_energy = map(np.concatenate, zip(*parts, strict=True))
    return on, codes, free_energy


def with_noise(shares: Array, on_noise: float, off_noise: float) -> Array:
    """Return the distribution over every visible state, once each bit has had its chance to flip."""
    flips = np.array([[1 - off_noise, on_noise], [off_noise, 1 - on_noise]])
    for bit in range(len(shares).bit_length() - 1):
        shares = (flips @ shares.reshape(2**bit, 2, -1)).ravel()
    return shares
