"""A step of Madaline rule I in words and formulas, and its wiring diagram."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.expression import Best, Expr, Sum, Var, call, holds
from nnviz.core.figures import Figure, Group, Links, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase, State
from nnviz.core.picks import HIDDEN, INPUT, OUTPUT, ROW, TARGET, Pick
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import tr
from nnviz.models.madaline.rule import BIASES, LINKS, Adapt, Choose, Compare, Hidden, Madaline, Sample, Vote
from nnviz.parts.panels.groups import input_group, resizers
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.threshold.signs import say_sign, sign_of

MOST_UNITS = 99


def vote_name(model: Madaline) -> str:
    return {"or": tr("Any (OR)"), "majority": tr("Majority"), "and": tr("All (AND)")}[model.settings["vote"]]


class MadalinePresenter(Presenter[Madaline]):
    def describe(self, phase: Phase) -> PhaseInfo:
        width, units = self.before[LINKS].shape
        match phase:
            case Sample():
                inputs = each(INPUT, width, most=16)
                return PhaseInfo(tr("Sample"), self._explain_sample, computes=[INPUT], uses=[ROW], subjects=inputs)
            case Hidden():
                used, subjects = [INPUT, LINKS, BIASES], each(HIDDEN, units, most=16)
                return PhaseInfo(tr("Adalines"), self._explain_hidden, computes=[HIDDEN], uses=used, subjects=subjects)
            case Vote():
                return PhaseInfo(tr("Vote"), self._explain_vote, computes=[OUTPUT])
            case Compare():
                return PhaseInfo(tr("Compare"), self._explain_compare, computes=[TARGET])
            case Choose():
                return PhaseInfo(tr("Choose units"), self._explain_choose, uses=[HIDDEN], subjects=self._each_cost())
        changed = self._each_change()
        return PhaseInfo(tr("Adapt"), self._explain_adapt, computes=[LINKS, BIASES], uses=[HIDDEN], subjects=changed)

    def batch(self) -> Sequence[int]:
        return [self.earlier(Sample).row]

    def _each_cost(self) -> Subjects:
        chosen = self.chosen
        for place in listed(len(chosen), most=16):
            yield (Pick(HIDDEN, (chosen[place],)),)

    def _each_change(self) -> Subjects:
        chosen = sorted(self.chosen)
        for j in (chosen[place] for place in listed(len(chosen), most=8)):
            yield from ((Pick(LINKS, (i, j)),) for i in listed(len(self.before[LINKS]), most=16))
            yield (Pick(BIASES, (j,)),)

    # What a phase is about, given what has been clicked

    @property
    def chosen(self) -> list[int]:
        choose = self.passed(Choose)
        return choose.chosen.tolist() if choose else []

    @property
    def unit(self) -> int:
        width, units = self.before[LINKS].shape
        if (pick := self.latest(HIDDEN, LINKS, BIASES)) is None:
            return self.chosen[0] if self.chosen else 0
        return self.picked(LINKS, width, units)[1] if pick.part == LINKS else self.picked(pick.part, units)[0]

    @property
    def feature(self) -> int:
        pick = self.latest(INPUT, LINKS)
        return self.picked(pick.part, len(self.before[LINKS]))[0] if pick else 0

    # Symbols and numbers

    def weight_symbol(self, i: Index, j: Index) -> Symbol:
        return indexed(self.notation.hidden.weight, *self.notation.ends(i, j))

    def bias_symbol(self, j: Index) -> Symbol:
        letter = self.notation.hidden.bias
        return indexed(letter, j) if self.notation.own_bias else indexed(letter, j, "0")

    def weight(self, i: Index, j: int, state: State) -> Var:
        return Var(self.weight_symbol(i, j), state[LINKS][at(i), j], "weight")

    def bias(self, j: int, state: State) -> Var:
        return Var(self.bias_symbol(j), self.notation.sign * state[BIASES][j] + 0.0, "weight")

    def x(self, i: Index) -> Var:
        return Var(indexed("x", i), self.earlier(Sample).x[:-1][at(i)])

    def net(self, j: Index) -> Var:
        return Var(indexed(self.notation.net, j), self.earlier(Hidden).net[at(j)])

    def target(self) -> Var:
        return Var(Symbol(self.notation.target), self.earlier(Compare).t)

    def nets(self) -> Quantity:
        return Quantity(partial(indexed, self.notation.net), self.earlier(Hidden).net, part=HIDDEN)

    def signs(self) -> Quantity:
        values = np.where(self.earlier(Hidden).fires, 1.0, -1.0)
        return Quantity(partial(indexed, self.notation.hidden.output), values, part=HIDDEN)

    def output(self) -> Quantity | None:
        vote = self.passed(Vote)
        return Quantity(lambda _: Symbol("ŷ"), np.array([float(vote.y)]), part=OUTPUT) if vote else None

    def targets(self) -> Quantity:
        t, symbol = self.model.targets[self.earlier(Sample).row], Symbol(self.notation.target)
        return Quantity(lambda _: symbol, np.array([float(t)]), part=TARGET)

    # The phases

    def _explain_sample(self, phase: Sample) -> Explanation:
        return explain_sample(self.data, phase.row, self.feature, self.x(self.feature))

    def _explain_hidden(self, phase: Hidden) -> Explanation:
        j, signs = self.unit, self.signs()
        total, bias = Sum("i", self.weight("i", j, self.before) * self.x("i"), self.feature), self.bias(j, self.before)
        formulas = (
            Formula(self.net(j), total - bias if self.notation.thresholds else total + bias),
            Formula(Var(signs.symbol(j), signs.values[j]), sign_of(self.net(j), "fires")),
        )
        return Explanation(formulas, tr("Unit {unit} weighs the inputs.", unit=j + 1) + " " + say_sign("fires"))

    def _explain_vote(self, phase: Vote) -> Explanation:
        index, signs = self.notation.hidden.index, self.signs()
        votes, quorum = Var(Symbol("N"), phase.votes), Var(Symbol("K"), self.model.quorum)
        formulas = (
            Formula(votes, Sum(index, (Var(signs.symbol(index), signs.values) + 1) / 2)),
            Formula(Var(Symbol("ŷ"), phase.y), 2 * holds(votes, "≥", quorum) - 1),
        )
        sentence = tr(
            "N counts the units that give +1. The output is +1 if N is at least K = {quorum}. This vote never learns.",
            quorum=self.model.quorum,
        )
        return Explanation(formulas, sentence)

    def _explain_compare(self, phase: Compare) -> Explanation:
        y = self.earlier(Vote).y
        miss = Formula(Var(Symbol("e"), phase.t - y), self.target() - Var(Symbol("ŷ"), y))
        if phase.t == y:
            return Explanation((miss,), tr("The output is right, so no weight changes."))
        return Explanation((miss,), tr("The output is wrong, so some hidden units have to change sides."))

    def _explain_choose(self, phase: Choose) -> Explanation:
        j, index, t = self.unit, self.notation.hidden.index, self.earlier(Compare).t
        net, fires = self.earlier(Hidden).net, self.earlier(Hidden).fires
        formulas = [Formula(Var(indexed("c", j), abs(net[j])), call("abs", self.net(j)))]
        against = int(np.sum(fires != (t > 0)))
        if len(phase.chosen) == 1 and against == len(net) > 1:
            cheapest = Var(Symbol(f"{index}*"), phase.chosen[0] + 1)
            formulas.append(Formula(cheapest, Best("argmin", index, call("abs", self.net(index)))))
        units = ", ".join(str(unit + 1) for unit in sorted(self.chosen)[:12]) + "…" * (len(phase.chosen) > 12)
        if against == len(phase.chosen):
            sentence = tr("The vote turns only if every unit that is against the target flips.")
        else:
            sentence = tr(
                "Of the {count} units against the target, only {needed} must flip. The rule takes those with the "
                "least cost c, whose net inputs are nearest to 0.",
                count=against,
                needed=len(phase.chosen),
            )
        return Explanation(tuple(formulas), sentence + " " + tr("Chosen: {units}.", units=units))

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        i, j, now = self.feature, self.unit, self.model.parameters
        pick = self.latest(LINKS, BIASES, HIDDEN)
        eta, miss = Var(Symbol("η"), phase.eta), self.target() - self.net(j)
        if pick and pick.part == BIASES:
            old, new, change = self.bias(j, self.before), self.bias(j, now), self.notation.sign * phase.change[-1, j]
            rule: Expr = -eta * miss if self.notation.thresholds else eta * miss
        else:
            old, new, change = self.weight(i, j, self.before), self.weight(i, j, now), phase.change[i, j]
            rule = eta * miss * self.x(i)
        if j not in self.chosen:
            sentence = tr("Unit {unit} was not chosen, so it keeps what it has learnt.", unit=j + 1)
            return Explanation((Formula(new, old, "←"),), sentence)
        after = float(self.earlier(Sample).x @ self.model.weights[:, j])
        delta = Var(old.symbol.decorated("Δ"), change)
        sentence = tr(
            "Unit {unit} takes a step of LMS towards the target. On this row, its net input goes from {old} to {new}.",
            unit=j + 1,
            old=f"{self.net(j).value:.4g}".replace("-", "−"),
            new=f"{after:.4g}".replace("-", "−"),
        )
        return Explanation((Formula(delta, rule), Formula(new, old + delta, "←")), sentence)

    # The pictures

    def network(self) -> Figure:
        model, sign, x = self.model, self.notation.sign, self.earlier(Sample).x[:-1].copy()
        units = model.weights.shape[1]
        biases = Quantity(self.bias_symbol, sign * model.weights[-1] + 0.0, part=BIASES, parameter=BIASES, sign=sign)
        buttons = resizers(units, (1, MOST_UNITS), "units")
        hidden = Group(HIDDEN, tr("Adalines"), units, column=1, notes=(biases,), **buttons)
        if self.passed(Hidden):
            focus = None if isinstance(self.phase, Vote | Compare) else self.unit
            hidden = replace(hidden, value=self.signs(), notes=(biases, self.nets()), focus=focus)
        output = Group(OUTPUT, vote_name(model), 1, column=2, value=self.output(), notes=(self.targets(),))
        learnt = Links(
            INPUT, HIDDEN, Quantity(self.weight_symbol, model.weights[:-1].copy(), part=LINKS, parameter=LINKS)
        )
        fixed = Links(HIDDEN, OUTPUT, Quantity(lambda *_: Symbol("vote"), np.ones((units, 1))))
        match self.phase:
            case Hidden():
                learnt = replace(learnt, flow="forward", signal=x[:, None])
            case Vote():
                fixed = replace(fixed, flow="forward", signal=self.signs().values[:, None])
            case Adapt(change=change):
                learnt = replace(learnt, flow="update", signal=change[:-1], focus=(self.feature, self.unit))
        inputs = input_group(self.data, x, self.feature if isinstance(self.phase, Sample) else None)
        return Network((inputs, replace(hidden, marked=tuple(self.chosen)), output), (learnt, fixed))
