"""The multilayer perceptron on the canvas."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Group, Links, Network, Quantity, Scale
from nnviz.core.picks import BIAS, DELTA, TARGET, UNIT, WEIGHTS
from nnviz.core.text import tr
from nnviz.maths.activations import Mixed
from nnviz.parts.layers import units
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.settings import MOST_UNITS
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import input_scale, output_names

_MOST_PICTURES = 256


@dataclass(frozen=True)
class Progress:
    """How far the step has got, and what it is about just now."""

    forward: int  # the last layer with outputs
    backward: int  # the first layer with gradient terms
    unit: tuple[int, int] | None = None  # the layer and unit being explained
    weight: tuple[int, int | None, int | None] = (0, None, None)  # a layer's links, and the two ends of one
    flow: Literal["", "forward", "error"] = ""  # along those links
    change: Array | None = None  # of all the weights, once they have changed


def _scale(bounds: tuple[float, float] | None, values: Array) -> Scale:
    """Return a scale of at least ±1, or a lone unit would be fully coloured however small its output."""
    return Scale.between(*bounds) if bounds else Scale.signed(np.append(values, 1))


def diagram(
    formulas: BackpropFormulas[LayeredNetwork], progress: Progress, plane: Plane | None, most_layers: int
) -> Network:
    """Return the network as it stands. With a plane of inputs, each unit shows what it responds to there."""
    model, names = formulas.model, formulas.names
    pictures: list[Array | None] = [None] * len(model.sizes)
    if plane is not None:
        side = 28
        grid = plane.grid(side)
        for layer, responses in enumerate([model.features(grid).T, *model.responses(grid)]):
            if len(responses) <= _MOST_PICTURES:
                pictures[layer] = plane.pictures(np.nan_to_num(responses), side)
    groups = [_group(formulas, progress, layer, picture) for layer, picture in enumerate(pictures)]
    if model.data.image and model.sizes[1] <= _MOST_PICTURES and names.depth > 1:
        filters = model.parameters[WEIGHTS.of(1)].T.reshape(-1, *model.data.image).copy()
        groups[1] = replace(groups[1], pictures=filters, picture_scale=Scale.signed(filters))
    links = tuple(_links(formulas, progress, layer) for layer in range(1, names.depth + 1))
    return Network(
        tuple(groups), links, buttons=_layer_buttons(formulas, most_layers) if "hidden" in model.settings else ()
    )


def _group(formulas: BackpropFormulas[LayeredNetwork], progress: Progress, layer: int, pictures: Array | None) -> Group:
    model, names, data = formulas.model, formulas.names, formulas.model.data
    outputs = formulas.outputs[layer][:, formulas.member].copy()
    value = Quantity(partial(names.output, layer), outputs, part=UNIT.of(layer))
    group = Group(
        UNIT.of(layer),
        tr("Input"),
        model.sizes[layer],
        column=layer,
        value=value if layer <= progress.forward else None,
        pictures=pictures,
        focus=progress.unit[1] if progress.unit and progress.unit[0] == layer else None,
    )
    if layer == 0:
        scale = input_scale(data, outputs if pictures is None else pictures)
        return replace(group, names=model.features.names(), scale=scale, shape=data.image)

    name = BIAS.of(layer)
    bias = names.notation.sign * model.parameters[name]
    notes = [Quantity(partial(names.bias, layer), bias, part=name, parameter=name, sign=names.notation.sign)]
    if layer == names.depth:
        notes.append(Quantity(names.target, formulas.targets[:, formulas.member].copy(), part=TARGET))
    if layer >= progress.backward:
        deltas = formulas.deltas[layer][:, formulas.member].copy()
        notes.append(Quantity(partial(names.delta, layer), deltas, part=DELTA.of(layer), tint="error"))
    scale = _scale(model.f[layer].bounds, outputs if pictures is None else pictures)
    group = replace(group, notes=tuple(notes), scale=scale)
    if layer == names.depth:
        return replace(group, title=tr("Output"), names=output_names(data, group.size))

    def resized(size: int) -> Mapping[str, Any]:
        hidden = list(model.settings["hidden"])
        hidden[layer - 1] = size
        return units.resized(model.all_settings, hidden)

    activation = model.f[layer]
    return replace(
        group,
        names=[tr(each.title) for each in activation.units] if isinstance(activation, Mixed) else (),
        title=tr("Hidden"),
        detail=str(group.size),
        **resizers(model.settings["hidden"][layer - 1], (1, MOST_UNITS), resized),
    )


def _links(formulas: BackpropFormulas[LayeredNetwork], progress: Progress, layer: int) -> Links:
    model, name = formulas.model, WEIGHTS.of(layer)
    weights = model.parameters[name].copy(order="K")
    number, source, unit = progress.weight
    here = layer == number
    links = Links(
        UNIT.of(layer - 1),
        UNIT.of(layer),
        Quantity(partial(formulas.names.weight, layer), weights, part=name, parameter=name),
        frozen=model.frozen.get(name),
    )
    if here and source is not None and unit is not None:
        links = replace(links, focus=(source, unit))
    if progress.change is not None:
        return replace(links, flow="update", signal=model.views(progress.change)[name].copy("K"))
    if here and progress.flow == "forward":
        return replace(links, flow="forward", signal=weights * formulas.outputs[layer - 1][:, [formulas.member]])
    if here and progress.flow == "error":
        return replace(links, flow="error", signal=weights * formulas.deltas[layer][:, formulas.member])
    return links


def _layer_buttons(formulas: BackpropFormulas[LayeredNetwork], most_layers: int) -> tuple[Button, ...]:
    settings, buttons = formulas.model.all_settings, []
    hidden = settings["hidden"]
    if hidden:
        buttons.append(Button(tr("− Layer"), Retune(units.resized(settings, hidden[:-1])), tr("Remove a hidden layer")))
    if len(hidden) < most_layers:
        longer = units.resized(settings, [*hidden, *(hidden[-1:] or [4])])
        buttons.append(Button(tr("+ Layer"), Retune(longer), tr("Add a hidden layer")))
    return tuple(buttons)
