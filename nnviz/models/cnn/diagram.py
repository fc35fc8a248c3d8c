"""The layers side by side, each as its feature maps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Scale, Tiles
from nnviz.core.text import Phrase, shown, tr
from nnviz.models.cnn.lenet import CODE_SHAPE
from nnviz.models.cnn.network import Convolutions
from nnviz.models.cnn.plan import Plan, Region

_TITLES = {
    "conv": Phrase("Conv {number}"),
    "dense": Phrase("Dense {number}"),
    "softmax": Phrase("Output"),
    "rbf": Phrase("Distance"),
}
_MOST_NAMED = 24


def title(plan: Plan) -> str:
    return tr(_TITLES.get(plan.spec.kind, Phrase("Pool {number}")), number=plan.number)


def scale_of(values: Array) -> Scale:
    """A blank picture keeps a legend that can be read."""
    return Scale.signed(values) if values.min() < 0 else Scale.upward(values.max() or 1)


def tiles(values: Array, part: str = "", region: Region | None = None) -> Tiles:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    return Tiles(values, scale_of(values), part=part, boxes=region.boxes if region else ())


def columns(
    model: Convolutions, maps: Sequence[Array], errors_from: int, regions: Mapping[int, Region]
) -> tuple[tuple[str, Figure], ...]:
    """`maps` begins with the image. From layer `errors_from` on, it holds errors."""
    figures = []
    for layer, values in enumerate(maps):
        region, errors = regions.get(layer), layer >= errors_from
        if region and len(region.maps) > 1 and values[0].size == 1:
            region = None  # a box round every unit would hide them
        figure = tiles(values, f"delta_{layer}" if errors else f"cell_{layer}", region)
        name = title(model.plans[layer - 1]) if layer else tr("Image")
        if layer == len(model.plans) and len(values) <= _MOST_NAMED:
            figure = replace(figure, columns=1, row_names=[shown(name) for name in model.data.classes])
        elif model.radial and layer == len(model.plans) - 1 and values.shape == (np.prod(CODE_SHAPE), 1, 1):
            figure = replace(figure, columns=CODE_SHAPE[1])
        figures.append((tr("{layer} error", layer=name) if errors else name, figure))
    return tuple(figures)
