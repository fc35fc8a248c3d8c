"""Networks of ±1 units that settle. Leading axes hold many states, or many networks, at once."""

from functools import cache

import numpy as np

from nnviz.core.arrays import Array

MOST_SWEEPS = 100


def hebb(patterns: Array) -> Array:
    """Return Σ ξ ξᵀ over the patterns, with no unit joined to itself."""
    weights = np.einsum("...pi,...pj->...ij", patterns, patterns)  # `@` is slow on a single pattern
    np.einsum("...ii->...i", weights)[...] = 0
    return weights


def fields(weights: Array, states: Array) -> Array:
    return states @ weights.swapaxes(-1, -2)


def follow(field: Array, state: Array) -> Array:
    """Return the field's sign. A field of 0 keeps the state."""
    return np.where(field == 0, state, np.sign(field))


def energy(weights: Array, states: Array) -> Array:
    return 0.0 - (fields(weights, states) * states).sum(-1) / 2


def is_fixed(weights: Array, states: Array) -> Array:
    return (follow(fields(weights, states), states) == states).all(-1)


def swept(weights: Array, states: Array, synchronous: bool) -> Array:
    """Return rows of states after every unit has had a turn: all at once, or in the order of their numbers."""
    if synchronous:
        return follow(fields(weights, states), states)
    states = states.copy()
    for unit in range(states.shape[-1]):
        own = slice(unit, unit + 1)
        states[..., own] = follow(fields(weights[..., own, :], states), states[..., own])
    return states


def settled(weights: Array, states: Array, synchronous: bool = False) -> Array:
    """Return the states after `MOST_SWEEPS` sweeps, cut short once the rest could change nothing."""
    for _ in range(MOST_SWEEPS // 2):
        before, states = states, swept(weights, swept(weights, states, synchronous), synchronous)
        if (before == states).all():
            break
    return states


@cache
def recall_shares(units: int, patterns: int, trials: int) -> tuple[float, float]:
    """Return the shares of random patterns, stored together, that stay as they are and that keep an overlap of 0.9."""
    stored = np.random.default_rng(patterns).choice([-1.0, 1.0], (-(-trials // patterns), patterns, units))
    weights = hebb(stored)
    overlaps = (settled(weights, stored) * stored).mean(-1)
    return float(is_fixed(weights, stored).mean()), float((overlaps >= 0.9).mean())
