"""The straight lines along which threshold units switch."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Figure, Mark, Path, Plot, Points
from nnviz.core.picks import BIAS
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.supervised import surface

_MOST_LINES = 16


def _feet(plane: Plane, layer: Array) -> tuple[Array, Array, Array]:
    """Return the units that have a line, its point nearest the plot's middle, and a step to its firing side."""
    frame, middle, size = plane.frame, np.mean(plane.spans, axis=1), np.ptp(plane.spans, axis=1)
    if plane.equal:
        size = np.full(2, size.max())
    slopes = (frame.axes @ layer[:-1]).T / frame.unit * size
    steepness = np.hypot(*slopes.T)
    nets = frame.lift(middle) @ layer[:-1] + layer[-1]
    units = np.flatnonzero(steepness > 1e-6 * np.abs(nets))[:_MOST_LINES]
    across = slopes[units] / steepness[units, None]
    return units, middle - (nets[units] / steepness[units])[:, None] * across * size, across * size


def lines(plane: Plane, layer: Array, **style: Any) -> Path:
    """Draw the line of each unit of a layer, given as weights[from][to] over a row of biases."""
    _, feet, across = _feet(plane, layer)
    size = np.ones(2) if plane.equal else np.ptp(plane.spans, axis=1)
    along = (across / size)[:, ::-1] * (1, -1) * size
    return Path(np.stack([feet - along, feet + along], axis=1).reshape(-1, 2), join="pairs", **style)


def handles(plane: Plane, layer: Array) -> tuple[Mark, ...]:
    """Draw an arrow to each first-layer unit's firing side, and a star by which its line can be slid."""
    units, feet, across = _feet(plane, layer)
    frame, weights = plane.frame, layer[:-1].copy()

    def slide(line: int, x: float, y: float) -> Assign:
        unit = int(units[line])
        return Assign(BIAS.of(1), (unit,), float(f"{-frame.lift(np.array([x, y])) @ weights[:, unit]:.3g}"))

    return (
        Path(np.stack([feet, feet + 0.16 * across], axis=1).reshape(-1, 2), ink="text", join="arrows"),
        Points(feet, ink="accent", style="star", on_drag=slide, describe=lambda _: tr("Drag to move the threshold")),
    )


def surface_with(presenter: Presenter[Any], plane: Plane, *marks: Mark) -> Figure:
    """Draw the decision surface with these marks on it."""
    plot = surface(presenter, 24 if len(presenter.data.features) > 30 else 64, *marks)
    assert isinstance(plot, Plot)
    return replace(plot, equal=plane.equal)
