"""Reads a user's table."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.settings import Setting, Settings, Text
from nnviz.core.text import Phrase
from nnviz.data.table import Table
from nnviz.data.typed import typed_table

READING: tuple[Setting, ...] = (
    Text("target", Phrase("Target"), "", Phrase("The column to predict, by name or number, or “none”.")),
)


def read_table(path: Path, options: Settings, like: Table | None = None) -> Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    table = typed_table([[float(cell) for cell in row] for row in rows], names=header)
    return table.with_target(options.get("target", header[-1]))


def from_python(inputs: Any, targets: Any = None, options: Settings | None = None, like: Table | None = None) -> Table:
    names = [like.columns[place].name for place in like.having("input")] if like else None
    return typed_table(np.asarray(inputs).tolist(), None if targets is None else np.asarray(targets).tolist(), names)
