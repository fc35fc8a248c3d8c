"""The formulas of one step of a map, for one of its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.maths.distances import Offsets
from nnviz.models.competition.som.network import Moment
from nnviz.models.competition.som.rule import SOM, Average

Index = int | str  # a place from 0, or the letter of a sum over all places


def _at(index: Index) -> int | slice:
    return slice(None) if isinstance(index, str) else index


def _mark(index: Index) -> Index:
    return index if isinstance(index, str) else index + 1


def input_symbol(feature: Index) -> Symbol:
    return Symbol("x", _mark(feature))


def distance_symbol(unit: Index) -> Symbol:
    return Symbol("d", _mark(unit), sup="2")


def pull_symbol(unit: int) -> Symbol:
    return Symbol("h", unit + 1)


def weight_symbol(zhou: bool, feature: Index, unit: Index, prefix: str = "") -> Symbol:
    """Zhou writes the source first; Haykin and Duda write it last."""
    indices = (feature, unit) if zhou else (unit, feature)
    return Symbol(prefix + "w", *map(_mark, indices))


@dataclass
class Working:
    model: SOM
    row: int
    before: Array  # the weights as the step began
    zhou: bool

    @cached_property
    def distances(self) -> Array:
        return Offsets(np.asfortranarray(self.before)).to(self.model.inputs[self.row])[1]

    def input(self, feature: Index) -> Var:
        return Var(input_symbol(feature), self.model.inputs[self.row, _at(feature)])

    def weight(self, feature: Index, unit: int, weights: Array, prefix: str = "") -> Var:
        tint = "" if prefix else "weight"
        return Var(weight_symbol(self.zhou, feature, unit, prefix), weights[unit, _at(feature)], tint)  # type: ignore[arg-type]

    def compete(self, unit: int, feature: int | None, winner: int) -> tuple[Formula, ...]:
        squares = Sum("i", (self.input("i") - self.weight("i", unit, self.before)) ** 2, keep=feature)
        least = Best("argmin", "j", Var(distance_symbol("j"), self.distances))
        own = Var(distance_symbol(unit), self.distances[unit])
        return Formula(own, squares), Formula(Var(Symbol("c"), winner + 1), least)

    def _setting(self, key: str, base: str, *indices: int) -> Var:
        return Var(Symbol(base, *indices), self.model.settings[key])

    def _pull(self, now: Moment, unit: int, winner: int) -> Var:
        return Var(pull_symbol(unit), now.neighbourhood.around(winner)[unit])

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
        first, last = self._setting("radius", "σ", 0), self._setting("final_radius", "σ", 1)
        shrunk = Formula(radius, first * (last / first) ** Var(Symbol("p"), now.progress))
        pull = call("exp", -(apart / (2 * radius**2))) if shape == "gaussian" else holds(radius**2, "≥", apart)
        return shrunk, on_grid, Formula(self._pull(now, unit, winner), pull)

    def adapt(self, now: Moment, change: Array, feature: int, unit: int, winner: int) -> tuple[Formula, ...]:
        rate, first = Var(Symbol("η"), now.rate), self._setting("learning_rate", "η", 0)
        decays: dict[str, Expr] = {
            "smooth": self._setting("final_share", "ρ") ** Var(Symbol("p"), now.progress),
            "halving": lift(0.5) ** Var(Symbol("t"), now.epochs),
        }
        decay = decays.get(self.model.settings["rate_decay"])
        old, moved = self.weight(feature, unit, self.before), self.weight(feature, unit, change, "Δ")
        return (
            *([Formula(rate, first * decay)] if decay else []),
            Formula(moved, rate * self._pull(now, unit, winner) * (self.input(feature) - old)),
            Formula(self.weight(feature, unit, self.model.weights), old + moved, "←"),
        )

    def average(self, now: Moment, phase: Average, feature: int, unit: int, winners: Array) -> tuple[Formula, ...]:
        # Pulls are mutual: the pull of each row's winner on this unit is this unit's pull on that winner.
        pulls = Var(Symbol("h", unit + 1, sup="[k]"), now.neighbourhood.around(unit)[winners])
        inputs = Var(Symbol("x", feature + 1, sup="[k]"), self.model.inputs[:, feature])
        total, weighted = Var(Symbol("H"), phase.pulls[unit]), Var(Symbol("S"), phase.sums[unit, feature])
        new, gathered = self.weight(feature, unit, self.model.weights), Formula(total, Sum("k", pulls, keep=self.row))
        if not np.any(total.value):
            return gathered, Formula(new, self.weight(feature, unit, self.before), "←")
        return gathered, Formula(weighted, Sum("k", pulls * inputs, keep=self.row)), Formula(new, weighted / total, "←")
