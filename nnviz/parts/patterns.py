"""Patterns of +1 and −1 that are stored from the top of a table, and the cue that recall starts from."""

from functools import partial
from math import ceil, sqrt
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.figures import Button, Quantity
from nnviz.core.kind import Chart
from nnviz.core.scene import Grid, Rect
from nnviz.core.settings import Number
from nnviz.core.text import Phrase, shown, tr

MOST_PATTERNS = 500
CUE = Number(
    "cue",
    Phrase("Which memory"),
    1,
    Phrase("The pattern that recall starts from, counted from 1. Past the last, it is the last."),
    low=1,
    high=MOST_PATTERNS,
    whole=True,
    usual=(1, 2, 3, 4),
    basic=True,
)
DAMAGE = Number(
    "damage",
    Phrase("Noise level"),
    0.2,
    Phrase("The share of units flipped in the cue, and by each press of Damage."),
    low=0,
    high=1,
    usual=(0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.8),
    live=True,
    basic=True,
)
RECALL_CHARTS = (
    Chart(Phrase("Energy"), {"energy": Phrase("energy")}, readout=Phrase("Energy"), better="low"),
    Chart(
        Phrase("Units wrong"),
        {"distance": Phrase("against the nearest memory")},
        readout=Phrase("Units wrong"),
        better="low",
    ),
)


def damaged(pattern: Array, share: float, rng: np.random.Generator) -> Array:
    """Return a copy with this share of its signs flipped, and at least one unless the share is 0."""
    count = max(round(share * len(pattern)), 1) if share else 0
    return np.where(rng.permutation(len(pattern)) < count, -pattern, pattern)


def edited(cue: Array, patterns: Array, act: Act, share: float, rng: np.random.Generator) -> Array:
    """Return the cue after an act: "flip" one unit, "damage" it, or take a damaged copy of a pattern as the "cue"."""
    if act.name == "damage":
        return damaged(cue, share, rng)
    if act.name == "cue":
        return damaged(patterns[_place(act.detail, len(patterns))], share, rng)
    if act.name == "flip":
        flipped, unit = cue.copy(), _place(act.detail, len(cue))
        flipped[unit] = -cue[unit] or 1.0
        return flipped
    raise LookupError(act.name)


def _place(detail: Any, count: int) -> int:
    if not isinstance(detail, int) or not 0 <= detail < count:
        raise UserError(tr("That pattern or unit is not in this network."))
    return detail


def damage_button() -> Button:
    return Button(tr("Damage"), Act("damage"), tr("Flip some units at random"))


def pattern_name(data: Dataset, row: int) -> str:
    """Return a stored row's class or name, or else its number."""
    label, number = data.train.labels[row], data.train.numbers[row]
    if label >= 0 and not data.exact:
        return shown(data.classes[label])
    return shown(data.row_names[number - 1]) if data.row_names else str(row + 1)


def folded(size: int, image: tuple[int, int] | None = None) -> tuple[int, int]:
    """Return the rows and columns in which a pattern is drawn: its image, a short row, or nearly a square."""
    side = size if size <= 8 else ceil(sqrt(size))
    return image or (ceil(size / side), side)


def pattern_grid(room: Rect, shape: tuple[int, int], quantity: Quantity | None, **options: Any) -> Grid:
    """Return a pattern as a picture that fits the room. With `flips`, a click flips a unit."""
    if options.pop("flips", False):
        options["on_press"] = partial(Act, "flip")
    rect = room.fitted(shape)
    small = Rect.around(rect.centre, 44 * shape[1], 44 * shape[0])
    return Grid(min(rect, small, key=lambda each: each.width), quantity=quantity, shape=shape, **options)
