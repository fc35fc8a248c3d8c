"""A step of ART in words and pictures."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.markup import indexed
from nnviz.core.picks import Pick
from nnviz.core.presenter import Explanation, Panel, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.art.panels import CategoryPanels
from nnviz.models.art.rule import ART, Choose, Found, Learn, Refuse, Reset, Resonate
from nnviz.models.art.working import Working
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.one_layer.terms import weight_symbol


class ARTPresenter(LayerPresenter[ART]):
    outline: ClassVar = {
        Choose: (Phrase("Choose"), "unit"),
        Reset: (Phrase("Test: reset"), "unit"),
        Resonate: (Phrase("Test: resonance"), "unit"),
        Learn: (Phrase("Refine"), "weights"),
        Found: (Phrase("New category"), "weights"),
        Refuse: (Phrase("Turn away"), ""),
    }
    deciding = (Choose,)

    @cached_property
    def working(self) -> Working:
        weights, pattern = self.before["weights"], self.model.coded(self.x)
        return Working(self.model, pattern, weights, self.terms.zhou, self.before.get("bottom_up", weights))

    @property
    def winner(self) -> int | None:
        """The unit being tried."""
        if resonate := self.passed(Resonate):
            return resonate.unit
        if isinstance(self.phase, Reset):
            return int(self.phase.units[0])
        return int(self.phase.order[0]) if isinstance(self.phase, Choose) else None

    def stage(self) -> str:
        if self.model.fuzzy:
            return tr("Fuzzy ART")
        binary = self.cached("binary", lambda: np.array_equal(self.model.patterns, self.model.inputs))
        return "ART1" if binary else tr("ART1: inputs from 0.5 up count as 1")

    def unit(self) -> int:
        """A test is about the units that it tries, whichever is picked."""
        pick, winner = self.latest("unit", "weights"), 0 if self.secret else self.winner or 0
        unit = pick.at[-1] if pick and pick.at[-1] < len(self.before["weights"]) else winner
        if isinstance(self.phase, Reset):
            return unit if unit in self.phase.units else winner
        return winner if isinstance(self.phase, Resonate) else unit

    def feature(self) -> int:
        """A place in the coded pattern: unless one is picked, that where the template changes most."""
        if pick := self.latest("input", "weights"):
            return self.picked(pick.part, len(self.working.x))[0]
        if isinstance(self.phase, Learn):
            unit = self.winner or 0
            return int((self.before["weights"][unit] - self.model.weights[unit]).argmax())
        return super().feature()

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        match self.phase:
            case Reset(units):
                return [(Pick("unit", (int(units[k]),)),) for k in listed(len(units), most=25)]
            case Resonate():
                return [()]
            case Learn():
                return [(Pick("weights", (i, self.winner or 0)),) for i in listed(len(self.working.x), most=16)]
        return super().subjects()

    def explain(self) -> Explanation:
        working, unit, feature, choose = self.working, self.unit(), self.feature(), self.passed(Choose)
        if choose is None:
            return self._sample(feature % len(self.x))
        fields, is_free = {"unit": unit + 1}, unit == self.before["count"]
        match self.phase:
            case Choose():
                sentence = tr(
                    "Each unit scores the pattern by its bottom-up weights. They are tried from the highest score T "
                    "down, starting with unit {unit}.",
                    unit=choose.order[0] + 1,
                )
                return Explanation(working.choose(choose, unit, feature), sentence)
            case Reset() | Refuse() if not working.x.any():
                return Explanation((), tr("The pattern is blank, so nothing can match it and nothing is learnt."))
            case Reset(units):
                sentence = tr(
                    "Unit {unit} matches less of the pattern than the vigilance ρ asks, so it is reset.", **fields
                )
                if len(units) > 1:
                    sentence += " " + tr("In all, {count} units fail in turn here.", count=len(units))
                return Explanation(working.test(choose, unit, passed=False), sentence)
            case Resonate():
                free = Phrase("Unit {unit} is still free. Its template is all ones, so it matches any pattern.")
                used = Phrase("Unit {unit} matches at least a share ρ of the pattern: the two layers resonate.")
                verdict = free if is_free else used
                return Explanation(working.test(choose, unit, passed=True), tr(verdict, **fields))
            case Refuse():
                return Explanation((), tr("Every category was reset and no unit is free, so nothing is learnt."))
        if unit != self.winner:
            return Explanation((), tr("Unit {unit} did not resonate, so what it has learnt is left alone.", **fields))
        if is_free:
            sentence = tr("A category is born: unit {unit} takes the pattern as its template.", **fields)
        elif self.model.fuzzy and (self.before["weights"][unit] <= working.x).all():
            sentence = tr("The row is already in the box of unit {unit}, so the box stays as it is.", **fields)
        elif self.model.fuzzy and not self.model.settings["learning_rate"]:
            sentence = tr("The learning rate is 0, so nothing is learnt.")
        elif self.model.fuzzy:
            sentence = tr(
                "The weights of unit {unit} can only fall, which stretches its box towards the row.", **fields
            )
        else:
            sentence = tr("The template of unit {unit} keeps only what it shares with the pattern.", **fields)
        return Explanation(working.learn(unit, feature, is_free), sentence)

    def _sample(self, feature: int) -> Explanation:
        plain = replace(
            self, view=replace(self.view, picks=(Pick("input", (feature,)), *self.view.picks))
        ).explain_input()
        coding = self.working.coding(feature, self.terms.input(feature))
        if self.model.fuzzy:
            how = tr("The pattern I is the inputs followed by their complements.")
        else:
            how = tr("The pattern I has 1 for each input from 0.5 up, else 0.")
        return Explanation((*plain.formulas, coding), f"{plain.sentence} {how}")

    def network(self) -> Figure:
        return Network((self._patterns(), self._categories()), (self._links(),))

    def _patterns(self) -> Group:
        group, pattern, shape = self.input_group(), self.working.x, self.data.image
        names = list(group.names)
        if self.model.fuzzy:
            names, shape = names + [f"1 − {name}" for name in names], shape and (2 * shape[0], shape[1])
        return replace(
            group,
            title=tr("Comparison layer"),
            size=len(pattern),
            layout="grid" if shape else "column",
            shape=shape,
            names=names,
            value=Quantity(partial(indexed, "I"), pattern, part="input"),
            scale=Scale.upward(1),
        )

    def _categories(self) -> Group:
        model, choose, winner = self.model, self.passed(Choose), self.winner
        size, panels = len(model.weights), CategoryPanels(self)
        names = [str(unit + 1) if unit < model.count else tr("unused") for unit in range(size)]
        reset = [unit for phase in self.phases if isinstance(phase, Reset) for unit in phase.units.tolist()]
        for unit in reset:
            names[unit] = tr("{unit}: reset", unit=names[unit])
        group = Group("unit", tr("Recognition layer"), size, column=1, names=names, scale=Scale.upward(1))
        if self.data.image and size <= 24:
            group = replace(group, pictures=panels.templates(), picture_scale=Scale.upward(1))
        if choose is None or winner is None:
            return group
        if isinstance(self.phase, Learn):
            value = Quantity(partial(indexed, "y"), (np.arange(size) == winner) * 1.0, part="unit")
        elif isinstance(self.phase, Choose):
            value = Quantity(partial(indexed, "T"), choose.choices, part="unit")
        else:
            value = Quantity(partial(indexed, "m"), np.maximum(choose.matches, 0), part="unit")
        group = replace(group, focus=self.unit(), marked=(winner,), scale=Scale.upward(max(value.values.max(), 1)))
        # A number on a unit would hide its template.
        return replace(group, value=value) if group.pictures is None else replace(group, notes=(value,))

    def _links(self) -> Links:
        """ART1 has two sets of weights; those that this phase uses are drawn."""
        model, zhou = self.model, self.terms.zhou
        if model.fuzzy:
            weights = Quantity(partial(weight_symbol, zhou), model.weights.T.copy(), part="weights")
        elif isinstance(self.phase, Reset | Resonate | Learn):
            weights = Quantity(partial(weight_symbol, not zhou, letter="t"), model.weights.T.copy(), part="weights")
        else:
            weights = Quantity(partial(weight_symbol, zhou, letter="b"), model.bottom_up.T.copy(), part="weights")
        links, unit = Links("input", "unit", weights), self.unit()
        match self.phase:
            case Choose():
                return replace(links, flow="forward", signal=self.working.x[:, None])
            case Reset() | Resonate():
                return replace(links, flow="backward", signal=weights.values * (np.arange(len(model.weights)) == unit))
            case Learn():
                change, before = np.zeros_like(weights.values), self.before["weights"]
                change[:, : len(before)] = weights.values[:, : len(before)] - before.T
                return replace(links, flow="update", signal=change, focus=(self.feature(), unit))
        return links

    def panels(self) -> dict[str, Panel]:
        return CategoryPanels(self).offered()
