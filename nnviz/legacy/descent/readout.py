"""The formulas of one layer of units over signals that do not learn."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, mark
from nnviz.legacy.activations import Activation
from nnviz.legacy.dense import Layer
from nnviz.legacy.descent.formulas import Weight
from nnviz.legacy.descent.outputs import sigmoid_cross_entropy, squared_error
from nnviz.legacy.losses import Loss, Squared


class Feed(NamedTuple):
    """A set of sources, and their weights into a layer."""

    part: str  # the weights' name
    weight: str  # letters, for a weight, a signal and the index of a sum
    signal: str
    letter: str
    weights: Array  # from × to
    signals: Array  # from × rows


@dataclass
class Units:
    """A layer's formulas for one row. Zhou subtracts thresholds and writes from → to; Duda does neither."""

    zhou: bool
    member: int
    feeds: tuple[Feed, ...]
    biases: Array
    activation: Activation
    nets: Array  # units × rows
    outputs: Array
    letters: tuple[str, str]  # for an output and a threshold

    @property
    def sign(self) -> float:
        """What a bias is multiplied by to be shown."""
        return -1.0 if self.zhou else 1.0

    def output_symbol(self, unit: Index) -> Symbol:
        return Symbol(self.letters[0], mark(unit))

    def weight_symbol(self, feed: Feed, source: Index, unit: Index) -> Symbol:
        ends = mark(source), mark(unit)
        return Symbol(feed.weight, *(ends if self.zhou else ends[::-1]))

    def bias_symbol(self, unit: int) -> Symbol:
        if self.zhou:
            return Symbol(self.letters[1], unit + 1)
        return Symbol(self.feeds[0].weight, unit + 1, 0)

    def output(self, unit: Index) -> Var:
        return Var(self.output_symbol(unit), self.outputs[at(unit), self.member])

    def forward(self, unit: int, part: str = "", source: int | None = None) -> tuple[Formula, ...]:
        """The weight `part`[source] is kept among the terms shown."""
        sums: list[Expr] = [
            Sum(
                feed.letter,
                Var(self.weight_symbol(feed, feed.letter, unit), feed.weights[:, unit], "weight")
                * Var(Symbol(feed.signal, feed.letter), feed.signals[:, self.member]),
                keep=source if feed.part == part else None,
            )
            for feed in self.feeds
            if len(feed.weights)
        ]
        bias = Var(self.bias_symbol(unit), self.sign * self.biases[unit])
        total = reduce(add, sums) - bias if self.zhou else reduce(add, sums) + bias
        net = Var(Symbol("net", unit + 1), self.nets[unit, self.member])
        squashed = self.activation.formula(net)
        if squashed is net:
            return (Formula(self.output(unit), total),)
        return Formula(net, total), Formula(self.output(unit), squashed)


@dataclass
class Readout(Units):
    """An output layer that learns from all its rows at once."""

    layer: Layer
    loss: Loss
    targets: Array  # units × rows

    @property
    def unit_letter(self) -> str:
        return "j" if self.zhou else "k"

    @property
    def row_letter(self) -> str:
        return "k" if self.zhou else "p"

    @property
    def count(self) -> Var:
        return Var(Symbol("m" if self.zhou else "n"), self.targets.shape[1])

    def target_symbol(self, unit: Index) -> Symbol:
        return Symbol("y" if self.zhou else "t", mark(unit))

    def delta_symbol(self, unit: Index, row: str = "") -> Symbol:
        return Symbol("g" if self.zhou else "δ", mark(unit), sup=row)

    def target(self, unit: Index) -> Var:
        return Var(self.target_symbol(unit), self.targets[at(unit), self.member])

    def error(self) -> tuple[Formula, ...]:
        j, k, letter = self.unit_letter, self.row_letter, "E" if self.zhou else "J"
        y, t, net = self.output(j), self.target(j), self.layer.net[:, self.member]
        if isinstance(self.loss, Squared):
            own = squared_error(j, y, t, self.zhou)
        else:
            own = sigmoid_cross_entropy(j, y, t, Var(Symbol("net", j), net))
        errors = self.loss.errors(self.layer, self.targets)
        total = Sum(k, Var(Symbol(letter, k), errors, "error"), keep=self.member)
        return (
            Formula(Var(Symbol(letter, self.member + 1), errors[self.member], "error"), own),
            Formula(Var(Symbol(letter), errors.mean(), "error"), 1 / self.count * total),
        )

    def delta(self, unit: int) -> Formula:
        """Of linear units under squared error, or of sigmoid units under cross-entropy."""
        own = Var(self.delta_symbol(unit), self.layer.delta[unit, self.member], "error")
        return Formula(own, self.target(unit) - self.output(unit))

    def gradient(self, feed: Feed | None, source: int, unit: int) -> Expr:
        """∂E/∂weight summed over the rows; with no feed, for the bias or threshold."""
        k = self.row_letter
        term: Expr = Var(self.delta_symbol(unit, k), self.layer.delta[unit], "error")
        if feed:
            term *= Var(Symbol(feed.signal, source + 1, sup=k), feed.signals[source])
        total = Sum(k, term, keep=self.member)
        return total if self.zhou and not feed else -total

    def learner(self, feed: Feed | None, source: int, unit: int, bias: str) -> Weight:
        """That weight, or the entry of the parameter `bias`, for an optimiser to explain."""
        gradient, count = self.gradient(feed, source, unit), self.targets.shape[1]
        if feed is None:
            return Weight(bias, (unit,), self.bias_symbol(unit), gradient, count, self.sign)
        return Weight(feed.part, (source, unit), self.weight_symbol(feed, source, unit), gradient, count)
