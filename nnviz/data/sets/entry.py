"""What a bundled data set is."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nnviz.core.resources import RESOURCES
from nnviz.core.settings import Number
from nnviz.core.text import Phrase
from nnviz.data.sets import generated
from nnviz.data.table import Column, Table, class_order, coded

SIZE = Number(
    "size", Phrase("Points"), 300, Phrase("How many rows to make."),
    low=4, high=100_000, whole=True, usual=(20, 50, 100, 300, 1000), basic=True,
)  # fmt: skip
NOISE = Number(
    "noise", Phrase("Noise"), 0.0, Phrase("How far the rows stray from the pure pattern."),
    low=0, high=1, usual=(0, 0.02, 0.05, 0.1, 0.2, 0.4), basic=True,
)  # fmt: skip
SIDE = replace(SIZE, label=Phrase("Side"), default=3, help=Phrase("Pixels a side."), low=2, high=10, usual=(3, 4))


@dataclass(frozen=True)
class Builtin:
    title: Phrase
    make: Callable[..., Table]
    controls: tuple[Number, ...] = ()  # size and noise, for a set that is made to order
    credit: str = ""


@cache
def text_file(name: str, labelled: bool = True) -> Table:
    with (RESOURCES / "data" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    columns, cells = [], []
    for title, texts in zip(header, zip(*rows, strict=True), strict=True):
        target = labelled and title == header[-1]
        if target or texts[0][0].isalpha():
            names = class_order(texts) if target else tuple(dict.fromkeys(texts))
            columns.append(Column(Phrase(title), "target" if target else "input", tuple(map(Phrase, names))))
            cells.append(coded(texts, names))
        else:
            columns.append(Column(Phrase(title)))
            cells.append(np.array(texts, dtype=float))
    return Table("", tuple(columns), np.column_stack(cells))


def made(title: Phrase, make: generated.Maker, size: int, noise: float) -> Builtin:
    return Builtin(title, make, (replace(SIZE, default=size), replace(NOISE, default=noise)))
