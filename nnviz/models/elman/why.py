"""Why these updates: the gradient of one weight, time step by time step, under both rules.

Once unrolled, each time step has its own use of the weight, such as u^[2]. The gradient is the sum over them. E is the
error of one sequence, or that of a series' window.
"""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, lift
from nnviz.core.figures import Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Maths, Symbol, letters, operator, row
from nnviz.core.picks import BIAS, Part, Pick
from nnviz.core.presenter import Explanation, Presenter
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Reason, Rewritten, Why, link
from nnviz.maths.losses import sample_errors
from nnviz.models.elman.formulas import RECURRING, ElmanFormulas
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, Elman, Hidden, HiddenGradient
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers import derivation
from nnviz.parts.layers.derivation import UNKNOWN, cell, label
from nnviz.parts.recurrent.formulas import when
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS, OutputGradient
from nnviz.parts.why.descent import DESCENT, copied, is_single_precision, update_reason
from nnviz.parts.why.difference import Difference

_MOST_ROWS = 6
_MOST_TIMES = 3  # time steps that are written out


def _timed(symbol: Symbol, time: Index) -> Symbol:
    """Return the symbol with a time step above it."""
    return symbol.decorated(sup=when(time))


class ChainRuleThroughTime:
    def __init__(self, presenter: Presenter[Elman], formulas: ElmanFormulas, followed: Pick) -> None:
        self.presenter, self.formulas, self.model, self.names = presenter, formulas, formulas.model, formulas.names
        self.name, self.index = followed
        self.unit = self.index[-1]
        self.weight = formulas.symbol(self.name, *self.index)
        self.sign = presenter.notation.sign if self.name.kind == BIAS else 1.0
        self.error = self.names.error(formulas.member + 1) if formulas.sequences > 1 else self.names.error()
        self.share = 1 / formulas.answers if self.model.averaged else 1.0

    def _carried(self) -> Array:
        """Return what the weight multiplies at each time step."""
        if self.name.kind == BIAS:
            return np.full(self.formulas.length, self.sign)
        return self.formulas.signals[self.name][:, self.index[0], self.formulas.sequence]

    def _contributions(self, through_time: bool) -> Array:
        """Return each time step's part of the gradient: training's own, or what the other rule would have found."""
        formulas = self.formulas
        if self.name not in RECURRING:
            deltas = formulas.output_deltas
        elif through_time == self.model.through_time:
            deltas = formulas.deltas
        else:
            deltas = formulas.deltas_under(through_time, formulas.from_output)
        return -self.share * deltas[:, self.unit, formulas.sequence] * self._carried()

    def _difference(self, through_time: bool) -> Difference:
        """Return the finite difference. For Elman's rule, every context is held as it was."""
        model, formulas = self.model, self.formulas
        own = [formulas.sequence]
        x, contexts = formulas.x[..., own], formulas.contexts[..., own]
        y = formulas.y if model.series else formulas.y[:, own]
        flat = copied(model, formulas.before)

        def error() -> tuple[float, list[bool]]:
            if through_time:
                contexts[1:] = model.hidden_states(flat, x, contexts[0])[:-1]
            v, u, bias, w = model.matrices(flat)
            nets = v @ x + u @ contexts + bias
            net = w @ model.at_targets(model.f(nets))
            errors = sample_errors(model.squared, model.f_out, net, model.f_out(net), y)
            return self.share * float(errors.sum()), derivation.active_relus(model.f, nets.swapaxes(0, 1))

        return Difference.measure(model.views(flat)[self.name], self.index, self.sign, error)

    def _net(self, time: int, unit: Index) -> Symbol:
        return _timed(self.names.net(1, unit), time)

    def _own_links(self, time: int) -> tuple[Formula, Formula]:
        """Return the links from the hidden unit to its net input, and on to this time step's use of the weight."""
        net, use = self._net(time, self.unit), _timed(self.weight, time)
        signal: Expr = lift(self.sign)
        if self.name.kind != BIAS:
            signal = self.formulas.signal(self.name, time, self.index[0])
        elif self.names.notation.thresholds:
            net = derivation.difference_symbol(net, use)
        slope = derivation.slope(self.model.f, self.formulas.hidden(time, self.unit), net)
        return slope, Formula(link(net, use, self._carried()[time]), signal)

    def _returned(self, time: int) -> Formula:
        """Return the paths from the error to the hidden unit: through the outputs, and through the next time step."""
        formulas, hidden = self.formulas, self.names.output(1, self.unit, when(time))

        def paths(letter: str, net: Symbol, deltas: Array, weights: Part) -> Expr:
            carried = link(net, hidden, formulas.before[weights][self.unit])
            return Sum(letter, link(self.error, net, -self.share * deltas[:, formulas.sequence]) * carried)

        sums, j = [], self.names.letter(2)
        if formulas.has_target(time):
            net = _timed(self.names.net(2, j), time) if self.model.series else self.names.net(2, j)
            sums.append(paths(j, net, formulas.output_deltas[time], OUTPUT_WEIGHTS))
        if formulas.returns(time):
            sums.append(paths("l", self._net(time + 1, "l"), formulas.deltas[time + 1], CONTEXT_WEIGHTS))
        place = time, self.unit, formulas.sequence
        returned = formulas.from_output[place] + formulas.from_later[place]
        return Formula(link(self.error, hidden, -self.share * returned), sum(sums[1:], sums[0]))

    def explain(self) -> Explanation | None:
        """Return the links that the current phase adds, if it adds any."""
        match self.presenter.phase:
            case Hidden(time) if self.name in RECURRING:
                text = Phrase("Time step {time} has its own use of the weight, which gives two links.")
                return Explanation(self._own_links(time)[::-1], tr(text, time=time + 1))
            case HiddenGradient(time) if self.name in RECURRING:
                return Explanation((self._returned(time), self._part(time)), self._say_backward(time))
            case Update():
                return self._explain_update()
        return None

    def _say_backward(self, time: int) -> str:
        if not self.model.through_time:
            return tr("Elman's rule holds each context fixed, so only the path through the output counts.")
        if not self.formulas.returns(time):
            return tr("This is the last time step, so its error comes from the output alone.")
        if self.model.series:
            return tr(
                "The unit reaches the error through its own output, and through time step {later}.", later=time + 2
            )
        return tr("The unit reaches the error through every hidden unit of time step {later}.", later=time + 2)

    def _part(self, time: int) -> Formula:
        """Return one time step's part of the gradient, as the product of its links."""
        slope, signal = self._own_links(time)
        own = link(self.error, _timed(self.weight, time), self._contributions(self.model.through_time)[time])
        return Formula(own, self._returned(time).result * slope.result * signal.result)

    def _total(self) -> Formula:
        parts = self._contributions(self.model.through_time)
        uses: Expr = Sum("t", link(self.error, _timed(self.weight, "t"), parts))
        if self.name in RECURRING and self.formulas.sequences == 1 and self.share == 1:
            uses = Rewritten(self.formulas.with_gradient(self.name, self.index).gradient, uses)
        return Formula(link(self.error, self.weight, parts.sum()), uses)

    def _say_check(self, difference: Difference, gradient: float) -> str:
        return derivation.say_check(
            difference, link(self.error, self.weight, gradient), is_single_precision(self.model)
        )

    def _explain_update(self) -> Explanation:
        total, difference = self._total(), self._difference(self.model.through_time)
        how = tr("The time steps add up.") if self.model.through_time else tr("Both lines hold every context fixed.")
        lines = total, difference.formula(self.error, self.weight)
        return Explanation(lines, f"{how} {self._say_check(difference, total.value)}")

    def why(self) -> Why:
        """Return the links of the last few time steps, their sum and the update."""
        if self.model.forward_only:
            return self._memory()
        formulas, total, aim = self.formulas, self._total(), tr(DESCENT)
        text = tr("This is the error of one answer. Unrolled, the network uses the same weight at each time step t.")
        if formulas.answers > 1:
            text += " " + tr("Below, the error takes in all {count} answers.", count=formulas.answers)
        reasons = [Reason(text, formulas.top.error()[0])]
        reasons += self._through_time() if self.name in RECURRING else self._at_output()
        reasons += [
            Reason(tr("The gradient is the sum over all the uses of the weight."), total),
            update_reason(
                self.presenter, self.presenter.earlier(Update), formulas.with_gradient(self.name, self.index)
            ),
        ]
        if not self.model.through_time:
            aim = tr(
                "Elman's rule is an approximation. It descends the error with every context held fixed, "
                "and so does the check."
            )
        difference = self._difference(self.model.through_time)
        return difference.checking(aim, reasons, self.error, self.weight, total.result, is_single_precision(self.model))

    def _memory(self) -> Why:
        """Return how a hidden unit depends on a context unit, in the last time step."""
        formulas, time, f = self.formulas, self.formulas.length - 1, self.model.f
        source, unit = self.index if self.name == CONTEXT_WEIGHTS else (0, 0)
        context, hidden = formulas.signal(CONTEXT_WEIGHTS, time, source), formulas.hidden(time, unit)
        weight, own = formulas.weight(CONTEXT_WEIGHTS, source, unit), derivation.slope(f, hidden, self._net(time, unit))
        slope = link(hidden.symbol, context.symbol, own.value * weight.value)
        reasons = [
            Reason(
                tr("A hidden unit reads the context, which is the hidden layer of the time step before."),
                *formulas.forward(time, unit, None, source),
            ),
            Reason(tr("A unit's output follows its net input by the slope of its activation."), own),
            Reason(
                tr(
                    "So the past reaches the present through a slope and a weight. Each further time step "
                    "multiplies by such links again."
                ),
                Formula(slope, own.result * weight),
            ),
        ]
        nudge = np.zeros(1)

        def output() -> tuple[float, list[bool]]:
            net = formulas.nets[time, unit, [formulas.sequence]][None] + weight.value * nudge
            return f(net).item(), derivation.active_relus(f, net)

        aim = tr("Nothing is learnt here, so there is no gradient of an error. This is why the network remembers.")
        return Difference.measure(nudge, (0,), 1, output).checking(aim, reasons, hidden.symbol, context.symbol, slope)

    def _through_time(self) -> list[Reason]:
        formulas, reasons = self.formulas, []
        times = [time for time in range(formulas.length) if formulas.has_target(time) or formulas.returns(time)]
        for time in times[::-1][:_MOST_TIMES]:
            text = tr(
                "Two more links lead to the weight's use at time step {time}: the unit's slope, and what "
                "the weight multiplies.",
                time=time + 1,
            )
            reasons += [
                Reason(self._say_backward(time), self._returned(time)),
                Reason(text, *self._own_links(time), self._part(time)),
            ]
        return reasons

    def _at_output(self) -> list[Reason]:
        time, deltas = self.formulas.answered_at, self.formulas.output_deltas
        net, use = _timed(self.names.net(2, self.unit), time), _timed(self.weight, time)
        if self.sign < 0:
            net = derivation.difference_symbol(net, use)
        pull = link(self.error, net, -self.share * deltas[time, self.unit, self.formulas.sequence])
        own = link(self.error, use, self._contributions(self.model.through_time)[time])
        text = tr(
            "Nothing goes back in time from the output layer, so each use of this weight has the "
            "links of ordinary backpropagation."
        )
        return [Reason(text, Formula(own, pull * link(net, use, self._carried()[time])))]

    def _known_from(self) -> int:
        """Return the earliest time step whose part has been found."""
        if self.presenter.passed(Update) or (self.name not in RECURRING and self.presenter.passed(OutputGradient)):
            return 0
        back = self.presenter.passed(HiddenGradient)
        return back.time if back and self.name in RECURRING else self.formulas.length

    def sheet(self) -> Sheet:
        """Return a row for each time step, the earliest of many in one, and a column for each rule."""
        length, known, update = self.formulas.length, self._known_from(), self.presenter.passed(Update)
        rules, decimals = (False, True), self.presenter.view.decimals + 2
        parts = [self._contributions(rule) if known < length else np.zeros(length) for rule in rules]
        alone = length - _MOST_ROWS + 1 if length > _MOST_ROWS else 1
        spans = [range(alone), *(range(time, time + 1) for time in range(alone, length))]
        rows: list[list[str]] = []
        for span in spans:
            times = str(span.stop) if len(span) == 1 else f"1…{span.stop}"
            values = (cell(each[span].sum(), decimals, span.start >= known) for each in parts)
            rows.append([Maths(row(letters("t"), operator("="), letters(times))), *values])
        differences = [self._difference(rule) for rule in rules] if update else []
        change = UNKNOWN
        if update:
            change = cell(self.sign * self.model.views(update.change)[self.name][self.index], decimals, True)
        rows += [
            [tr("sum"), *(cell(each.sum(), decimals, not known) for each in parts)],
            [tr("finite difference"), *([cell(each.slope, decimals, True) for each in differences] or [UNKNOWN] * 2)],
            [
                Maths(row(letters("Δ"), self.weight.node)),
                *(change if rule == self.model.through_time else "" for rule in rules),
            ],
        ]
        marked: tuple[int, ...] = ()
        if isinstance(self.presenter.phase, Update):
            marked = tuple(range(len(spans), len(rows)))
        elif isinstance(self.presenter.phase, HiddenGradient) and self.name in RECURRING:
            marked = tuple(place for place, span in enumerate(spans) if known in span)
        checks = zip(differences, (float(each.sum()) for each in parts), strict=False)
        single, gradient = is_single_precision(self.model), partial(link, self.error, self.weight)
        failed = (
            self._say_check(each, total) for each, total in checks if not each.beside(gradient(total), single).holds
        )
        doubt = next(failed, "")
        header = [label(link(self.error, self.weight, 0)), tr("One step"), tr("BPTT")]
        return Sheet(header, rows, marked, note=self._note(doubt))

    def _note(self, doubt: str) -> str:
        notes = [doubt or tr("“One step” holds every context fixed, in its finite difference too.")]
        if self.formulas.sequences > 1:
            notes.append(tr("The links are one sample's; Δ is the batch's."))
        if self.share < 1:
            notes.append(tr("The error is the mean of {count} answers.", count=self.formulas.answers))
        return " ".join(filter(None, [*notes, derivation.why_not_plain(self.model, self.name, self.index)]))
