"""A deep network as a stack of layers, with its residual links and the gradient that reaches each layer."""

from collections.abc import Iterator

import numpy as np

from nnviz.core.figures import Figure, Ink
from nnviz.core.picks import UNIT, Pick
from nnviz.core.scene import Arrow, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.parts.layers.blocks import Skip
from nnviz.parts.layers.presenter import BackpropPresenter

DEPTHS = range(4, 11)
_PITCH, _AXIS, _BYPASS = 52, 110, 30  # a layer's height, and where the main path and the residual links run
_BARS, _DECADE, _DECADES = 190, 28, 7  # where the bars start, the length of a factor of 10, and how many lie below 1


def _layer(presenter: BackpropPresenter, k: int, y: float) -> Iterator[Item]:
    box, name = Rect.around((_AXIS, y), 120, 22), tr("Layer {number}", number=k)
    here, adding = getattr(presenter.phase, "layer", 0) == k, isinstance(presenter.phase, Skip)
    yield Plate(box, ink="accent", focus=here and not adding, pick=Pick(UNIT.of(k), (0,)))
    yield Label(box.centre, name, size=15, ink="text")
    yield Arrow(((_AXIS, y + _PITCH - 11), box.bottom()), width=1.5, heads=0)


def _residual_link(y: float, ink: Ink) -> Iterator[Item]:
    below, above = y + 16, y - 24
    yield Arrow(((_AXIS, below), (_BYPASS, below), (_BYPASS, above), (_AXIS - 12, above)), ink=ink, width=3)
    yield Label((_AXIS, above), "+", size=12, ink=ink, pill=True)


def _gradient(size: float, y: float) -> Iterator[Item]:
    length = _DECADE * float(np.clip(np.log10(max(size, 1e-300)) + _DECADES, 0.1, _DECADES + 1))
    yield Arrow(((_BARS, y), (_BARS + length, y)), ink="error", width=18, heads=0)
    yield Label(
        (_BARS + length + 6, y),
        np.format_float_positional(size, 2, False, False, "-"),
        size=15,
        ink="text",
        align=0,
        width=90,
    )


def layer_stack(presenter: BackpropPresenter) -> Figure:
    """Draw the layers from the bottom up. Each one's bar is its gradient, as the curves last measured it."""
    model, curves = presenter.model, presenter.curves()
    heights = {k: 42 + (model.depth - k) * _PITCH for k in model.layers}
    foot = heights[1] + _PITCH
    items: list[Item] = [
        Label((_BARS, 12), tr("Gradient by layer"), size=15, align=0),
        Label((_AXIS, foot), tr("Input"), size=15),
    ]
    for k, y in heights.items():
        items += _layer(presenter, k, y)
        curve = curves.get(f"gradient_{k}", np.empty((0, 2)))
        for size in curve[(curve[:, 0] <= presenter.step + 1) & np.isfinite(curve[:, 1]), 1][-1:]:
            items += _gradient(float(size), y)
    skips = model.blocks.skips if model.blocks else ()
    lit = (presenter.phase.layer,) if isinstance(presenter.phase, Skip) else skips
    for k in skips:
        items += _residual_link(heights[k], "error" if k in lit else "muted")
    note = tr("The bars are on a logarithmic scale, and show the curves' latest values.")
    return Scene(items, (510, foot + 12), legend={}, note=note)
