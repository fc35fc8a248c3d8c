"""A Hebbian trial in words and pictures."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from nnviz.core.edits import Act
from nnviz.core.expression import Sum, Var, holds
from nnviz.core.figures import Figure, Group, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.presenter import Explanation, Panel
from nnviz.core.text import Phrase, tr
from nnviz.models.hebb.panels import HebbPanels, output_name
from nnviz.models.hebb.rule import Adapt, Hebb, Respond
from nnviz.parts.one_layer.presenter import LayerPresenter


class HebbPresenter(LayerPresenter[Hebb]):
    outline: ClassVar = {Respond: (Phrase("Respond"), "unit"), Adapt: (Phrase("Adapt"), "weights")}

    @property
    def winner(self) -> int:
        return 0

    def stage(self) -> str:
        return tr("Stimuli set by hand") if self.model.held else ""

    def explain(self) -> Explanation:
        terms, feature, settings = self.terms, self.feature(), self.model.settings
        if not (respond := self.passed(Respond)):
            return self.explain_input()
        y, total = Var(Symbol("y"), respond.output), Sum("i", terms.weight("i", 0) * terms.input("i"), keep=feature)
        if isinstance(self.phase, Adapt):
            return self._adapt(self.phase, feature, y)
        if settings["response"] == "linear":
            return Explanation((Formula(y, total),), tr("The output is the weighted sum of the inputs."))
        net = Var(Symbol("net"), respond.net)
        fires = Phrase("The weighted sum reaches the threshold θ, so the unit fires.")
        rests = Phrase("The weighted sum is below the threshold θ, so the unit stays silent.")
        formulas = Formula(net, total), Formula(y, holds(net, "≥", terms.setting("threshold", "θ")))
        sentence = fires if respond.output else rests
        return Explanation(formulas, tr(sentence))

    def _adapt(self, phase: Adapt, feature: int, y: Var) -> Explanation:
        terms, name, decay = self.terms, self.data.features[feature].name, self.model.settings["decay"]
        if not self.model.plastic[feature]:
            return Explanation((), tr("The link from “{input}” is innate: it never changes.", input=name))
        move = terms.setting("learning_rate", "η") * y * terms.input(feature)
        if decay:
            move -= terms.setting("decay", "γ") * terms.weight(feature, 0)
        together = y.value * self.x[feature]
        if together and not self.model.settings["learning_rate"]:
            sentence = Phrase("The learning rate is 0, so nothing is learnt.")
        elif together > 0:
            sentence = Phrase("“{input}” and the output agree in this trial, so the term η y x raises their link.")
        elif together < 0:
            sentence = Phrase("“{input}” and the output have opposite signs, so the term η y x lowers their link.")
        elif decay:
            sentence = Phrase("“{input}” and the output are not active together, so their link can only fade.")
        else:
            sentence = Phrase("“{input}” and the output are not active together, so their link stays as it is.")
        return Explanation(terms.update(feature, 0, phase.change[feature], move), tr(sentence, input=name))

    def network(self) -> Figure:
        model, respond, inputs, x = self.model, self.passed(Respond), self.input_group(), self.x

        def switched(feature: int) -> Act:
            return Act("hold", np.where(np.arange(len(x)) == feature, 1 - x, x).tolist())

        if model.switches:
            inputs = replace(inputs, title=tr("Stimuli"), on_press=switched)
        unit = Group("unit", tr("Output"), 1, column=1, names=[output_name(self.data)])
        if respond:
            y = np.array([respond.output])
            value = Quantity(lambda _: Symbol("y"), y, part="unit")
            unit = replace(unit, value=value, scale=Scale.signed(np.append(y, 1)), focus=0)
        change = self.phase.change[None].copy() if isinstance(self.phase, Adapt) else None
        links = replace(self.links(isinstance(self.phase, Respond), change), frozen=model.plastic[:, None] == 0)
        return Network((inputs, unit), (links,), buttons=HebbPanels(self).buttons())

    def panels(self) -> dict[str, Panel]:
        return HebbPanels(self).offered()
