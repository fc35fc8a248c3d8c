"""Pictures of units whose weights are points among the data. `weights` has one row a unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Assign
from nnviz.core.figures import Field, Mark, Path, Points, Scale, Tiles
from nnviz.core.picks import UNIT, Part
from nnviz.core.text import Instruction, tr
from nnviz.maths.contours import centres
from nnviz.maths.distances import squared_lengths
from nnviz.maths.voronoi import borders
from nnviz.parts.panels.plane import Plane

_MOST_ARROWS = 40
_MOST_BORDERED = 40  # finding the borders takes the cube of this


def as_colours(data: Dataset, weights: Array) -> Array | None:
    """Return the weights as red, green and blue from 0 to 1, or None if the rows are not colours."""
    return np.clip(data.scaling.undo(weights), 0, 1) if data.name == "colours" else None


def as_images(data: Dataset, weights: Array) -> tuple[Array, Scale]:
    """Return the weights as images in the pixels' own units, and a scale for them."""
    assert data.image
    images = data.scaling.undo(weights).reshape(-1, *data.image)
    low, high = images.min(), images.max()
    return images, Scale.upward(high) if low >= -1e-9 * high else Scale.signed(images)


def data_points(plane: Plane) -> tuple[Mark, ...]:
    """Draw the rows small enough for prototypes to stand out, and in their own colours where they are colours."""
    first, *others = plane.points(small=len(plane.data.train) > 40)
    assert isinstance(first, Points)
    if plane.data.name == "colours":
        first = replace(first, colours=as_colours(plane.data, plane.data.train.thinned(len(first.xy)).inputs))
    elif first.classes is None and first.style == "small":
        first = replace(first, style="faint")
    return first, *others


def prototype_points(plane: Plane, weights: Array, part: Part, parameter: str) -> Points:
    """Draw the prototypes, which can be dragged where the plane is the whole input space."""
    frame = plane.frame

    def dragged(unit: int, x: float, y: float) -> Assign:
        return Assign(parameter, (unit,), frame.lift(np.array([x, y])).tolist())

    return Points(
        plane.project(weights),
        ink="accent",
        colours=as_colours(plane.data, weights),
        style="solid" if len(weights) <= 36 else "small",
        describe=lambda unit: tr("Unit {unit}", unit=unit + 1),
        part=part,
        on_drag=None if plane.projected else dragged,
    )


def cells(plane: Plane, weights: Array, classes: Array, names: Sequence[str], side: int = 72) -> tuple[Mark, ...]:
    """Shade the cell that each unit wins in the colour of its class, and draw the borders between the cells."""
    # In shares of the plot's width and height, |x − w|² is a term common to all units plus a linear one.
    corner, size = np.array(plane.spans)[:, 0], np.ptp(plane.spans, axis=1)
    origin, *ends = plane.frame.lift(corner + size * np.eye(3, 2, -1))
    slopes, heights = 2 * (origin - weights) @ (ends - origin).T, squared_lengths(origin - weights)
    shares = centres((0, 1), side)
    winners = (shares[:, None, None] * slopes[:, 1] + (shares[:, None] * slopes[:, 0] + heights)).argmin(-1)
    field = Field(np.full((side, side), 0.3), Scale.upward(1), "", classes[winners], names)
    if len(weights) > _MOST_BORDERED:
        return (field,)
    return field, Path(corner + size * borders(slopes, heights), ink="muted", join="pairs", style="thin")


def cells_note(plane: Plane) -> str:
    """Return the note under a plot of prototypes and their cells."""
    if plane.projected:
        return tr("A projection: what looks nearest here may not be.")
    return Instruction(tr("Each prototype owns the cell nearest to it. Drag one."))


def tiles(data: Dataset, weights: Array, captions: Sequence[str], focus: int | None) -> Tiles:
    """Draw each unit's weights as an image."""
    note = tr("Each unit's weights, laid out as the image is.")
    return Tiles(*as_images(data, weights), captions=captions, part=UNIT, focus=focus, note=note)


def coloured_by(plane: Plane, winners: Callable[[Array], Array], names: Sequence[str]) -> tuple[Mark, ...]:
    """Draw each row in the colour of the unit that wins it."""
    first, *others = data_points(plane)
    assert isinstance(first, Points)
    if plane.data.name != "colours":
        count = len(first.xy)
        rows = plane.presenter.cached("drawn rows", lambda: plane.data.train.thinned(count).inputs)
        style = "small" if first.style == "faint" else first.style
        first = replace(first, classes=winners(rows), class_names=names, style=style)
    return first, *others


def moves(plane: Plane, before: Array, after: Array) -> tuple[Mark, ...]:
    """Draw arrows along the longest moves, if they are long enough to see."""
    ends = np.stack([plane.project(before), plane.project(after)], axis=1)
    lengths = np.abs((ends[:, 1] - ends[:, 0]) / np.ptp(plane.spans, axis=1)).max(1)
    longest = np.argsort(-lengths)[:_MOST_ARROWS]
    visible = longest[lengths[longest] > 0.02]
    return (Path(ends[visible].reshape(-1, 2), ink="error", join="arrows", style="thin"),) if len(visible) else ()
