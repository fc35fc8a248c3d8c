"""The formulas of one step. Square brackets above a letter hold its time step."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, mark
from nnviz.core.picks import BIAS, Part
from nnviz.core.presenter import Presenter
from nnviz.models.elman import rule
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, HIDDEN_BIAS, INPUT_WEIGHTS, Elman
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.phases import Sample
from nnviz.parts.recurrent.formulas import RecurrentFormulas, when
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS

RECURRING = (INPUT_WEIGHTS, CONTEXT_WEIGHTS, HIDDEN_BIAS)  # used at every time step


class ElmanFormulas(RecurrentFormulas[Elman]):
    def __init__(self, presenter: Presenter[Elman], sample: Sample) -> None:
        super().__init__(presenter, sample)
        self.context_letter = "U" if presenter.notation.hidden.weight.isupper() else "u"
        self.contexts, self.nets, self.from_later, self.deltas = np.zeros((4, *self.states.shape))
        for phase in presenter.phases:
            match phase:
                case rule.Copy(t, context):
                    self.contexts[t] = context
                case rule.Hidden(t, net, states):
                    self.nets[t], self.states[t], self.known = net, states, t + 1
                case rule.HiddenGradient(t, delta, from_later):
                    self.deltas[t], self.from_later[t], self.back_to = delta, from_later, t
        # What each matrix of weights multiplies.
        self.signals = {INPUT_WEIGHTS: self.x, CONTEXT_WEIGHTS: self.contexts, OUTPUT_WEIGHTS: self.states}

    def returns(self, time: int) -> bool:
        """Return whether error comes to this time step from the next."""
        return self.model.through_time and time < self.length - 1

    def deltas_under(self, through_time: bool, from_output: Array) -> Array:
        """Return the hidden gradient terms that either rule would find, given these errors from the outputs."""
        slope, deltas = self.model.slopes(self.states), from_output.copy()
        if not through_time:
            return slope * from_output
        list(rule.back_through_time(self.before[CONTEXT_WEIGHTS].T, slope, deltas))
        return deltas

    def sent_back(self, from_output: Array) -> Array:
        return self.deltas_under(self.model.through_time, from_output)

    def symbol(self, name: Part, *index: Index) -> Symbol:
        """Return the symbol of one weight or bias."""
        if name == CONTEXT_WEIGHTS:
            return Symbol(self.context_letter, *map(mark, self.names.notation.ends(*index)))
        return super().symbol(name, *index)

    def signal_symbol(self, name: Part, unit: Index, sample: str) -> Symbol:
        """Return the symbol of what a matrix of weights multiplies."""
        if name == CONTEXT_WEIGHTS:
            return Symbol("c", mark(unit), sup=sample)
        return self.names.output(name.layer - 1, unit, sample)

    def weight(self, name: Part, source: Index, unit: Index) -> Var:
        return Var(self.symbol(name, source, unit), self.before[name][at(source), at(unit)], "weight")

    def signal(self, name: Part, time: int, unit: Index) -> Var:
        return Var(self.signal_symbol(name, unit, when(time)), self.signals[name][time, at(unit), self.sequence])

    def hidden(self, time: int, unit: int) -> Var:
        """Return a hidden unit's output. Time −1 is the end of the window before."""
        states = self.states[time] if time >= 0 else self.contexts[0]
        return Var(self.names.output(1, unit, when(time)), states[unit, self.sequence])

    def delta(self, time: int, unit: Index) -> Var:
        return self._term(self.names.delta(1, unit, when(time)), self.deltas[time, at(unit), self.sequence])

    def _term(self, symbol: Symbol, values: Array) -> Var:
        """Return gradient terms, or what they send back, with the notation's sign."""
        return Var(symbol, self.delta_sign * values, "error")

    def copy(self, time: int, unit: int, fresh: bool) -> tuple[Formula, ...]:
        """Return a context unit's value, which in a fresh sequence is 0 unless it was given."""
        earlier = lift(0) if fresh and not self.model.start.any() else self.hidden(time - 1, unit)
        return (Formula(self.signal(CONTEXT_WEIGHTS, time, unit), earlier),)

    def forward(self, time: int, unit: int, source: int | None, context: int | None) -> tuple[Formula, ...]:
        """Return a hidden unit's lines. The weights from `source` and `context` are among the terms shown."""

        def weighted(name: Part, letter: str, keep: int | None) -> Expr:
            return Sum(letter, self.weight(name, letter, unit) * self.signal(name, time, letter), keep=keep)

        place, bias = (time, unit, self.sequence), self.top.bias(1, unit)
        from_context = self.before[CONTEXT_WEIGHTS][:, unit] @ self.contexts[time, :, self.sequence]
        recalled = Var(Symbol("r", unit + 1), from_context)
        total = weighted(INPUT_WEIGHTS, "i", source) + recalled
        if self.names.notation.thresholds:
            net = Var(self.names.net(1, unit), self.nets[place] + bias.value)
            output = self.model.f.formula(net - bias)
        else:
            net, total = Var(self.names.net(1, unit), self.nets[place]), total + bias
            output = self.model.f.formula(net)
        return (
            Formula(recalled, weighted(CONTEXT_WEIGHTS, "l", context)),
            Formula(net, total),
            Formula(self.hidden(time, unit), output),
        )

    def backward(self, time: int, unit: int) -> tuple[Formula, ...]:
        """Return a hidden unit's gradient term, after the error q from the next time step if there is any."""
        lines, signals = [], list[Expr]()
        if self.has_target(time):
            j = self.names.letter(2)
            above = self._term(self.names.delta(2, j, when(time)), self.output_deltas[time, :, self.sequence])
            signals.append(Sum(j, self.weight(OUTPUT_WEIGHTS, unit, j) * above))
        if self.returns(time):
            q = self._term(Symbol("q", unit + 1), self.from_later[time, unit, self.sequence])
            signals.append(q)
            lines.append(Formula(q, Sum("l", self.weight(CONTEXT_WEIGHTS, unit, "l") * self.delta(time + 1, "l"))))
        chained = self.model.f.chained(self.hidden(time, unit), sum(signals[1:], signals[0]))
        return *lines, Formula(self.delta(time, unit), chained)

    def with_gradient(self, name: Part, index: tuple[int, ...]) -> Weight:
        """Return a weight with its gradient, which in the hidden layer is a sum over the time steps."""
        source, unit = None if name.kind == BIAS else index[0], index[-1]
        if name not in RECURRING:
            return self.top.with_gradient(2, source, unit)
        over = "t" if self.sequences == 1 else f"t,{self.names.notation.sample}"
        term: Expr = self._term(self.names.delta(1, unit, f"[{over}]"), self.deltas[:, unit].ravel())
        if source is not None:
            term *= Var(self.signal_symbol(name, source, f"[{over}]"), self.signals[name][:, source].ravel())
        total, sign = Sum(over, term), self.names.notation.sign if source is None else 1.0
        return Weight(
            name, index, self.symbol(name, *index), self.names.notation.gradient(total, sign), self.top.samples, sign
        )
