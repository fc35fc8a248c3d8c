"""The layers side by side, each as its feature maps, and the buttons that change them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.figures import Button, Figure, Scale, Tiles
from nnviz.core.picks import DELTA, NO_PART, Part
from nnviz.core.text import Phrase, shown, tr
from nnviz.models.cnn.layers import MOST_UNITS, Layer, LayerSpec, Region, stacked
from nnviz.models.cnn.lenet import CODE_SHAPE
from nnviz.models.cnn.rule import CNN

CELL = Part("cell")  # picked at (map, row, column), as its `DELTA` is
_TITLES = {
    "conv": Phrase("Conv {number}"),
    "dense": Phrase("Dense {number}"),
    "softmax": Phrase("Output"),
    "rbf": Phrase("Distance"),
}
_MOST_NAMED = 24


def title(layer: Layer) -> str:
    """Return the layer's name."""
    return tr(_TITLES.get(layer.kind, Phrase("Pool {number}")), number=layer.number)


def scale_of(values: Array) -> Scale:
    """Return a scale for these values. A blank picture keeps a legend that can be read."""
    return Scale.signed(values) if values.min() < 0 else Scale.upward(values.max() or 1)


def tiles(values: Array, part: Part = NO_PART, region: Region | None = None) -> Tiles:
    """Draw maps side by side, with a region outlined."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    return Tiles(values, scale_of(values), part=part, boxes=region.boxes if region else ())


def columns(
    model: CNN, maps: Sequence[Array], errors_from: int, regions: Mapping[int, Region]
) -> tuple[tuple[str, Figure], ...]:
    """Draw each layer, given its maps from the image up. From layer `errors_from` on, they are errors."""
    figures = []
    for k, values in enumerate(maps):
        region, errors = regions.get(k), k >= errors_from
        if region and len(region.maps) > 1 and values[0].size == 1:
            region = None  # a box round every unit would hide them
        figure = tiles(values, DELTA.of(k) if errors else CELL.of(k), region)
        name = title(model.layers[k - 1]) if k else tr("Image")
        if k == model.depth and model.labelled and len(values) <= _MOST_NAMED:
            figure = replace(figure, columns=1, row_names=[shown(name) for name in model.data.classes])
        elif model.radial and k == model.depth - 1 and values.shape == (np.prod(CODE_SHAPE), 1, 1):
            figure = replace(figure, columns=CODE_SHAPE[1])
        figures.append((tr("{layer} error", layer=name) if errors else name, figure))
    return tuple(figures)


def buttons(model: CNN, chosen: int | None) -> tuple[Button, ...]:
    """Return the changes to the stack that fit the images. `chosen` is the layer that was last clicked."""
    specs = model.specs
    body = len(specs) - 1 if model.radial else len(specs)
    maps_end = next((k for k, spec in enumerate(specs) if not spec.side), body)

    def offer(label: str, tip: str, start: int, end: int, new: Sequence[LayerSpec]) -> list[Button]:
        stack = [*specs[:start], *new, *specs[end:]]
        try:
            stacked(stack, model.image, len(model.data.classes), model.channels)
        except UserError:
            return []
        return [Button(label, Retune({"layers": list(map(str, stack))}), tip)]

    place = maps_end if chosen is None else min(chosen, maps_end)
    fields = {"number": place + 1}
    convolution, pooling = LayerSpec("conv", 8, 3, padding=1), LayerSpec("max", side=2)
    offered = [
        *offer(tr("+ Conv"), tr("Add a convolution as layer {number}", **fields), place, place, [convolution]),
        *offer(tr("+ Pool"), tr("Add max pooling as layer {number}", **fields), place, place, [pooling]),
        *offer(tr("+ Dense"), tr("Add a dense layer"), maps_end, maps_end, [LayerSpec("dense", 32)]),
    ]
    number = chosen if chosen and chosen <= body else body
    if not number:
        return tuple(offered)
    spec, fields = specs[number - 1], {"number": number}
    label, tip = tr("− Layer {number}", **fields), tr("Remove layer {number}. Click a layer to choose it.", **fields)
    offered += offer(label, tip, number - 1, number, [])
    for label, units, tip in (
        ("÷2", spec.units // 2, tr("Halve the maps or units of layer {number}", **fields)),
        ("×2", spec.units * 2, tr("Double the maps or units of layer {number}", **fields)),
    ):
        if 1 <= units <= MOST_UNITS:
            offered += offer(label, tip, number - 1, number, [replace(spec, units=units)])
    return tuple(offered)
