"""Round trips through cities. A tour lists the cities' numbers in the order visited."""

from functools import lru_cache

import numpy as np

from nnviz.core.arrays import Array

MOST_EXACT = 13  # cities; the work doubles with each


def distances_between(cities: Array) -> Array:
    return np.hypot(*(cities.T[:, :, None] - cities.T[:, None]))


def length(distances: Array, tour: Array) -> float:
    return float(distances[tour, np.roll(tour, 1)].sum())


def shortest(cities: Array) -> Array:
    """Exactly, by Held and Karp's method."""
    return np.array(_shortest(tuple(cities.ravel().tolist())))


@lru_cache(maxsize=8)
def _shortest(coordinates: tuple[float, ...]) -> tuple[int, ...]:
    distances = distances_between(np.reshape(coordinates, (-1, 2)))
    home = len(distances) - 1
    sets, bits = np.arange(2**home), 2 ** np.arange(home)
    holds = sets[:, None] & bits > 0
    # best[set][k] is the shortest path from home through that set of cities, ending at city k.
    best = np.full(holds.shape, np.inf)
    best[bits, range(home)] = distances[home, :home]
    for size in range(2, home + 1):
        chosen, ends = np.nonzero(holds & (holds.sum(1) == size)[:, None])
        best[chosen, ends] = (best[chosen - bits[ends]] + distances[ends, :home]).min(1)
    tour, left = [home], int(sets[-1])
    while left:
        tour.append(int((best[left] + distances[tour[-1], :home]).argmin()))
        left -= int(bits[tour[-1]])
    return tuple(tour)
