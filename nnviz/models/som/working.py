"""The formulas of one step of a map, for one of its rows."""

from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.models.som.network import Moment
from nnviz.models.som.rule import SOM, Average
from nnviz.parts.one_layer.terms import Terms, entry


@dataclass
class Working(Terms):
    model: SOM
    row: int

    def compete(self, unit: int, feature: int | None, winner: int) -> tuple[Formula, ...]:
        return self.distance(unit, feature), self.least(winner, entry("d", self.distances, "j", "2"))

    def _pull(self, now: Moment, unit: int, winner: int) -> Var:
        return Var(indexed("h", unit), now.neighbourhood.around(winner)[unit])

    def cooperate(self, now: Moment, unit: int, winner: int) -> tuple[Formula, ...]:
        grid, shape = self.model.grid, self.model.settings["neighbourhood"]
        across, down = (
            Var(Symbol(letter, unit + 1), places[unit] + 1) - Var(Symbol(letter, "c"), places[winner] + 1)
            for letter, places in (("u", grid.across), ("v", grid.row))
        )
        apart = Var(Symbol("r", unit + 1, sup="2"), grid.squared_distance(unit, winner))
        on_grid = Formula(apart, across**2 + (lift(3) / 4 * down**2 if grid.hexagonal else down**2))
        if shape == "winner":
            return on_grid, Formula(self._pull(now, unit, winner), holds(0, "≥", apart))
        radius = Var(Symbol("σ"), now.neighbourhood.radius)
        first, last = self.setting("radius", "σ", 0), self.setting("final_radius", "σ", 1)
        shrunk = Formula(radius, first * (last / first) ** Var(Symbol("p"), now.progress))
        pull = call("exp", -(apart / (2 * radius**2))) if shape == "gaussian" else holds(radius**2, "≥", apart)
        return shrunk, on_grid, Formula(self._pull(now, unit, winner), pull)

    def adapt(self, now: Moment, change: Array, feature: int, unit: int, winner: int) -> tuple[Formula, ...]:
        rate, first = Var(Symbol("η"), now.rate), self.setting("learning_rate", "η", 0)
        decays: dict[str, Expr] = {
            "smooth": self.setting("final_share", "ρ") ** Var(Symbol("p"), now.progress),
            "halving": lift(0.5) ** Var(Symbol("t"), now.epochs),
        }
        decay = decays.get(self.model.settings["rate_decay"])
        move = rate * self._pull(now, unit, winner) * (self.input(feature) - self.weight(feature, unit))
        slowed = [Formula(rate, first * decay)] if decay else []
        return *slowed, *self.update(feature, unit, change[unit, feature], move)

    def average(self, now: Moment, phase: Average, feature: int, unit: int, winners: Array) -> tuple[Formula, ...]:
        # Pulls are mutual: the pull of each row's winner on this unit is this unit's pull on that winner.
        pulls = Var(Symbol("h", unit + 1, sup="[k]"), now.neighbourhood.around(unit)[winners])
        inputs = Var(Symbol("x", feature + 1, sup="[k]"), self.model.inputs[:, feature])
        total, weighted = Var(Symbol("H"), phase.pulls[unit]), Var(Symbol("S"), phase.sums[unit, feature])
        new, gathered = self.weight(feature, unit, self.model.weights), Formula(total, Sum("k", pulls, keep=self.row))
        if not np.any(total.value):
            return gathered, Formula(new, self.weight(feature, unit), "←")
        return gathered, Formula(weighted, Sum("k", pulls * inputs, keep=self.row)), Formula(new, weighted / total, "←")
