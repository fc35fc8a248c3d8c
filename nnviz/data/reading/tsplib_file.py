"""The cities in a TSPLIB file."""

import re

import numpy as np

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import CellGrid

_SECTION = re.compile(rb"^ *(NODE_COORD|EDGE_WEIGHT)_SECTION", re.MULTILINE)
_NO_CITIES = Phrase("“{title}” should have a NODE_COORD_SECTION with a number, x and y for each city.")
_STRAIGHT = Phrase("Distances are measured in straight lines between the coordinates, not by the file's rule {rule}.")


def is_tsplib(text: bytes) -> bool:
    return bool(_SECTION.search(text[:5000]))


def read_tsplib(text: bytes, title: str) -> CellGrid:
    from vrplib.parse import parse_vrplib

    limits.TABLE_ROWS.check(text.count(b"\n") - 20)
    try:
        problem = parse_vrplib(text.decode(), compute_edge_weights=False) if b"NODE_COORD_SECTION" in text else {}
        cities = np.array(problem["node_coord"], float)
    except (ValueError, RuntimeError, LookupError, TypeError, OverflowError):
        raise UserError(tr(_NO_CITIES, title=title)) from None
    if cities.ndim != 2 or cities.shape[1] not in (2, 3):
        raise UserError(tr(_NO_CITIES, title=title))
    if (expected := problem.get("dimension", len(cities))) != len(cities):
        message = Phrase("“{title}” has {count} cities, but its DIMENSION is {expected}.")
        raise UserError(tr(message, title=title, count=len(cities), expected=expected))
    rule = str(problem.get("edge_weight_type", "EUC"))
    notes = [] if rule.startswith(("EUC", "CEIL")) else [tr(_STRAIGHT, rule=rule)]
    names, rows = list("xyz"[: cities.shape[1]]), range(1, len(cities) + 1)
    return CellGrid(names, list(cities.T), rows, notes, in_file=False, targets=[], whole=True)
