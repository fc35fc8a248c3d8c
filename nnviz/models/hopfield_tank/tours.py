"""The cities in a table, and round trips through them. A tour lists the cities' numbers in the order visited."""

from functools import lru_cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, shown, tr

MOST_EXACT = 13  # cities; the work doubles with each
# The default prices suit a map this wide, on which no city is further than this from its two nearest together.
_WIDTH, _DETOUR = 0.8, 0.7


def coordinate_columns(data: Dataset) -> list[int]:
    columns = [place for place, feature in enumerate(data.features) if feature.category is None]
    if len(columns) != 2:
        message = Phrase(
            "Cities need two columns of numbers, x and y, and neither as the target; this table has {count}."
        )
        raise UserError(tr(message, count=len(columns)))
    return columns


def map_unit(cities: Array) -> float:
    """Return the length that counts as 1 in the energy. A map that roughly fills a unit square is taken as it is."""
    detour = np.sort(distances_between(cities))[:, 1:3].sum(1).max()
    unit = float(max(np.ptp(cities, axis=0).max() / _WIDTH, detour / _DETOUR))
    return 1.0 if 0.8 <= unit <= 1.2 or not unit else unit


def city_name(data: Dataset, tag: int) -> str:
    """Return a city's name. Its tag is a training row, or past the last a city added by hand."""
    rows = data.train
    if tag >= len(rows):
        return str(int(rows.numbers.max()) + tag - len(rows) + 1)
    if data.row_names:
        return data.row_names[rows.numbers[tag] - 1]
    if rows.labels[tag] >= 0:
        return shown(data.classes[rows.labels[tag]])
    names = (f.category for f, on in zip(data.features, rows.raw[tag], strict=True) if on and f.category)
    return shown(next(names, str(rows.numbers[tag])))


def distances_between(cities: Array) -> Array:
    return np.hypot(*(cities.T[:, :, None] - cities.T[:, None]))


def length(distances: Array, tour: Array) -> float:
    """Return the length of a round trip."""
    return float(distances[tour, np.roll(tour, 1)].sum())


def shortest(cities: Array) -> Array:
    """Return the shortest tour, by Held and Karp's method."""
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
