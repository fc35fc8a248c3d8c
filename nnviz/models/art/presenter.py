"""A step of ART in words and pictures."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call, holds
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.art import panels
from nnviz.models.art.panels import template_symbol
from nnviz.models.art.picture import VigilancePicture
from nnviz.models.art.rule import ART, Choose, Found, Learn, Refuse, Reset, Resonate, Sample
from nnviz.parts.one_layer.presenter import OneLayerPresenter, entry, one_hot, weight_symbol

_BLANK = Phrase("The pattern is blank, so nothing can match it and nothing is learnt.")


class ARTPresenter(OneLayerPresenter[ART]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Choose():
                return self.about_units(tr("Choose"), self._explain_choose)
            case Reset():
                info = self.about_units(tr("Test: reset"), self._explain_reset)
                return replace(info, subjects=self._each_reset(phase))
            case Resonate():
                return PhaseInfo(tr("Test: resonance"), self._explain_resonate, computes=[UNIT], uses=[INPUT, WEIGHTS])
            case Found():
                return self.about_weights(tr("New category"), self._explain_learn)
            case Learn():
                return self.about_weights(tr("Refine"), self._explain_learn)
            case Refuse():
                return PhaseInfo(tr("Turn away"), self._explain_refuse)
        return super().describe(phase)

    def _each_reset(self, phase: Reset) -> Subjects:
        for k in listed(len(phase.units), most=25):
            yield (Pick(UNIT, (int(phase.units[k]),)),)

    @property
    def pattern(self) -> Array:
        return self.earlier(Sample).pattern

    @property
    def winner(self) -> int | None:
        """In ART this is the unit being tried."""
        if resonate := self.passed(Resonate):
            return resonate.J
        if isinstance(self.phase, Reset):
            return int(self.phase.units[0])
        return int(self.phase.order[0]) if isinstance(self.phase, Choose) else None

    def stage(self) -> str:
        if self.model.fuzzy:
            return tr("Fuzzy ART")
        binary = self.cached("binary", lambda: np.array_equal(self.model.patterns, self.model.inputs))
        return "ART1" if binary else tr("ART1: inputs from 0.5 up count as 1")

    def unit(self) -> int:
        """Return the picked unit if this phase deals with it, or else the unit being tried."""
        pick = self.latest(UNIT, WEIGHTS)
        dealt_with = self.phase.units if isinstance(self.phase, Reset) else range(len(self.before[WEIGHTS]))
        if pick and pick.at[-1] in dealt_with and not isinstance(self.phase, Resonate):
            return pick.at[-1]
        if self.view.quiz and isinstance(self.phase, Choose):  # the quiz is about to ask which is tried first
            return 0
        return self.winner or 0

    def default_feature(self) -> int:
        """Return the place where the template changes most, once it has changed."""
        return int(self.phase.change.argmin()) if isinstance(self.phase, Learn) else super().default_feature()

    # Formulas and sentences

    def _template(self, i: Index, j: int, weights: Array | None = None) -> Var:
        if self.model.fuzzy:
            return self.weight(i, j, weights)
        return Var(template_symbol(self.notation, i, j), self.weight(i, j, weights).value)

    def _shared(self, i: Index, j: int) -> Expr:
        """Return what the pattern and the template of unit j have in common at place i."""
        pattern, template = entry("I", self.pattern, i), self._template(i, j)
        return call("min", pattern, template) if self.model.fuzzy else pattern * template

    def _vigilance_test(self, j: int, passed: bool) -> tuple[Formula, ...]:
        m, size = entry("m", self.earlier(Choose).m, j), Var(Symbol("|I|"), self.pattern.sum())
        return (
            Formula(m, Sum("i", self._shared("i", j)) / size),
            Formula(Var(indexed("y", j), passed), holds(m, "≥", self.setting("vigilance", "ρ"))),
        )

    def explain_sample(self, phase: Sample) -> Explanation:
        i = self.feature() % len(phase.x)  # a complement stands for its input
        scaled = self.explain_input(i)
        if self.model.fuzzy:
            coding = Formula(entry("I", phase.pattern, len(phase.x) + i), 1 - self.input(i))
            sentence = tr("The pattern I is the inputs followed by their complements.")
        else:
            coding = Formula(entry("I", phase.pattern, i), holds(self.input(i), "≥", 0.5))
            sentence = tr("The pattern I has 1 for each input from 0.5 up, else 0.")
        return Explanation((*scaled.formulas, coding), f"{scaled.sentence} {sentence}")

    def _explain_choose(self, phase: Choose) -> Explanation:
        i, j, first = self.feature(), self.unit(), phase.order[0] + 1
        if self.model.fuzzy:
            size = self.setting("choice", "α") + Sum("i", self._template("i", j))
            choice = Sum("i", self._shared("i", j), keep=i) / size
        else:
            choice = Sum(
                "i", self.weight("i", j, self.before["bottom_up"], "b") * entry("I", self.pattern, "i"), keep=i
            )
        best = Formula(Var(Symbol("J"), first), Best("argmax", "j", entry("T", phase.T, "j")))
        sentence = tr(
            "Each unit scores the pattern by its bottom-up weights. They are tried from the highest score T "
            "down, starting with unit {unit}.",
            unit=first,
        )
        return Explanation((Formula(entry("T", phase.T, j), choice), best), sentence)

    def _explain_reset(self, phase: Reset) -> Explanation:
        if not self.pattern.any():
            return Explanation((), tr(_BLANK))
        j = self.unit()
        sentence = tr("Unit {unit} matches less of the pattern than the vigilance ρ asks, so it is reset.", unit=j + 1)
        if len(phase.units) > 1:
            sentence += " " + tr("In all, {count} units fail in turn here.", count=len(phase.units))
        return Explanation(self._vigilance_test(j, passed=False), sentence)

    def _explain_refuse(self, phase: Refuse) -> Explanation:
        if not self.pattern.any():
            return Explanation((), tr(_BLANK))
        return Explanation((), tr("Every category was reset and no unit is free, so nothing is learnt."))

    def _explain_resonate(self, phase: Resonate) -> Explanation:
        if self.before["count"] == phase.J:
            sentence = Phrase("Unit {unit} is still free. Its template is all ones, so it matches any pattern.")
        else:
            sentence = Phrase("Unit {unit} matches at least a share ρ of the pattern: the two layers resonate.")
        return Explanation(self._vigilance_test(phase.J, passed=True), tr(sentence, unit=phase.J + 1))

    def _explain_learn(self, phase: Learn) -> Explanation:
        j = self.unit()
        if j != self.winner:
            sentence = Phrase("Unit {unit} did not resonate, so what it has learnt is left alone.")
            return Explanation((), tr(sentence, unit=j + 1))
        if isinstance(phase, Found):
            sentence = Phrase("A category is born: unit {unit} takes the pattern as its template.")
        elif not self.model.fuzzy:
            sentence = Phrase("The template of unit {unit} keeps only what it shares with the pattern.")
        elif (self.before[WEIGHTS][j] <= self.pattern).all():
            sentence = Phrase("The row is already in the box of unit {unit}, so the box stays as it is.")
        elif not self.model.settings["learning_rate"]:
            sentence = Phrase("The learning rate is 0, so nothing is learnt.")
        else:
            sentence = Phrase("The weights of unit {unit} can only fall, which stretches its box towards the row.")
        return Explanation(self._learning(self.feature(), j), tr(sentence, unit=j + 1))

    def _learning(self, i: int, j: int) -> tuple[Formula, ...]:
        model = self.model
        new, rule = self._template(i, j, model.weights), self._shared(i, j)
        if not model.fuzzy:
            L, size = self.setting("gain", "L"), Var(Symbol("|t|"), model.weights[j].sum())
            b = self.weight(i, j, model.bottom_up, "b")
            return Formula(new, rule, "←"), Formula(b, L * new / (L - 1 + size), "←")
        if model.settings["learning_rate"] < 1 and not isinstance(self.phase, Found):
            beta = self.setting("learning_rate", "β")
            rule = beta * rule + (1 - beta) * self._template(i, j)
        return (Formula(new, rule, "←"),)

    # The diagram

    def network(self) -> Figure:
        return Network((self._comparison_layer(), self._recognition_layer()), (self._links(),))

    def _comparison_layer(self) -> Group:
        shape = self.data.image
        if shape and self.model.fuzzy:  # the complements lie under the image
            shape = 2 * shape[0], shape[1]
        return replace(
            self.input_group(),
            title=tr("Comparison layer"),
            size=len(self.pattern),
            layout="grid" if shape else "column",
            shape=shape,
            names=panels.pattern_names(self.model),
            value=Quantity(partial(indexed, "I"), self.pattern, part=INPUT),
            scale=Scale.upward(1),
        )

    def _recognition_layer(self) -> Group:
        names = panels.unit_names(self.model)
        for phase in self.phases:
            if isinstance(phase, Reset):
                for j in phase.units:
                    names[j] = tr("{unit}: reset", unit=names[j])
        group = Group(UNIT, tr("Recognition layer"), len(names), column=1, names=names, scale=Scale.upward(1))
        if self.data.image and group.size <= 24:
            group = replace(group, pictures=panels.template_images(self.model), picture_scale=Scale.upward(1))
        if self.winner is None:
            return group
        if isinstance(self.phase, Learn):
            letter, values = "y", one_hot(self.winner, group.size)
        elif isinstance(self.phase, Choose):
            letter, values = "T", self.phase.T
        else:
            letter, values = "m", np.maximum(self.earlier(Choose).m, 0)
        value = Quantity(partial(indexed, letter), values, part=UNIT)
        group = replace(group, focus=self.unit(), marked=(self.winner,), scale=Scale.upward(max(values.max(), 1)))
        # A number on a unit would hide its template.
        return replace(group, value=value) if group.pictures is None else replace(group, notes=(value,))

    def _links(self) -> Links:
        """Draw the weights that this phase uses, since ART1 has two sets."""
        if self.model.fuzzy or isinstance(self.phase, Reset | Resonate | Learn):
            weights = panels.templates(self)
        else:
            weights = Quantity(
                partial(weight_symbol, self.notation, letter="b"), self.model.bottom_up.T.copy(), part=WEIGHTS
            )
        links, j = Links(INPUT, UNIT, weights), self.unit()
        match self.phase:
            case Choose():
                return replace(links, flow="forward", signal=self.pattern[:, None])
            case Reset() | Resonate():
                return replace(links, flow="backward", signal=weights.values * one_hot(j, len(self.model.weights)))
            case Learn(change):
                return replace(links, flow="update", signal=self.winners_change(change).T, focus=(self.feature(), j))
        return links

    def panels(self) -> dict[str, Panel]:
        offered = {"step": Panel(tr("Vigilance test"), lambda: VigilancePicture(self).scene())}
        if self.model.fuzzy and not self.data.image:
            offered["boxes"] = Panel(tr("Boxes"), partial(panels.boxes, self))
        offered["templates"] = Panel(tr("Templates"), partial(panels.template_table, self))
        offered["search"] = Panel(tr("Search"), partial(panels.search, self))
        offered["vigilance"] = Panel(tr("Vigilance"), partial(panels.vigilance, self))
        offered["recall"] = Panel(tr("Old rows"), partial(panels.recall, self))
        if self.data.image:
            offered["members"] = Panel(tr("Members"), partial(panels.members, self))
            offered["draw"] = Panel(tr("Draw"), partial(panels.drawing_pad, self))
        return offered
