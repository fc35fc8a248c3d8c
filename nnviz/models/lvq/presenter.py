"""An LVQ step in words and pictures."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from nnviz.core.figures import Figure, Group, Links, Mark, Network, Points, Quantity, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.presenter import Explanation, Panel
from nnviz.core.text import Phrase, tr
from nnviz.models.lvq.rule import LVQ, Attract, Compare, Compete, Repel
from nnviz.models.lvq.settings import PER_CLASS
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.one_layer.terms import entry
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names
from nnviz.parts.panels.supervised import supervised_panels

_MOST_DRAWN = 400


class LVQPresenter(LayerPresenter[LVQ]):
    outline: ClassVar = {
        Compete: (Phrase("Compete"), "unit"),
        Compare: (Phrase("Compare labels"), "class"),
        Attract: (Phrase("Attract"), "weights"),
        Repel: (Phrase("Repel"), "weights"),
    }
    deciding = (Compete,)

    @property
    def winner(self) -> int | None:
        compete = self.passed(Compete)
        return compete.winner if compete else None

    @property
    def moved(self) -> bool:
        return isinstance(self.phase, Attract | Repel)

    def stage(self) -> str:
        return tr("rate η = {rate}", rate=f"{self.model.rate(self.step):.3g}")

    def explain(self) -> Explanation:
        terms, unit, feature, winner = self.terms, self.unit(), self.feature(), self.winner
        if winner is None:
            return self.explain_input()
        names, row = class_names(self.data), self.batch()[0]
        fields = {"row": self.data.train.numbers[row], "unit": winner + 1}
        if isinstance(self.phase, Compete):
            least = terms.least(winner, entry("d", np.sqrt(terms.distances), "j"))
            sentence = tr(
                "Each unit measures how far its weights are from row {row}. The nearest, unit {unit}, wins.", **fields
            )
            return Explanation((terms.distance(unit, feature, squared=False), least), sentence)
        if isinstance(self.phase, Compare):
            fields |= {"own": names[self.model.labels[winner]], "true": names[self.data.train.labels[row]]}
            if self.phase.agree:
                return Explanation((), tr("Unit {unit} and row {row} are both “{own}”: a right answer.", **fields))
            return Explanation((), tr("Unit {unit} is “{own}”, but row {row} is “{true}”: a wrong answer.", **fields))
        assert isinstance(self.phase, Attract | Repel)
        if unit != winner:
            return Explanation((), tr("Unit {unit} did not win, so it stays where it is.", unit=unit + 1))
        rate, slowed = terms.rate(self.step)
        move = rate * (terms.input(feature) - terms.weight(feature, unit))
        if isinstance(self.phase, Attract):
            sentence = tr("The labels agree, so unit {unit} moves a share η of the way to row {row}.", **fields)
        else:
            move, sentence = -move, tr("The labels differ, so unit {unit} is pushed away from row {row}.", **fields)
        if not rate.value:
            sentence = tr("The learning rate is 0, so nothing is learnt.")
        return Explanation((*slowed, *terms.update(feature, unit, self.phase.change[feature], move)), sentence)

    def network(self) -> Figure:
        labels, winner, names = self.model.labels, self.winner, class_names(self.data)
        buttons = {} if self.model.settings["start_rows"] else self.resizers(PER_CLASS)
        units = self.unit_group(tr("Prototypes"), **buttons)
        classes = Group("class", tr("Class"), len(names), column=2, names=names, scale=Scale.upward(1))
        if winner is not None:
            distances = np.sqrt(self.terms.distances)
            value = Quantity(partial(indexed, "d"), distances, part="unit")
            units = replace(
                units, value=value, scale=Scale.upward(distances.max()), focus=self.unit(), marked=(winner,)
            )
        if winner is not None and not isinstance(self.phase, Compete):
            answer = Quantity(partial(indexed, "ŷ"), (np.arange(len(names)) == labels[winner]) * 1.0, part="class")
            classes = replace(classes, value=answer, marked=(int(self.data.train.labels[self.batch()[0]]),))
        change = self.model.weights - self.before["weights"] if self.moved else None
        links = [self.links(isinstance(self.phase, Compete), change)]
        if len(labels) <= _MOST_DRAWN:
            belongs = labels[:, None] == np.arange(len(names))
            ties = Quantity(lambda unit, label: Symbol("m", unit + 1, label + 1), belongs * 1.0, part="class")
            links.append(Links("unit", "class", ties, present=belongs, frozen=belongs))
        return Network((self.input_group(), units, classes), tuple(links))

    def panels(self) -> dict[str, Panel]:
        panels = {"cells": Panel(tr("Prototypes in the data"), self._cells)}
        panels |= supervised_panels(self, self.model.weights.size)
        if len(self.data.features) <= 2:
            del panels["surface"]  # the cells are that surface
        return {"prototypes": Panel(tr("Prototypes"), self._images)} | panels if self.data.image else panels

    def _images(self) -> Figure:
        names, shown = class_names(self.data), slice(_MOST_DRAWN)
        captions = [names[label] for label in self.model.labels[shown]]
        return prototypes.tiles(self.data, self.model.weights[shown], captions, self.winner)

    def _cells(self) -> Figure:
        plane, weights, labels, names = Plane(self), self.model.weights, self.model.labels, class_names(self.data)
        shaded = not plane.projected and len(weights) <= _MOST_DRAWN
        marks: list[Mark] = [*(prototypes.cells(plane, weights, labels, names) if shaded else ())]
        units = prototypes.prototype_points(plane, weights, "unit", "weights")
        marks += prototypes.data_points(plane)
        # A dark star under each class mark sets the prototypes apart from the rows.
        numbers = [str(unit + 1) for unit in range(len(weights))] if len(weights) <= 8 else ()
        marks.append(Points(units.xy, name=tr("prototype"), style="star", labels=numbers))
        marks.append(replace(units, classes=labels, class_names=names, style="ring"))
        if self.moved:
            marks += prototypes.moves(plane, self.before["weights"], weights)
        if plane.projected:
            return plane.plot(*marks, note=tr("A projection: what looks nearest here may not be."))
        return plane.plot(*marks, note=tr("Each prototype owns the cell nearest to it. Drag one."))
