"""The multilayer perceptron on the canvas."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Group, Links, Network, Quantity, Scale
from nnviz.core.text import tr
from nnviz.legacy import dense
from nnviz.legacy.activations import Mixed
from nnviz.legacy.layers import units
from nnviz.legacy.layers.formulas import Working
from nnviz.legacy.layers.network import Perceptrons
from nnviz.parts.layers.settings import MOST_LAYERS, MOST_UNITS
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import input_scale, output_names

_MOST_PICTURES = 256


@dataclass(frozen=True)
class Progress:
    """How far the step has got."""

    forward: int  # the last layer with outputs
    backward: int  # the first layer with gradients
    flow: str  # "forward", "error", "update" or nothing
    layer: int  # whose incoming links carry the flow, and hold the focus
    source: int | None
    unit: int | None
    focus: tuple[int, int] | None  # the layer and unit being explained


def _scale(bounds: tuple[float, float] | None, values: Array) -> Scale:
    """At least ±1, or a lone unit would be fully coloured however small its output."""
    return Scale.between(*bounds) if bounds else Scale.signed(np.append(values, 1))


def diagram(working: Working[Perceptrons], progress: Progress, plane: Plane | None) -> Network:
    model, names = working.model, working.names
    pictures: list[Array | None] = [None] * len(model.sizes)
    if plane is not None:
        side = 28
        grid = plane.grid(side)
        for layer, responses in enumerate([model.features(grid).T, *model.responses(grid)]):
            if len(responses) <= _MOST_PICTURES:
                pictures[layer] = plane.pictures(np.nan_to_num(responses), side)
    groups = [_group(working, progress, layer, picture) for layer, picture in enumerate(pictures)]
    if model.data.image and model.sizes[1] <= _MOST_PICTURES and names.depth > 1:
        filters = model.parameters["weights_1"].T.reshape(-1, *model.data.image).copy()
        groups[1] = replace(groups[1], pictures=filters, picture_scale=Scale.signed(filters))
    links = tuple(_links(working, progress, layer) for layer in range(1, names.depth + 1))
    return Network(tuple(groups), links, buttons=_layer_buttons(working) if "hidden" in model.settings else ())


def _group(working: Working[Perceptrons], progress: Progress, layer: int, pictures: Array | None) -> Group:
    model, names, data = working.model, working.names, working.model.data
    outputs = working.outputs(layer)[:, working.member].copy()
    value = Quantity(partial(names.output, layer), outputs, part=f"unit_{layer}")
    group = Group(
        f"unit_{layer}",
        tr("Input"),
        model.sizes[layer],
        column=layer,
        value=value if layer <= progress.forward else None,
        pictures=pictures,
        focus=progress.focus[1] if progress.focus and progress.focus[0] == layer else None,
    )
    if layer == 0:
        scale = input_scale(data, outputs if pictures is None else pictures)
        return replace(group, names=model.features.names(), scale=scale, shape=data.image)

    name = f"bias_{layer}"
    bias = names.sign * model.parameters[name]
    notes = [Quantity(partial(names.bias, layer), bias, part=name, parameter=name, sign=names.sign)]
    if layer == names.depth:
        notes.append(Quantity(names.target, working.targets[:, working.member].copy(), part="target"))
    if layer >= progress.backward:
        deltas = working.layers[layer].delta[:, working.member].copy()
        notes.append(Quantity(partial(names.delta, layer), deltas, part=f"delta_{layer}", tint="error"))
    scale = _scale(model.activations[layer - 1].bounds, outputs if pictures is None else pictures)
    group = replace(group, notes=tuple(notes), scale=scale)
    if layer == names.depth:
        return replace(group, title=tr("Output"), names=output_names(data, group.size))

    def resized(size: int) -> Mapping[str, Any]:
        hidden = list(model.settings["hidden"])
        hidden[layer - 1] = size
        return units.resized(model.tuning, hidden)

    activation = model.activations[layer - 1]
    return replace(
        group,
        names=[tr(each.title) for each in activation.units] if isinstance(activation, Mixed) else (),
        title=tr("Hidden · {count}", count=group.size),
        **resizers(model.settings["hidden"][layer - 1], (1, MOST_UNITS), resized),
    )


def _links(working: Working[Perceptrons], progress: Progress, layer: int) -> Links:
    model, name = working.model, f"weights_{layer}"
    weights = model.parameters[name].copy(order="K")
    here = layer == progress.layer
    links = Links(
        f"unit_{layer - 1}",
        f"unit_{layer}",
        Quantity(partial(working.names.weight, layer), weights, part=name, parameter=name),
        frozen=model.frozen.get(name),
    )
    if here and progress.source is not None and progress.unit is not None:
        links = replace(links, focus=(progress.source, progress.unit))
    if progress.flow == "update":
        return replace(links, flow="update", signal=dense.named(model.descent.change, model.sizes)[name].copy("K"))
    if here and progress.flow == "forward":
        return replace(links, flow="forward", signal=weights * working.outputs(layer - 1)[:, [working.member]])
    if here and progress.flow == "error":
        return replace(links, flow="error", signal=weights * working.layers[layer].delta[:, working.member])
    return links


def _layer_buttons(working: Working[Perceptrons]) -> tuple[Button, ...]:
    settings, buttons = working.model.tuning, []
    hidden = settings["hidden"]
    if hidden:
        buttons.append(Button(tr("− Layer"), Retune(units.resized(settings, hidden[:-1])), tr("Remove a hidden layer")))
    if len(hidden) < MOST_LAYERS:
        longer = units.resized(settings, [*hidden, *(hidden[-1:] or [4])])
        buttons.append(Button(tr("+ Layer"), Retune(longer), tr("Add a hidden layer")))
    return tuple(buttons)
