"""Parameters that training leaves alone, written as "bias_1" or "weights_1[0][1]"."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError, unknown
from nnviz.core.settings import Several, Text
from nnviz.core.text import Phrase, tr

_HELP = Phrase("Parameters that do not learn: a whole array, as bias_1, or one entry, as weights_1[0][1].")
FROZEN = Several(
    "frozen",
    Phrase("Frozen"),
    [],
    _HELP,
    item=Text("frozen", Phrase("Frozen"), "", _HELP),
    most=10_000,
    live=True,
)


def entry_name(parameter: str, index: Iterable[int]) -> str:
    return parameter + "".join(f"[{place}]" for place in index)


def frozen_masks(parameters: Mapping[str, Array], frozen: Iterable[str]) -> dict[str, Array]:
    """Return a mask, true where frozen, for each parameter that has anything frozen."""
    masks: dict[str, Array] = {}
    for entry in frozen:
        match = re.fullmatch(r"(\w+)((?:\[\d{1,9}\])*)", entry.replace(" ", ""))
        if not match or match[1] not in parameters:
            raise unknown(tr("frozen parameter"), entry, parameters)
        shape = parameters[match[1]].shape
        index = tuple(map(int, re.findall(r"\d+", match[2])))
        if len(index) > len(shape) or any(i >= n for i, n in zip(index, shape, strict=False)):
            message = Phrase("“{entry}” is outside “{name}”, which has shape {shape} and counts from 0.")
            raise UserError(tr(message, entry=entry, name=match[1], shape=" × ".join(map(str, shape))))
        masks.setdefault(match[1], np.zeros(shape, dtype=bool))[index] = True
    return masks


def is_frozen(masks: Mapping[str, Array], name: str, index: tuple[int, ...]) -> bool:
    """Return whether one entry is frozen, or with a shorter index a whole row."""
    return name in masks and bool(masks[name][index].all())


def toggled(parameters: Mapping[str, Array], frozen: Iterable[str], name: str, index: tuple[int, ...]) -> list[str]:
    """Return the setting with one entry, or with an empty index the whole array, frozen or freed."""
    masks = frozen_masks(parameters, frozen)
    mask = masks.setdefault(name, np.zeros(parameters[name].shape, dtype=bool))
    mask[index] = not mask[index].all()
    return listed_masks(masks)


def listed_masks(masks: Mapping[str, Array]) -> list[str]:
    return [
        entry
        for key, mask in masks.items()
        for entry in ([key] if mask.all() else [entry_name(key, place) for place in np.argwhere(mask)])
    ]
