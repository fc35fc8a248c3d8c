"""Sums that are zero on paper. A threshold unit would otherwise be decided by rounding: 0.7 + 0.1 < 0.8."""

import numpy as np

from nnviz.core.arrays import Array

_NEAR = 1e-9  # nothing further from zero is looked at
_DUST = 1e-12  # as a share of the terms that were added


def settled(total: Array, size: Array | float) -> Array:
    """`total`, or 0 where it is only the rounding left by terms of this `size`."""
    return np.where(np.abs(total) < np.minimum(_DUST * size, _NEAR), 0.0, total)


def net_inputs(inputs: Array, weights: Array) -> Array:
    """inputs @ weights, with exact ties."""
    nets = inputs.dot(weights)
    # On one row's few numbers, Python is quicker than NumPy.
    least = min(map(abs, nets.tolist())) if nets.ndim == 1 else np.abs(nets).min(initial=1)
    return settled(nets, np.abs(inputs) @ np.abs(weights)) if least < _NEAR else nets


def level_leaders(nets: Array) -> Array:
    """Along the last axis, those that are the largest on paper become equal."""
    if nets.ndim == 1:
        *_, second, first = sorted(nets.tolist())
        if first - second >= _NEAR:
            return nets
    top = nets.max(-1, keepdims=True)
    return np.where(settled(top - nets, np.abs(top)) == 0, top, nets)
