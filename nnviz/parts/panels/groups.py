"""Layers as several networks put them on the canvas."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypedDict

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Group, Quantity
from nnviz.core.markup import indexed
from nnviz.core.picks import INPUT
from nnviz.core.text import Phrase, tr
from nnviz.parts.panels.samples import input_scale

_TIPS = Phrase("Remove a unit"), Phrase("Add a unit")


class Resizers(TypedDict, total=False):
    """The arguments of a `Group` that resize it."""

    fewer: Button | None
    more: Button | None


def resizers(
    count: int,
    limits: tuple[float, float],
    setting: str | Callable[[int], Mapping[str, Any]],
    tips: tuple[Phrase, Phrase] = _TIPS,
) -> Resizers:
    """Return a group's buttons for one unit fewer or more. `setting` is a key, or gives the settings for a count."""

    def button(label: str, size: int, tip: Phrase) -> Button:
        return Button(label, Retune({setting: size} if isinstance(setting, str) else setting(size)), tr(tip))

    return Resizers(
        fewer=button("−", count - 1, tips[0]) if count > limits[0] else None,
        more=button("+", count + 1, tips[1]) if count < limits[1] else None,
    )


def input_group(data: Dataset, row: Array, focus: int | None) -> Group:
    """Return the input units, filled with one row."""
    return Group(
        INPUT,
        tr("Input"),
        len(row),
        column=0,
        shape=data.image,
        value=Quantity(partial(indexed, "x"), row, part=INPUT),
        scale=input_scale(data, row),
        names=[feature.name for feature in data.features],
        focus=focus,
    )
