"""The cities in a table."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, shown, tr
from nnviz.models.hopfield_tank.tours import distances_between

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
    """The length that counts as 1 in the energy. A map that roughly fills a unit square is taken as it is."""
    detour = np.sort(distances_between(cities))[:, 1:3].sum(1).max()
    unit = float(max(np.ptp(cities, axis=0).max() / _WIDTH, detour / _DETOUR))
    return 1.0 if 0.8 <= unit <= 1.2 or not unit else unit


def city_name(data: Dataset, tag: int) -> str:
    """A tag is a training row, or past the last a city added by hand."""
    rows = data.train
    if tag >= len(rows):
        return str(int(rows.numbers.max()) + tag - len(rows) + 1)
    if data.row_names:
        return data.row_names[rows.numbers[tag] - 1]
    if rows.labels[tag] >= 0:
        return shown(data.classes[rows.labels[tag]])
    names = (f.category for f, on in zip(data.features, rows.raw[tag], strict=True) if on and f.category)
    return shown(next(names, str(rows.numbers[tag])))
