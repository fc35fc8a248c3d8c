"""The gradient of one weight, time step by time step, under both rules.

Unrolled, each time step has its own use of the weight, such as u^[2]. The gradient is the sum over them. E is the
error of one sequence, or that of a series' window.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, lift
from nnviz.core.figures import Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Maths, Symbol, letters, operator, row
from nnviz.core.presenter import Explanation, Presenter
from nnviz.core.text import Phrase, tr
from nnviz.legacy.layers import derivation
from nnviz.legacy.layers.derivation import UNKNOWN, Difference, Rewritten, cell, label, link
from nnviz.models.elman.recurrent import Unrolled
from nnviz.models.elman.rule import Elman, Hidden, HiddenGradient, OutputGradient, Update
from nnviz.models.elman.working import Working, when

RECURRING = ("weights_1", "context_weights", "bias_1")
_MOST_ROWS = 6


def _timed(symbol: Symbol, time: Index) -> Symbol:
    timed = Symbol(symbol.base, sup=symbol.sup + when(time))
    timed.sub = symbol.sub
    return timed


@dataclass
class ThroughTime:
    look: Presenter[Elman]
    working: Working
    name: str
    index: tuple[int, ...]

    def __post_init__(self) -> None:
        working = self.working
        self.model, self.names, self.unit = working.model, working.names, self.index[-1]
        self.weight = working.symbol(self.name, *self.index)
        self.sign = self.names.sign if self.name.startswith("bias") else 1.0
        self.error = self.names.error(working.member + 1) if working.net.batch > 1 else self.names.error()
        self.share = 1 / working.net.answered if self.model.averaged() else 1.0

    def _contributions(self, net: Unrolled, lane: int) -> Array:
        """Each time step's part of the gradient."""
        if self.name in RECURRING:
            deltas, signals = net.delta[:, lane, self.unit], net.inputs if self.name == "weights_1" else net.context
        else:
            deltas, signals = np.zeros(net.length), net.hidden
            deltas[-net.answered :] = net.output.delta[self.unit].reshape(net.answered, -1)[:, lane]
        carried = self.sign if self.name.startswith("bias") else signals[:, lane, self.index[0]]
        return -self.share * deltas * carried

    @cached_property
    def _copy(self) -> tuple[Array, Unrolled]:
        """The weights as the step began, and this sequence sent through them."""
        own, model, lane = self.working.net, self.model, self.working.lane
        weights = derivation.copied(model, self.working.before)
        net = Unrolled(weights, np.empty_like(weights), model.sizes, model.activations, (own.length, 1, own.answered))
        net.inputs[:, 0], net.carried[0] = own.inputs[:, lane], own.carried[lane]
        net.targets[...] = own.targets if model.series else own.targets[:, [lane]]
        return weights, net

    def _by_rule(self, through_time: bool) -> Array:
        """Training's own, or what the other rule would have found."""
        if through_time == self.model.through_time:
            return self._contributions(self.working.net, self.working.lane)
        net = self._copy[1]
        net.run()
        self.model.loss.delta(net.output, net.targets)
        net.begin_backward()
        for time in reversed(range(net.length)):
            net.backward(time, from_later=through_time and time < net.length - 1)
        return self._contributions(net, 0)

    def _difference(self, through_time: bool) -> Difference:
        """Elman's rule differentiates the error with every context held as it was."""
        weights, net = self._copy
        net.run()

        def error() -> tuple[float, list[bool]]:
            for time in range(net.length):
                if through_time:
                    net.copy(time)
                net.forward(time)
            net.output.forward()
            total = self.share * float(self.model.loss.errors(net.output, net.targets).sum())
            return total, derivation.switches(net.activation, net.net.T)

        return Difference.measure(self.model.views(weights)[self.name], self.index, self.sign, error)

    def _net(self, time: int, unit: Index) -> Symbol:
        return _timed(self.names.net(1, unit), time)

    def _own_links(self, time: int) -> tuple[Formula, Formula]:
        """From the hidden unit to its net input, and from there to this time step's use of the weight."""
        working, net, use = self.working, self._net(time, self.unit), _timed(self.weight, time)
        signal: Expr = lift(self.sign)
        carried = self.sign
        if self.name != "bias_1":
            signal = (working.input if self.name == "weights_1" else working.context)(time, self.index[0])
            sources = working.net.inputs if self.name == "weights_1" else working.net.context
            carried = sources[time, working.lane, self.index[0]]
        elif self.names.zhou:
            net = derivation.less(net, use)
        slope = derivation.slope(self.model.activations[0], working.hidden(time, self.unit), net)
        return slope, Formula(link(net, use, carried), signal)

    def _returned(self, time: int) -> Formula:
        """The paths from the error to the hidden unit: through the outputs, and through the next time step."""
        working, hidden = self.working, self.names.output(1, self.unit, when(time))

        def paths(letter: str, net: Symbol, deltas: Array, weights: str) -> Expr:
            carried = link(net, hidden, working.before[weights][self.unit])
            return Sum(letter, link(self.error, net, -self.share * deltas) * carried)

        sums, j = [], self.names.letter(2)
        returned = working.net.from_output[time, working.lane, self.unit]
        if (column := working.column(time)) is not None:
            net = _timed(self.names.net(2, j), time) if self.model.series else self.names.net(2, j)
            sums.append(paths(j, net, working.net.output.delta[:, column], "weights_2"))
        if working.returns(time):
            sums.append(paths("l", self._net(time + 1, "l"), working.delta(time + 1, "l").value, "context_weights"))
            returned += working.before["context_weights"][self.unit] @ working.net.delta[time + 1, working.lane]
        return Formula(link(self.error, hidden, -self.share * returned), sum(sums[1:], sums[0]))

    def explain(self) -> Explanation | None:
        """Nothing, in a phase that adds no link."""
        match self.look.phase:
            case Hidden(time) if self.name in RECURRING:
                text = Phrase("Time step {time} has its own use of the weight, which gives two links.")
                return Explanation(self._own_links(time)[::-1], tr(text, time=time + 1))
            case HiddenGradient(time) if self.name in RECURRING:
                returned, (slope, signal) = self._returned(time), self._own_links(time)
                own = link(self.error, _timed(self.weight, time), self._by_rule(self.model.through_time)[time])
                product = Formula(own, returned.result * slope.result * signal.result)
                return Explanation((returned, product), self._say_backward(time))
            case Update():
                return self._explain_update()
        return None

    def _say_backward(self, time: int) -> str:
        if not self.model.through_time:
            return tr("Elman's rule holds each context fixed, so only the path through the output counts.")
        if not self.working.returns(time):
            return tr("This is the last time step, so its error comes from the output alone.")
        if self.model.series:
            return tr(
                "The unit reaches the error through its own output, and through time step {later}.", later=time + 2
            )
        return tr("The unit reaches the error through every hidden unit of time step {later}.", later=time + 2)

    def _explain_update(self) -> Explanation:
        through_time = self.model.through_time
        parts, difference = self._by_rule(through_time), self._difference(through_time)
        uses: Expr = Sum("t", link(self.error, _timed(self.weight, "t"), parts))
        if self.name in RECURRING and self.working.net.batch == 1 and self.share == 1:
            uses = Rewritten(self.working.learner(self.name, self.index).gradient, uses)
        total = Formula(link(self.error, self.weight, parts.sum()), uses)
        how = tr("The time steps add up.") if through_time else tr("Both lines hold every context fixed.")
        return Explanation(
            (total, difference.formula(self.error, self.weight)), f"{how} {difference.verdict(total.value)}"
        )

    def _known_from(self) -> int:
        """The earliest time step whose part has been found."""
        if self.look.passed(Update) or (self.name not in RECURRING and self.look.passed(OutputGradient)):
            return 0
        back = self.look.passed(HiddenGradient)
        return back.time if back and self.name in RECURRING else self.working.net.length

    def sheet(self) -> Sheet:
        """A row for each time step, with the earliest of a long sequence in one, and a column for each rule."""
        length, known, done = self.working.net.length, self._known_from(), bool(self.look.passed(Update))
        rules, decimals = (False, True), self.look.view.decimals + 2
        parts = [self._by_rule(rule) if known < length else np.zeros(length) for rule in rules]
        alone = length - _MOST_ROWS + 1 if length > _MOST_ROWS else 1
        spans = [range(alone), *(range(time, time + 1) for time in range(alone, length))]
        rows: list[list[str]] = []
        for span in spans:
            times = str(span.stop) if len(span) == 1 else f"1…{span.stop}"
            values = (cell(each[span].sum(), decimals, span.start >= known) for each in parts)
            rows.append([Maths(row(letters("t"), operator("="), letters(times))), *values])
        differences = [self._difference(rule) for rule in rules] if done else []
        change = cell(self.sign * derivation.changed(self.model, self.name, self.index), decimals, done)
        rows += [
            [tr("sum"), *(cell(each.sum(), decimals, not known) for each in parts)],
            [tr("finite difference"), *([cell(each.slope, decimals, True) for each in differences] or [UNKNOWN] * 2)],
            [
                Maths(row(letters("Δ"), self.weight.node)),
                *(change if rule == self.model.through_time else "" for rule in rules),
            ],
        ]
        marked: tuple[int, ...] = ()
        if isinstance(self.look.phase, Update):
            marked = tuple(range(len(spans), len(rows)))
        elif isinstance(self.look.phase, HiddenGradient) and self.name in RECURRING:
            marked = tuple(place for place, span in enumerate(spans) if known in span)
        checks = zip(differences, (float(each.sum()) for each in parts), strict=False)
        doubt = next((difference.verdict(total) for difference, total in checks if not difference.agrees(total)), "")
        header = [label(link(self.error, self.weight, 0)), tr("One step"), tr("BPTT")]
        return Sheet(header, rows, marked, note=self._note(doubt))

    def _note(self, doubt: str) -> str:
        notes = [doubt or tr("“One step” holds every context fixed, in its finite difference too.")]
        if self.working.net.batch > 1:
            notes.append(tr("The links are one sample's; Δ is the batch's."))
        if self.share < 1:
            notes.append(tr("The error is the mean of {count} answers.", count=self.working.net.answered))
        return " ".join(filter(None, [*notes, derivation.why_not_plain(self.model, self.name, self.index)]))
