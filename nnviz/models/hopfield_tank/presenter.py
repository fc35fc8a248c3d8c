"""A step downhill in words and pictures."""

from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.expression import Sum, Var, call
from nnviz.core.figures import Figure, Quantity, Scale, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, listed
from nnviz.core.text import tr
from nnviz.models.hopfield_tank import panels
from nnviz.models.hopfield_tank.panels import CITY
from nnviz.models.hopfield_tank.rule import HopfieldTank, Move, Outputs, Slope, Sums


class HopfieldTankPresenter(Presenter[HopfieldTank]):
    def describe(self, phase: Phase) -> PhaseInfo:
        info = partial(PhaseInfo, uses=[UNIT, CITY], subjects=self._units())
        match phase:
            case Outputs():
                return info(tr("Outputs"), self._explain_outputs)
            case Sums():
                return info(tr("Sums"), self._explain_sums)
            case Slope():
                return info(tr("Slope"), self._explain_slope)
        return info(tr("Move"), self._explain_move)

    def stage(self) -> str:
        unit = self.model.unit
        return tr("Distances d are in units of {unit}", unit=f"{unit:.4g}") if unit != 1 else ""

    @cached_property
    def unit(self) -> tuple[int, int]:
        """The city and position in question."""
        count, pick = len(self.model.cities), self.latest(UNIT, CITY)
        if pick and pick.part == UNIT:
            city, position = self.picked(UNIT, count, count)
            return city, position
        (city,) = self.picked(CITY, count)
        return city, int(self.before["potentials"][city].argmax())

    def _units(self) -> Subjects:
        for unit in product(listed(len(self.model.cities), most=6), repeat=2):
            yield (Pick(UNIT, unit),)

    @property
    def _u(self) -> Var:
        return Var(indexed("u", *self.unit), self.before["potentials"][self.unit])

    def sums(self, sums: Sums) -> tuple[Var, Var, Var]:
        x, i = self.unit
        return (
            Var(indexed("R", x), sums.r[x, 0]),
            Var(indexed("P", i), sums.p[i]),
            Var(indexed("T", x, i), sums.t[x, i]),
        )

    def _explain_outputs(self, phase: Outputs) -> Explanation:
        (x, i), u0 = self.unit, Var(Symbol("u", 0), self.model.settings["softness"])
        formula = Formula(Var(indexed("V", x, i), phase.v[x, i]), (1 + call("tanh", self._u / u0)) / 2)
        who = {"city": panels.names(self.model)[x], "position": i + 1}
        sentence = tr("The output says how firmly city {city} holds position {position}, from 0 to 1.", **who)
        return Explanation((formula,), sentence)

    def _explain_sums(self, phase: Sums) -> Explanation:
        outputs, (x, i), (r, p, t) = self.earlier(Outputs), self.unit, self.sums(phase)
        v, who = outputs.v, {"city": panels.names(self.model)[x], "position": i + 1}
        earlier, later = (Var(indexed("V", "y", j), v[:, j]) for j in ((i - 1) % len(v), (i + 1) % len(v)))
        formulas = (
            Formula(r, Sum("j", Var(indexed("V", x, "j"), v[x]))),
            Formula(p, Sum("y", Var(indexed("V", "y", i), v[:, i]))),
            Formula(t, Sum("y", Var(indexed("d", x, "y"), self.model.distances[x]) * (earlier + later))),
        )
        sentence = tr(
            "R counts visits to {city}, P the cities at position {position}, and T the way in and out.", **who
        )
        return Explanation(formulas, sentence)

    def _explain_slope(self, phase: Slope) -> Explanation:
        outputs, sums = self.earlier(Outputs), self.earlier(Sums)
        a, b, c, d = (Var(Symbol(letter), price) for letter, price in zip("ABCD", self.model.prices, strict=True))
        u, v, (r, p, t) = self._u, Var(indexed("V", *self.unit), outputs.v[self.unit]), self.sums(sums)
        if self.model.original:
            surplus = Sum("y", Var(indexed("R", "y"), sums.r[:, 0])) - Var(Symbol("n′"), self.model.wanted)
            du_dt = -u - a * (r + p - 2 * v) - c * surplus - d * t
            sentence = tr("Rivals in its row and column and long roads push it down; a low total lifts every unit.")
        else:
            du_dt = -u - a * (r + p - 2) - b * (1 - 2 * v) - d * t
            sentence = tr("A crowded row or column and long roads push the unit down; B pushes it away from ½.")
            if not b.value:
                sentence = tr(
                    "A crowded row or column and long roads push the unit down. B is 0, so it may stay undecided."
                )
        return Explanation((Formula(Var(Symbol("du/dt"), phase.du_dt[self.unit]), du_dt),), sentence)

    def _explain_move(self, phase: Move) -> Explanation:
        slope, u, dt = self.earlier(Slope), self._u, Var(Symbol("Δt"), self.model.settings["time_step"])
        moved = u + dt * Var(Symbol("(du/dt)"), slope.du_dt[self.unit])
        sentence = tr(
            "Every unit moves at once, by Δt times its own du/dt. Too long a step overshoots, and can raise the energy."
        )
        return Explanation((Formula(Var(u.symbol, phase.u[self.unit]), moved, "←"),), sentence)

    def network(self) -> Figure:
        # Rounded, or the cells of a finished tour would be filled with powers of ten.
        cells = Quantity(partial(indexed, "V"), np.round(self.model.outputs(), 10), part=UNIT)
        grid = panels.grid(self.model, cells, Scale.upward(1), self.unit)
        cities = panels.city_map(self, self.unit[0])
        figures = ((panels.outcome(self.model), cities), (tr("Outputs"), grid))
        # Only the outermost figure's buttons and note are shown.
        return Stack(figures, columns=2, buttons=cities.buttons, note=cities.note)

    def panels(self) -> dict[str, Panel]:
        return {
            "shortest": Panel(tr("Shortest tour"), partial(panels.against_shortest, self)),
            "terms": Panel(tr("Energy terms"), partial(panels.terms, self)),
            "weights": Panel(tr("Weights"), partial(panels.weights, self.model, self.unit)),
            "potentials": Panel(tr("Potentials"), partial(panels.potentials, self.model, self.unit)),
        }
