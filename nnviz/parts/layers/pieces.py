"""The straight pieces of the curve that ReLU layers make of one input, found exactly."""

from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Axis, Figure, Mark, Path, Plot, Points, Stack
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.maths import dense
from nnviz.maths.activations import Linear, ReLU
from nnviz.parts.layers.network import LayeredNetwork

_MOST_CORNERS = 2000
_MOST_JOINED = 40  # rows
_CLOSE = 1e-7  # of the range: corners nearer than this are one, and a smaller bend is none
_ONE_DOT = 0.012  # of the width of the plot


def is_piecewise_linear(model: LayeredNetwork) -> bool:
    """Return whether the network is a chain of straight pieces over one input."""
    hinged = model.depth > 1 and all(isinstance(model.f[k], ReLU) for k in model.hidden)
    return hinged and isinstance(model.f[model.depth], Linear) and model.sizes[0] == len(model.data.features) == 1


def corners(model: LayeredNetwork, low: float, high: float) -> Array | None:
    """Return the ends and the corners of the first output between two scaled inputs, as rows of (x, y).

    Between the corners of the layers below, a unit's net input is straight, so its own corner is where that crosses 0.
    With too many corners, return None.
    """
    weights = model.weights.astype(float)

    def nets(x: Array, layer: int) -> Array:
        return model.forward(dense.with_dummy(x[None]), weights)[layer - 1].net

    x = np.array([low, high], float)
    for layer in model.hidden:
        net = nets(x, layer)
        unit, piece = np.nonzero(net[:, :-1] * net[:, 1:] < 0)
        left, right = net[unit, piece], net[unit, piece + 1]
        x = np.sort(np.r_[x, x[piece] + np.diff(x)[piece] * left / (left - right)])
        x = x[np.r_[True, np.diff(x) > _CLOSE * (high - low)]]
        if len(x) > _MOST_CORNERS:
            return None
    y = nets(x, model.depth)[0]
    slopes = np.diff(y) / np.diff(x)
    bends = np.abs(np.diff(slopes)) > _CLOSE * np.abs(slopes).max()
    return np.column_stack([x, y])[np.r_[True, bends, True]]


def _corner_dots(curve: Array) -> Points:
    """Return a dot for each corner. Those too close to tell apart share one, which says how many they are."""
    inner = curve[1:-1]
    firsts = np.flatnonzero(np.diff(inner[:, 0], prepend=-np.inf) > _ONE_DOT * np.ptp(curve[:, 0]))
    counts = np.diff(firsts, append=len(inner))
    labels = [f"×{count}" if count > 1 else "" for count in counts]
    if len(firsts) < len(inner) / 3:  # so many that they run into each other
        return Points(inner, name=tr("corners"), ink="error", sizes=10)
    return Points(inner[firsts], name=tr("corners"), ink="error", sizes=10, labels=labels)


def pieces_plot(presenter: Presenter[Any]) -> Figure:
    """Return the network's curve over the training rows, with its corners marked and its pieces counted."""
    model, data, rows = presenter.model, presenter.data, presenter.sample.train
    low, high = float(rows.inputs.min()), float(rows.inputs.max())
    found = corners(model, low, high) if low < high else None
    if found is None:
        return Stack((), note=tr("The pieces cannot be counted: there are too many, or the input has no range."))
    x = np.interp(found[:, 0], (low, high), (rows.raw.min(), rows.raw.max()))
    y = data.target_scaling.undo(found[:, 1:])[:, 0]
    curve = np.nan_to_num(np.column_stack([x, y]))
    targets = np.column_stack([rows.raw, data.target_scaling.undo(rows.targets)[:, 0]])
    heights = np.r_[targets[:, 1], curve[:, 1]]
    top = float(heights.max() + 0.12 * np.ptp(heights))
    count = tr("Straight pieces: {pieces}", pieces=len(curve) - 1)
    marks: list[Mark] = [
        Points(targets, name=tr("training"), ink="muted", style="hollow"),
        Path(curve, name=tr("network"), style="bold"),
        _corner_dots(curve),
        Annotation(np.array([curve[[0, -1], 0].mean(), top]), count, ink="accent", size=14, pill=True),
    ]
    if len(targets) <= _MOST_JOINED:
        marks.insert(0, Path(targets[targets[:, 0].argsort()], ink="muted", style="ghost"))
    note = tr(
        "Straight pieces: {pieces} · hidden units: {units} · parameters: {parameters}",
        pieces=len(curve) - 1,
        units=" + ".join(map(str, model.sizes[1:-1])),
        parameters=model.weights.size,
    )
    return Plot(Axis(data.features[0].name), Axis(data.outputs[0].name, covers=(top,)), tuple(marks), note=note)
