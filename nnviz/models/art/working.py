"""The formulas of one step of ART."""

from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call, holds
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.models.art.rule import ART, Choose
from nnviz.parts.one_layer.terms import Terms, entry, weight_symbol


@dataclass
class Working(Terms):
    """`x` is the coded pattern, written I."""

    model: ART
    bottom_up: Array  # as the step began

    def pattern(self, feature: Index) -> Var:
        return entry("I", self.x, feature)

    def template(self, feature: Index, unit: int, weights: Array | None = None) -> Var:
        if self.model.fuzzy:
            return self.weight(feature, unit, weights)
        # It runs from the category down to the input.
        return Var(weight_symbol(self.zhou, unit, feature, "t"), self.weight(feature, unit, weights).value)

    def common(self, feature: Index, unit: int) -> Expr:
        pattern, template = self.pattern(feature), self.template(feature, unit)
        return call("min", pattern, template) if self.model.fuzzy else pattern * template

    def coding(self, feature: int, given: Var) -> Formula:
        if self.model.fuzzy:
            return Formula(self.pattern(feature + len(self.x) // 2), 1 - given)
        return Formula(self.pattern(feature), holds(given, "≥", 0.5))

    def choose(self, phase: Choose, unit: int, feature: int) -> tuple[Formula, ...]:
        if self.model.fuzzy:
            size = self.setting("choice", "α") + Sum("i", self.template("i", unit))
            choice = Sum("i", self.common("i", unit), keep=feature) / size
        else:
            choice = Sum("i", self.weight("i", unit, self.bottom_up, "b") * self.pattern("i"), keep=feature)
        best = Formula(Var(Symbol("J"), phase.order[0] + 1), Best("argmax", "j", entry("T", phase.choices, "j")))
        return Formula(entry("T", phase.choices, unit), choice), best

    def test(self, phase: Choose, unit: int, passed: bool) -> tuple[Formula, ...]:
        match, size = entry("m", phase.matches, unit), Var(Symbol("|I|"), self.x.sum())
        return (
            Formula(match, Sum("i", self.common("i", unit)) / size),
            Formula(Var(indexed("y", unit), passed), holds(match, "≥", self.setting("vigilance", "ρ"))),
        )

    def learn(self, unit: int, feature: int, is_new: bool) -> tuple[Formula, ...]:
        model, common = self.model, self.common(feature, unit)
        new = self.template(feature, unit, model.weights)
        if not model.fuzzy:
            gain, size = self.setting("gain", "L"), Var(Symbol("|t|"), model.weights[unit].sum())
            upward = Formula(self.weight(feature, unit, model.bottom_up, "b"), gain * new / (gain - 1 + size), "←")
            return Formula(new, common, "←"), upward
        if not is_new and model.settings["learning_rate"] < 1:
            rate = self.setting("learning_rate", "β")
            common = rate * common + (1 - rate) * self.template(feature, unit)
        return (Formula(new, common, "←"),)
