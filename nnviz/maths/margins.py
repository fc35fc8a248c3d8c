"""The widest margin of a linear separator, and the bound on a perceptron's mistakes that follows from it."""

from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.distances import squared_lengths


class Margin(NamedTuple):
    """Every point z has ‖z‖ ≤ radius and direction · z ≥ width. The width is 0 where no direction separates."""

    radius: float
    width: float
    direction: Array


def signed_rows(inputs: Array, labels: Array, units: int) -> Array:
    """Return points z such that flattened weights[from][to] get every row right when all w · z > 0.

    With one unit they are ±x. With several (Kesler's construction), a row gives one for each rival class.
    """
    if units == 1:
        return inputs * (2 * labels[:, None] - 1)
    rows, rivals = np.nonzero(labels[:, None] != np.arange(units))
    signs = np.eye(units)[labels[rows]] - np.eye(units)[rivals]
    return (inputs[rows, :, None] * signs[:, None, :]).reshape(len(rows), -1)


def _nearest_in_flat(corners: Array) -> Array:
    """Return the shares, adding up to 1, of the point nearest the origin in the flat through these corners."""
    rest = np.linalg.lstsq((corners[1:] - corners[0]).T, -corners[0])[0]
    return np.concatenate([[1 - rest.sum()], rest])


def widest_margin(points: Array) -> Margin:
    """Return the widest margin: the distance from the origin to the points' convex hull, by Wolfe's algorithm."""
    lengths = squared_lengths(points)
    radius = float(np.sqrt(lengths.max()))
    corners, shares = points[[lengths.argmin()]], np.ones(1)
    nearest = corners[0]
    while (squared := nearest @ nearest) > (1e-9 * radius) ** 2:
        along = points @ nearest
        if along.min() >= squared * (1 - 1e-10):
            break
        corners, shares = np.vstack([corners, points[along.argmin()]]), np.append(shares, 0)
        while (wanted := _nearest_in_flat(corners)).min() < 0:
            # Go towards that point until a corner's share runs out, and drop the corner.
            leaving = np.flatnonzero(wanted < 0)
            reach = shares[leaving] / (shares - wanted)[leaving]
            kept = np.arange(len(shares)) != leaving[reach.argmin()]
            corners, shares = corners[kept], (shares + reach.min() * (wanted - shares))[kept]
        shares, nearer = wanted, wanted @ corners
        if nearer @ nearer >= squared:
            break
        nearest = nearer
    direction = nearest / (np.linalg.norm(nearest) or 1)
    # Measured, not taken from the search, so that the bound holds whatever rounding did.
    width = float((points @ direction).min())
    return Margin(radius, width if width > 1e-12 * radius else 0.0, direction)


def novikoff_bound(margin: Margin, start: Array) -> float:
    """Return the most mistakes from `start`, the flattened weights over the learning rate. From zero it is (R/γ)².

    After k mistakes w · u ≥ w₀ · u + kγ, yet ‖w‖² ≤ ‖w₀‖² + kR². Both hold only up to a quadratic's larger root.
    """
    along = start @ margin.direction
    aside = np.square(start - along * margin.direction).sum()
    half = margin.radius**2 / 2 - along * margin.width
    return float((half + np.sqrt(half**2 + margin.width**2 * aside)) / margin.width**2)
