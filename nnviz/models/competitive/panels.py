"""The panels of competitive learning."""

from dataclasses import dataclass, replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Axis, Bars, Figure, Mark, Path, Plot, Points
from nnviz.core.presenter import Panel
from nnviz.core.text import tr
from nnviz.models.competitive.rule import Adapt, Competitive, Inhibit
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import counted


@dataclass
class ClusterPanels:
    look: LayerPresenter[Competitive]

    def offered(self) -> dict[str, Panel]:
        panels = {"prototypes": Panel(tr("Prototypes"), self.images)} if self.look.data.image else {}
        panels["cells"] = Panel(tr("Clusters"), self.clusters)
        if self.look.model.settings["competition"] == "inhibition":
            panels["inhibition"] = Panel(tr("Inhibition"), self.inhibition)
        return panels | {"wins": Panel(tr("Wins"), self.wins)}

    @property
    def numbers(self) -> list[str]:
        return [str(unit + 1) for unit in range(len(self.look.model.weights))]

    def _counts(self) -> tuple[Array, str]:
        look, model = self.look, self.look.model
        winners, note = counted(
            look,
            "winners",
            look.sample.train,
            look.data.train,
            lambda rows: model.search(rows.inputs, model.weights).winners,
        )
        return np.bincount(winners, minlength=len(model.weights)), note

    def clusters(self) -> Figure:
        look, weights, plane, names = self.look, self.look.model.weights, Plane(self.look), self.numbers
        marks: list[Mark] = [
            *(() if plane.projected else prototypes.cells(plane, weights, np.arange(len(names)), names))
        ]
        marks += prototypes.coloured_by(plane, look.model.winners, names)
        units = prototypes.prototype_points(plane, weights, "unit", "weights")
        alive = self._counts()[0] > 0
        marks.append(Points(units.xy[alive], classes=np.flatnonzero(alive), class_names=names, style="ring"))
        marks.append(replace(units, ink="text", style="star", colours=None, labels=names))
        if not alive.all():
            marks.append(Points(units.xy[~alive], name=tr("dead"), ink="muted", style="hollow"))
        if look.passed(Adapt):
            marks += prototypes.moves(plane, look.before["weights"], weights)
        if plane.projected:
            return plane.plot(*marks, note=tr("A projection: what looks nearest here may not be."))
        return plane.plot(*marks, note=tr("Each prototype owns the cell nearest to it. Drag one."))

    def inhibition(self) -> Figure:
        if not (phase := self.look.passed(Inhibit)):
            axes = Axis(tr("round"), (0, 5)), Axis(tr("activity"), (0, 1))
            return Plot(*axes, (), note=tr("Step on to the Inhibit phase."))
        rounds = np.array(phase.rounds)
        numbers = np.arange(len(rounds))
        curves = [np.column_stack([numbers, activity]) for activity in rounds.T]
        marks: list[Mark] = [Path(xy, ink=unit) for unit, xy in enumerate(curves)]
        marks.append(Points(np.array([xy[0] for xy in curves]), classes=np.arange(len(curves)), labels=self.numbers))
        marks.append(Points(curves[phase.winner], name=tr("winner"), ink=phase.winner, part="round"))
        across = Axis(tr("round"), ticks=list(map(str, numbers)) if len(numbers) <= 10 else ())
        note = tr("The weakest fall silent first. Click the winner's line to see a round.")
        return Plot(across, Axis(tr("activity"), (-0.05, 1.05)), tuple(marks), note=note)

    def wins(self) -> Figure:
        counts, sampled = self._counts()
        fair = np.column_stack([(-0.5, len(counts) - 0.5), np.full(2, counts.mean())])
        line = Path(fair, name=tr("fair share"), ink="text", style="dashed")
        marks = Bars(np.arange(len(counts)), counts, part="unit"), line
        note = tr("A dead unit is nearest to no row, and does not learn while that is so.")
        if self.look.model.settings["conscience"]:
            note = tr("A dead unit is nearest to no row, but the conscience can let it win and learn.")
        return Plot(Axis(tr("Unit"), ticks=self.numbers), Axis(tr("rows won")), marks, note=f"{note} {sampled}".strip())

    def images(self) -> Figure:
        counts, sampled = self._counts()
        captions = [f"{unit} · {count}" for unit, count in zip(self.numbers, counts, strict=True)]
        tiles = prototypes.tiles(self.look.data, self.look.model.weights, captions, self.look.winner)
        note = tr("Each unit's weights as an image, with its number and the rows that it wins.")
        return replace(tiles, note=f"{note} {sampled}".strip())
