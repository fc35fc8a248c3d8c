"""Sums that are zero on paper. A threshold unit would otherwise be decided by rounding: 0.7 + 0.1 < 0.8."""

from typing import Any

import numpy as np

from nnviz.core.arrays import Array

HEIGHT_AT_ZERO = {"fires": 1.0, "silent": 0.0, "undecided": 0.5}  # of a step from 0 to 1
_ABSOLUTE_TOLERANCE = 1e-9
_NEAR_ZERO = np.array(_ABSOLUTE_TOLERANCE)  # NumPy compares with an array faster than with a number
_RELATIVE_TOLERANCE = 1e-12  # as a share of the terms that were added


def snap_to_zero(total: Array, size: Array | float) -> Array:
    """Return `total`, with 0 where it is only the rounding left by terms of this `size`."""
    tolerance = np.minimum(_RELATIVE_TOLERANCE * size, _ABSOLUTE_TOLERANCE)
    return np.where(np.abs(total) < tolerance, 0.0, total)


def sign(net: Any, at_zero: str) -> Any:
    """Return +1 or −1. At exactly 0, a unit "fires" (+1), is "silent" (−1) or is "undecided" (0)."""
    return 2 * np.heaviside(net, HEIGHT_AT_ZERO[at_zero]) - 1


def exact_sum(a: Array, b: Array) -> Array:
    """Return a + b, with 0 where that is 0 on paper."""
    total = a + b
    return snap_to_zero(total, np.abs(b)) if np.count_nonzero(np.abs(total) < _NEAR_ZERO) else total


def exact_dot(x: Array, w: Array) -> Array:
    """Return x · w, with 0 where that is 0 on paper."""
    net = x.dot(w)
    if net.size == 1:  # on one row's few numbers, Python is quicker than NumPy
        least = abs(net.item())
    elif net.ndim == 1:
        least = min(map(abs, net.tolist()))
    else:
        least = np.abs(net).min(initial=1)
    if least < _ABSOLUTE_TOLERANCE:
        return snap_to_zero(net, np.abs(x) @ np.abs(w))
    return net


def snap_to_max(net: Array) -> Array:
    """Return the values, with those that tie for the largest on paper made equal along the last axis."""
    if net.ndim == 1:
        second, first = sorted(net.tolist())[-2:]
        if first - second >= _ABSOLUTE_TOLERANCE:
            return net
    top = net.max(-1, keepdims=True)
    return np.where(snap_to_zero(top - net, np.abs(top)) == 0, top, net)
