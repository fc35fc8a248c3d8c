"""The formulas of one step. Square brackets above a letter hold its time step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, mark
from nnviz.core.model import State
from nnviz.legacy.descent import Weight
from nnviz.legacy.layers import formulas as layered
from nnviz.legacy.layers.names import Notation
from nnviz.models.elman.recurrent import Unrolled
from nnviz.models.elman.rule import Elman


def when(time: Index) -> str:
    return f"[{mark(time)}]"


def context_symbol(unit: Index, sample: str = "") -> Symbol:
    return Symbol("c", mark(unit), sup=sample)


@dataclass
class Working:
    model: Elman
    net: Unrolled
    member: int  # which answer is explained: a time step of a series, or else a sequence of the batch
    names: Notation
    before: State

    @property
    def lane(self) -> int:
        return 0 if self.model.series else self.member

    @property
    def answered_at(self) -> int:
        return self.member if self.model.series else self.net.length - 1

    def column(self, time: int) -> int | None:
        """Where the output layer holds this time step's answer, if it has one."""
        return time if self.model.series else self.member if time == self.net.length - 1 else None

    @cached_property
    def top(self) -> layered.Working[Elman]:
        """From the hidden layer up, this is a perceptron with a sample for each answer."""
        layers, targets = {2: self.net.output}, self.net.targets
        return layered.Working(self.model, layers, self.model.loss, targets, self.member, self.names, self.before)

    def symbol(self, name: str, *index: Index) -> Symbol:
        if name == "context_weights":
            return Symbol("u", *map(mark, index if self.names.zhou else index[::-1]))
        kind, layer = name.split("_")
        if kind == "bias":
            return self.names.bias(int(layer), index[0])
        return self.names.weight(int(layer), index[0], index[1])

    def weight(self, name: str, source: Index, unit: Index) -> Var:
        return Var(self.symbol(name, source, unit), self.before[name][at(source), at(unit)], "weight")

    def _value(self, values: Array, time: int, unit: Index) -> Array:
        return values[time, self.lane, at(unit)]

    def input(self, time: int, unit: Index) -> Var:
        return Var(self.names.output(0, unit, when(time)), self._value(self.net.inputs, time, unit))

    def context(self, time: int, unit: Index) -> Var:
        return Var(context_symbol(unit, when(time)), self._value(self.net.context, time, unit))

    def hidden(self, time: int, unit: int) -> Var:
        value = self._value(self.net.hidden, time, unit) if time >= 0 else self.net.carried[self.lane, unit]
        return Var(self.names.output(1, unit, when(time)), value)

    def delta(self, time: int, unit: Index) -> Var:
        return Var(self.names.delta(1, unit, when(time)), self._value(self.net.delta, time, unit), "error")

    def copy(self, time: int, unit: int, fresh: bool) -> tuple[Formula, ...]:
        return (Formula(self.context(time, unit), lift(0) if fresh else self.hidden(time - 1, unit)),)

    def forward(self, time: int, unit: int, source: int | None, context: int | None) -> tuple[Formula, ...]:
        bias, net = self.top.bias(1, unit), self._value(self.net.net, time, unit)
        total = Sum("i", self.weight("weights_1", "i", unit) * self.input(time, "i"), keep=source)
        echo = Var(Symbol("r", unit + 1), self.net.context[time, self.lane] @ self.before["context_weights"][:, unit])
        heard = Formula(echo, Sum("l", self.weight("context_weights", "l", unit) * self.context(time, "l"), context))
        received = Var(self.names.net(1, unit), net + bias.value if self.names.zhou else net)
        squashed = self.model.activations[0].formula(received - bias if self.names.zhou else received)
        gathered = Formula(received, total + echo if self.names.zhou else total + echo + bias)
        return heard, gathered, Formula(self.hidden(time, unit), squashed)

    def returns(self, time: int) -> bool:
        """Whether error comes to this time step from the next."""
        return self.model.through_time and time < self.net.length - 1

    def backward(self, time: int, unit: int) -> tuple[Formula, ...]:
        column, lines, signals = self.column(time), [], list[Expr]()
        if column is not None:
            j = self.names.letter(2)
            above = Var(self.names.delta(2, j, when(time)), self.net.output.delta[:, column], "error")
            signals.append(Sum(j, self.weight("weights_2", unit, j) * above))
        if self.returns(time):
            later = self.before["context_weights"][unit] @ self.net.delta[time + 1, self.lane]
            signals.append(returned := Var(Symbol("q", unit + 1), later, "error"))
            lines.append(
                Formula(returned, Sum("l", self.weight("context_weights", unit, "l") * self.delta(time + 1, "l")))
            )
        signal = sum(signals[1:], signals[0])
        return *lines, Formula(
            self.delta(time, unit), self.model.activations[0].chained(self.hidden(time, unit), signal)
        )

    def learner(self, name: str, index: tuple[int, ...]) -> Weight:
        """A weight with its gradient. One in the hidden layer is used at every time step, so its gradient is a sum."""
        source = None if name.startswith("bias") else index[0]
        if name.endswith("2"):
            return self.top.learner(2, source, index[-1])
        net, over = self.net, "t" if self.net.batch == 1 else f"t,{self.names.sample_letter}"
        term: Expr = Var(self.names.delta(1, index[-1], f"[{over}]"), net.delta[..., index[-1]].ravel(), "error")
        if source is not None and name == "weights_1":
            term *= Var(self.names.output(0, source, f"[{over}]"), net.inputs[..., source].ravel())
        elif source is not None:
            term *= Var(context_symbol(source, f"[{over}]"), net.context[..., source].ravel())
        total, sign = Sum(over, term), self.names.sign if source is None else 1.0
        count = int(np.size(net.targets, 1))
        return Weight(name, index, self.symbol(name, *index), -total if sign > 0 else total, count, sign)
