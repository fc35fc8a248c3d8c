"""A step of Oja's or Sanger's rule in words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from nnviz.core.expression import Sum, Var
from nnviz.core.figures import Figure, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, indexed
from nnviz.core.presenter import Explanation, Panel, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.oja.panels import ComponentPanels
from nnviz.models.oja.rule import Adapt, Oja, Rebuild, Respond
from nnviz.models.oja.settings import COMPONENTS
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.one_layer.terms import entry


class OjaPresenter(LayerPresenter[Oja]):
    outline: ClassVar = {
        Respond: (Phrase("Respond"), "unit"),
        Rebuild: (Phrase("Rebuild"), "weights"),
        Adapt: (Phrase("Adapt"), "weights"),
    }

    @property
    def winner(self) -> None:
        return None

    def moving(self) -> Sequence[int]:
        return listed(len(self.model.weights), most=8)

    def stage(self) -> str:
        return tr("rate η = {rate}", rate=f"{self.model.rate(self.step):.3g}")

    def _centred(self, feature: Index) -> Var:
        return entry("z", self.x - self.model.mean, feature)

    def explain(self) -> Explanation:
        terms, unit, feature = self.terms, self.unit(), self.feature()
        respond, rebuild = self.passed(Respond), self.passed(Rebuild)
        if respond is None:
            plain = self.explain_input()
            centred = Formula(self._centred(feature), terms.input(feature) - entry("m", self.model.mean, feature))
            return Explanation((*plain.formulas, centred), f"{plain.sentence} {tr('Its mean m is then taken off.')}")
        y = entry("y", respond.outputs, unit)
        if rebuild is None:
            total = Sum("i", terms.weight("i", unit) * self._centred("i"), keep=feature)
            sentence = tr(
                "The output of unit {unit} is the sample's projection on its weight vector, times that vector's "
                "length.",
                unit=unit + 1,
            )
            return Explanation((Formula(y, total),), sentence)
        rebuilt = Var(indexed("r", feature, sup=f"({unit + 1})"), rebuild.rebuilt[unit, feature])
        if isinstance(self.phase, Adapt):
            rate, slowed = terms.rate(self.step)
            move = rate * y * (self._centred(feature) - rebuilt)
            sentence = tr(
                "η y z is Hebb's rule. Over many small steps, taking off the rebuilt part r draws the weight "
                "vector's length towards 1. It is now {length}.",
                length=f"{np.linalg.norm(self.model.weights[unit]):.4g}",
            )
            return Explanation(
                (*slowed, *terms.update(feature, unit, self.phase.change[unit, feature], move)), sentence
            )
        if not (unit and self.model.sanger):
            sentence = tr("Unit {unit} rebuilds the input from its output, back along its weights.", unit=unit + 1)
            return Explanation((Formula(rebuilt, y * terms.weight(feature, unit)),), sentence)
        parts = entry("y", respond.outputs[: unit + 1], "k") * terms.weight(feature, "k", terms.before[: unit + 1])
        sentence = tr(
            "Units 1 to {unit} rebuild the input together, so unit {unit} learns only what the earlier ones miss.",
            unit=unit + 1,
        )
        return Explanation((Formula(rebuilt, Sum(f"k≤{unit + 1}", parts)),), sentence)

    def network(self) -> Figure:
        model, respond, centred = self.model, self.passed(Respond), self.x - self.model.mean
        value = Quantity(partial(indexed, "z"), centred, part="input")
        inputs = replace(self.input_group(), title=tr("Centred input"), value=value, scale=Scale.signed(centred))
        units = self.unit_group(tr("Output"), **self.resizers(COMPONENTS, min(model.inputs.shape)))
        if self.data.image:  # directions, not points among the rows
            pictures = model.weights.reshape(-1, *self.data.image).copy()
            units = replace(units, pictures=pictures, picture_scale=Scale.signed(pictures))
        links = self.links(change=self.phase.change.copy() if isinstance(self.phase, Adapt) else None)
        if respond:
            y = respond.outputs.copy()
            value = Quantity(partial(indexed, "y"), y, part="unit")
            units = replace(units, scale=Scale.signed(y), focus=self.unit())
            units = replace(units, notes=(value,)) if self.data.image else replace(units, value=value)
            if isinstance(self.phase, Respond):
                links = replace(links, flow="forward", signal=centred[:, None])
            elif isinstance(self.phase, Rebuild):
                links = replace(links, flow="backward", signal=np.atleast_2d(y * model.rebuilders[self.unit()]))
        return Network((inputs, units), (links,))

    def panels(self) -> dict[str, Panel]:
        return ComponentPanels(self).offered()
