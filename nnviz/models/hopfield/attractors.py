"""Networks of two-state units that settle. Leading axes hold many states, or many networks, at once."""

from functools import cache
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array

MOST_SWEEPS = 100
TOLERANCE = 1e-12  # a smaller field is 0, but for rounding


class Law(NamedTuple):
    """How the units behave, apart from their weights."""

    off: float = -1.0  # the state that is not 1
    tie: float | None = None  # the state at a field of 0; None keeps the old one
    bias: Array | float = 0.0  # each unit's external input, less its threshold
    order: tuple[int, ...] = ()  # of a sweep, if it is not by number

    def states(self, on: Array) -> Array:
        """Return 1 where `on` is true or positive, and off elsewhere."""
        return np.where(on > 0, 1.0, self.off)


PLAIN = Law()


def hebb(patterns: Array) -> Array:
    """Return Σ ξ ξᵀ over the patterns, with no unit joined to itself."""
    weights = np.einsum("...pi,...pj->...ij", patterns, patterns)  # `@` is slow on a single pattern
    np.einsum("...ii->...i", weights)[...] = 0
    return weights


def fields(weights: Array, states: Array, law: Law = PLAIN) -> Array:
    """Return each unit's local field h = Σ w s, plus its bias."""
    return states @ weights.swapaxes(-1, -2) + law.bias


def follow(field: Array, state: Array, law: Law = PLAIN) -> Array:
    """Return 1 where the field is positive, and off where it is negative."""
    return np.where(field == 0, state if law.tie is None else law.tie, np.where(field > 0, 1.0, law.off))


def energy(weights: Array, states: Array, law: Law = PLAIN) -> Array:
    """Return E = −½ Σ w s s − Σ bias s for each state."""
    return 0.0 - ((fields(weights, states) / 2 + law.bias) * states).sum(-1)


def _next_states(weights: Array, states: Array, law: Law) -> Array:
    return follow(snap_ties(fields(weights, states, law)), states, law)


def is_fixed(weights: Array, states: Array, law: Law = PLAIN) -> Array:
    """Return whether each state is one that no update changes."""
    return (_next_states(weights, states, law) == states).all(-1)


def snap_ties(field: Array) -> Array:
    """Return the fields, with 0 for one such as 0.1 + 0.2 − 0.3, which is a tie when worked by hand."""
    return np.where(np.abs(field) < TOLERANCE, 0.0, field)


def swept(weights: Array, states: Array, synchronous: bool, law: Law = PLAIN) -> Array:
    """Return rows of states after every unit has had a turn: all at once, or one by one."""
    if synchronous:
        return _next_states(weights, states, law)
    states = states.copy()
    bias = np.broadcast_to(law.bias, states.shape)
    for unit in law.order or range(states.shape[-1]):
        own = slice(unit, unit + 1)
        field = snap_ties(fields(weights[..., own, :], states) + bias[..., own])
        states[..., own] = follow(field, states[..., own], law)
    return states


def settled(weights: Array, states: Array, synchronous: bool = False, law: Law = PLAIN) -> Array:
    """Return the states after `MOST_SWEEPS` sweeps, cut short once the rest could change nothing."""
    for _ in range(MOST_SWEEPS // 2):
        before, states = states, swept(weights, swept(weights, states, synchronous, law), synchronous, law)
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
