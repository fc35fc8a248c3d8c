"""A step of competitive learning in words and pictures."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.figures import Figure, Links, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.competitive import panels
from nnviz.models.competitive.panels import LATERAL, ROUND
from nnviz.models.competitive.rule import (
    MOST_UNITS,
    Adapt,
    Compete,
    Competitive,
    Conscience,
    Inhibit,
    Match,
    Measure,
    Normalise,
    unit_length,
)
from nnviz.parts.one_layer.presenter import OneLayerPresenter, entry, one_hot, winner_formula
from nnviz.parts.panels.prototypes import as_colours
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.panels.supervised import inline


class CompetitivePresenter(OneLayerPresenter[Competitive]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Measure():
                return self.about_units(tr("Measure"), self._explain_measure)
            case Normalise():
                info = self.about_weights(tr("Normalise"), self._explain_normalise)
                places = product(phase.units[:25], listed(len(self.x), most=16))
                return replace(info, subjects=((Pick(WEIGHTS, (i, j)),) for j, i in places))
            case Match():
                return self.about_units(tr("Inner products"), self._explain_match)
            case Inhibit():
                info = self.about_units(tr("Inhibit"), self._explain_inhibit)
                return replace(info, computes=[UNIT, ROUND, LATERAL], subjects=self._each_round(phase))
            case Compete():
                return PhaseInfo(tr("Compete"), self._explain_compete)
            case Adapt():
                return self.about_weights(tr("Adapt"), self._explain_adapt)
            case Conscience():
                return self.about_units(tr("Conscience"), self._explain_conscience)
        return super().describe(phase)

    def _each_round(self, phase: Inhibit) -> Subjects:
        last = len(phase.rounds) - 1
        for number, unit in product(sorted({*listed(last, most=6), last}), self.each_unit()):
            yield (*unit, Pick(ROUND, (number,)))

    @property
    def winner(self) -> int | None:
        compete = self.passed(Compete)
        return compete.c if compete else None

    def stage(self) -> str:
        return self.say_rate()

    # Formulas and sentences

    def weight(self, i: Index, j: Index, weights: Array | None = None, letter: str = "w") -> Var:
        """Return a weight as it enters the contest, unless `weights` are given."""
        if weights is None and self.model.normalised:
            weights = self.before[WEIGHTS].copy()
            if isinstance(first := self.phases[1], Normalise):
                weights[first.units] = unit_length(weights[first.units])
        return super().weight(i, j, weights, letter)

    def explain_input(self, i: int) -> Explanation:
        row = self.data.train.inputs[self.batch()[0]]
        if not self.model.unit_inputs or not row.any():
            return super().explain_input(i)
        scaled = explain_sample(self.data, self.batch()[0], i, entry("u", row, i))
        unit = Formula(self.input(i), entry("u", row, i) / call("sqrt", Sum("i", entry("u", row, "i") ** 2)))
        return Explanation((*scaled.formulas, unit), f"{scaled.sentence} {tr('The row is then scaled to length 1.')}")

    def _explain_normalise(self, phase: Normalise) -> Explanation:
        i, j = self.feature(), self.unit() if self.unit() in phase.units else phase.units[0]
        if not phase.lengths[j]:
            return Explanation((), tr("The weights of unit {unit} are all 0, so they have no direction.", unit=j + 1))
        length = Var(Symbol(f"‖{inline(Symbol('w', j + 1))}‖"), phase.lengths[j])
        formulas = (
            Formula(length, call("sqrt", Sum("i", self.weight("i", j, phase.old) ** 2))),
            Formula(self.weight(i, j, self.model.weights), self.weight(i, j, phase.old) / length, "←"),
        )
        return Explanation(formulas, tr("The weights are divided by their length, so only their direction is kept."))

    def _explain_match(self, phase: Match) -> Explanation:
        j = self.unit()
        net = entry("net", phase.net, j)
        formulas = [Formula(net, Sum("i", self.weight("i", j) * self.input("i"), keep=self.feature()))]
        sentence = tr("Each unit takes the inner product of its weights and the sample.")
        if self.model.settings["conscience"]:
            handicap = self.setting("conscience_strength", "C") * entry("p", self.before["shares"], j)
            formulas.append(Formula(self._score(j), net - handicap))
            sentence += " " + tr("A handicap is taken off: the larger its share p of recent wins, the more.")
        return Explanation(tuple(formulas), sentence)

    def _score(self, j: Index) -> Var:
        if match := self.passed(Match):
            return entry("s" if self.model.settings["conscience"] else "net", match.s, j)
        measure = self.earlier(Measure)
        return entry("s", measure.s, j) if self.model.settings["conscience"] else entry("d", measure.d2, j, sup="2")

    def _explain_measure(self, phase: Measure) -> Explanation:
        j = self.unit()
        d2 = entry("d", phase.d2, j, sup="2")
        distance = Formula(d2, self.squared_distance(self.feature(), j))
        if not self.model.settings["conscience"]:
            return Explanation((distance,), tr("Each unit measures how far its weights are from the sample."))
        handicap = self.setting("conscience_strength", "C") * entry("p", self.before["shares"], j)
        sentence = tr("Each unit adds a handicap to its distance: the larger its share p of recent wins, the more.")
        return Explanation((distance, Formula(self._score(j), d2 + handicap)), sentence)

    def _explain_compete(self, phase: Compete) -> Explanation:
        if self.model.by_product:
            most = Formula(Var(Symbol("c"), phase.c + 1), Best("argmax", "j", self._score("j")))
            return Explanation((most,), tr("Unit {unit} has the most, so it takes all.", unit=phase.c + 1))
        sentence = tr("Unit {unit} has the least, so it takes all.", unit=phase.c + 1)
        return Explanation((winner_formula(phase.c, self._score("j")),), sentence)

    def _explain_inhibit(self, phase: Inhibit) -> Explanation:
        rounds, last = np.array(phase.rounds), len(phase.rounds) - 1
        j, t = self.unit(), panels.shown_round(self, phase)

        def a(unit: Index, when: int) -> Var:
            return entry("a", rounds[when], unit, sup=f"({when})")

        variance = Var(Symbol("V"), self.model.variance)
        formulas = [Formula(a(j, 0), variance / (variance + self._score(j)))]
        if t > 0:
            others = Sum(f"k≠{j + 1}", entry("a", np.delete(rounds[t - 1], j), "k", sup=f"({t - 1})"))
            left = a(j, t - 1) - Var(Symbol("ε"), self.model.epsilon) * others
            formulas.append(Formula(a(j, t), call("max", 0, left)))
        if t == last:
            formulas.append(Formula(Var(Symbol("c"), phase.c + 1), Best("argmax", "j", a("j", last))))
        if np.count_nonzero(rounds[-1]) > 1:
            sentence = Phrase("Inhibition cannot part units that are equally active; the first, {unit}, wins.")
        elif self.model.settings["conscience"]:
            sentence = Phrase(
                "Units with a lower score s start more active (V is the data's variance). Each round, all lose "
                "ε times the others' activity. After round {count}, only unit {unit} is left."
            )
        else:
            sentence = Phrase(
                "Nearer units start more active (V is the data's variance). Each round, all lose ε times the others' "
                "activity. After round {count}, only unit {unit} is left."
            )
        return Explanation(tuple(formulas), tr(sentence, unit=phase.c + 1, count=last))

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        i, j = self.feature(), self.unit()
        if j != self.winner:
            return Explanation((), tr("Unit {unit} did not win, so it stays where it is.", unit=j + 1))
        eta = Var(Symbol("η"), phase.eta)
        rule = eta * (self.input(i) - self.weight(i, j))
        sentence = tr("Only the winner learns: unit {unit} moves a share η of the way.", unit=j + 1)
        return Explanation(self.rate_decay(eta) + self.update(i, j, phase.change[i], rule), sentence)

    def _explain_conscience(self, phase: Conscience) -> Explanation:
        j = self.unit()
        p, y = entry("p", self.before["shares"], j), Var(indexed("y", j), j == self.winner)
        formula = Formula(entry("p", phase.p, j), p + self.setting("conscience_rate", "B") * (y - p), "←")
        sentence = tr("Each unit keeps a running share p of the wins; y is 1 for the winner and else 0.")
        return Explanation((formula,), sentence)

    # The diagram

    def network(self) -> Figure:
        model, value = self.model, self._unit_values()
        units = self.unit_group(
            tr("Output"),
            value=value,
            classes=np.arange(len(model.weights)),
            colours=as_colours(self.data, model.weights),
            focus=self.unit() if value else None,
            marked=() if self.winner is None else (self.winner,),
            **self.resizers("units", MOST_UNITS),
        )
        if model.settings["conscience"]:
            units = replace(units, notes=(Quantity(partial(indexed, "p"), model.shares.copy(), part=UNIT),))
        change = self.winners_change(self.phase.change) if isinstance(self.phase, Adapt) else None
        links = [self.links(isinstance(self.phase, Measure | Match), change)]
        if model.inhibits:
            links.append(self._lateral_links())
        return Network((self.input_group(), units), tuple(links))

    def _unit_values(self) -> Quantity | None:
        if isinstance(self.phase, Measure | Match):
            return panels.scores(self, self.phase)
        if isinstance(self.phase, Inhibit):
            return panels.activities(self.phase, panels.shown_round(self, self.phase))
        if self.winner is None:
            return None
        return Quantity(partial(indexed, "y"), one_hot(self.winner, len(self.model.weights)), part=UNIT)

    def _lateral_links(self) -> Links:
        others = ~np.eye(len(self.model.weights), dtype=bool)
        weights = Quantity(lambda *_: Symbol("−ε"), np.where(others, -self.model.epsilon, 0), part=LATERAL)
        if not isinstance(self.phase, Inhibit):
            return Links(UNIT, UNIT, weights, present=others, symmetric=True)
        sent = np.array(self.phase.rounds[max(panels.shown_round(self, self.phase) - 1, 0)])
        return Links(UNIT, UNIT, weights, present=others, flow="forward", signal=-sent[:, None])

    def panels(self) -> dict[str, Panel]:
        offered = {"step": Panel(tr("Winner takes all"), partial(panels.step, self))}
        if self.data.image:
            offered["prototypes"] = Panel(tr("Prototypes"), partial(panels.images, self))
        offered["cells"] = Panel(tr("Clusters"), partial(panels.clusters, self))
        if self.model.inhibits:
            offered["inhibition"] = Panel(tr("Inhibition"), partial(panels.inhibition, self))
        offered["wins"] = Panel(tr("Rows won"), partial(panels.wins, self))
        return offered
