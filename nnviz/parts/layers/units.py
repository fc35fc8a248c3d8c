"""Which activation each layer has, and each single unit that differs from its layer."""

import re
from collections.abc import Sequence

import numpy as np

from nnviz.core.errors import UserError, unknown
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import ACTIVATIONS, Activation, Mixed, with_slope

SINGLE = tuple(name for name in ACTIVATIONS if name != "softmax")
Overrides = dict[tuple[int, int], str]  # (layer from 1, unit from 0) → activation


def hidden_activations(settings: Settings) -> list[str]:
    names, layers = settings["activation"], len(settings["hidden"])
    if isinstance(names, str):
        return [names] * layers
    if len(names) != layers:
        message = Phrase("“activation” lists {count} activations, but “hidden” has {layers} layers.")
        raise UserError(tr(message, count=len(names), layers=layers))
    return list(names)


def overrides(settings: Settings) -> Overrides:
    """Return the units that the setting `unit_activations` names, with their activations."""
    found = {}
    for entry in settings.get("unit_activations", ()):
        match = re.fullmatch(r"(\d{1,9})\.(\d{1,9})=([\w-]+)", entry.replace(" ", "").lower())
        if not match:
            raise UserError(tr("Write “{entry}” as layer.unit=activation, such as 1.2=relu.", entry=entry))
        if match[3] not in SINGLE:
            raise unknown(tr("activation"), match[3], SINGLE)
        found[int(match[1]), int(match[2]) - 1] = match[3]
    return found


def as_setting(found: Overrides) -> list[str]:
    """Return the entries of the setting `unit_activations` that name these units."""
    return [f"{layer}.{unit + 1}={name}" for (layer, unit), name in sorted(found.items())]


def can_differ(settings: Settings, layer: int) -> bool:
    """Return whether a layer's units may differ: not under softmax, nor at a cross-entropy output."""
    names = [*hidden_activations(settings), settings["output_activation"]]
    return names[layer - 1] != "softmax" and (layer < len(names) or settings["loss"] == "squared")


def layer_activations(settings: Settings, sizes: Sequence[int], dtype: np.dtype) -> list[Activation]:
    """Return each layer's activation. `sizes` are those of the hidden layers and the output."""
    names = [*hidden_activations(settings), settings["output_activation"]]
    units = [[name] * size for name, size in zip(names, sizes, strict=True)]
    for (layer, unit), name in overrides(settings).items():
        if not (1 <= layer <= len(sizes) and 0 <= unit < sizes[layer - 1]):
            message = Phrase("“unit_activations” names unit {unit} of layer {layer}, but there is no such unit.")
            raise UserError(tr(message, unit=unit + 1, layer=layer))
        if not can_differ(settings, layer):
            raise UserError(tr("A softmax unit, or an output under cross-entropy, cannot have its own activation."))
        units[layer - 1][unit] = name
    s = settings["slope"]
    return [
        with_slope(ACTIVATIONS[each[0]](dtype), s) if len(set(each)) == 1 else Mixed(each, dtype, s) for each in units
    ]


def resized(settings: Settings, hidden: list[int]) -> Settings:
    """Return the changes that give these hidden layers. Layers are added and removed at the output end."""
    changes: dict[str, object] = {"hidden": hidden}
    if isinstance(names := settings.get("activation"), list):
        changes["activation"] = [*names, *(names[-1:] or ["sigmoid"])][: len(hidden)]
    if found := overrides(settings):
        top = len(settings["hidden"]) + 1
        kept = {
            (k, unit): name
            for (k, unit), name in found.items()
            if k < top and k <= len(hidden) and unit < hidden[k - 1]
        }
        outputs = {(len(hidden) + 1, unit): name for (k, unit), name in found.items() if k == top}
        changes["unit_activations"] = as_setting(kept | outputs)
    return changes
