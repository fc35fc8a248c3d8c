"""A step of competitive learning in words and pictures."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.figures import Figure, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.competitive.panels import ClusterPanels
from nnviz.models.competitive.rule import Adapt, Compete, Competitive, Conscience, Inhibit, Measure
from nnviz.models.competitive.settings import UNITS
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.one_layer.terms import entry
from nnviz.parts.panels.prototypes import as_colours


class CompetitivePresenter(LayerPresenter[Competitive]):
    """Besides the usual parts, "round" picks a round of inhibition, and "lateral" an inhibiting link."""

    outline: ClassVar = {
        Measure: (Phrase("Measure"), "unit"),
        Inhibit: (Phrase("Inhibit"), "unit"),
        Compete: (Phrase("Compete"), ""),
        Adapt: (Phrase("Adapt"), "weights"),
        Conscience: (Phrase("Conscience"), "unit"),
    }

    @property
    def winner(self) -> int | None:
        compete = self.passed(Compete)
        return compete.winner if compete else None

    def stage(self) -> str:
        return tr("rate η = {rate}", rate=f"{self.model.rate(self.step):.3g}")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if pick.part in ("round", "lateral"):
            return Concern.COMPUTES if isinstance(phase, Inhibit) else Concern.NONE
        return super().concern(phase, pick)

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        if not isinstance(self.phase, Inhibit):
            return super().subjects()
        last, units = len(self.phase.rounds) - 1, list(super().subjects())
        rounds = sorted({*listed(last, most=6), last})
        return [(*unit, Pick("round", (number,))) for number in rounds for unit in units]

    def _round(self, phase: Inhibit) -> int:
        """The picked round; 0 is the start. Else the last."""
        return self.picked("round", len(phase.rounds), default=(len(phase.rounds) - 1,))[0]

    def _score(self, unit: int | str) -> Var:
        measure = self.passed(Measure)
        assert measure
        conscience = self.model.settings["conscience"]
        return entry("s", measure.scores, unit) if conscience else entry("d", measure.scores, unit, "2")

    def explain(self) -> Explanation:
        terms, unit, feature, winner = self.terms, self.unit(), self.feature(), self.winner
        match self.phase:
            case Measure():
                return self._measure(unit, feature)
            case Inhibit():
                return self._inhibit(self.phase, unit)
            case Compete(winner):
                sentence = tr("Unit {unit} has the least, so it takes all.", unit=winner + 1)
                return Explanation((terms.least(winner, self._score("j")),), sentence)
            case Adapt() if unit != winner:
                return Explanation((), tr("Unit {unit} did not win, so it stays where it is.", unit=unit + 1))
            case Adapt(change):
                rate, slowed = terms.rate(self.step)
                move = rate * (terms.input(feature) - terms.weight(feature, unit))
                sentence = tr("Only the winner learns: unit {unit} moves a share η of the way.", unit=unit + 1)
                return Explanation((*slowed, *terms.update(feature, unit, change[feature], move)), sentence)
            case Conscience():
                old, won = entry("p", self.before["shares"], unit), Var(indexed("y", unit), unit == winner)
                new = old + terms.setting("conscience_rate", "B") * (won - old)
                sentence = tr("Each unit keeps a running share p of the wins; y is 1 for the winner and else 0.")
                return Explanation((Formula(entry("p", self.model.shares, unit), new, "←"),), sentence)
        return self.explain_input()

    def _measure(self, unit: int, feature: int) -> Explanation:
        distance = self.terms.distance(unit, feature)
        if not self.model.settings["conscience"]:
            return Explanation((distance,), tr("Each unit measures how far its weights are from the sample."))
        handicap = self.terms.setting("conscience_strength", "C") * entry("p", self.before["shares"], unit)
        sentence = tr("Each unit adds a handicap to its distance: the larger its share p of recent wins, the more.")
        return Explanation((distance, Formula(self._score(unit), distance.result + handicap)), sentence)

    def _inhibit(self, phase: Inhibit, unit: int) -> Explanation:
        rounds, number, last = np.array(phase.rounds), self._round(phase), len(phase.rounds) - 1

        def activity(index: int | str, when: int) -> Var:
            return entry("a", rounds[when], index, f"({when})")

        variance = Var(Symbol("V"), self.model.variance)
        formulas = [Formula(activity(unit, 0), variance / (variance + self._score(unit)))]
        if number:
            others = Sum(f"k≠{unit + 1}", entry("a", np.delete(rounds[number - 1], unit), "k", f"({number - 1})"))
            left = activity(unit, number - 1) - Var(Symbol("ε"), self.model.inhibition) * others
            formulas.append(Formula(activity(unit, number), call("max", 0, left)))
        if number == last:
            formulas.append(Formula(Var(Symbol("c"), phase.winner + 1), Best("argmax", "j", activity("j", last))))
        fields = {"unit": phase.winner + 1, "count": last}
        if np.count_nonzero(rounds[-1]) > 1:
            sentence = tr("Inhibition cannot part units that are equally active; the first, {unit}, wins.", **fields)
        elif self.model.settings["conscience"]:
            sentence = tr(
                "Units with a lower score s start more active (V is the data's variance). Each round, all lose "
                "ε times the others' activity. After round {count}, only unit {unit} is left.",
                **fields,
            )
        else:
            sentence = tr(
                "Nearer units start more active (V is the data's variance). Each round, all lose ε times the others' "
                "activity. After round {count}, only unit {unit} is left.",
                **fields,
            )
        return Explanation(tuple(formulas), sentence)

    def _value(self) -> Quantity | None:
        match self.phase:
            case Measure(scores):
                symbol = partial(indexed, "s") if self.model.settings["conscience"] else partial(indexed, "d", sup="2")
                return Quantity(symbol, scores.copy(), part="unit")
            case Inhibit(_, rounds):
                number = self._round(self.phase)
                return Quantity(partial(indexed, "a", sup=f"({number})"), np.array(rounds[number]), part="unit")
        won = np.arange(len(self.model.weights)) == self.winner
        return None if self.winner is None else Quantity(partial(indexed, "y"), won * 1.0, part="unit")

    def network(self) -> Figure:
        model, winner, value = self.model, self.winner, self._value()
        units = self.unit_group(
            tr("Output"),
            value=value,
            scale=Scale.upward(value.values.max() if value else 1),
            colours=as_colours(self.data, model.weights),
            focus=self.unit() if value else None,
            marked=() if winner is None else (winner,),
            **self.resizers(UNITS),
        )
        if model.settings["conscience"]:
            units = replace(units, notes=(Quantity(partial(indexed, "p"), model.shares.copy(), part="unit"),))
        change = model.weights - self.before["weights"] if isinstance(self.phase, Adapt) else None
        links = [self.links(isinstance(self.phase, Measure), change)]
        if model.settings["competition"] == "inhibition":
            others = ~np.eye(units.size, dtype=bool)
            weights = Quantity(lambda *_: Symbol("−ε"), -model.inhibition * others, part="lateral")
            lateral = Links("unit", "unit", weights, present=others, symmetric=True)
            if isinstance(self.phase, Inhibit):
                sent = -np.array(self.phase.rounds[max(self._round(self.phase) - 1, 0)])[:, None]
                lateral = replace(lateral, symmetric=False, flow="forward", signal=sent)
            links.append(lateral)
        return Network((self.input_group(), units), tuple(links))

    def panels(self) -> dict[str, Panel]:
        return ClusterPanels(self).offered()
