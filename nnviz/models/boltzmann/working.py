"""The Boltzmann machine's formulas and sentences."""

from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.presenter import Explanation
from nnviz.core.text import tr
from nnviz.maths.ties import settled
from nnviz.models.boltzmann.machine import Copies
from nnviz.models.boltzmann.rule import Boltzmann, Count, Update


def parameter(zhou: bool, i: int, j: int, prefix: str = "") -> Symbol:
    return indexed(prefix + ("θ" if zhou else "b"), i) if i == j else indexed(prefix + "w", i, j)


def learnt(model: Boltzmann, values: Array | float) -> Array:
    """Parameters or their changes, as shown. They are made of η times gaps between probabilities, so 0 leaves dust."""
    return settled(np.asarray(values), model.settings["learning_rate"])


@dataclass
class Working:
    """A pair of one unit with itself stands for its bias."""

    model: Boltzmann
    zhou: bool

    def parameter(self, i: int, j: int, prefix: str = "") -> Symbol:
        return parameter(self.zhou, i, j, prefix)

    def _energy_gap(self, unit: int, states: Array, value: float, keep: int | None) -> Formula:
        row = self.model.matrix()[unit]
        weights = Var(indexed("w", unit, "j"), np.where(np.arange(len(row)) == unit, 0, row), "weight")
        total = Sum("j", weights * Var(Symbol("s", "j"), states), keep=keep)
        return Formula(Var(indexed("ΔE", unit), value), total + Var(self.parameter(unit, unit), row[unit]))

    def before_turn(self, unit: int, keep: int | None) -> Explanation:
        states = self.model.walker.states[:, 0]
        gap = self.model.matrix()[unit] @ np.where(np.arange(len(states)) == unit, 1, states)
        sentence = tr(
            "It is the turn of unit {unit}. ΔE is the energy with it off, less the energy with it on.", unit=unit + 1
        )
        return Explanation((self._energy_gap(unit, states, gap, keep),), sentence)

    def turn(self, copies: Copies, copy: int, unit: int, states: Array, keep: int | None) -> tuple[Formula, ...]:
        """A unit's last turn, given the states that it saw."""
        last, temperature = copies.last, Var(Symbol("T"), self.model.temperature)
        gap = self._energy_gap(unit, states, last.net[unit, copy] * self.model.temperature, keep)
        chance = Var(indexed("P", unit), last.probability[unit, copy])
        state = Var(indexed("s", unit), last.state[unit, copy])
        return (
            gap,
            Formula(chance, last.sigmoid.formula(gap.result / temperature)),
            Formula(state, holds(chance, ">", Var(Symbol("r"), last.draw[unit, copy]))),
        )

    def flip(self, unit: int) -> Explanation:
        walker = self.model.walker
        gap, *formulas = self.turn(walker, 0, unit, walker.states[:, 0], None)
        if gap.value and (gap.value > 0) != bool(walker.states[unit, 0]):
            sentence = tr("By chance, unit {unit} takes the state of higher energy. Heat allows that.", unit=unit + 1)
        else:
            sentence = tr("Unit {unit} is on only if its probability beats the random number r.", unit=unit + 1)
        return Explanation(tuple(formulas), sentence)

    def _correlation(self, count: Count, i: int, j: int) -> Var:
        units = (i,) if i == j else (i, j)
        return Var(indexed("ρ", *units, sup="−" if count.free else "+"), count.values[i, j])

    def count(self, count: Count, i: int, j: int) -> Explanation:
        term: Expr = Var(indexed("s", i), count.states[:, i])
        if i != j:
            term *= Var(indexed("s", j), count.states[:, j])
        if self.model.exact:
            mean: Expr = Sum("s", Var(Symbol("P", "s", sup="−" if count.free else "+"), count.shares) * term)
        else:
            mean = Sum("n", term) / Var(Symbol("m"), len(count.states))
        if i == j:
            what = tr("how often unit {unit} is on", unit=i + 1)
        else:
            what = tr("how often units {one} and {other} are on together", one=i + 1, other=j + 1)
        if count.free:
            sentence = tr("With the machine left to itself: {what}.", what=what)
        else:
            sentence = tr("With the visible units held at the data: {what}.", what=what)
        return Explanation((Formula(self._correlation(count, i, j), mean),), sentence)

    def update(self, counts: list[Count], update: Update, i: int, j: int, old: float) -> Explanation:
        model = self.model
        change = Var(self.parameter(i, j, "Δ"), learnt(model, update.change[i, j]))
        if not model.learns[i, j]:
            return Explanation((Formula(change, lift(0)),), tr("This link is frozen or absent, so it does not learn."))
        gap = self._correlation(counts[0], i, j) - self._correlation(counts[1], i, j)
        if model.settings["gap_noise"]:
            gap += Var(Symbol("ε"), update.noise[i, j])
        rate, name = Var(Symbol("η"), model.settings["learning_rate"]), self.parameter(i, j)
        new = Var(name, learnt(model, model.matrix()[i, j]), "weight")
        formulas = (
            Formula(change, rate * (call("sgn", gap) if model.settings["update"] == "sign" else gap)),
            Formula(new, Var(name, learnt(model, old), "weight") + change, "←"),
        )
        if not rate.value:
            return Explanation(formulas, tr("The learning rate is 0, so nothing is learnt."))
        if model.settings["gap_noise"]:
            sentence = tr("The change follows the gap between clamped and free, plus noise ε, which may reverse it.")
            return Explanation(formulas, sentence)
        if i == j:
            return Explanation(
                formulas, tr("The bias is added, not subtracted: it grows if the data has the unit on more.")
            )
        return Explanation(
            formulas, tr("A weight grows if its units are on together more when clamped than when free.")
        )
