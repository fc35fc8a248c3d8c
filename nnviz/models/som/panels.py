"""The panels of a map."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Lattice, Mark, Path, Points, Quantity, Scale, Stack, Tiles
from nnviz.core.markup import Name, Symbol
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.text import tr
from nnviz.maths.distances import commonest_labels
from nnviz.models.som.rule import SOM
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, counted

_MOST_PLANES = 6  # side by side
_MOST_THREADS_A_SIDE = 50
_MOST_TILES_A_SIDE = 20


@dataclass
class MapPanels:
    look: Presenter[SOM]
    winner: int | None
    moved: bool

    def offered(self) -> dict[str, Panel]:
        panels = {
            "lattice": Panel(tr("Map in the data"), self.unfolding),
            "u-matrix": Panel(tr("U-matrix"), self.u_matrix),
            "hits": Panel(tr("Hits"), self.hits),
            "components": Panel(tr("Components"), self.components),
        }
        if self.look.data.image or self.look.data.name == "colours":
            return {
                "prototypes": Panel(tr("Prototypes"), self.images if self.look.data.image else self.colours)
            } | panels
        return panels

    def _cells(self, symbol: Callable[[int], Symbol], values: Array, scale: Scale, **options: Any) -> Lattice:
        grid = self.look.model.grid
        cells = Quantity(symbol, values, part="unit")
        return Lattice(grid.shape, grid.hexagonal, cells, scale, focus=self.winner, **options)

    def _threads(self) -> Array:
        """On a very large map, only the threads along every few rows and columns."""
        grid = self.look.model.grid
        stride, (one, other) = -(-min(grid.shape) // _MOST_THREADS_A_SIDE), grid.edges.T
        along_row = grid.row[one] == grid.row[other]
        return grid.edges[np.where(along_row, grid.row[one], grid.column[one]) % stride == 0].ravel()

    def unfolding(self) -> Figure:
        look, weights, plane = self.look, self.look.model.weights, Plane(self.look)
        units = prototypes.prototype_points(plane, weights, "unit", "weights")
        if look.data.classes:  # blue dots would pass for the rows of a class
            units = replace(units, ink="text", style="small")
        marks: list[Mark] = list(prototypes.data_points(plane))
        if len(threads := look.cached("threads", self._threads)):
            thin = len(weights) > 150 or look.data.classes
            marks.append(Path(units.xy[threads], ink=units.ink, join="pairs", style="thin" if thin else "solid"))
        if len(weights) <= 900:
            marks.append(units)
        if self.moved:
            marks += prototypes.moves(plane, look.before["weights"], weights)
        won = [] if self.winner is None else [self.winner]  # its key stays, or the plot would jump at every step
        marks.append(Points(units.xy[won], name=tr("winner"), ink="error", style="star"))
        note = tr("A projection: threads that cross here may pass far apart.") if plane.projected else ""
        return plane.plot(*marks, note=note)

    def u_matrix(self) -> Figure:
        heights = self.look.model.grid.u_matrix(self.look.model.weights)
        note = tr("Mean distance to the neighbours' weights. Ridges divide clusters.")
        return self._cells(lambda unit: Symbol("U", unit + 1), heights, Scale.upward(heights.max()), note=note)

    def hits(self) -> Figure:
        model, data = self.look.model, self.look.data
        few = self.look.cached("hit rows", lambda: data.train.thinned(max(model.curve_rows, 200)))
        (winners, labels), sampled = counted(
            self.look,
            "hits",
            few,
            data.train,
            lambda rows: (model.search(rows.inputs, model.weights).winners, rows.labels),
        )
        counts = np.bincount(winners, minlength=model.grid.size)
        note = tr("Rows won by each unit, and their commonest class.") if data.classes else tr("Rows won by each unit.")
        return self._cells(
            lambda unit: Symbol("n", unit + 1),
            counts,
            Scale.upward(counts.max()),
            classes=commonest_labels(winners, labels, model.grid.size) if data.classes else None,
            class_names=class_names(data),
            note=f"{note} {sampled}".strip(),
        )

    def components(self) -> Figure:
        look, features = self.look, self.look.data.features

        def plane(feature: int) -> tuple[str, Figure]:
            centre, spread = (part[feature] for part in look.data.scaling)
            name, values = features[feature].name, look.model.weights[:, feature] * spread + centre
            if np.ptp(values) <= 1e-13 * np.abs(values).max():  # a constant column: rounding is not a pattern
                values = np.full_like(values, np.median(values))
            return name, self._cells(partial(_named, name), values, Scale.between(values.min(), values.max()))

        note = tr("One input's weight in every unit, in the table's units.")
        if len(features) <= _MOST_PLANES:
            return Stack(tuple(map(plane, range(len(features)))), note=note)
        names = dict(enumerate(feature.name for feature in features))
        # An image's first pixel is a blank corner.
        widest = look.cached("widest", lambda: int(look.sample.train.inputs.var(0).argmax()) if look.data.image else 0)
        chooser = look.chooser("component", tr("Input"), names, widest)
        return Stack((plane(chooser.current),), choosers=(chooser,), note=note)

    def colours(self) -> Figure:
        weights = self.look.model.weights
        return self._cells(
            partial(_named, tr("Unit")),
            np.arange(1, len(weights) + 1),
            Scale.upward(len(weights)),
            colours=prototypes.as_colours(self.look.data, weights),
            note=tr("Each unit's three weights, shown as a colour."),
        )

    def images(self) -> Figure:
        model, grid = self.look.model, self.look.model.grid
        stride = -(-max(grid.shape) // _MOST_TILES_A_SIDE) if grid.size > _MOST_TILES_A_SIDE**2 else 1
        units = np.arange(grid.size).reshape(grid.shape)[::stride, ::stride]
        images, scale = prototypes.as_images(self.look.data, model.weights[units.ravel()])
        if stride > 1:
            note = tr("The weights of one row and column in every {count}, as images.", count=stride)
            return Tiles(images, scale, units.shape[1], note=note)
        note = tr("Each unit's weights, laid out as the image is.")
        return Tiles(images, scale, grid.columns if grid.rows > 1 else 0, part="unit", focus=self.winner, note=note)


def _named(name: str, unit: int) -> Symbol:
    return Name(name)
