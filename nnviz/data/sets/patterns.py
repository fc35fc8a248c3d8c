"""Small pattern sets for competitive and Hebbian learning."""

import numpy as np
from numpy.random import Generator

from nnviz.core.text import Phrase
from nnviz.data.sets.entry import Builtin, made, text_file
from nnviz.data.sets.generated import PLANE
from nnviz.data.table import Column, Table, pixel_columns

_CAPITALS = {
    "E": "##### #.... ####. #.... #####",
    "F": "##### #.... ####. #.... #....",
    "H": "#...# #...# ##### #...# #...#",
    "O": ".###. #...# #...# #...# .###.",
    "T": "##### ..#.. ..#.. ..#.. ..#..",
    "X": "#...# .#.#. ..#.. .#.#. #...#",
}


def _watermelon_classes() -> Table:
    """Return the book's example of LVQ, in which rows 9 to 21 are the second class."""
    table = text_file("watermelon-4.0", labelled=False)
    second = np.isin(np.arange(1, len(table) + 1), range(9, 22))
    columns = (*table.columns, Column(Phrase("class"), "target", ("c1", "c2")))
    return Table("", columns, np.column_stack([table.cells, second]), whole=True)


def _capitals(size: int, noise: float, rng: Generator) -> Table:
    """Return each letter once as it should be, then copies in which noise is the chance that a pixel flips."""
    clean = np.array([[mark == "#" for mark in art.replace(" ", "")] for art in _CAPITALS.values()])
    labels = np.arange(size) % len(clean)
    flips = rng.random((size, 25)) < noise
    flips[: len(clean)] = False
    columns = (*pixel_columns(5, 5), Column(Phrase("letter"), "target", tuple(_CAPITALS)))
    return Table("", columns, np.column_stack([clean[labels] ^ flips, labels]).astype(float), image=(5, 5), whole=True)


def _arrivals(size: int, noise: float, rng: Generator) -> Table:
    """Make four clusters, one after another. They are exact, so that the order is kept."""
    centres = np.array([[0.2, 0.25], [0.3, 0.78], [0.78, 0.72], [0.72, 0.2]])[np.arange(size) * 4 // size]
    points = centres + rng.uniform(-0.1, 0.1, (size, 2)) + rng.normal(0, noise, (size, 2))
    return Table("", PLANE, np.clip(points, 0, 1), whole=True, exact=True)


def _cloud(size: int, noise: float, rng: Generator) -> Table:
    """Return a Gaussian three times as long as it is wide, tilted by 30°."""
    axes = np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    return Table("", PLANE, rng.normal(0, (1, 1 / 3), (size, 2)) @ axes + rng.normal(0, noise, (size, 2)))


def _pavlov() -> Table:
    """Return the trials: the bell, food, both together, the bell, a long rest, and the bell once more."""
    trials = np.repeat([[1.0, 0], [0, 1], [1, 1], [1, 0], [0, 0], [1, 0]], [3, 2, 10, 3, 20, 2], axis=0)
    return Table("", (Column(Phrase("bell")), Column(Phrase("food"))), trials, whole=True, exact=True)


SETS: dict[str, Builtin] = {
    "watermelon-4.0-classes": Builtin(
        Phrase("Watermelon 4.0, two classes"), _watermelon_classes, credit=Phrase("Zhou Zhihua, Machine Learning")
    ),
    "capitals": made(Phrase("Noisy capitals"), _capitals, 24, 0.02),
    "arrivals": made(Phrase("Clusters in turn"), _arrivals, 120, 0.0),
    "cloud": made(Phrase("Tilted cloud"), _cloud, 200, 0.0),
    "pavlov": Builtin(Phrase("Pavlov's dog"), _pavlov),
}
