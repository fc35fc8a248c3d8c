"""The panels of a map."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.figures import Figure, Lattice, Mark, Path, Points, Quantity, Scale, Stack, Tiles
from nnviz.core.markup import Name, Symbol, indexed
from nnviz.core.picks import UNIT, WEIGHTS
from nnviz.core.text import tr
from nnviz.maths.distances import commonest_labels
from nnviz.models.som.lattice import MapGrid
from nnviz.models.som.rule import SOM, Adapt, Average
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, counted

_MOST_PLANES = 6  # side by side
_MOST_THREADS_A_SIDE = 50
_MOST_TILES_A_SIDE = 20


def _cells(
    presenter: OneLayerPresenter[SOM], symbol: Callable[[int], Symbol], values: Array, scale: Scale, **options: Any
) -> Lattice:
    """Draw a value for each unit on the grid."""
    grid, cells = presenter.model.grid, Quantity(symbol, values, part=UNIT)
    return Lattice(grid.shape, grid.hexagonal, cells, scale, focus=presenter.winner, **options)


def _threads(grid: MapGrid) -> Array:
    """Return the ends of the net's threads; on a very large map, only of those along every few rows and columns."""
    stride = ceil(min(grid.shape) / _MOST_THREADS_A_SIDE)
    one, other = grid.edges.T
    line = np.where(grid.row[one] == grid.row[other], grid.row[one], grid.column[one])
    return grid.edges[line % stride == 0].ravel()


def unfolding(presenter: OneLayerPresenter[SOM]) -> Figure:
    """Plot the map as a net among the rows."""
    weights, plane = presenter.model.weights, Plane(presenter)
    units = prototypes.prototype_points(plane, weights, UNIT, WEIGHTS)
    if presenter.data.classes:  # blue dots would pass for the rows of a class
        units = replace(units, ink="text", style="small")
    marks: list[Mark] = list(prototypes.data_points(plane))
    if len(threads := presenter.cached("threads", partial(_threads, presenter.model.grid))):
        thin = len(weights) > 150 or presenter.data.classes
        marks.append(Path(units.xy[threads], ink=units.ink, join="pairs", style="thin" if thin else "solid"))
    if len(weights) <= 900:
        marks.append(units)
    if isinstance(presenter.phase, Adapt | Average):
        marks += prototypes.moves(plane, presenter.before[WEIGHTS], weights)
    won = [] if presenter.winner is None else [presenter.winner]  # its key stays, or the plot would jump at every step
    marks.append(Points(units.xy[won], name=tr("winner"), ink="error", style="star"))
    note = tr("A projection: threads that cross here may pass far apart.") if plane.projected else ""
    return plane.plot(*marks, note=note)


def u_matrix(presenter: OneLayerPresenter[SOM]) -> Figure:
    heights = presenter.model.grid.u_matrix(presenter.model.weights)
    note = tr("Mean distance to the neighbours' weights. Ridges divide clusters.")
    return _cells(presenter, partial(indexed, "U"), heights, Scale.upward(heights.max()), note=note)


def hits(presenter: OneLayerPresenter[SOM]) -> Figure:
    """Draw how many rows each unit wins, and their commonest class."""
    model, data = presenter.model, presenter.data

    def search(rows: Rows) -> tuple[Array, Array]:
        return model.nearest(rows.inputs, model.weights).winners, rows.labels

    few = presenter.cached("hit rows", lambda: data.train.thinned(max(model.curve_rows, 200)))
    (winners, labels), sampled = counted(presenter, "hits", few, data.train, search)
    counts = np.bincount(winners, minlength=model.grid.size)
    note = tr("Rows won by each unit, and their commonest class.") if data.classes else tr("Rows won by each unit.")
    return _cells(
        presenter,
        partial(indexed, "n"),
        counts,
        Scale.upward(counts.max()),
        classes=commonest_labels(winners, labels, model.grid.size) if data.classes else None,
        class_names=class_names(data),
        note=f"{note} {sampled}".strip(),
    )


def components(presenter: OneLayerPresenter[SOM]) -> Figure:
    """Draw the component plane of each input, or of a chosen one where there are many."""
    data = presenter.data
    names = dict(enumerate(feature.name for feature in data.features))
    centres, spreads = data.scaling
    mixed = prototypes.as_colours(data, presenter.model.weights)

    def plane(i: int) -> tuple[str, Figure]:
        values = presenter.model.weights[:, i] * spreads[i] + centres[i]
        if np.ptp(values) <= 1e-13 * np.abs(values).max():  # a constant column: rounding is not a pattern
            values = np.full_like(values, np.median(values))
        scale, channel = Scale.between(values.min(), values.max()), None if mixed is None else mixed * np.eye(3)[i]
        return names[i], _cells(presenter, lambda _: Name(names[i]), values, scale, colours=channel)

    if mixed is not None:
        together = tr("All three together"), replace(colours(presenter), note="")
        return Stack(
            (*map(plane, names), together), note=tr("The brighter a unit, the larger that weight. Black is 0.")
        )
    note = tr("One input's weight in every unit, in the table's units.")
    if len(names) <= _MOST_PLANES:
        return Stack(tuple(map(plane, names)), note=note)
    default = 0
    if data.image:  # its first pixel is a blank corner
        default = presenter.cached("widest", lambda: int(presenter.sample.train.inputs.var(0).argmax()))
    chooser = presenter.chooser("component", tr("Input"), names, default)
    return Stack((plane(chooser.current),), choosers=(chooser,), note=note)


def colours(presenter: OneLayerPresenter[SOM]) -> Figure:
    """Draw each unit's weights as a colour."""
    weights, name = presenter.model.weights, Name(tr("Unit"))
    return _cells(
        presenter,
        lambda _: name,
        np.arange(1, len(weights) + 1),
        Scale.upward(len(weights)),
        colours=prototypes.as_colours(presenter.data, weights),
        note=tr("Each unit's three weights, shown as a colour."),
    )


def images(presenter: OneLayerPresenter[SOM]) -> Figure:
    """Draw each unit's weights as an image; on a large map, only those of every few rows and columns."""
    grid = presenter.model.grid
    stride = ceil(max(grid.shape) / _MOST_TILES_A_SIDE) if grid.size > _MOST_TILES_A_SIDE**2 else 1
    units = np.arange(grid.size).reshape(grid.shape)[::stride, ::stride]
    tiles, scale = prototypes.as_images(presenter.data, presenter.model.weights[units.ravel()])
    if stride > 1:
        note = tr("The weights of one row and column in every {count}, as images.", count=stride)
        return Tiles(tiles, scale, units.shape[1], note=note)
    note = tr("Each unit's weights, laid out as the image is.")
    return Tiles(tiles, scale, grid.columns if grid.rows > 1 else 0, part=UNIT, focus=presenter.winner, note=note)
