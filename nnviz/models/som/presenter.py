"""A map's step in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.markup import indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.som.network import Moment
from nnviz.models.som.panels import MapPanels
from nnviz.models.som.rule import SOM, Adapt, Average, Compete, Cooperate
from nnviz.models.som.settings import LONGEST_SIDE
from nnviz.models.som.working import Working
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.panels.prototypes import as_colours

_MOST_CHANGES = 100_000


class SOMPresenter(LayerPresenter[SOM]):
    outline: ClassVar = {
        Compete: (Phrase("Compete"), "unit"),
        Cooperate: (Phrase("Cooperate"), "unit"),
        Adapt: (Phrase("Adapt"), "weights"),
        Average: (Phrase("Adapt"), "weights"),
    }
    deciding = (Compete,)

    @cached_property
    def working(self) -> Working:
        return Working(self.model, self.x, self.before["weights"], self.terms.zhou, self.batch()[self.member])

    @property
    def winner(self) -> int | None:
        """Of the row being explained, once it is known."""
        compete = self.passed(Compete)
        return int(compete.winners[self.member]) if compete else None

    @property
    def now(self) -> Moment:
        return self.model.moment(self.step)

    def batch(self) -> Sequence[int]:
        return range(len(self.data.train)) if self.model.in_batch else super().batch()

    def stage(self) -> str:
        radius, rate = self.now.neighbourhood.radius, self.now.rate
        parts = [tr("radius σ = {radius}", radius=f"{radius:.3g}")] if radius else []
        return " · ".join(parts if self.model.in_batch else [*parts, tr("rate η = {rate}", rate=f"{rate:.3g}")])

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        return Concern.NONE if isinstance(phase, Cooperate) and pick.part != "unit" else super().concern(phase, pick)

    def unit(self) -> int:
        """For cooperation, the telling unit is one beside the winner."""
        grid = self.model.grid
        if isinstance(self.phase, Cooperate) and not self.latest("unit", "weights"):
            return int((grid.squared_distance(np.arange(grid.size), self.winner or 0) == 1).argmax())
        return super().unit()

    def explain(self) -> Explanation:
        working, unit, feature, winner = self.working, self.unit(), self.feature(), self.winner
        if winner is None:
            return self.explain_input()
        match self.phase:
            case Compete():
                return Explanation(working.compete(unit, feature, winner), self._say_compete(winner))
            case Cooperate(now):
                return Explanation(working.cooperate(now, unit, winner), self._say_cooperate(unit))
            case Adapt(change):
                return Explanation(
                    working.adapt(self.now, change, feature, unit, winner), self._say_adapt(unit, winner)
                )
        compete = self.passed(Compete)
        assert compete and isinstance(self.phase, Average)
        formulas = working.average(self.now, self.phase, feature, unit, np.asarray(compete.winners))
        if not self.phase.pulls[unit]:
            return Explanation(formulas, tr("No row's winner pulls unit {unit}, so it stays put.", unit=unit + 1))
        sentence = tr(
            "Unit {unit} jumps to the mean of all the rows, each weighted by the pull h that its winner has on this "
            "unit. There is no learning rate.",
            unit=unit + 1,
        )
        return Explanation(formulas, sentence)

    def _say_compete(self, winner: int) -> str:
        fields = {"row": self.data.train.numbers[self.working.row], "unit": winner + 1}
        if self.model.in_batch:
            return tr("Every row finds the unit whose weights are nearest. For row {row} it is unit {unit}.", **fields)
        return tr(
            "Each unit measures how far its weights are from row {row}. The nearest, unit {unit}, wins.", **fields
        )

    def _say_cooperate(self, unit: int) -> str:
        if self.model.settings["neighbourhood"] == "winner":
            return tr("There is no neighbourhood: the pull h is 1 for the winner c and 0 for every other unit.")
        return tr(
            "The pull h on unit {unit} depends on how far it is from the winner c on the grid (column u, "
            "row v), not in the data. The radius σ goes from σ₀ to σ₁ as the schedule's progress p goes "
            "from 0 to 1.",
            unit=unit + 1,
        )

    def _say_adapt(self, unit: int, winner: int) -> str:
        if not self.now.rate:
            return tr("The learning rate is 0, so nothing is learnt.")
        if not self.now.neighbourhood.around(winner)[unit]:
            return tr("The pull h on unit {unit} is 0, so it stays where it is.", unit=unit + 1)
        return tr(
            "Unit {unit} moves towards the sample. The share of the way that it goes is the learning rate η times "
            "its pull h.",
            unit=unit + 1,
        )

    def moving(self) -> Sequence[int]:
        return sorted({*listed(self.model.grid.size, most=25), self.winner or 0})

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        if isinstance(self.phase, Adapt | Average):
            return super().subjects()
        members = listed(len(self.batch()), most=20)
        return [(*picks, Pick("member", (member,))) for member, picks in product(members, super().subjects())]

    def network(self) -> Figure:
        inputs = replace(self.input_group(), colours=self._input_colours())
        return Network((inputs, self._map()), (self._links(),))

    def _input_colours(self) -> Array | None:
        colour = as_colours(self.data, self.x)
        return None if colour is None else np.diag(colour)

    def _map(self) -> Group:
        grid, winner = self.model.grid, self.winner
        group = Group(
            "unit",
            tr("Map · {rows} × {columns}", rows=grid.rows, columns=grid.columns),
            grid.size,
            column=1,
            layout="grid",
            shape=grid.shape,
            hexagonal=grid.hexagonal,
            fewer=self._resized(-1, "−", tr("Make the map smaller")),
            more=self._resized(1, "+", tr("Make the map larger")),
        )
        if not isinstance(self.phase, Compete | Cooperate):  # there, the fill is the phase's own quantity
            group = replace(group, colours=as_colours(self.data, self.model.weights))
        if winner is None:
            return group
        if isinstance(self.phase, Compete):
            distances = self.working.distances
            value, scale = (
                Quantity(partial(indexed, "d", sup="2"), distances, part="unit"),
                Scale.upward(distances.max()),
            )
        else:
            pulls = self.now.neighbourhood.around(winner).copy()
            value, scale = Quantity(partial(indexed, "h"), pulls, part="unit"), Scale.upward(1)
        return replace(group, value=value, scale=scale, focus=self.unit(), marked=(winner,))

    def _resized(self, by: int, label: str, tip: str) -> Button | None:
        """A chain stays a chain."""
        rows, columns = self.model.grid.shape
        sides = {"rows": rows + by * (rows > 1), "columns": columns + by * (columns > 1 or rows == 1)}
        return Button(label, Retune(sides), tip) if all(1 <= n <= LONGEST_SIDE for n in sides.values()) else None

    def _links(self) -> Links:
        if not isinstance(self.phase, Adapt | Average):
            return self.links(forward=isinstance(self.phase, Compete))
        # Of a large map's links, only those into the unit in focus are drawn.
        units = [self.unit()] if self.model.weights.size > _MOST_CHANGES else slice(None)
        return self.links(change=self.model.weights[units] - self.before["weights"][units])

    def panels(self) -> dict[str, Panel]:
        return MapPanels(self, self.winner, isinstance(self.phase, Adapt | Average)).offered()
