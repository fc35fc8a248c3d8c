"""The formulas of both stages, for one row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, mark
from nnviz.core.model import State
from nnviz.legacy.descent.readout import Feed, Readout
from nnviz.models.rbf.network import RadialNetwork, beta_of
from nnviz.models.rbf.radial import squared_distances


@dataclass
class Working:
    model: RadialNetwork
    before: State
    zhou: bool
    member: int

    @property
    def letter(self) -> str:
        """The index of the hidden units."""
        return "h" if self.zhou else "j"

    @cached_property
    def readout(self) -> Readout:
        model, work = self.model, self.model.work
        # Least squares finds the weights before it uses them.
        used = model.parameters if model.exact else self.before
        feed = Feed("weights", "w", "ρ" if self.zhou else "φ", self.letter, used["weights"], work.hidden)
        layer, letters = work.output, ("ŷ" if self.zhou else "z", "θ")
        units = self.zhou, self.member, (feed,), used["bias"], layer.activation, layer.net, layer.outputs, letters
        return Readout(*units, layer, model.loss, work.targets)

    def hidden_symbol(self, unit: Index, row: str = "") -> Symbol:
        return Symbol(self.readout.feeds[0].signal, mark(unit), sup=row)

    def centre_symbol(self, feature: Index, unit: Index) -> Symbol:
        return Symbol("c", mark(unit), mark(feature))

    def beta_symbol(self, unit: int) -> Symbol:
        return Symbol("β", unit + 1)

    def input(self, feature: Index) -> Var:
        return Var(Symbol("x", mark(feature)), self.model.work.inputs[self.member, at(feature)])

    def _squared(self, unit: Index, values: Array) -> Var:
        return Var(Symbol("d", mark(unit), sup="2"), values[at(unit)])

    def _distance(self, unit: int, values: Array, feature: int | None) -> Formula:
        centre = Var(self.centre_symbol("i", unit), self.before["centres"][unit])
        return Formula(self._squared(unit, values), Sum("i", (self.input("i") - centre) ** 2, keep=feature))

    def cluster(self, unit: int, winner: int) -> tuple[Formula, ...]:
        squared = np.square(self.model.work.inputs[self.member] - self.before["centres"]).sum(1)
        least = Best("min", self.letter, self._squared(self.letter, squared))
        return self._distance(unit, squared, None), Formula(self._squared(winner, squared), least)

    def place(self, unit: int, feature: int, rows: Array) -> tuple[Formula, ...]:
        """The centre goes to the mean of these rows."""
        k, values = self.readout.row_letter, self.model.work.inputs[rows, feature]
        centre = Var(self.centre_symbol(feature, unit), self.model.centres[unit, feature])
        if not len(rows):
            return ()
        if len(rows) == 1:
            return (Formula(centre, Var(Symbol("x", feature + 1, sup=f"[{rows[0] + 1}]"), values[0]), "←"),)
        total = Sum(k, Var(Symbol("x", feature + 1, sup=k), values))
        return (Formula(centre, 1 / Var(Symbol("N", unit + 1), len(rows)) * total, "←"),)

    def width(self, unit: int, gap: float) -> tuple[Formula, ...]:
        model = self.model
        squared = squared_distances(model.centres, model.centres)[unit]
        others = [other for other in np.argsort(squared) if squared[other] > 1e-20 * model.variance][:2]
        near = [Var(Symbol("d", unit + 1, other + 1, sup="2"), squared[other]) for other in others]
        reach = Var(Symbol("r", unit + 1, sup="2"), gap)
        spread = Var(Symbol("s"), model.settings["spread"])
        beta = Formula(Var(self.beta_symbol(unit), model.beta[unit]), 1 / (2 * spread**2 * reach), "←")
        return (Formula(reach, (near[0] + near[1]) / 2 if len(near) == 2 else near[0]), beta) if near else (beta,)

    def hidden(self, unit: int, feature: int | None) -> tuple[Formula, ...]:
        work = self.model.work
        squared, beta = (
            work.squared[:, self.member],
            Var(self.beta_symbol(unit), beta_of(self.before["log_beta"])[unit]),
        )
        response = Var(self.hidden_symbol(unit), work.hidden[unit, self.member])
        bell = call("exp", -(beta * self._squared(unit, squared)))
        return self._distance(unit, squared, feature), Formula(response, bell)

    def solved(self, source: int | None, unit: int) -> tuple[Formula, ...]:
        """One of the normal equations: a weight is the best fit to what all the others leave over."""
        model, readout, k = self.model, self.readout, self.readout.row_letter
        signals, row = model.work.output.inputs, model.work.output.matrix[unit].copy()
        place = -1 if source is None else source
        own, row[place] = row[place], 0
        left = Var(Symbol("u", k), model.work.targets[unit] - row @ signals, "error")
        if source is None:
            count = readout.count + Var(Symbol("R"), model.ridge[-1]) if model.ridge[-1] else readout.count
            mean = readout.sign / count * Sum(k, left, keep=self.member)
            return (Formula(Var(readout.bias_symbol(unit), readout.sign * own), mean),)
        hidden = Var(self.hidden_symbol(source, k), signals[source])
        above = Var(Symbol("A"), signals[source] @ left.value)
        below = Var(Symbol("B"), signals[source] @ signals[source])
        sums = Formula(above, Sum(k, hidden * left, keep=self.member)), Formula(below, Sum(k, hidden**2))
        weight = Var(readout.weight_symbol(readout.feeds[0], source, unit), own, "weight")
        ridge = model.ridge[source]
        if below.value + ridge < 1e-16:  # no row is in reach, so the equation says nothing
            return sums
        return *sums, Formula(weight, above / (below + Var(Symbol("R"), ridge) if ridge else below))

    def width_gradient(self, unit: int) -> Expr:
        """∂E/∂ log β, summed over the rows."""
        work, k = self.model.work, self.readout.row_letter
        returned = Var(Symbol("e", unit + 1, sup=k), self.before["weights"][unit] @ work.output.delta, "error")
        hidden = Var(self.hidden_symbol(unit, k), work.hidden[unit])
        total = Sum(k, returned * hidden * Var(Symbol("d", unit + 1, k, sup="2"), work.squared[unit]), self.member)
        return Var(self.beta_symbol(unit), beta_of(self.before["log_beta"])[unit]) * total

    def returned(self, unit: int) -> Formula:
        readout, j = self.readout, self.readout.unit_letter
        weights = Var(readout.weight_symbol(readout.feeds[0], unit, j), self.before["weights"][unit], "weight")
        deltas = Var(readout.delta_symbol(j), readout.layer.delta[:, self.member], "error")
        return Formula(Var(Symbol("e", unit + 1), weights.value @ deltas.value, "error"), Sum(j, weights * deltas))
