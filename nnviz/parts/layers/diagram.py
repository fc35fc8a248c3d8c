"""Fully connected layers on the canvas, and the multilayer perceptron as its step goes through them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Group, Links, Network, Quantity, Scale
from nnviz.core.model import Model
from nnviz.core.picks import BIAS, DELTA, TARGET, UNIT, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import Mixed
from nnviz.parts.layers import units
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.settings import MOST_UNITS
from nnviz.parts.panels.groups import Resizers, resizers
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import input_scale, output_names, row_images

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


def layer_group(model: Model, names: LayerNames, layer: int, outputs: Array | None, targets: Array) -> Group:
    """Return a layer's units with their biases, filled with their `outputs` once those are known."""
    part, data, size = UNIT.of(layer), model.data, len(model.parameters[BIAS.of(layer) if layer else WEIGHTS.of(1)])
    value = None if outputs is None else Quantity(partial(names.output, layer), outputs.copy(), part=part)
    group = Group(part, tr("Input"), size, column=layer, value=value)
    if layer == 0:
        return replace(group, shape=data.image)
    name, sign = BIAS.of(layer), names.notation.sign
    values = sign * model.parameters[name] + 0.0  # adding 0 turns −0 into 0
    bias = Quantity(partial(names.bias, layer), values, part=name, parameter=name, sign=sign)
    if layer < names.depth:
        return replace(group, title=tr("Hidden"), detail=str(size), notes=(bias,))
    target = Quantity(names.target, targets.copy(), part=TARGET)
    return replace(group, title=tr("Output"), names=output_names(data, size), notes=(bias, target))


def layer_links(model: Model, names: LayerNames, layer: int) -> Links:
    """Return the weights into a layer, at rest."""
    name = WEIGHTS.of(layer)
    weights = Quantity(partial(names.weight, layer), model.parameters[name].copy("K"), part=name, parameter=name)
    return Links(UNIT.of(layer - 1), UNIT.of(layer), weights)


def layer_resizers(settings: Settings, layer: int, most_units: int) -> Resizers:
    """Return the buttons that take a unit from a hidden layer, or add one."""

    def resized(size: int) -> Settings:
        hidden = list(settings["hidden"])
        hidden[layer - 1] = size
        return units.resized(settings, hidden)

    return resizers(settings["hidden"][layer - 1], (1, most_units), resized)


def layer_buttons(settings: Settings, most_layers: int, new_units: int) -> tuple[Button, ...]:
    """Return the buttons that remove the last hidden layer, or add one of `new_units`."""
    hidden, buttons = settings["hidden"], []
    if hidden:
        buttons.append(Button(tr("− Layer"), Retune(units.resized(settings, hidden[:-1])), tr("Remove a hidden layer")))
    if len(hidden) < most_layers:
        longer = units.resized(settings, [*hidden, new_units])
        buttons.append(Button(tr("+ Layer"), Retune(longer), tr("Add a hidden layer")))
    return tuple(buttons)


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
        filters = row_images(model.data, model.parameters[WEIGHTS.of(1)].T)
        groups[1] = replace(groups[1], pictures=filters, picture_scale=Scale.signed(filters))
    links = tuple(_links(formulas, progress, layer) for layer in range(1, names.depth + 1))
    if "hidden" not in model.settings:
        return Network(tuple(groups), links)
    new_units = model.sizes[-2] if model.hidden else 4
    return Network(tuple(groups), links, buttons=layer_buttons(model.all_settings, most_layers, new_units))


def _group(formulas: BackpropFormulas[LayeredNetwork], progress: Progress, layer: int, pictures: Array | None) -> Group:
    model, names, member = formulas.model, formulas.names, formulas.member
    outputs = formulas.outputs[layer][:, member]
    group = layer_group(
        model, names, layer, outputs if layer <= progress.forward else None, formulas.targets[:, member]
    )
    focus = progress.unit[1] if progress.unit and progress.unit[0] == layer else None
    group, values = replace(group, pictures=pictures, focus=focus), outputs if pictures is None else pictures
    if layer == 0:
        return replace(group, names=model.features.names(), scale=input_scale(model.data, values))

    # The scale is at least ±1, or a lone unit would be fully coloured however small its output.
    f = model.f[layer]
    group = replace(group, scale=Scale.between(*f.bounds) if f.bounds else Scale.signed(np.append(values, [1])))
    if layer >= progress.backward:
        deltas = formulas.shown_deltas(layer)[:, member]
        delta = Quantity(partial(names.delta, layer), deltas, part=DELTA.of(layer), tint="error")
        group = replace(group, notes=(*group.notes, delta))
    if layer == names.depth:
        return group
    titles = [tr(each.title) for each in f.units] if isinstance(f, Mixed) else ()
    return replace(group, names=titles, **layer_resizers(model.all_settings, layer, MOST_UNITS))


def _links(formulas: BackpropFormulas[LayeredNetwork], progress: Progress, layer: int) -> Links:
    model, name = formulas.model, WEIGHTS.of(layer)
    links = replace(layer_links(model, formulas.names, layer), frozen=model.frozen.get(name))
    number, source, unit = progress.weight
    here, weights = layer == number, links.weights.values
    if here and source is not None and unit is not None:
        links = replace(links, focus=(source, unit))
    if progress.change is not None:
        return replace(links, flow="update", signal=model.views(progress.change)[name].copy("K"))
    if here and progress.flow == "forward":
        return replace(links, flow="forward", signal=weights * formulas.outputs[layer - 1][:, [formulas.member]])
    if here and progress.flow == "error":
        return replace(links, flow="error", signal=weights * formulas.shown_deltas(layer)[:, formulas.member])
    return links
