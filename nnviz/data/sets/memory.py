"""Patterns to remember, and cities to visit."""

from dataclasses import replace
from functools import cache

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.data.sets.entry import NOISE, SIZE, Builtin, text_file
from nnviz.data.table import Column, Table, default_names, pixel_columns

_CITIES = replace(SIZE, label=Phrase("Cities"), default=8, low=3, high=30, usual=(5, 8, 10, 12, 16, 20))


def _bits(rows: Array) -> Table:
    return Table("", tuple(map(Column, default_names("x", rows.shape[1]))), rows.astype(float), whole=True)


@cache
def _bold_letters() -> Table:
    names, *lines = map(str.split, (RESOURCES / "data" / "bold-letters.txt").read_text("utf-8").splitlines())
    ink = [[mark == "#" for mark in "".join(picture)] for picture in zip(*lines, strict=True)]
    columns = (*pixel_columns(10, 10), Column(Phrase("letter"), "target", tuple(names)))
    return Table("", columns, np.column_stack([ink, range(len(names))]).astype(float), image=(10, 10), whole=True)


@cache
def _pictographs() -> Table:
    """Return four pictures as inputs, with the Chinese character of each as its targets."""
    lines = map(str.split, (RESOURCES / "data" / "pictographs.txt").read_text("utf-8").splitlines())
    drawings = ["".join(drawing).replace("-", "") for drawing in zip(*lines, strict=True)]
    pairs = [picture + character for picture, character in zip(drawings[::2], drawings[1::2], strict=True)]
    columns = (*pixel_columns(9, 9), *(Column(name, "target") for name in default_names("y", 49)))
    cells = np.array([[1.0 if mark == "#" else -1.0 for mark in pair] for pair in pairs])
    return Table("", columns, cells, image=(9, 9), whole=True)


def _random_patterns() -> Table:
    cells = np.random.default_rng(0).integers(2, size=(500, 100)).astype(float)
    return Table("", tuple(pixel_columns(10, 10)), cells, image=(10, 10), whole=True)


def _two_patterns() -> Table:
    return _bits(np.array([[1, 1, 1, 1, -1, -1, -1, -1], [1, -1, 1, -1, 1, -1, 1, -1]]))


def _encoder() -> Table:
    return _bits(np.tile(np.eye(4), 2))


def _even_parity() -> Table:
    return _bits(np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]))


def _ten_cities() -> Table:
    table = text_file("ten-cities", labelled=False)
    columns = (
        Column(Phrase("city"), "target", tuple(map(str, table.columns[0].categories or ()))),
        Column("x"),
        Column("y"),
    )
    return Table("", columns, table.cells, whole=True)


def _random_cities(size: int, noise: float, rng: np.random.Generator) -> Table:
    cells = rng.uniform(0.1, 0.9, (size, 2)) + rng.normal(0, noise, (size, 2))
    return Table("", (Column("x"), Column("y")), cells, whole=True)


SETS: dict[str, Builtin] = {
    "bold-letters": Builtin(Phrase("Bold letters"), _bold_letters),
    "pictographs": Builtin(Phrase("Pictures and characters"), _pictographs),
    "random-patterns": Builtin(Phrase("Random patterns"), _random_patterns),
    "two-patterns": Builtin(Phrase("Two short patterns"), _two_patterns),
    "encoder-4-2-4": Builtin(Phrase("4-2-4 encoder"), _encoder, credit="Ackley, Hinton, Sejnowski"),
    "even-parity": Builtin(Phrase("Even parity"), _even_parity),
    "ten-cities": Builtin(Phrase("Ten cities"), _ten_cities, credit="Hopfield, Tank"),
    "random-cities": Builtin(Phrase("Random cities"), _random_cities, (_CITIES, NOISE)),
}
