"""A step downhill in words and pictures."""

from collections.abc import Iterable
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.expression import Sum, Var, call
from nnviz.core.figures import Figure, Quantity, Scale, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Explanation, Panel, Presenter, listed
from nnviz.core.text import tr
from nnviz.models.hopfield_tank import panels
from nnviz.models.hopfield_tank.rule import HopfieldTank, Move, Outputs, Slope, Sums


class HopfieldTankPresenter(Presenter[HopfieldTank]):
    """Parts that can be picked: "unit" (city, position) and "city"."""

    def title(self, phase: Phase) -> str:
        return {Outputs: tr("Outputs"), Sums: tr("Sums"), Slope: tr("Slope"), Move: tr("Move")}[type(phase)]

    def stage(self) -> str:
        unit = self.model.unit
        return tr("Distances d are in units of {unit}", unit=f"{unit:.4g}") if unit != 1 else ""

    @cached_property
    def _unit(self) -> tuple[int, int]:
        count, pick = len(self.model.cities), self.latest("unit", "city")
        if pick and pick.part == "unit":
            city, position = self.picked("unit", count, count)
            return city, position
        (city,) = self.picked("city", count)
        return city, int(self.before["potentials"][city].argmax())

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        places = listed(len(self.model.cities), most=6)
        return [(Pick("unit", unit),) for unit in product(places, places)]

    def _setting(self, letter: str, key: str) -> Var:
        return Var(Symbol(letter), self.model.settings[key])

    def explain(self) -> Explanation:
        model, (x, i), outputs = self.model, self._unit, self.phases[0]
        assert isinstance(outputs, Outputs)
        v, who = outputs.values, {"city": panels.names(model)[x], "position": i + 1}
        u, own = Var(indexed("u", x, i), self.before["potentials"][x, i]), Var(indexed("V", x, i), v[x, i])
        if not (sums := self.passed(Sums)):
            softness = Var(Symbol("u", 0), model.settings["softness"])
            sentence = tr("The output says how firmly city {city} holds position {position}, from 0 to 1.", **who)
            return Explanation((Formula(own, (1 + call("tanh", u / softness)) / 2),), sentence)

        row, column = Var(indexed("R", x), sums.rows[x, 0]), Var(indexed("P", i), sums.columns[i])
        travel = Var(indexed("T", x, i), sums.travel[x, i])
        if not (slope := self.passed(Slope)):
            earlier, later = (Var(indexed("V", "y", j), v[:, j]) for j in ((i - 1) % len(v), (i + 1) % len(v)))
            formulas = (
                Formula(row, Sum("j", Var(indexed("V", x, "j"), v[x]))),
                Formula(column, Sum("y", Var(indexed("V", "y", i), v[:, i]))),
                Formula(travel, Sum("y", Var(indexed("d", x, "y"), model.distances[x]) * (earlier + later))),
            )
            sentence = tr(
                "R counts visits to {city}, P the cities at position {position}, and T the way in and out.", **who
            )
            return Explanation(formulas, sentence)

        rate = Var(Symbol("du/dt"), slope.values[x, i])
        if isinstance(self.phase, Move):
            new = Var(u.symbol, model.potentials[x, i])
            formula = Formula(new, u + self._setting("Δt", "time_step") * Var(Symbol("(du/dt)"), rate.value), "←")
            return Explanation(
                (formula,),
                tr(
                    "Every unit moves at once, by Δt times its own du/dt. Too long a step overshoots, and can raise "
                    "the energy."
                ),
            )
        a, d = self._setting("A", "constraint_weight"), self._setting("D", "distance_weight")
        if model.original:
            surplus = Sum("y", Var(indexed("R", "y"), sums.rows[:, 0])) - Var(Symbol("n′"), model.wanted)
            rules = -u - a * (row + column - 2 * own) - self._setting("C", "count_weight") * surplus
            sentence = tr("Rivals in its row and column and long roads push it down; a low total lifts every unit.")
        else:
            rules = -u - a * (row + column - 2) - self._setting("B", "decision_weight") * (1 - 2 * own)
            sentence = tr("A crowded row or column and long roads push the unit down; B pushes it away from ½.")
            if not model.settings["decision_weight"]:
                sentence = tr(
                    "A crowded row or column and long roads push the unit down. B is 0, so it may stay undecided."
                )
        return Explanation((Formula(rate, rules - d * travel),), sentence)

    def network(self) -> Figure:
        # Rounded, or the cells of a finished tour would be filled with powers of ten.
        cells = Quantity(partial(indexed, "V"), np.round(self.model.outputs(), 10), part="unit")
        grid = panels.grid(self.model, cells, Scale.upward(1), self._unit)
        cities = panels.city_map(self, self._unit[0])
        figures = ((panels.outcome(self.model), cities), (tr("Outputs"), grid))
        # Only the outermost figure's buttons and note are shown.
        return Stack(figures, columns=2, buttons=cities.buttons, note=cities.note)

    def _potentials(self) -> Figure:
        values = self.model.potentials.copy()
        cells = Quantity(partial(indexed, "u"), values, part="unit")
        return panels.grid(self.model, cells, Scale.signed(values), self._unit, tr("A unit above 0 counts as on."))

    def panels(self) -> dict[str, Panel]:
        return {
            "shortest": Panel(tr("Shortest tour"), partial(panels.against_shortest, self)),
            "terms": Panel(tr("Energy terms"), partial(panels.terms, self)),
            "weights": Panel(tr("Weights"), partial(panels.weights, self, self._unit)),
            "potentials": Panel(tr("Potentials"), self._potentials),
        }
