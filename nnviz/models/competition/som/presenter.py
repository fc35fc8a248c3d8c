"""A map's step in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.edits import Retune
from nnviz.core.figures import Button, Figure, Group, Links, Network, Pick, Quantity, Scale
from nnviz.core.model import Phase
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed
from nnviz.core.text import tr
from nnviz.models.competition.som.network import Moment
from nnviz.models.competition.som.panels import MapPanels
from nnviz.models.competition.som.rule import SOM, Adapt, Average, Compete, Cooperate, Sample
from nnviz.models.competition.som.settings import LONGEST_SIDE
from nnviz.models.competition.som.working import Working, distance_symbol, input_symbol, pull_symbol, weight_symbol
from nnviz.models.pictures.samples import explain_sample, input_scale


class SOMPresenter(Presenter[SOM]):
    """Parts that can be picked: input, unit, and weights (from an input to a unit)."""

    @cached_property
    def working(self) -> Working:
        return Working(self.model, self.batch()[self.member], self.before["weights"], self.view.notation == "zhou")

    @property
    def winner(self) -> int | None:
        """Of the row being explained, once it is known."""
        compete = self.passed(Compete)
        return int(compete.winners[self.member]) if compete else None

    @property
    def now(self) -> Moment:
        return self.model.moment(self.step)

    def batch(self) -> Sequence[int]:
        assert isinstance(self.phases[0], Sample)
        return range(len(self.data.train)) if self.model.in_batch else self.phases[0].rows.tolist()

    def stage(self) -> str:
        radius, rate = self.now.neighbourhood.radius, self.now.rate
        parts = [tr("radius σ = {radius}", radius=f"{radius:.3g}")] if radius else []
        return " · ".join(parts if self.model.in_batch else [*parts, tr("rate η = {rate}", rate=f"{rate:.3g}")])

    def title(self, phase: Phase) -> str:
        match phase:
            case Sample():
                return tr("Sample")
            case Compete():
                return tr("Compete")
            case Cooperate():
                return tr("Cooperate")
        return tr("Adapt")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        match phase:
            case Sample():
                own, used = {"input"}, {"row"}
            case Compete():
                own, used = {"unit"}, {"weights", "input"}
            case Cooperate():
                own, used = {"unit"}, set()
            case _:
                own, used = {"weights"}, {"unit", "input"}
        return Concern.COMPUTES if pick.part in own else Concern.USES if pick.part in used else Concern.NONE

    def _unit(self) -> int:
        """The picked unit; else the winner, or for cooperation a unit beside it."""
        size, winner = self.model.grid.size, self.winner or 0
        if not (pick := self.latest("unit", "weights")):
            if isinstance(self.phase, Cooperate) and size > 1:
                return int((self.model.grid.squared_distance(np.arange(size), winner) == 1).argmax())
            return winner
        if pick.part == "unit":
            return self.picked("unit", size)[0]
        return self.picked("weights", len(self.data.features), size)[1]

    def _feature(self) -> int:
        if pick := self.latest("input", "weights"):
            return self.picked(pick.part, len(self.data.features))[0]
        return int(self.model.inputs[self.working.row].argmax()) if self.data.image else 0

    def explain(self) -> Explanation:
        working, unit, feature, winner = self.working, self._unit(), self._feature(), self.winner
        if winner is None:
            return explain_sample(self.data, working.row, feature, working.input(feature))
        match self.phase:
            case Compete():
                return Explanation(working.compete(unit, feature, winner), self._say_compete(winner))
            case Cooperate(now):
                return Explanation(working.cooperate(now, unit, winner), self._say_cooperate(unit))
            case Adapt(change):
                return Explanation(working.adapt(self.now, change, feature, unit, winner), self._say_adapt(unit))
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
            "The pull h on unit {unit} depends on how far it is from the winner c on the grid (column u, row v), not "
            "in the data. The radius σ shrinks as the schedule's progress p goes from 0 to 1.",
            unit=unit + 1,
        )

    def _say_adapt(self, unit: int) -> str:
        return tr(
            "Unit {unit} moves towards the sample. The share of the way that it goes is the learning rate η times "
            "its pull h.",
            unit=unit + 1,
        )

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        features, units = listed(len(self.data.features), most=16), listed(self.model.grid.size, most=25)
        members = listed(len(self.batch()), most=20)
        match self.phase:
            case Sample():
                picks = [Pick("input", (feature,)) for feature in features]
            case Compete() | Cooperate():
                picks = [Pick("unit", (unit,)) for unit in self._with_winner(units)]
            case _:
                return [(Pick("weights", (i, j)),) for j, i in product(self._with_winner(units), features)]
        return [(pick, Pick("member", (member,))) for member, pick in product(members, picks)]

    def _with_winner(self, units: range) -> list[int]:
        return sorted({*units, self.winner or 0})

    def network(self) -> Figure:
        x = self.model.inputs[self.working.row].copy()
        inputs = Group(
            "input",
            tr("Input"),
            len(x),
            column=0,
            shape=self.data.image,
            value=Quantity(input_symbol, x, part="input"),
            scale=input_scale(self.data, x),
            names=[feature.name for feature in self.data.features],
            focus=self._feature() if self.winner is None else None,
        )
        return Network((inputs, self._map()), (self._links(),))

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
        if winner is None:
            return group
        if isinstance(self.phase, Compete):
            distances = self.working.distances
            value, scale = Quantity(distance_symbol, distances, part="unit"), Scale.upward(distances.max())
        else:
            pulls = self.now.neighbourhood.around(winner).copy()
            value, scale = Quantity(pull_symbol, pulls, part="unit"), Scale.upward(1)
        return replace(group, value=value, scale=scale, focus=self._unit(), marked=(winner,))

    def _resized(self, by: int, label: str, tip: str) -> Button | None:
        """A chain stays a chain."""
        rows, columns = self.model.grid.shape
        sides = {"rows": rows + by * (rows > 1), "columns": columns + by * (columns > 1 or rows == 1)}
        return Button(label, Retune(sides), tip) if all(1 <= n <= LONGEST_SIDE for n in sides.values()) else None

    def _links(self) -> Links:
        weights = self.model.weights.T.copy()
        links = Links(
            "input",
            "unit",
            Quantity(
                partial(weight_symbol, self.working.zhou), weights, part="weights", parameter="weights", transposed=True
            ),
        )
        match self.phase:
            case Compete():
                return replace(links, flow="forward", signal=self.model.inputs[self.working.row, :, None].copy())
            case Adapt() | Average():
                change = weights - self.before["weights"].T
                return replace(links, flow="update", signal=change, focus=(self._feature(), self._unit()))
        return links

    def panels(self) -> dict[str, Panel]:
        return MapPanels(self, self.winner, isinstance(self.phase, Adapt | Average)).offered()
