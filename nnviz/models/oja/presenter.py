"""A step of Oja's or Sanger's rule in words and pictures.

Each formula pairs a number that the rule computed with an expression for it. The contract tests check that they agree.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.expression import Sum, Var
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import INPUT, UNIT, WEIGHTS
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, listed
from nnviz.core.text import tr
from nnviz.models.oja import panels
from nnviz.models.oja.rule import MOST_UNITS, Adapt, Oja, Rebuild, Respond, Sample
from nnviz.parts.one_layer.presenter import OneLayerPresenter, entry
from nnviz.parts.panels.samples import row_images


class OjaPresenter(OneLayerPresenter[Oja]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Respond():
                return self.about_units(tr("Respond"), self._explain_respond)
            case Rebuild():
                return self.about_weights(tr("Rebuild"), self._explain_rebuild)
            case Adapt():
                return self.about_weights(tr("Adapt"), self._explain_adapt)
        return super().describe(phase)

    def learning_units(self) -> Sequence[int]:
        return listed(len(self.model.weights), most=8)

    def stage(self) -> str:
        return self.say_rate()

    # Formulas and sentences, for the picked input i and unit j

    def _z(self, i: Index) -> Var:
        return entry("z", self.earlier(Sample).z, i)

    def _y(self, j: int) -> Var:
        return entry("y", self.earlier(Respond).y, j)

    def _r(self, i: int, j: int) -> Var:
        return entry("r", self.earlier(Rebuild).r[j], i, sup=f"({j + 1})")

    def explain_sample(self, phase: Sample) -> Explanation:
        i = self.feature()
        scaled = self.explain_input(i)
        if not self.model.settings["centre"]:
            sentence = tr("The inputs are not centred, so z is x itself.")
            return Explanation((*scaled.formulas, Formula(self._z(i), self.input(i))), f"{scaled.sentence} {sentence}")
        centred = Formula(self._z(i), self.input(i) - entry("m", self.model.mean, i))
        return Explanation((*scaled.formulas, centred), scaled.sentence + " " + tr("Its mean m is then taken off."))

    def _explain_respond(self, phase: Respond) -> Explanation:
        i, j = self.feature(), self.unit()
        total = Sum("i", self.weight("i", j) * self._z("i"), keep=i)
        sentence = tr(
            "The output of unit {unit} is the sample's projection on its weight vector, times that vector's length.",
            unit=j + 1,
        )
        return Explanation((Formula(self._y(j), total),), sentence)

    def _explain_rebuild(self, phase: Rebuild) -> Explanation:
        i, j = self.feature(), self.unit()
        if j == 0 or not self.model.sanger:
            sentence = tr("Unit {unit} rebuilds the input from its output, back along its weights.", unit=j + 1)
            return Explanation((Formula(self._r(i, j), self._y(j) * self.weight(i, j)),), sentence)
        y, w = self.earlier(Respond).y[: j + 1], self.before[WEIGHTS][: j + 1]
        total = Sum(f"k≤{j + 1}", entry("y", y, "k") * self.weight(i, "k", w))
        sentence = tr(
            "Units 1 to {unit} rebuild the input together, so unit {unit} learns only what the earlier ones miss.",
            unit=j + 1,
        )
        return Explanation((Formula(self._r(i, j), total),), sentence)

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        i, j = self.feature(), self.unit()
        eta = Var(Symbol("η"), phase.eta)
        rule = eta * self._y(j) * (self._z(i) - self._r(i, j))
        sentence = tr(
            "η y z is Hebb's rule. Over many small steps, taking off the rebuilt part r draws the weight "
            "vector's length towards 1. It is now {length}.",
            length=f"{np.linalg.norm(self.model.weights[j]):.4g}",
        )
        return Explanation(self.rate_decay(eta) + self.update(i, j, phase.change[j, i], rule), sentence)

    # The diagram

    def network(self) -> Figure:
        return Network((self._inputs(), self._units()), (self._links(),))

    def _inputs(self) -> Group:
        z = self.earlier(Sample).z
        value = Quantity(partial(indexed, "z"), z, part=INPUT)
        title = tr("Centred input") if self.model.settings["centre"] else tr("Input")
        return replace(self.input_group(), title=title, value=value, scale=Scale.signed(z))

    def _units(self) -> Group:
        buttons = self.resizers("components", min(MOST_UNITS, *self.model.inputs.shape))
        group = Group(UNIT, tr("Output"), len(self.model.weights), column=1, **buttons)
        if self.data.image:
            pictures = row_images(self.data, self.model.weights)
            group = replace(group, pictures=pictures, picture_scale=Scale.signed(pictures))
        if not (respond := self.passed(Respond)):
            return group
        y = Quantity(partial(indexed, "y"), respond.y, part=UNIT)
        group = replace(group, scale=Scale.signed(respond.y), focus=self.unit())
        # A number on a unit would hide its picture.
        return replace(group, notes=(y,)) if self.data.image else replace(group, value=y)

    def _links(self) -> Links:
        match self.phase:
            case Respond():
                return replace(self.links(), flow="forward", signal=self.earlier(Sample).z[:, None])
            case Rebuild():
                sent = self.model.mask[self.unit()] * self.earlier(Respond).y
                return replace(self.links(), flow="backward", signal=sent[None])
            case Adapt(change=change):
                return self.links(change=change)
        return self.links()

    def panels(self) -> dict[str, Panel]:
        """Return the panels, the most telling first. Each is drawn only while it is on view."""
        offered = {"step": Panel(tr("Push and brake"), partial(panels.step, self))}
        if self.data.image:
            offered["components"] = Panel(tr("Component images"), partial(panels.components, self))
            offered["rebuilt"] = Panel(tr("Rebuilt"), partial(panels.rebuilt, self))
        offered["axes"] = Panel(tr("Axes"), partial(panels.axes, self))
        offered["comparison"] = Panel(tr("Against PCA"), partial(panels.comparison, self))
        offered["outputs"] = Panel(tr("Projected rows"), partial(panels.outputs, self))
        return offered
