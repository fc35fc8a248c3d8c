"""The formulas of one layer of units, which may read several groups of sources."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.figures import Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.notation import Letters, Notation
from nnviz.core.picks import Part
from nnviz.maths.activations import Activation
from nnviz.parts.descent.formulas import Weight


class Sources(NamedTuple):
    """A group of units that feed a layer, and their weights into it."""

    part: Part  # of the weights
    weights: Array  # from × to
    signals: Array  # from × samples
    letters: Letters  # for the sources' index and outputs, and for these weights


@dataclass(frozen=True, kw_only=True)
class LayerFormulas:
    """Writes out a layer for one sample. Arrays are units × samples."""

    notation: Notation
    letters: Letters
    member: int
    sources: tuple[Sources, ...]
    bias_part: Part
    biases: Array
    f: Activation
    nets: Array
    outputs: Array
    deltas: Array  # as the rule has them
    delta_sign: float = 1.0  # what those are multiplied by to be shown
    mark: str = ""  # above a bias, where another layer's has the same letter

    def output_symbol(self, unit: Index, sample: str = "") -> Symbol:
        return indexed(self.letters.output, unit, sup=sample)

    def delta_symbol(self, unit: Index, sample: str = "") -> Symbol:
        return indexed(self.letters.delta, unit, sup=sample)

    def weight_symbol(self, sources: Sources, source: Index, unit: Index) -> Symbol:
        return indexed(sources.letters.weight, *self.notation.ends(source, unit))

    def bias_symbol(self, unit: Index) -> Symbol:
        """Return a unit's threshold, or its bias: the weight from input 0."""
        if self.notation.own_bias:
            return indexed(self.letters.bias, unit, sup=self.mark)
        return self.weight_symbol(self.sources[0], "0", unit)

    def output(self, unit: Index) -> Var:
        return Var(self.output_symbol(unit), self.outputs[at(unit), self.member])

    def delta(self, unit: Index) -> Var:
        return Var(self.delta_symbol(unit), self.delta_sign * self.deltas[at(unit), self.member], "error")

    def shown_outputs(self, part: Part) -> Quantity:
        """Return the sample's outputs, for the canvas."""
        return Quantity(self.output_symbol, self.outputs[:, self.member].copy(), part=part)

    def shown_biases(self, biases: Array, parameter: str = "") -> Quantity:
        """Return these biases for the canvas, as thresholds where the notation has those."""
        sign = self.notation.sign
        return Quantity(self.bias_symbol, sign * biases, part=self.bias_part, parameter=parameter, sign=sign)

    def forward(self, unit: int, picked: Sources | None = None, source: int | None = None) -> tuple[Formula, ...]:
        """Return a unit's net input and output. The weight from `source` of `picked` is among the terms shown."""
        sums: list[Expr] = []
        for sources in self.sources:
            if len(sources.weights):
                i = sources.letters.index
                weights = Var(self.weight_symbol(sources, i, unit), sources.weights[:, unit], "weight")
                signals = Var(Symbol(sources.letters.output, i), sources.signals[:, self.member])
                sums.append(Sum(i, weights * signals, keep=source if sources is picked else None))
        bias = Var(self.bias_symbol(unit), self.notation.sign * self.biases[unit])
        total = reduce(add, sums) - bias if self.notation.thresholds else reduce(add, sums) + bias
        net = Var(indexed(self.notation.net, unit), self.nets[unit, self.member])
        squashed = self.f.formula(net)
        if squashed is net:
            return (Formula(self.output(unit), total),)
        return Formula(net, total), Formula(self.output(unit), squashed)

    def with_gradient(self, sources: Sources | None, source: int, unit: int) -> Weight:
        """Return a weight, or with no sources the unit's bias, with its gradient, for `explain_update`."""
        k, count = self.notation.sample, self.deltas.shape[1]
        deltas = Var(self.delta_symbol(unit, k), self.delta_sign * self.deltas[unit], "error")
        if sources is None:
            total = Sum(k, deltas, keep=self.member)
            gradient = total if self.notation.sign * self.delta_sign < 0 else -total
            return Weight(self.bias_part, (unit,), self.bias_symbol(unit), gradient, count, self.notation.sign)
        signals = Var(indexed(sources.letters.output, source, sup=k), sources.signals[source])
        total = Sum(k, deltas * signals, keep=self.member)
        gradient = total if self.delta_sign < 0 else -total
        return Weight(sources.part, (source, unit), self.weight_symbol(sources, source, unit), gradient, count)
