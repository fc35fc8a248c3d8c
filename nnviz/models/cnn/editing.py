"""Buttons that change the stack of layers. A change is offered only if its stack fits the images."""

from collections.abc import Sequence
from dataclasses import replace

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.figures import Button
from nnviz.core.text import tr
from nnviz.models.cnn.layers import MOST_UNITS, Spec
from nnviz.models.cnn.network import Convolutions
from nnviz.models.cnn.plan import planned


def buttons(model: Convolutions, chosen: int | None) -> tuple[Button, ...]:
    """`chosen` is the number of the layer that was last clicked."""
    specs = model.specs
    body = len(specs) - model.radial
    maps_end = next((k for k, spec in enumerate(specs) if not spec.side), body)

    def offer(label: str, tip: str, start: int, end: int, new: Sequence[Spec]) -> list[Button]:
        stack = [*specs[:start], *new, *specs[end:]]
        try:
            planned(stack, model.image, len(model.data.classes))
        except UserError:
            return []
        return [Button(label, Retune({"layers": list(map(str, stack))}), tip)]

    place = maps_end if chosen is None else min(chosen, maps_end)
    fields = {"number": place + 1}
    convolution, pooling = Spec("conv", 8, 3, padding=1), Spec("max", side=2)
    offered = [
        *offer(tr("+ Conv"), tr("Add a convolution as layer {number}", **fields), place, place, [convolution]),
        *offer(tr("+ Pool"), tr("Add max pooling as layer {number}", **fields), place, place, [pooling]),
        *offer(tr("+ Dense"), tr("Add a dense layer"), maps_end, maps_end, [Spec("dense", 32)]),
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
